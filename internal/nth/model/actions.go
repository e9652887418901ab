package model

import (
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// judgeActs asks that what the handler did to a node, it did as its settings say. An act with no notice
// behind it is for the standing rules.
func (j *judge) judgeActs(n *index.Node) {
	for _, act := range n.HandlerActs() {
		standing := slices.DeleteFunc(slices.Clone(n.Notices), func(notice *index.Notice) bool {
			return notice.At > act.At || j.handler.Permitted(notice) == nth.Nothing
		})
		if len(standing) == 0 {
			continue
		}
		if cause, why := j.wrongAct(act, standing); cause != "" {
			j.fail(index.Failf(cause, "the handler %s %s", index.Describe(act), why).SeenIn(standing[0].Event, act))
		}
	}
}

func (j *judge) wrongAct(act *event, standing []*index.Notice) (cause, why string) {
	some := func(test func(*index.Notice) bool) bool { return slices.ContainsFunc(standing, test) }
	drains := some(func(n *index.Notice) bool { return j.handler.Permitted(n) == nth.Drain })
	switch act.Kind {
	case history.Cordoned:
		// IMDS rounds a deadline down to the second.
		if !some(func(n *index.Notice) bool { return !j.waitsUntil(n, act.At+time.Second+nth.CallGap) }) {
			return nth.DrainedEarly, "more than nodeTerminationGracePeriod before its deadline"
		}
	case history.Uncordoned:
		if some(func(n *index.Notice) bool { return j.knownToStand(n, act.At) }) {
			return nth.Reopened, "although another of its notices still stood"
		}
	case history.Tainted:
		return j.wrongTaint(act, standing, drains)
	case history.Labelled:
		marksReboot := strings.HasPrefix(act.Name, nth.Prefix) && some(func(n *index.Notice) bool { return n.Name == history.ScheduledMaintenance })
		if !marksReboot && (act.Name != nth.LoadBalancerLabel || !drains || !j.handler.ExcludeFromLoadBalancers) {
			return nth.WrongLabel, "although its settings ask for no such label"
		}
	case history.Evicted, history.PodDeleted:
		return j.wrongRemoval(act)
	}
	return "", ""
}

// waitsUntil reports that the settings put the notice's drain off until after a moment.
func (j *judge) waitsUntil(n *index.Notice, at time.Duration) bool {
	return j.Mode == scenario.IMDS && n.Name == history.SpotInterruption && at < n.At+n.Span-j.handler.DrainTimeout
}

// knownToStand reports that the handler had fetched the notice well before a moment, and that nothing had ended it.
func (j *judge) knownToStand(n *index.Notice, at time.Duration) bool {
	ended := min(index.When(index.First(n.Events, 0, history.NoticeWithdrawn)), index.When(n.Host.Down(n.At)))
	return index.After(index.When(index.First(n.Events, 0, history.NoticeFetched)), nth.PollPeriod) < at && at < ended
}

func (j *judge) wrongTaint(act *event, standing []*index.Notice, drains bool) (cause, why string) {
	if act.Name == nth.OutOfServiceTaint {
		if !drains || !j.handler.OutOfServiceTaint {
			return nth.WrongTaint, "although its settings ask for that only after a drain, with enableOutOfServiceTaint"
		}
		return "", ""
	}
	asked := j.handler.TaintNode && slices.ContainsFunc(standing, func(n *index.Notice) bool {
		return n.Name == history.RawMessage || nth.Notices[n.Name].Taint == act.Name
	})
	switch effect := j.handler.TaintEffect; {
	case !asked:
		return nth.WrongTaint, "although its settings and that node's notices ask for no such taint"
	case act.Attrs["effect"] != effect:
		return nth.WrongTaint, "with the effect " + act.Attrs["effect"] + ", not " + effect
	}
	return "", ""
}

func (j *judge) wrongRemoval(act *event) (cause, why string) {
	p := j.Pods[act.Pod]
	if p == nil || p.Removed != act || act.Name == history.RouteTaint {
		return "", ""
	}
	grace := j.handler.PodGrace
	if grace < 0 {
		grace = p.Placed.Span
	}
	// The API server gives no time to a pod that is not running.
	running := index.When(p.Started) < act.At && act.At < min(index.When(p.Exited), index.When(p.Killed), index.When(p.Death()))
	switch {
	case act.Kind == history.PodDeleted && act.Name == history.RouteDelete:
		return nth.PodDeleted, "without the eviction API"
	case j.keepsData(p):
		return nth.LocalDataLost, "although it has local data and deleteLocalData is off"
	case act.Kind == history.Evicted && running && act.Span != grace:
		return nth.WrongGrace, "with a grace period of " + act.Span.String() + ", not " + grace.String()
	}
	return "", ""
}
