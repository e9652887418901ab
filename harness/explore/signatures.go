package explore

import (
	"net/http"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/check"
	"github.com/drainlab/drainlab/harness/history"
)

// The standing rules' causes that known defects explain.
const (
	crashed      = "crashed"
	deletedEarly = "message deleted early"
	hookEarly    = "hook completed early"
)

// dispatch is the longest that the handler keeps a notice before a free worker takes it.
const dispatch = 1200 * time.Millisecond

// unhandled lists what can be missing when the handler drops a notice altogether.
var unhandled = []string{
	check.NotCordoned, check.NotTainted, check.NotExcluded, check.NotEvicted, check.NoWebhook,
	check.HookNotCompleted, check.MessageKept, check.NotOutOfService,
}

var signatures = []signature{
	{"failed-completion-is-tried-again", []string{check.HookNotCompleted}, func(s scene) bool {
		return gaveUp(s.calls("autoscaling:CompleteLifecycleAction"))
	}},
	{"failed-delete-is-tried-again", []string{check.MessageKept}, func(s scene) bool {
		return s.Node != "" && gaveUp(s.calls("sqs:DeleteMessage"))
	}},
	{"lagging-ec2-loses-no-notice", append([]string{deletedEarly}, unhandled...), func(s scene) bool {
		deleted := s.own().of(history.MessageDeleted).first().At
		return s.node().of(history.Fault).named("ec2:DescribeInstances").between(deleted-dispatch, deleted).last().Value == "notFound"
	}},
	{"lasting-conflicts-lose-no-taint", []string{check.NotTainted}, func(s scene) bool {
		const mostTries = 7
		return len(s.calls("kubernetes:updateNode").where(isConflict)) >= mostTries
	}},
	{"refused-taint-stops-the-drain", []string{check.NotTainted, check.NotUncordoned, check.LabelLeft}, markingFailed},
	{"one-health-event-drains-every-instance", append([]string{deletedEarly}, unhandled...), func(s scene) bool {
		// The first instance that the event names is owed everything.
		return s.queue && s.notice.Name == history.ScheduledMaintenance && s.own().of(history.Notice).first().Node != s.Node
	}},
	{"outage-is-no-missing-node", append([]string{deletedEarly, hookEarly}, unhandled...), func(s scene) bool {
		// The lookup ends with a getNode, which gives 404 if the node is really absent.
		done := s.own().of(history.MessageDeleted, history.HookCompleted).first()
		return s.on("DELETE_SQS_MSG_IF_NODE_NOT_FOUND") && s.calls("kubernetes:getNode").failed().between(0, done.At).any()
	}},
	{"absent-node-is-dropped-with-provider-ids", []string{check.MessageKept, check.HookNotCompleted}, func(s scene) bool {
		joined := s.node().of(history.NodeJoined).between(0, s.notice.At).any()
		return s.on("USE_PROVIDER_ID") && s.on("DELETE_SQS_MSG_IF_NODE_NOT_FOUND") && !joined && s.lookupFailed()
	}},
	{"failed-provider-id-lookup-is-tried-again", unhandled, func(s scene) bool {
		absent := !s.node().of(history.NodeJoined).between(0, s.notice.At).any()
		return s.on("USE_PROVIDER_ID") && (absent || s.calls("kubernetes:listNodes").failed().any()) && s.lookupFailed()
	}},
	{"monitoring-puts-no-node-out-of-service", []string{check.WrongTaint, "stray podDeleted", "budget bypassed"}, func(s scene) bool {
		taint := s.node().of(history.Tainted).named(outOfServiceTaint).between(0, s.At)
		act := events(s.Events).last()
		return !s.queue && s.on("ENABLE_OUT_OF_SERVICE_TAINT") && !s.on("ENABLE_REBALANCE_DRAINING") && !s.on("CORDON_ONLY") &&
			s.node().of(history.NoticeFetched).named(history.RebalanceRecommendation).between(0, taint.first().At).any() &&
			(act.Name == outOfServiceTaint || act.Name == history.RouteTaint)
	}},
	{"cancellation-after-a-restart-uncordons", []string{check.NotUncordoned}, func(s scene) bool {
		return s.node().of(history.HandlerExited).between(s.notice.At, s.At).any() && !s.node().of(history.PoweredOff).any()
	}},
	{"cancellation-restores-load-balancing", []string{check.LabelLeft}, func(s scene) bool {
		return strings.Contains(s.Message, check.LoadBalancerLabel)
	}},
	{"cache-mode-keeps-local-data", []string{check.LocalDataLost}, func(s scene) bool { return s.on("USE_APISERVER_CACHE") }},
	{"cache-mode-outlives-a-failed-listing", []string{check.NotEvicted, deletedEarly, hookEarly}, func(s scene) bool {
		return s.on("USE_APISERVER_CACHE") && s.calls("kubernetes:listPods").failed().any()
	}},
	{"failed-drain-keeps-a-doomed-node-closed", []string{check.Reopened}, func(s scene) bool {
		const failedLately = 5 * time.Second
		return s.node().of(history.NoticeWithdrawn).any() && s.logged("There was a problem while trying to cordon", s.At-failedLately, s.At)
	}},
	{"replacement-pod-is-left-alone", []string{"stray evicted", "stray evictionRefused"}, func(s scene) bool {
		hit := events(s.Events).last()
		name, _, later := strings.Cut(hit.Pod, "#")
		return later && s.all.of(history.Evicted).between(0, hit.At).where(func(e history.Event) bool {
			return e.Node != hit.Node && strings.Split(e.Pod, "#")[0] == name
		}).any()
	}},
	{"dry-run-outlives-a-cancellation", []string{crashed}, func(s scene) bool {
		return s.on("DRY_RUN") && s.on("TAINT_NODE") && s.node().of(history.NoticeWithdrawn).between(0, s.At).any() &&
			s.logged("node.removeTaint", s.At-dispatch, s.At+dispatch)
	}},
	{"restart-finishes-a-maintenance-drain", unhandled, ignoredAfterRestart},
	{"monitored-rebalance-loses-no-spot-drain", unhandled, func(s scene) bool {
		monitored := s.node().of(history.NoticeFetched).named(history.RebalanceRecommendation).any() && !s.on("ENABLE_REBALANCE_DRAINING")
		return monitored && sweptUp(s)
	}},
	{"hook-after-a-spot-notice-is-completed", unhandled, sweptUp},
	{"scattered-errors-are-outlived", []string{crashed}, func(s scene) bool {
		// The count of like errors belongs to one monitor, and so to one call.
		faults := s.all.of(history.Fault).between(0, s.At).where(func(e history.Event) bool {
			return e.Name == "sqs:ReceiveMessage" || e.Name == "ec2:DescribeInstances" || e.Name == "sqs:DeleteMessage" || (e.Node == s.Node && strings.HasPrefix(e.Name, "imds:"))
		})
		return len(faults) >= fatalErrors && s.logged("Duplicate Error Threshold", s.At-dispatch, s.At+dispatch)
	}},
	{"unknown-message-is-no-crash", []string{crashed}, func(s scene) bool {
		kept := s.all.of(history.MessageReceived).named(history.RawMessage).between(0, s.At)
		return kept.since(s.At-dispatch).any() && len(kept) > 1 && s.logged("panic: none of the waiting queue events", s.At-dispatch, s.At+dispatch)
	}},
}

