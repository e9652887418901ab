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
	"github.com/drainlab/drainlab/internal/words"
)

// karpenterTaint is how Karpenter closes a node; it never sets unschedulable.
const karpenterTaint = "karpenter.sh/disrupted"

// latency judges `cordoned` and `drained`.
func (r *run) latency(c scenario.Latency, goal duty) outcome {
	state, by := map[duty]string{cordon: "cordoned", drain: "drained"}[goal], r.actor(c.By)
	o := outcome{lasting: c.Group == "", expected: fmt.Sprintf("%s %s by %s", describeNodes(c.Nodes), state, describeActor(by))}
	if c.Within > 0 {
		o.expected += " within " + c.Within.String()
	}
	if c.Percentile < 100 {
		o.expected += fmt.Sprintf(" (%d%% of them)", c.Percentile)
	}
	since, missing := r.anchor(c.Since)
	nodes := r.resolve(c.Nodes)
	if c.Group != "" {
		nodes = slices.DeleteFunc(nodes, func(n *node) bool { return !slices.ContainsFunc(n.notices, (*notice).interrupts) })
	}
	switch {
	case missing != nil:
		o.fail(*missing)
		return o
	case len(nodes) == 0:
		o.fail(failf(NothingToJudge, "no node of %s got a notice", c.Group).waiting(r.ready, r.horizon))
		return o
	}

	var late []failure
	for _, n := range nodes {
		origin := cmp.Or(since, r.noticeFor(n, goal), r.byKind[history.Ready][0])
		due := r.horizon
		if c.Within > 0 {
			due = origin.At + c.Within
		}
		at, obstacle := r.reach(n, goal, by, origin.At)
		if obstacle != nil {
			f := obstacle.on(n)
			f.message = fmt.Sprintf("%s was not %s: %s", n.name, state, f.message)
			if f.until > 0 && c.Percentile < 100 {
				f = f.waiting(origin.At, max(due, r.horizon))
			} else if f.until > 0 {
				f = f.waiting(origin.At, due)
			}
			o.fail(f)
			continue
		}
		took := at - origin.At
		o.latencies = append(o.latencies, took.Seconds())
		if c.Within > 0 && at > due {
			f := failf("late", "%s was %s %s after %s, which is %s late", n.name, state, history.Short(took), describeOrigin(origin), history.Short(at-due)).on(n)
			f.at, f.missed = at, &deadline{origin.At, due, at}
			late = append(late, f)
		}
	}
	if mayBeLate := len(nodes) * (100 - c.Percentile) / 100; len(late) > mayBeLate {
		o.failures = append(o.failures, late...)
	}
	o.observed = describeLatencies(nodes, state, o.latencies)
	return o
}

// noticeFor picks the notice that a node's latency counts from: the first that owes the goal, else the
// first that announces the instance's end, else the first of any kind that interrupts it.
func (r *run) noticeFor(n *node, goal duty) *event {
	owes := func(candidate *notice) bool { return r.owed(candidate) >= goal }
	raw := func(candidate *notice) bool { return candidate.Name == history.RawMessage }
	for _, fits := range []func(*notice) bool{owes, (*notice).fatal, (*notice).interrupts, raw} {
		if i := slices.IndexFunc(n.notices, fits); i >= 0 {
			// A state change after the node was emptied or lost is a consequence, and not what began it all.
			if candidate := n.notices[i]; candidate.Name != history.StateChange || !n.closedBefore(candidate.At) {
				return candidate.event
			}
		}
	}
	return nil
}

// closes reports that the event makes the node refuse new pods.
func closes(e *event) bool {
	return e.Kind == history.Cordoned || (e.Kind == history.Tainted && e.Name == karpenterTaint)
}

func (n *node) closedBefore(at time.Duration) bool {
	return slices.ContainsFunc(n.events, func(e *event) bool { return e.At < at && closes(e) && e.By != history.Operator })
}

