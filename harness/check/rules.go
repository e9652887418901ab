package check

import (
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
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
	{"noEarlyDelete", "the handler deletes no message before the work that it owes is finished", (*run).noEarlyDelete},
}

const noHandler = "no handler is installed"

func (r *run) applyRule(rule rule) outcome {
	if r.mode == scenario.None {
		return skip(noHandler)
	}
	o := rule.judge(r)
	o.expected = rule.promise
	return o
}

func (r *run) noStrayActs() outcome {
	o := outcome{observed: "every act had its notice"}
	for _, n := range r.sortedNodes() {
		for _, act := range n.handlerActs() {
			if why := r.stray(n, act); why != "" {
				o.fail(failf("stray "+string(act.Kind), "the handler %s %s", describeAct(act), why).seenIn(act))
				break
			}
		}
	}
	return o
}

// stray says why the handler had no business doing this to the node, or "".
func (r *run) stray(n *node, act *event) string {
	allowed, noticed := nothing, false
	for _, notice := range n.notices {
		if notice.At <= act.At {
			allowed, noticed = max(allowed, r.permitted(notice)), true
		}
	}
	removes := act.Pod != "" && (act.Name != history.RouteTaint || !r.settings.taintsEvict())
	undoes := act.Kind == history.Uncordoned || act.Kind == history.Untainted || act.Kind == history.Unlabelled
	switch {
	case !noticed:
		return "although that node had no notice"
	case allowed == nothing:
		return "although its settings owe that node's notices nothing"
	case act.Kind == history.NodeDeleted:
		return "although no notice calls for that"
	case removes && allowed < drain:
		return "although its settings call only for a cordon"
	case undoes && last(n.events, act.At, history.NoticeWithdrawn, history.PoweredOff) == nil:
		return "although its notice still stood"
	}
	return ""
}

// handlerRemovals lists the pods that the handler removed, by any route.
func (r *run) handlerRemovals() []*pod {
	var pods []*pod
	for _, e := range slices.Concat(r.byKind[history.Evicted], r.byKind[history.PodDeleted]) {
		if p := r.pods[e.Pod]; p != nil && p.removed == e && e.By == history.Handler {
			pods = append(pods, p)
		}
	}
	return pods
}

func (r *run) noDaemonSetEviction() outcome {
	if !slices.ContainsFunc(r.byKind[history.PodPlaced], func(e *event) bool { return e.Name == daemonSet }) {
		return skip("there is no DaemonSet pod")
	}
	o := outcome{observed: "no DaemonSet pod was evicted"}
	taintAskedFor := r.settings.taintsEvict() || r.settings.on("ENABLE_OUT_OF_SERVICE_TAINT")
	for _, p := range r.handlerRemovals() {
		if p.isDaemon() && (p.removed.Name != history.RouteTaint || !taintAskedFor) {
			o.fail(failf("DaemonSet pod removed", "the handler %s, which belongs to a DaemonSet", describeAct(p.removed)).seenIn(p.removed))
		}
	}
	return o
}

func (r *run) noBudgetBypass() outcome {
	if !slices.ContainsFunc(r.scenario.Workloads, func(w scenario.Workload) bool { return w.PDB != nil }) {
		return skip("no workload has a budget")
	}
	o := outcome{observed: "no pod with a budget left by another route than eviction"}
	for _, p := range r.handlerRemovals() {
		if p.removed.Kind != history.Evicted && r.workload(p.placed.Workload).PDB != nil {
			o.fail(failf("budget bypassed", "the handler %s, which goes around the budget of %s", describeAct(p.removed), p.placed.Workload).seenIn(p.removed))
		}
	}
	return o
}

func (r *run) noEarlyHook() outcome {
	hooked := func(n *notice) bool { return n.Attrs["hook"] != "" }
	if r.mode != scenario.QueueMode || !slices.ContainsFunc(r.notices, hooked) {
		return skip("no hook was the handler's to complete")
	}
	o := outcome{observed: "no hook was completed early"}
	for _, n := range r.notices {
		done := first(n.events, 0, history.HookCompleted)
		if done == nil || done.By != history.Handler {
			continue
		}
		left := n.node.unfinished(r.owed(n), done.At)
		if n.Name == history.Launch && when(first(n.node.events, 0, history.NodeReady)) > done.At {
			left = n.Node + " was not yet Ready"
		}
		if !r.managed(n.node) {
			left = "its instance lacked the tag " + r.settings["MANAGED_TAG"]
		}
		if left != "" {
			o.fail(failf("hook completed early", "the handler completed the %s hook while %s", n.Name, left).seenIn(n.event, done))
		}
	}
	return o
}

func (r *run) noEarlyDelete() outcome {
	if r.mode != scenario.QueueMode || !slices.ContainsFunc(r.notices, (*notice).queued) {
		return skip("no message reached the handler's queue")
	}
	o := outcome{observed: "no message was deleted early"}
	for _, n := range r.notices {
		for _, deleted := range n.messages() {
			if deleted.Kind != history.MessageDeleted || deleted.By != history.Handler {
				continue
			}
			if left := n.node.unfinished(r.owed(n), deleted.At); left != "" {
				o.fail(failf("message deleted early", "the handler deleted the %s message while %s", n.Name, left).seenIn(n.event, deleted))
				break
			}
		}
	}
	return o
}