const (
	outOfServiceTaint = "node.kubernetes.io/out-of-service"
	actionLabel       = "aws-node-termination-handler/action"
)

// lookupFailed reports that the handler gave up on the node because it found no name for its provider id.
func (s scene) lookupFailed() bool {
	id := s.node().of(history.InstanceLaunched).first().Value
	return s.logged("get node name for instanceID="+id, s.notice.At, s.At)
}

// fatalErrors is how many like errors make the handler panic.
const fatalErrors = 4

func isConflict(call history.Event) bool { return call.Status == http.StatusConflict }

// gaveUp reports that some call failed for good: with an error that the SDK does not retry, or once more than it does.
func gaveUp(calls events) bool {
	const sdkTries = 4
	failed := calls.failed()
	return len(failed) >= sdkTries || failed.where(func(e history.Event) bool { return e.Status == http.StatusForbidden || e.Status == 0 }).any()
}

// markingFailed is an error before the cordon, while the handler was tainting or labelling the node.
func markingFailed(s scene) bool {
	labels := !s.queue && s.notice.Name == history.ScheduledMaintenance
	if s.Cause != check.NotTainted && (!labels || s.node().of(history.Labelled).named(actionLabel+"-time").any()) {
		return false
	}
	// The taint is written with an update, a label with a patch, and each after a read that falls back on getNode.
	return s.calls("kubernetes:updateNode").failed().where(func(e history.Event) bool { return !isConflict(e) }).any() ||
		s.calls("kubernetes:getNode").failed().any() || (labels && s.calls("kubernetes:patchNode").between(0, s.cordonedAt()).failed().any())
}

func (s scene) cordonedAt() time.Duration { return s.node().of(history.Cordoned).first().At }

// ignoredAfterRestart is a restart after the handler had labelled the node with the event that it was working on.
func ignoredAfterRestart(s scene) bool {
	labelled := s.node().of(history.Labelled).named(actionLabel).since(s.notice.At)
	return !s.queue && s.notice.Name == history.ScheduledMaintenance && labelled.any() &&
		s.node().of(history.HandlerStarted).between(labelled.first().At, s.At).any()
}

// sweptUp is a notice that was waiting for a worker, or for its window, when the work on another of the node's notices ended.
func sweptUp(s scene) bool {
	if s.Late || s.own().of(history.MessageDeleted, history.HookCompleted).between(0, s.At).any() {
		return false
	}
	others := s.node().of(history.Notice).where(func(e history.Event) bool { return e.Notice != s.notice.Notice })
	for _, told := range s.deliveries() {
		waited := told.At + dispatch
		if s.logged("all workers busy", told.At, waited+dispatch) {
			waited = s.At
		} else if !s.queue && s.notice.Name == history.SpotInterruption {
			lead, _ := time.ParseDuration(s.settings["NODE_TERMINATION_GRACE_PERIOD"] + "s") // The handler would not have started with a bad one.
			waited = max(waited, s.notice.At+s.notice.Span-lead+dispatch)
		}
		working := s.node().of(history.Call).between(told.At-dispatch, waited).where(func(e history.Event) bool {
			return strings.HasPrefix(e.Name, "kubernetes:")
		})
		if others.between(0, waited).any() && (working.any() || s.on("DRY_RUN")) {
			return true
		}
	}
	return false
}
