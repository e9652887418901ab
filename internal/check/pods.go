package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

func (r *run) evictedGracefully(c scenario.EvictedGracefully) outcome {
	by := r.actor(c.By)
	o := outcome{expected: fmt.Sprintf("each affected pod of %s evicted by %s with its whole grace period, and exiting by itself", c.Workload, describeActor(by))}
	o.exposed = []exposure{{least: history.Halts, nodes: c.Nodes, workload: c.Workload}}
	within := r.Resolve(c.Nodes)
	affected := 0
	for _, p := range r.Workloads[c.Workload] {
		if (!c.Empty() && !slices.Contains(within, p.Host)) || !r.affected(p) {
			continue
		}
		affected++
		if f := r.ungraceful(p, by); f != nil {
			o.fail(f.On(p.Host))
		}
	}
	if affected == 0 {
		o.fail(failf(NothingToJudge, "no pod of %s was on an interrupted node or was drained, so there is nothing to judge", c.Workload).Waiting(r.Ready, r.Horizon))
	}
	o.observed = fmt.Sprintf("%s of %s left gracefully", words.Count(affected, "pod"), c.Workload)
	return o
}

// affected reports that the pod had to leave, or was made to.
func (r *run) affected(p *index.Pod) bool {
	if p.FinishedFirst() {
		return false
	}
	if p.Removed != nil {
		return !isRoutine(p.Removed) || p.Removed.At > index.When(p.Death())
	}
	return p.Death() != nil || slices.ContainsFunc(p.Host.Notices, func(n *index.Notice) bool {
		withdrawn := index.When(index.First(n.Events, 0, history.NoticeWithdrawn))
		return (n.Fatal() || r.handler.CallsFor(n) == nth.Drain) && n.At < index.When(p.Gone) && p.Placed.At < min(withdrawn, reopened(p.Host, n.At))
	})
}

// reopened is when the node, closed after a moment, was next uncordoned.
func reopened(n *index.Node, after time.Duration) time.Duration {
	return index.When(index.First(n.Events, after, history.Uncordoned))
}

// ungraceful says what was wrong with the way that a pod left, or nil.
func (r *run) ungraceful(p *index.Pod, by history.Actor) *failure {
	from := index.When(cmp.Or(r.noticeFor(p.Host, nth.Drain), p.Removed, p.Placed))
	removal, death := p.Removed, p.Death()
	var f failure
	switch {
	case death != nil && death.At < index.When(removal):
		f = r.whyPresent(p).SeenIn(death)
		f.Cause, f.Message = "died with its instance", f.Message+" when its instance went down"
		f.Missed = &index.Deadline{From: from, Due: death.At, Done: index.Forever}
	case removal == nil:
		f = r.whyPresent(p).Waiting(from, r.Horizon)
	case removal.Kind != history.Evicted:
		f = failf("not through the eviction API", "%s %s, not through the eviction API", describeActor(removal.By), index.Describe(removal)).SeenIn(removal)
	case !isBy(removal, by):
		f = failf("drained by another", "pod %s was evicted by %s, not by %s", p.Name(), describeActor(removal.By), describeActor(by)).SeenIn(removal)
	case removal.Span < p.Placed.Span && p.Started != nil:
		f = failf("grace period cut short", "pod %s was given %s of its %s grace period", p.Name(), removal.Span, p.Placed.Span).SeenIn(removal)
	case p.Killed != nil && p.Killed.At < min(index.When(p.Exited), index.When(death)):
		f = failf("killed", "pod %s did not exit by itself: it got SIGKILL %s after its eviction", p.Name(), history.Short(p.Killed.At-removal.At)).SeenIn(removal, p.Sigterm, p.Killed)
		f.Missed = r.ownShutdown(p)
	case death != nil:
		f = failf("died with its instance", "pod %s was still shutting down when its instance went down, %s after its eviction", p.Name(), history.Short(death.At-removal.At)).SeenIn(removal, p.Sigterm, death)
		f.Missed = &index.Deadline{From: from, Due: death.At, Done: index.Forever}
	case p.Exited != nil, p.Gone != nil && p.Started == nil:
		return nil
	case p.Gone != nil:
		f = failf("killed", "pod %s vanished before it had exited by itself", p.Name()).SeenIn(removal, p.Sigterm, p.Gone)
	default:
		f = r.whyPresent(p).Waiting(from, max(r.Horizon, removal.At+removal.Span+killMargin))
	}
	return &f
}

