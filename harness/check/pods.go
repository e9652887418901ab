package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/words"
)

func (r *run) evictedGracefully(c scenario.EvictedGracefully) outcome {
	by := r.actor(c.By)
	o := outcome{expected: fmt.Sprintf("each affected pod of %s evicted by %s with its whole grace period, and exiting by itself", c.Workload, describeActor(by))}
	within := r.resolve(c.Nodes)
	affected := 0
	for _, p := range r.workloads[c.Workload] {
		if (!c.Empty() && !slices.Contains(within, p.node)) || !r.affected(p) {
			continue
		}
		affected++
		if f := r.ungraceful(p, by); f != nil {
			o.fail(f.on(p.node))
		}
	}
	if affected == 0 {
		o.fail(failf(NothingToJudge, "no pod of %s was on an interrupted node or was drained, so there is nothing to judge", c.Workload).waiting(r.ready, r.horizon))
	}
	o.observed = fmt.Sprintf("%s of %s left gracefully", words.Count(affected, "pod"), c.Workload)
	return o
}

// affected reports that the pod had to leave, or was made to.
func (r *run) affected(p *pod) bool {
	if p.removed != nil {
		return !isRoutine(p.removed) || p.removed.At > when(p.death())
	}
	return p.death() != nil || slices.ContainsFunc(p.node.notices, func(n *notice) bool {
		withdrawn := when(first(n.events, 0, history.NoticeWithdrawn))
		return (n.fatal() || r.asks(n) == drain) && n.At < when(p.gone) && p.placed.At < min(withdrawn, p.node.reopened(n.At))
	})
}

// reopened is when the node, closed after a moment, was next uncordoned.
func (n *node) reopened(after time.Duration) time.Duration {
	return when(first(n.events, after, history.Uncordoned))
}

// death is the moment at which the machine stopped under the pod, if it did.
func (p *pod) death() *event {
	if off := first(p.node.events, p.placed.At, history.PoweredOff); off != nil && off.At < min(when(p.gone), when(p.exited)) {
		return off
	}
	return nil
}

// ungraceful says what was wrong with the way that a pod left, or nil.
func (r *run) ungraceful(p *pod, by history.Actor) *failure {
	from := when(cmp.Or(r.noticeFor(p.node, drain), p.removed, p.placed))
	removal, death := p.removed, p.death()
	var f failure
	switch {
	case death != nil && death.At < when(removal):
		unmoved := *p
		unmoved.removed = nil
		f = r.whyPresent(&unmoved).seenIn(death)
		f.cause, f.message = "died with its instance", f.message+" when its instance went down"
		f.missed = &deadline{from, death.At, forever}
	case removal == nil:
		f = r.whyPresent(p).waiting(from, r.horizon)
	case removal.Kind != history.Evicted:
		f = failf("not through the eviction API", "%s %s, not through the eviction API", describeActor(removal.By), describeAct(removal)).seenIn(removal)
	case !isBy(removal, by):
		f = failf("drained by another", "pod %s was evicted by %s, not by %s", p.name(), describeActor(removal.By), describeActor(by)).seenIn(removal)
	case removal.Span < p.placed.Span && p.started != nil:
		f = failf("grace period cut short", "pod %s was given %s of its %s grace period", p.name(), removal.Span, p.placed.Span).seenIn(removal)
	case p.killed != nil && p.killed.At < min(when(p.exited), when(death)):
		f = failf("killed", "pod %s did not exit by itself: it got SIGKILL %s after its eviction", p.name(), history.Short(p.killed.At-removal.At)).seenIn(removal, p.sigterm, p.killed)
		f.missed = r.ownShutdown(p)
	case death != nil:
		f = failf("died with its instance", "pod %s was still shutting down when its instance went down, %s after its eviction", p.name(), history.Short(death.At-removal.At)).seenIn(removal, p.sigterm, death)
		f.missed = &deadline{from, death.At, forever}
	case p.exited != nil, p.gone != nil && p.started == nil:
		return nil
	case p.gone != nil:
		f = failf("killed", "pod %s vanished before it had exited by itself", p.name()).seenIn(removal, p.sigterm, p.gone)
	default:
		f = r.whyPresent(p).waiting(from, max(r.horizon, removal.At+removal.Span+killMargin))
	}
	return &f
}

// killMargin covers the kubelet's two extra seconds and its report of the kill.
const killMargin = 5 * time.Second

// ownShutdown describes a killed pod's race against its grace period, if it should have won.
func (r *run) ownShutdown(p *pod) *deadline {
	w := r.workload(p.placed.Workload)
	if needs := w.PreStop + time.Duration(w.Shutdown); w.Shutdown != scenario.Never && needs < p.removed.Span {
		return &deadline{p.removed.At, p.killed.At, forever}
	}
	return nil
}

// workload returns the scenario's workload of that name, or an empty one.
func (r *run) workload(name string) scenario.Workload {
	for _, w := range r.scenario.Workloads {
		if w.Name == name {
			return w
		}
	}
	return scenario.Workload{}
}

func (r *run) notEvicted(c scenario.NotEvicted) outcome {
	pods := r.workloads[c.Workload]
	o := outcome{
		expected: fmt.Sprintf("no pod of %s removed", c.Workload),
		observed: fmt.Sprintf("%s of %s stayed", words.Count(len(pods), "pod"), c.Workload),
	}
	if len(pods) == 0 {
		o.fail(failf(NothingToJudge, "no pod of %s ever ran, so there is nothing to judge", c.Workload))
	}
	for _, p := range pods {
		if p.removed != nil {
			o.fail(failf("removed", "%s %s", describeActor(p.removed.By), describeAct(p.removed)).seenIn(p.removed))
		}
	}
	return o
}

var availabilityKinds = []history.Kind{
	history.PodReady, history.PodNotReady, history.Evicted, history.PodDeleted, history.PodGone, history.PoweredOff, history.Ready,
}

func (r *run) available(c scenario.Available) outcome {
	o := outcome{expected: fmt.Sprintf("at least %s of %s ready throughout", words.Count(c.AtLeast, "pod"), c.Workload)}
	if len(r.workloads[c.Workload]) == 0 {
		o.fail(failf(NothingToJudge, "no pod of %s ever ran, so there is nothing to judge", c.Workload))
		return o
	}
	var changes []*event
	for _, kind := range availabilityKinds {
		changes = append(changes, r.byKind[kind]...)
	}
	slices.SortStableFunc(changes, func(a, b *event) int { return cmp.Compare(a.At, b.At) })

	serving := map[string]bool{}
	var lowest *event
	least := 0
	for _, e := range changes {
		switch p := r.pods[e.Pod]; {
		case e.Kind == history.PoweredOff:
			for _, p := range r.node(e.Node).pods {
				delete(serving, p.name())
			}
		case e.Kind == history.PodReady && e.Workload == c.Workload && p != nil && e.At < when(p.removed):
			serving[e.Pod] = true
		default:
			delete(serving, e.Pod)
		}
		if e.At >= r.ready && (lowest == nil || len(serving) < least) {
			lowest, least = e, len(serving)
		}
	}
	o.observed = fmt.Sprintf("%s never had fewer than %s", c.Workload, words.Count(least, "ready pod"))
	if least < c.AtLeast {
		o.fail(failf("too few ready", "%s fell to %s", c.Workload, words.Count(least, "ready pod")).seenIn(lowest))
	}
	return o
}
