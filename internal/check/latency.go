package check

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/stats"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// KarpenterTaint is how Karpenter closes a node; it never sets unschedulable.
const KarpenterTaint = "karpenter.sh/disrupted"

// latency judges `cordoned` and `drained`.
func (r *run) latency(c scenario.Latency, goal nth.Action) outcome {
	state, by := map[nth.Action]string{nth.Cordon: "cordoned", nth.Drain: "drained"}[goal], r.actor(c.By)
	o := outcome{lasting: c.Group == "" && !moves(c.Since), expected: fmt.Sprintf("%s %s by %s", describeNodes(c.Nodes), state, describeActor(by))}
	if c.Within > 0 {
		o.expected += " within " + c.Within.String()
	}
	if c.Percentile < 100 {
		o.expected += fmt.Sprintf(" (%d%% of them)", c.Percentile)
	}
	since, missing := r.anchor(c.Since)
	reached := map[*index.Node]bool{}
	o.exposed = append(r.toAnchors(c.Since), exposure{least: history.Halts, nodes: c.Nodes, spared: func(n *index.Node) bool { return reached[n] }})
	nodes := r.Resolve(c.Nodes)
	if c.Group != "" {
		nodes = slices.DeleteFunc(nodes, func(n *index.Node) bool { return !slices.ContainsFunc(n.Notices, (*index.Notice).Interrupts) })
	}
	switch {
	case missing != nil:
		o.fail(*missing)
		return o
	case len(nodes) == 0:
		o.fail(failf(NothingToJudge, "no node of %s got a notice", c.Group).Waiting(r.Ready, r.Horizon))
		return o
	}

	var late []failure
	for _, n := range nodes {
		origin := cmp.Or(since, r.noticeFor(n, goal), r.ByKind[history.Ready][0])
		due := r.Horizon
		if c.Within > 0 {
			due = origin.At + c.Within
		}
		at, obstacle := r.reach(n, goal, by, origin.At)
		if obstacle != nil {
			f := obstacle.On(n)
			f.Message = fmt.Sprintf("%s was not %s: %s", n.Name, state, f.Message)
			if f.Until > 0 && c.Percentile < 100 {
				f = f.Waiting(origin.At, max(due, r.Horizon))
			} else if f.Until > 0 {
				f = f.Waiting(origin.At, due)
			}
			o.fail(f)
			continue
		}
		reached[n] = true
		took := at - origin.At
		o.took(n.Name, took)
		if c.Within > 0 && at > due {
			f := failf("late", "%s was %s %s after %s, which is %s late", n.Name, state, history.Short(took), describeOrigin(origin), history.Short(at-due)).On(n)
			f.At, f.Missed = at, &index.Deadline{From: origin.At, Due: due, Done: at}
			late = append(late, f)
		}
	}
	if mayBeLate := len(nodes) * (100 - c.Percentile) / 100; len(late) > mayBeLate {
		o.failures = append(o.failures, late...)
	}
	o.observed = describeLatencies(o.timed, state, o.latencies)
	return o
}

// noticeFor picks the notice that a node's latency counts from: the first that requires the goal, else the
// first that announces the instance's end, else the first of any kind that interrupts it.
func (r *run) noticeFor(n *index.Node, goal nth.Action) *event {
	requires := func(candidate *index.Notice) bool { return r.handler.Required(candidate) >= goal }
	raw := func(candidate *index.Notice) bool { return candidate.Name == history.RawMessage }
	for _, fits := range []func(*index.Notice) bool{requires, (*index.Notice).Fatal, (*index.Notice).Interrupts, raw} {
		if i := slices.IndexFunc(n.Notices, fits); i >= 0 {
			// A state change after the node was emptied or lost is a consequence, and not what began it all.
			if candidate := n.Notices[i]; candidate.Name != history.StateChange || !closedBefore(n, candidate.At) {
				return candidate.Event
			}
		}
	}
	return nil
}

// closes reports that the event makes the node refuse new pods.
func closes(e *event) bool {
	return e.Kind == history.Cordoned || (e.Kind == history.Tainted && e.Name == KarpenterTaint)
}

func closedBefore(n *index.Node, at time.Duration) bool {
	return slices.ContainsFunc(n.Events, func(e *event) bool { return e.At < at && closes(e) && e.By != history.Operator })
}

// reach finds when the node reached the goal at the actor's hands, or what stands in the way.
// An obstacle with a non-zero until may yet clear.
func (r *run) reach(n *index.Node, goal nth.Action, by history.Actor, from time.Duration) (time.Duration, *failure) {
	lost := n.Lost(from)
	blocked := func(f failure) (time.Duration, *failure) {
		if lost == nil {
			f.Until = index.Forever
			return index.Forever, &f
		}
		f.Message += fmt.Sprintf(" when %s, %s in", describeLoss(lost), history.Short(lost.At-from))
		f.Missed = &index.Deadline{From: from, Due: lost.At, Done: index.Forever}
		f = f.SeenIn(lost)
		return index.Forever, &f
	}

	closed := closure(n, goal, by, from)
	if closed == nil || closed.At > index.When(lost) {
		return blocked(r.whyOpen(n, from))
	}
	at := max(closed.At, from)
	if goal == nth.Cordon {
		return at, nil
	}
	credited := isBy(closed, by)
	for _, p := range n.Pods {
		// Pods are in order of arrival, so this finds the first moment at which none is left.
		if !p.Drainable() || !p.PresentAt(at) && (p.Placed.At > at || index.When(p.Gone) <= from) {
			continue
		}
		left := index.When(p.Gone)
		if left > index.When(lost) && p.Removed != nil {
			// The kubelet died before it could remove the object, which costs a finished pod nothing.
			left = index.When(cmp.Or(p.Exited, p.Killed))
		}
		if left == index.Forever || left > index.When(lost) {
			return blocked(r.whyPresent(p))
		}
		if removal := p.Removed; removal != nil && !isBy(removal, by) && !isRoutine(removal) {
			f := failf("drained by another", "pod %s was removed by %s, not by %s", p.Name(), describeActor(removal.By), describeActor(by)).SeenIn(removal)
			return index.Forever, &f
		}
		credited = credited || (p.Removed != nil && isBy(p.Removed, by))
		at = max(at, left)
	}
	if !credited {
		f := failf("drained by another", "%s cordoned it, and %s removed no pod", describeActor(closed.By), describeActor(by)).SeenIn(closed)
		return blocked(f)
	}
	return at, nil
}

