package check

import (
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// judgeActs asks that what the handler did to a node, it did as its settings say. An act with no notice
// behind it is for the standing rules.
func (a *audit) judgeActs(n *node) {
	for _, act := range n.handlerActs() {
		standing := slices.DeleteFunc(slices.Clone(n.notices), func(notice *notice) bool {
			return notice.At > act.At || a.permitted(notice) == nothing
		})
		if len(standing) == 0 {
			continue
		}
		if cause, why := a.wrongAct(act, standing); cause != "" {
			a.fail(failf(cause, "the handler %s %s", describeAct(act), why).seenIn(standing[0].event, act))
		}
	}
}

func (a *audit) wrongAct(act *event, standing []*notice) (cause, why string) {
	some := func(test func(*notice) bool) bool { return slices.ContainsFunc(standing, test) }
	drains := some(func(n *notice) bool { return a.permitted(n) == drain })
	switch act.Kind {
	case history.Cordoned:
		// IMDS rounds a deadline down to the second.
		if !some(func(n *notice) bool { return !a.waitsUntil(n, act.At+time.Second+callGap) }) {
			return DrainedEarly, "more than nodeTerminationGracePeriod before its deadline"
		}
	case history.Uncordoned:
		if some(func(n *notice) bool { return a.knownToStand(n, act.At) }) {
			return Reopened, "although another of its notices still stood"
		}
	case history.Tainted:
		return a.wrongTaint(act, standing, drains)
	case history.Labelled:
		marksReboot := strings.HasPrefix(act.Name, ownPrefix) && some(func(n *notice) bool { return n.Name == history.ScheduledMaintenance })
		if !marksReboot && (act.Name != LoadBalancerLabel || !drains || !a.settings.on("EXCLUDE_FROM_LOAD_BALANCERS")) {
			return WrongLabel, "although its settings ask for no such label"
		}
	case history.Evicted, history.PodDeleted:
		return a.wrongRemoval(act)
	}
	return "", ""
}

// waitsUntil reports that the settings put the notice's drain off until after a moment.
func (r *run) waitsUntil(n *notice, at time.Duration) bool {
	return r.mode == scenario.IMDS && n.Name == history.SpotInterruption && at < n.At+n.Span-r.settings.drainTimeout()
}

// knownToStand reports that the handler had fetched the notice well before a moment, and that nothing had ended it.
func (r *run) knownToStand(n *notice, at time.Duration) bool {
	ended := min(when(first(n.events, 0, history.NoticeWithdrawn)), when(first(n.node.events, n.At, history.PoweredOff)))
	return after(when(first(n.events, 0, history.NoticeFetched)), monitorTick) < at && at < ended
}

func (a *audit) wrongTaint(act *event, standing []*notice, drains bool) (cause, why string) {
	if act.Name == outOfServiceTaint {
		if !drains || !a.settings.on("ENABLE_OUT_OF_SERVICE_TAINT") {
			return WrongTaint, "although its settings ask for that only after a drain, with enableOutOfServiceTaint"
		}
		return "", ""
	}
	asked := a.settings.on("TAINT_NODE") && slices.ContainsFunc(standing, func(n *notice) bool {
		return n.Name == history.RawMessage || taintKeys[n.Name] == act.Name
	})
	switch effect := a.settings.taintEffect(); {
	case !asked:
		return WrongTaint, "although its settings and that node's notices ask for no such taint"
	case act.Attrs["effect"] != effect:
		return WrongTaint, "with the effect " + act.Attrs["effect"] + ", not " + effect
	}
	return "", ""
}

func (a *audit) wrongRemoval(act *event) (cause, why string) {
	p := a.pods[act.Pod]
	if p == nil || p.removed != act || act.Name == history.RouteTaint {
		return "", ""
	}
	grace := a.settings.seconds("POD_TERMINATION_GRACE_PERIOD", -1)
	if grace < 0 {
		grace = p.placed.Span
	}
	// The API server gives no time to a pod that is not running.
	running := when(p.started) < act.At && act.At < min(when(p.exited), when(p.killed), when(p.death()))
	switch {
	case act.Kind == history.PodDeleted && act.Name == history.RouteDelete:
		return PodDeleted, "without the eviction API"
	case a.keepsData(p):
		return LocalDataLost, "although it has local data and deleteLocalData is off"
	case act.Kind == history.Evicted && running && act.Span != grace:
		return WrongGrace, "with a grace period of " + act.Span.String() + ", not " + grace.String()
	}
	return "", ""
}