// reach finds when the node reached the goal at the actor's hands, or what stands in the way.
// An obstacle with a non-zero until may yet clear.
func (r *run) reach(n *node, goal duty, by history.Actor, from time.Duration) (time.Duration, *failure) {
	lost := first(n.events, from, history.PoweredOff, history.NodeDeleted)
	blocked := func(f failure) (time.Duration, *failure) {
		if lost == nil {
			f.until = forever
			return forever, &f
		}
		f.message += fmt.Sprintf(" when %s, %s in", describeLoss(lost), history.Short(lost.At-from))
		f.missed = &deadline{from, lost.At, forever}
		f = f.seenIn(lost)
		return forever, &f
	}

	closed := n.closure(goal, by, from)
	if closed == nil || closed.At > when(lost) {
		return blocked(r.whyOpen(n, from))
	}
	at := max(closed.At, from)
	if goal == cordon {
		return at, nil
	}
	credited := isBy(closed, by)
	for _, p := range n.pods {
		// Pods are in order of arrival, so this finds the first moment at which none is left.
		if !p.owed() || !p.presentAt(at) && (p.placed.At > at || when(p.gone) <= from) {
			continue
		}
		left := when(p.gone)
		if left > when(lost) && p.removed != nil {
			// The kubelet died before it could remove the object, which costs a finished pod nothing.
			left = when(cmp.Or(p.exited, p.killed))
		}
		if left == forever || left > when(lost) {
			return blocked(r.whyPresent(p))
		}
		if removal := p.removed; removal != nil && !isBy(removal, by) && !isRoutine(removal) {
			f := failf("drained by another", "pod %s was removed by %s, not by %s", p.name(), describeActor(removal.By), describeActor(by)).seenIn(removal)
			return forever, &f
		}
		credited = credited || (p.removed != nil && isBy(p.removed, by))
		at = max(at, left)
	}
	if !credited {
		f := failf("drained by another", "%s cordoned it, and %s removed no pod", describeActor(closed.By), describeActor(by)).seenIn(closed)
		return blocked(f)
	}
	return at, nil
}

// closure finds the cordon that counts: the actor's own, still in force or yet to come. A drain may
// also build on another's, since a node cannot be cordoned twice.
func (n *node) closure(goal duty, by history.Actor, from time.Duration) *event {
	var anothers *event
	for _, e := range n.events {
		if !closes(e) || when(first(n.events, e.At, history.Uncordoned)) <= from {
			continue
		}
		if isBy(e, by) {
			return e
		}
		if goal == drain && e.Kind == history.Cordoned {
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
func (r *run) whyOpen(n *node, from time.Duration) failure {
	const cause = "not cordoned"
	if first(n.events, 0, history.NodeJoined) == nil {
		return failf(NothingToJudge, "it never joined the cluster")
	}
	if other := n.cordonAt(r.now); other != nil {
		return failf("cordoned by another", "the cordon was the work of %s", describeActor(other.By)).seenIn(other)
	}
	i := slices.IndexFunc(n.notices, func(candidate *notice) bool { return candidate.At >= from })
	if i < 0 || r.mode == scenario.None {
		return failf(cause, "it was still schedulable")
	}
	notice := n.notices[i]
	heard := first(notice.events, 0, history.NoticeFetched, history.MessageReceived)
	switch {
	case r.mode == scenario.IMDS && !slices.ContainsFunc(n.pods, (*pod).isHandler):
		return failf(cause, "no handler pod ran on it, so it was still schedulable")
	case heard == nil:
		return failf(cause, "the handler never fetched its notice, so it was still schedulable")
	case heard.By != history.Handler && heard.By != "":
		return failf(cause, "%s took its message, so it was still schedulable", describeActor(heard.By)).seenIn(heard)
	case r.mode == scenario.QueueMode && !r.managed(n):
		return failf(cause, "its instance lacks the tag %s, so it was still schedulable", r.settings["MANAGED_TAG"])
	case r.settings.on("DRY_RUN"):
		return failf(cause, "dryRun is on, so it was still schedulable")
	}
	return failf(cause, "the handler fetched its notice, but it was still schedulable").seenIn(heard)
}

// whyPresent says how far a pod got on its way out.
func (r *run) whyPresent(p *pod) failure {
	switch {
	case p.removed != nil:
		return failf("pod still stopping", "pod %s was still shutting down", p.name()).seenIn(p.removed)
	case len(p.refusals) > 0:
		refusal := p.refusals[len(p.refusals)-1]
		why := fmt.Sprintf("with status %d", refusal.Status)
		if refusal.Status == http.StatusTooManyRequests {
			why = "by its disruption budget"
		}
		return failf("eviction refused", "eviction of pod %s was refused %s (%s), so it was still there", p.name(), why, words.Count(len(p.refusals), "time")).seenIn(refusal)
	case r.settings.on("CORDON_ONLY"):
		return failf("not evicted", "cordonOnly is on, so pod %s was never evicted and was still there", p.name())
	}
	return failf("not evicted", "pod %s was never evicted and was still there", p.name())
}

func describeLatencies(nodes []*node, state string, latencies []float64) string {
	if len(latencies) == 0 {
		return ""
	}
	if len(nodes) == 1 {
		return fmt.Sprintf("%s was %s after %.2fs", nodes[0].name, state, latencies[0])
	}
	sorted := slices.Sorted(slices.Values(latencies))
	var spread []string
	for _, percentile := range []int{50, 90, 99} {
		spread = append(spread, fmt.Sprintf("p%d %.2fs", percentile, sorted[(len(sorted)*percentile+99)/100-1]))
	}
	return fmt.Sprintf("%s were %s: %s, slowest %.2fs", words.Count(len(sorted), "node"), state, strings.Join(spread, ", "), sorted[len(sorted)-1])
}