// closure finds the cordon that counts: the actor's own, still in force or yet to come. A drain may
// also build on another's, since a node cannot be cordoned twice.
func closure(n *index.Node, goal nth.Action, by history.Actor, from time.Duration) *event {
	var anothers *event
	for _, e := range n.Events {
		if !closes(e) || index.When(index.First(n.Events, e.At, history.Uncordoned)) <= from {
			continue
		}
		if isBy(e, by) {
			return e
		}
		if goal == nth.Drain && e.Kind == history.Cordoned {
			anothers = cmp.Or(anothers, e)
		}
	}
	return anothers
}

// isRoutine reports that a pod's own controller or owner deleted it, as in a scale-down: that is no drain.
func isRoutine(removal *event) bool {
	return removal.Name == history.RouteDelete && (removal.By == history.Kubernetes || removal.By == history.Operator)
}

// whyOpen follows a notice towards the handler, and says where it stopped.
func (r *run) whyOpen(n *index.Node, from time.Duration) failure {
	const cause = "not cordoned"
	if index.First(n.Events, 0, history.NodeJoined) == nil {
		return failf(NothingToJudge, "it never joined the cluster")
	}
	if other := n.CordonAt(r.Now); other != nil {
		return failf("cordoned by another", "the cordon was the work of %s", describeActor(other.By)).SeenIn(other)
	}
	i := slices.IndexFunc(n.Notices, func(candidate *index.Notice) bool { return candidate.At >= from })
	if i < 0 || r.Mode == scenario.None {
		return failf(cause, "it was still schedulable")
	}
	notice := n.Notices[i]
	heard := index.First(notice.Events, 0, history.NoticeFetched, history.MessageReceived)
	switch {
	case r.Mode == scenario.IMDS && !slices.ContainsFunc(n.Pods, (*index.Pod).IsHandler):
		return failf(cause, "no handler pod ran on it, so it was still schedulable")
	case heard == nil:
		return failf(cause, "the handler never fetched its notice, so it was still schedulable")
	case heard.By != history.Handler && heard.By != "":
		return failf(cause, "%s took its message, so it was still schedulable", describeActor(heard.By)).SeenIn(heard)
	case r.handler.ObstacleTo(notice.Name, n) == nth.Untagged:
		return failf(cause, "its instance lacks the tag %s, so it was still schedulable", r.handler.ManagedTag)
	case r.handler.DryRun:
		return failf(cause, "dryRun is on, so it was still schedulable")
	}
	return failf(cause, "the handler fetched its notice, but it was still schedulable").SeenIn(heard)
}

// whyPresent says how far a pod got on its way out.
func (r *run) whyPresent(p *index.Pod) failure {
	switch {
	case p.Removed != nil && p.Removed.At < index.When(p.Death()):
		return failf("pod still stopping", "pod %s was still shutting down", p.Name()).SeenIn(p.Removed)
	case len(p.Refusals) > 0:
		refusal := p.Refusals[len(p.Refusals)-1]
		why := fmt.Sprintf("with status %d", refusal.Status)
		if refusal.Status == http.StatusTooManyRequests {
			why = "by its disruption budget"
		}
		return failf("eviction refused", "eviction of pod %s was refused %s (%s), so it was still there", p.Name(), why, words.Count(len(p.Refusals), "time")).SeenIn(refusal)
	case r.handler.CordonOnly:
		return failf("not evicted", "cordonOnly is on, so pod %s was never evicted and was still there", p.Name())
	}
	return failf("not evicted", "pod %s was never evicted and was still there", p.Name())
}

func describeLatencies(nodes []string, state string, latencies []float64) string {
	if len(latencies) == 0 {
		return ""
	}
	if len(nodes) == 1 {
		return fmt.Sprintf("%s was %s after %.2fs", nodes[0], state, latencies[0])
	}
	sorted := slices.Sorted(slices.Values(latencies))
	var spread []string
	for _, percentile := range []int{50, 90, 99} {
		spread = append(spread, fmt.Sprintf("p%d %.2fs", percentile, stats.Percentile(sorted, percentile)))
	}
	slowest := slices.Index(latencies, slices.Max(latencies))
	return fmt.Sprintf("%s were %s: %s, slowest %.2fs (%s)", words.Count(len(sorted), "node"), state, strings.Join(spread, ", "), latencies[slowest], nodes[slowest])
}
