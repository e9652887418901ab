package nth

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
)

// Defect is something that released handlers are known to get wrong.
type Defect struct {
	// ID is also the name of the built-in scenario that shows it.
	ID, Why  string
	Severity Severity
	// FixedIn is the first release without it, if there is one.
	FixedIn string

	// A failure is recognised as the defect if it has one of the causes and its history shows the defect.
	causes []string
	shows  func(symptom) bool
}

// Severity says how much a defect can cost.
type Severity string

// The severities.
const (
	// Severe defects leave a doomed node undrained, or harm pods that should be safe.
	Severe Severity = "severe"
	// Moderate ones delay or disturb, or need an operator afterwards.
	Moderate Severity = "moderate"
	Minor    Severity = "minor"
)

// FindDefect looks a defect up by its id.
func FindDefect(id string) (Defect, bool) {
	if i := slices.IndexFunc(Defects, func(d Defect) bool { return d.ID == id }); i >= 0 {
		return Defects[i], true
	}
	return Defect{}, false
}

// Recognisable reports that Recognise can tell the defect.
func (d Defect) Recognisable() bool { return d.shows != nil }

// AtLeast reports that the handler is that release or a later one. It is false for "".
func (h Handler) AtLeast(release string) bool {
	return release != "" && semver.Compare(h.Version, "v"+strings.TrimPrefix(release, "v")) >= 0
}

// Recognise finds the defect of this release that accounts for the failure.
func (h Handler) Recognise(f index.Failure, all history.List) (Defect, bool) {
	return h.recognise(Defects, f, all)
}

// ByDesign reports that the failure is only one of the handler's choices, which no check holds against it.
func (h Handler) ByDesign(f index.Failure, all history.List) bool {
	_, chosen := h.recognise(choices, f, all)
	return chosen
}

func (h Handler) recognise(among []Defect, f index.Failure, all history.List) (Defect, bool) {
	s := symptom{Settings: h.Settings, Failure: f, all: all, queue: h.mode == scenario.QueueMode}
	if notice := index.First(f.Events, 0, history.Notice); notice != nil {
		s.notice = *notice
	}
	for _, d := range among {
		if slices.Contains(d.causes, f.Cause) && !h.AtLeast(d.FixedIn) && d.shows(s) {
			return d, true
		}
	}
	return Defect{}, false
}

var choices = []Defect{
	// An instance that EC2 does not know is taken to be gone, or to be another account's.
	{causes: append([]string{DeletedEarly}, unhandled...), shows: func(s symptom) bool {
		deleted := s.own().Of(history.MessageDeleted).First().At
		return s.node().Of(history.Fault).Named("ec2:DescribeInstances").Between(deleted-dispatch, deleted).Last().Value == "notFound"
	}},
	// A drain goes on without a taint or a label that was refused. The drain itself is never excused.
	{causes: []string{NotTainted, NotUncordoned, LabelLeft}, shows: markingFailed},
}

// unhandled lists what can be missing when the handler drops a notice altogether.
var unhandled = []string{
	NotCordoned, NotTainted, NotExcluded, NotEvicted, NoWebhook,
	HookNotCompleted, MessageKept, NotOutOfService,
}

