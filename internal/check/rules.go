package check

import (
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// rule is a promise that the handler must keep in every run.
type rule struct {
	name, promise string
	judge         func(*run) outcome
}

var rules = []rule{
	{"noStrayActs", "the handler does to a node only what a notice and its settings call for", (*run).noStrayActs},
	{"noCrash", "the handler does not crash", (*run).noCrash},
	{"keepsPolling", "the handler runs, and is still polling at the end", (*run).keepsPolling},
	{"noDaemonSetEviction", "the handler evicts no DaemonSet pod", (*run).noDaemonSetEviction},
	{"noBudgetBypass", "the handler goes around no disruption budget", (*run).noBudgetBypass},
	{"noEarlyHook", "the handler completes no hook before the drain is finished or the new node is Ready", (*run).noEarlyHook},
	{"noEarlyDelete", "the handler deletes no message before its work on that node is finished", (*run).noEarlyDelete},
}

const noHandler = "no handler is installed"

func (r *run) applyRule(rule rule) outcome {
	if r.Mode == scenario.None {
		return skip(noHandler)
	}
	o := rule.judge(r)
	o.expected = rule.promise
	return o
}

func (r *run) noStrayActs() outcome {
	o := outcome{observed: "every act had its notice"}
	for _, n := range r.Nodes() {
		for _, act := range n.HandlerActs() {
			if why := r.stray(n, act); why != "" {
				o.fail(failf(nth.Stray(act.Kind), "the handler %s %s", index.Describe(act), why).SeenIn(act))
				break
			}
		}
	}
	return o
}

// stray says why the handler had no business doing this to the node, or "".
func (r *run) stray(n *index.Node, act *event) string {
	allowed, noticed := nth.Nothing, false
	for _, notice := range n.Notices {
		if notice.At <= act.At {
			allowed, noticed = max(allowed, r.handler.Permitted(notice)), true
		}
	}
	removes := act.Pod != "" && (act.Name != history.RouteTaint || !r.handler.TaintsEvict())
	undoes := act.Kind == history.Uncordoned || act.Kind == history.Untainted || act.Kind == history.Unlabelled
	switch {
	case !noticed:
		return "although that node had no notice"
	case allowed == nth.Nothing:
		return "although its settings require nothing for that node's notices"
	case act.Kind == history.NodeDeleted:
		return "although no notice calls for that"
	case removes && allowed < nth.Drain:
		return "although its settings call only for a cordon"
	case undoes && index.Last(n.Events, act.At, history.NoticeWithdrawn, history.PoweredOff) == nil:
		return "although its notice still stood"
	}
	return ""
}

// handlerRemovals lists the pods that the handler removed, by any route.
func (r *run) handlerRemovals() []*index.Pod {
	var pods []*index.Pod
	for _, e := range slices.Concat(r.ByKind[history.Evicted], r.ByKind[history.PodDeleted]) {
		if p := r.Pods[e.Pod]; p != nil && p.Removed == e && e.By == history.Handler {
			pods = append(pods, p)
		}
	}
	return pods
}

func (r *run) noDaemonSetEviction() outcome {
	if !slices.ContainsFunc(r.ByKind[history.PodPlaced], func(e *event) bool { return e.Name == index.DaemonSet }) {
		return skip("there is no DaemonSet pod")
	}
	o := outcome{observed: "no DaemonSet pod was evicted"}
	taintAskedFor := r.handler.TaintsEvict() || r.handler.OutOfServiceTaint
	for _, p := range r.handlerRemovals() {
		if p.IsDaemon() && (p.Removed.Name != history.RouteTaint || !taintAskedFor) {
			o.fail(failf("DaemonSet pod removed", "the handler %s, which belongs to a DaemonSet", index.Describe(p.Removed)).SeenIn(p.Removed))
		}
	}
	return o
}

func (r *run) noBudgetBypass() outcome {
	budgeted := slices.ContainsFunc(r.ByKind[history.PodPlaced], func(e *event) bool { return e.Attrs["budgets"] != "" })
	if !budgeted && !slices.ContainsFunc(r.Scenario.Workloads, func(w scenario.Workload) bool { return w.PDB != nil }) {
		return skip("no workload has a budget")
	}
	o := outcome{observed: "no pod with a budget left by another route than eviction"}
	for _, p := range r.handlerRemovals() {
		if p.Removed.Kind != history.Evicted && r.HasBudget(p) && !p.FinishedFirst() {
			o.fail(failf(nth.BudgetBypassed, "the handler %s, which goes around the budget of %s", index.Describe(p.Removed), p.Placed.Workload).SeenIn(p.Removed))
		}
	}
	return o
}

func (r *run) noEarlyHook() outcome {
	hooked := func(n *index.Notice) bool { return n.Attrs["hook"] != "" }
	if r.Mode != scenario.QueueMode || !slices.ContainsFunc(r.Notices, hooked) {
		return skip("no hook was the handler's to complete")
	}
	o := outcome{observed: "no hook was completed early"}
	for _, n := range r.Notices {
		done := index.First(n.Events, 0, history.HookCompleted)
		if done == nil || done.By != history.Handler {
			continue
		}
		left := unfinished(n.Host, r.handler.Required(n), done.At)
		if n.Name == history.Launch && index.When(index.First(n.Host.Events, 0, history.NodeReady)) > done.At {
			left = n.Node + " was not yet Ready"
		}
		if !r.handler.Manages(n.Host) {
			left = "its instance lacked the tag " + r.handler.ManagedTag
		}
		if left != "" {
			o.fail(failf(nth.HookEarly, "the handler completed the %s hook while %s", n.Name, left).SeenIn(n.Event, done))
		}
	}
	return o
}

func (r *run) noEarlyDelete() outcome {
	if r.Mode != scenario.QueueMode || !slices.ContainsFunc(r.Notices, (*index.Notice).Queued) {
		return skip("no message reached the handler's queue")
	}
	o := outcome{observed: "no message was deleted early"}
	for _, n := range r.Notices {
		for _, deleted := range n.Messages() {
			if deleted.Kind != history.MessageDeleted || deleted.By != history.Handler {
				continue
			}
			if left := unfinished(n.Host, r.handler.Required(n), deleted.At); left != "" {
				o.fail(failf(nth.DeletedEarly, "the handler deleted the %s message while %s", n.Name, left).SeenIn(n.Event, deleted))
				break
			}
		}
	}
	return o
}