// killMargin covers the kubelet's two extra seconds and its report of the kill.
const killMargin = 5 * time.Second

// ownShutdown describes a killed pod's race against its grace period, if it should have won.
func (r *run) ownShutdown(p *index.Pod) *index.Deadline {
	w := r.Workload(p.Placed.Workload)
	if needs := w.PreStop + time.Duration(w.Shutdown); w.Shutdown != scenario.Never && needs < p.Removed.Span {
		return &index.Deadline{From: p.Removed.At, Due: p.Killed.At, Done: index.Forever}
	}
	return nil
}

func (r *run) notEvicted(c scenario.NotEvicted) outcome {
	pods := r.Workloads[c.Workload]
	o := outcome{expected: fmt.Sprintf("no pod of %s removed", c.Workload), exposed: []exposure{{least: history.Drains, workload: c.Workload}}}
	if len(pods) == 0 {
		o.fail(failf(NothingToJudge, "no pod of %s ever ran, so there is nothing to judge", c.Workload))
	}
	var died []string
	for _, p := range pods {
		switch {
		case index.When(p.Death()) < index.When(p.Removed):
			died = append(died, p.Host.Name)
		case sentToADeadNode(p):
		case p.Removed != nil && !p.FinishedFirst():
			o.fail(failf("removed", "%s %s", describeActor(p.Removed.By), index.Describe(p.Removed)).SeenIn(p.Removed))
		}
	}
	o.observed = fmt.Sprintf("%s of %s stayed", words.Count(len(pods), "pod"), c.Workload)
	if died != nil {
		o.observed = fmt.Sprintf("no pod of %s was evicted, but %d went down with %s", c.Workload, len(died), list(slices.Compact(died)))
		minded := func(c scenario.Check) bool {
			return c.NoPodLost != nil || c.Happens != nil && c.Happens.Event == history.PoweredOff
		}
		if !slices.ContainsFunc(r.Scenario.Expect, minded) && pods[0].Drainable() {
			o.warnings = []string{o.observed + "; noPodLost checks for that"}
		}
	}
	return o
}

// sentToADeadNode reports that the scheduler had not yet heard of the machine's end, so the pod never ran and was cleared away.
func sentToADeadNode(p *index.Pod) bool {
	return p.Started == nil && p.Removed != nil && p.Removed.By == history.Kubernetes && index.When(p.Host.Down(0)) <= p.Placed.At
}

func (r *run) noPodLost(c scenario.NoPodLost) outcome {
	of := cmp.Or(c.Workload, "any workload")
	o := outcome{expected: fmt.Sprintf("no pod of %s killed, or still running when its machine goes down", of)}
	judged := map[string]int{}
	for _, placed := range r.ByKind[history.PodPlaced] {
		p := r.Pods[placed.Pod]
		if placed.Workload != c.Workload && (c.Workload != "" || !p.Drainable() && !p.FinishedFirst()) {
			continue
		}
		if judged[placed.Workload]++; judged[placed.Workload] == 1 {
			o.exposed = append(o.exposed, exposure{least: history.Halts, workload: placed.Workload})
		}
		switch lost := p.Death(); {
		case p.Killed != nil && p.Killed.At < index.When(lost):
			f := failf("killed", "pod %s did not exit by itself: it got SIGKILL", p.Name()).SeenIn(p.Removed, p.Sigterm, p.Killed)
			if p.Removed != nil {
				f.Missed = r.ownShutdown(p)
			}
			o.fail(f)
		case lost != nil && p.Started != nil:
			f := failf("died with its instance", "pod %s was still running when %s went down", p.Name(), p.Host.Name).SeenIn(p.Removed, lost)
			f.Missed = &index.Deadline{From: index.When(cmp.Or(r.noticeFor(p.Host, nth.Drain), lost)), Due: lost.At, Done: index.Forever}
			o.fail(f)
		case p.Removed != nil && p.Gone == nil && p.Exited == nil && p.Started != nil:
			o.fail(r.whyPresent(p).Waiting(p.Removed.At, max(r.Horizon, p.Removed.At+p.Removed.Span+killMargin)))
		}
	}
	if len(judged) == 0 {
		o.fail(failf(NothingToJudge, "no pod of %s ever ran, so there is nothing to judge", of))
	}
	o.observed = fmt.Sprintf("no pod of %s was lost", of)
	return o
}