// Defects lists them all. The first that fits a failure is taken for it.
var Defects = []Defect{
	{ID: "failed-completion-is-tried-again", Severity: Moderate, Why: "The event stays stored as handled, so its redeliveries are ignored.",
		causes: []string{HookNotCompleted}, shows: func(s symptom) bool {
			return gaveUp(s.failed("autoscaling:CompleteLifecycleAction"))
		}},
	{ID: "failed-delete-is-tried-again", Severity: Minor, Why: "The event stays stored as handled, so its redeliveries are ignored.",
		causes: []string{MessageKept}, shows: func(s symptom) bool {
			return s.Node != "" && gaveUp(s.failed("sqs:DeleteMessage"))
		}},
	{ID: "lasting-conflicts-lose-no-taint", Severity: Minor, Why: "After five seconds of conflicts the handler gives the taint up, drains and deletes the message.",
		causes: []string{NotTainted}, shows: func(s symptom) bool {
			const mostTries = 7
			return len(s.calls("kubernetes:updateNode").Where(isConflict)) >= mostTries
		}},
	{ID: "one-health-event-drains-every-instance", Severity: Severe, Why: "The instances share one event id, so all but the first are dropped as duplicates.",
		causes: append([]string{DeletedEarly}, unhandled...), shows: func(s symptom) bool {
			// The first instance that the event names is handled in full.
			return s.queue && s.notice.Name == history.ScheduledMaintenance && s.own().Of(history.Notice).First().Node != s.Node
		}},
	{ID: "outage-is-no-missing-node", Severity: Severe, Why: "Any error in looking the node up counts as its absence, so the message is deleted and its hook completed.",
		causes: append([]string{DeletedEarly, HookEarly}, unhandled...), shows: func(s symptom) bool {
			// The lookup ends with a getNode, which gives 404 if the node is really absent.
			done := s.own().Of(history.MessageDeleted, history.HookCompleted).First()
			return s.DeleteIfNoNode && s.failed("kubernetes:getNode").Between(0, done.At).Any()
		}},
	{ID: "absent-node-is-dropped-with-provider-ids", Severity: Minor, Why: "A provider id that no node has ends the attempt before the setting is read.",
		causes: []string{MessageKept, HookNotCompleted}, shows: func(s symptom) bool {
			joined := s.node().Of(history.NodeJoined).Between(0, s.notice.At).Any()
			return s.UseProviderID && s.DeleteIfNoNode && !joined && s.lookupFailed()
		}},
	{ID: "failed-provider-id-lookup-is-tried-again", Severity: Severe, Why: "The event stays stored as in progress, so its redeliveries are ignored.",
		causes: unhandled, shows: func(s symptom) bool {
			absent := !s.node().Of(history.NodeJoined).Between(0, s.notice.At).Any()
			return s.UseProviderID && (absent || s.failed("kubernetes:listNodes").Any()) && s.lookupFailed()
		}},
	{ID: "monitoring-puts-no-node-out-of-service", Severity: Severe, Why: "The out-of-service taint follows a mere cordon, and removes the pods with no regard for their budgets.",
		causes: []string{WrongTaint, Stray(history.PodDeleted), BudgetBypassed}, shows: func(s symptom) bool {
			taint := s.node().Of(history.Tainted).Named(OutOfServiceTaint).Between(0, s.At)
			act := s.act()
			return !s.queue && s.OutOfServiceTaint && !s.Drains[history.RebalanceRecommendation] && !s.CordonOnly &&
				s.node().Of(history.NoticeFetched).Named(history.RebalanceRecommendation).Between(0, taint.First().At).Any() &&
				(act.Name == OutOfServiceTaint || act.Name == history.RouteTaint)
		}},
	{ID: "cancelled-drain-puts-no-node-out-of-service", Severity: Severe, Why: "A cancellation reopens the node but does not stop its drain, which ends by putting it out of service.",
		causes: []string{WrongTaint, Stray(history.Tainted), Stray(history.PodDeleted), BudgetBypassed}, shows: func(s symptom) bool {
			taint, act := s.node().Of(history.Tainted).Named(OutOfServiceTaint).Between(0, s.At).Last(), s.act()
			return !s.queue && s.OutOfServiceTaint && s.node().Of(history.NoticeWithdrawn).Between(0, taint.At).Any() &&
				(act.Name == OutOfServiceTaint || act.Name == history.RouteTaint)
		}},
	{ID: "cancellation-after-a-restart-uncordons", Severity: Moderate, Why: "A process uncordons only if it has itself stored an active event.",
		causes: []string{NotUncordoned}, shows: func(s symptom) bool {
			return s.node().Of(history.HandlerExited).Between(s.notice.At, s.At).Any() && !s.node().Of(history.PoweredOff).Any()
		}},
	{ID: "cancellation-restores-load-balancing", Severity: Moderate, Why: "The test of the label's value is inverted, so the handler removes the label only if it is not its own.",
		causes: []string{LabelLeft}, shows: func(s symptom) bool {
			return s.Mark == LoadBalancerLabel
		}},
	{ID: "cache-mode-keeps-local-data", Severity: Severe, Why: "Cache mode goes around kubectl's filters, and with them deleteLocalData.",
		causes: []string{LocalDataLost}, shows: func(s symptom) bool { return s.UseCache }},
	{ID: "cache-mode-outlives-a-failed-listing", Severity: Severe, Why: "The error is overwritten by that of evicting an empty list, so the drain counts as done.",
		causes: []string{NotEvicted, DeletedEarly, HookEarly}, shows: func(s symptom) bool {
			return s.UseCache && s.failed("kubernetes:listPods").Any()
		}},
	{ID: "failed-drain-keeps-a-doomed-node-closed", Severity: Moderate, Why: "A failed drain drops its event until the next poll, and a cancellation that comes meanwhile finds none.",
		causes: []string{Reopened}, shows: func(s symptom) bool {
			const failedLately = 5 * time.Second
			return s.node().Of(history.NoticeWithdrawn).Any() && s.logged("There was a problem while trying to cordon", s.At-failedLately, s.At)
		}},
	{ID: "replacement-pod-is-left-alone", Severity: Severe, Why: "Drains of one node run side by side, and evict by name alone, so the later eviction hits the new pod of that name.",
		causes: []string{Stray(history.Evicted), Stray(history.EvictionRefused)}, shows: func(s symptom) bool {
			hit := s.act()
			name, _, later := strings.Cut(hit.Pod, "#")
			return later && s.all.Of(history.Evicted).Between(0, hit.At).Where(func(e history.Event) bool {
				return e.Node != hit.Node && strings.Split(e.Pod, "#")[0] == name
			}).Any()
		}},
	{ID: "dry-run-outlives-a-cancellation", Severity: Minor, Why: "Removing taints has no dry-run guard, and a dry run has no Kubernetes client.",
		causes: []string{Crashed}, shows: func(s symptom) bool {
			return s.DryRun && s.TaintNode && s.node().Of(history.NoticeWithdrawn).Between(0, s.At).Any() &&
				s.logged("node.removeTaint", s.At-dispatch, s.At+dispatch)
		}},
	{ID: "restart-finishes-a-maintenance-drain", Severity: Severe, Why: "At start the handler ignores the event that the node's label names, whether or not its drain had finished.",
		causes: unhandled, shows: ignoredAfterRestart},
	{ID: "monitored-rebalance-loses-no-spot-drain", Severity: Severe, Why: "A finished cordon marks every stored event of its node as handled, so the spot notice is never acted on.",
		causes: unhandled, shows: func(s symptom) bool {
			monitored := s.node().Of(history.NoticeFetched).Named(history.RebalanceRecommendation).Any() && !s.Drains[history.RebalanceRecommendation]
			return monitored && sweptUp(s)
		}},
	{ID: "hook-after-a-spot-notice-is-completed", Severity: Moderate, Why: "A finished drain marks every stored event of its node as handled, so the waiting hook is never completed.",
		causes: unhandled, shows: sweptUp},
	{ID: "scattered-errors-are-outlived", Severity: Moderate, Why: "Good polls do not reset the count of like errors, and the fourth is a panic.",
		causes: []string{Crashed}, shows: func(s symptom) bool {
			// The count of like errors belongs to one monitor, and so to one call.
			faults := s.all.Of(history.Fault).Between(0, s.At).Where(func(e history.Event) bool {
				return e.Name == "sqs:ReceiveMessage" || e.Name == "ec2:DescribeInstances" || e.Name == "sqs:DeleteMessage" || (e.Node == s.Node && strings.HasPrefix(e.Name, "imds:"))
			})
			return len(faults) >= fatalErrors && s.logged("Duplicate Error Threshold", s.At-dispatch, s.At+dispatch)
		}},
	{ID: "unknown-message-is-no-crash", Severity: Moderate, Why: "A poll in which every message fails is an error, and the fourth like error is a panic.",
		causes: []string{Crashed}, shows: func(s symptom) bool {
			kept := s.all.Of(history.MessageReceived).Named(history.RawMessage).Between(0, s.At)
			return kept.Since(s.At-dispatch).Any() && len(kept) > 1 && s.logged("panic: none of the waiting queue events", s.At-dispatch, s.At+dispatch)
		}},
	{ID: "vanished-maintenance-uncordons", Severity: Moderate, Why: "The handler looks for cancelled events only in the scheduled list, and never reads the history."},
	{ID: "managed-launch-message-is-deleted", Severity: Minor, Why: "The handler deletes a launch message only if its own call completed the hook."},
	{ID: "lifecycle-state-drains-once", Severity: Minor, Why: "The event's id is a hash of the current time, so every poll is a new event."},
	{ID: "events-name-a-launch", Severity: Minor, Why: "Launches have no entry in the table of reasons."},
	{ID: "no-tagged-instance-is-no-error", Severity: Minor, Why: "An empty answer from DescribeInstances is logged as an error, every 30 seconds."},
	{ID: "cache-mode-drains-without-events", Severity: Severe, Why: "In cache mode the pods are listed only for the sake of events, so without events nothing is evicted."},
}
