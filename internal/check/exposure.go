package check

import (
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
)

// exposure says which motions could still change what a check has found. The zero value means all of them.
type exposure struct {
	// least is the least reach that matters.
	least history.Reach
	// nodes and workload, if set, are all that the check looks at.
	nodes    scenario.Nodes
	workload string
	// spared, if set, picks nodes on which nothing matters any more.
	spared func(*index.Node) bool
	// ofPods is set if the check looks at nothing but pods.
	ofPods bool
}

// toHandler is the exposure of a check that looks only at what the handler does. A machine's end tells its queue,
// but in IMDS mode ends the handler too.
func (r *run) toHandler(nodes scenario.Nodes) exposure {
	if r.Mode == scenario.QueueMode {
		return exposure{least: history.Halts, nodes: nodes}
	}
	return exposure{least: history.Alerts, nodes: nodes}
}

var (
	arrivals   = []history.Kind{history.PodPlaced, history.PodStarted, history.PodReady, history.EndpointAdded, history.VolumeAttached, history.Finished}
	departures = []history.Kind{
		history.PodNotReady, history.Evicted, history.EvictionRefused, history.PodDeleted, history.Sigterm, history.Exited, history.Killed, history.PodGone,
	}
	// ofProcess come from any handler that starts, with no notice behind them.
	ofProcess = []history.Kind{history.Poll, history.Call, history.Fault, history.Log, history.Metric, history.HandlerStarted}
	// afterTheEnd happen in the cloud, or to a process that still runs, and so never in the clearing away of a node.
	afterTheEnd = []history.Kind{
		history.InstanceLaunched, history.InstanceState, history.LaunchFailed, history.ShutdownBegan, history.PoweredOff, history.Notice, history.NoticeWithdrawn,
		history.MessageSent, history.MessageReceived, history.MessageDeleted, history.MessageDeadLettered, history.MessageExpired,
		history.HookCompleted, history.HookTimedOut, history.GroupUpdate, history.Disruption,
	}
)

// toPattern is the exposure of a check that counts these events.
func (r *run) toPattern(p scenario.Pattern) exposure {
	x := exposure{nodes: p.Nodes, workload: p.Workload, ofPods: slices.Contains(departures, p.Event)}
	switch {
	case slices.Contains(arrivals, p.Event):
		return exposure{}
	case slices.Contains(ofProcess, p.Event) && (r.Mode == scenario.IMDS || !r.handlerIsDead()):
		x.least = history.Boots
	case slices.Contains(ofProcess, p.Event):
	case p.Event.Info().Act && r.actor(p.By) == history.Handler, p.By == history.Handler && x.ofPods, p.Event == history.NoticeFetched:
		x.least = r.toHandler(p.Nodes).least
	case slices.Contains(afterTheEnd, p.Event):
		x.least = history.Halts
	}
	return x
}

// handlerIsDead reports that a pod of the handler is waiting to be cleared away, and so to be replaced.
func (r *run) handlerIsDead() bool {
	return slices.ContainsFunc(r.Workloads[history.HandlerWorkload], func(p *index.Pod) bool { return p.Death() != nil && p.Gone == nil })
}

// moves reports that a later event would take the anchor's place.
func moves(anchor *scenario.Pattern) bool { return anchor != nil && anchor.Last }

// toAnchors is the exposure of those anchors that are missing, or can move.
func (r *run) toAnchors(anchors ...*scenario.Pattern) (exposed []exposure) {
	for _, p := range anchors {
		if _, missing := r.anchor(p); missing != nil || moves(p) {
			exposed = append(exposed, r.toPattern(*p))
		}
	}
	return exposed
}

// threatens reports that the motion could change what the check has found.
func (r *run) threatens(m history.Motion, x exposure) bool {
	if m.Workload != "" {
		watchesIt := x.workload == "" || x.workload == m.Workload
		least := x.least == history.Settles || x.least == history.Boots && m.Workload == history.HandlerWorkload
		return least && watchesIt && (x.nodes.Empty() || slices.Contains(r.Resolve(x.nodes), r.Node(m.Node)))
	}
	if m.Node != "" && m.Reach >= history.Halts && r.displaces(r.Node(m.Node)) {
		m.Node, m.Reach = "", max(m.Reach, history.Drains)
	}
	if m.Reach < x.least || m.Node == "" {
		return m.Reach >= x.least
	}
	n := r.Node(m.Node)
	if x.spared != nil && x.spared(n) || (x.ofPods || x.workload != "") && !r.mayHost(n, x.workload) {
		return false
	}
	// A node that is still to come may be this one's successor.
	return x.nodes.Empty() || slices.ContainsFunc(r.Resolve(x.nodes), func(other *index.Node) bool { return other == n || other.Launched == nil })
}

// displaces reports that pods which leave the node could push others off theirs, by preemption or by consolidation.
func (r *run) displaces(n *index.Node) bool {
	return slices.ContainsFunc(n.Pods, func(p *index.Pod) bool {
		// Where one class is below zero, every other pod outranks it.
		outranks := p.Placed.Attrs["priority"] != "" || r.Workload(p.Placed.Workload).PriorityClass != "" || r.HasLowPriority
		return p.Drainable() && p.Gone == nil && (r.Scenario.Karpenter != nil || outranks)
	})
}

// mayHost reports that a pod of the workload, or of any, is on the node, or is missing and could land there.
func (r *run) mayHost(n *index.Node, workload string) bool {
	if slices.ContainsFunc(n.Pods, func(p *index.Pod) bool { return p.Gone == nil && (workload == "" || p.Placed.Workload == workload) }) {
		return true
	}
	if n.CordonAt(r.Now) != nil || n.EndedAt(r.Now) {
		return false
	}
	missing := 0
	for _, p := range r.Workloads[workload] {
		if p.Placed.At <= r.Ready {
			missing++
		}
		if p.Removed == nil && p.Death() == nil {
			missing--
		}
	}
	return workload == "" || missing > 0
}
