package index

import (
	"cmp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// Node is a node and its instance.
type Node struct {
	Name     string
	Launched *event
	Notices  []*Notice
	Pods     []*Pod
	// Events leaves out polls, calls, metrics and log lines.
	Events []*event
}

// Pod holds the first of each thing that happened to a pod.
type Pod struct {
	Host                                    *Node
	Placed, Started, Removed, Sigterm, Gone *event
	Finished, Exited, Killed                *event
	Refusals                                []*event
	// Ready is how the pod stands now.
	Ready bool
}

// InClusterAt reports that the node has a Node object at that moment.
func (n *Node) InClusterAt(at time.Duration) bool {
	e := Last(n.Events, at, history.NodeJoined, history.NodeDeleted)
	return e != nil && e.Kind == history.NodeJoined
}

// CordonAt returns the cordon in force at that moment, if there is one.
func (n *Node) CordonAt(at time.Duration) *event {
	if e := Last(n.Events, at, history.Cordoned, history.Uncordoned); e != nil && e.Kind == history.Cordoned {
		return e
	}
	return nil
}

// EndedAt reports that the instance is stopped or terminated at that moment, or is shutting down to be.
func (n *Node) EndedAt(at time.Duration) bool {
	e := Last(n.Events, at, history.InstanceState)
	if e != nil && (e.Name == "stopping" || e.Name == "shutting-down") {
		return When(n.Down(e.At)) <= at
	}
	return e != nil && (e.Name == "stopped" || e.Name == "terminated")
}

// Down is when the machine next lost power, or began to shut down. AWS promises no time for that.
func (n *Node) Down(from time.Duration) *event {
	return First(n.Events, from, history.ShutdownBegan, history.PoweredOff)
}

// Lost is Down, or the Node's deletion if that came first.
func (n *Node) Lost(from time.Duration) *event {
	return First(n.Events, from, history.ShutdownBegan, history.PoweredOff, history.NodeDeleted)
}

// actKinds are the ways of touching a node.
var actKinds = []history.Kind{
	history.Cordoned, history.Uncordoned, history.Tainted, history.Untainted, history.Labelled, history.Unlabelled,
	history.Evicted, history.EvictionRefused, history.PodDeleted, history.NodeDeleted,
}

// HandlerActs lists what the handler did to the node and to its pods.
func (n *Node) HandlerActs() []*event {
	return slices.DeleteFunc(slices.Clone(n.Events), func(e *event) bool {
		return e.By != history.Handler || !slices.Contains(actKinds, e.Kind)
	})
}

// InForce returns the event that put a mark on the node, if the mark is there at a moment or comes
// later. The mark is a cordon, or the taint or label of that name.
func (n *Node) InForce(set, unset history.Kind, name string, from time.Duration) *event {
	changes := n.Changes(name, set, unset)
	standing := Last(changes, from, set, unset)
	if standing != nil && standing.Kind == unset {
		standing = nil
	}
	return cmp.Or(standing, First(changes, from, set))
}

func (n *Node) Changes(name string, kinds ...history.Kind) []*event {
	return slices.DeleteFunc(slices.Clone(n.Events), func(e *event) bool { return e.Name != name || !slices.Contains(kinds, e.Kind) })
}

func (p *Pod) Name() string { return p.Placed.Pod }

func (p *Pod) IsHandler() bool { return p.Placed.Workload == history.HandlerWorkload }

// DaemonSet is the Name of the PodPlaced event of a DaemonSet's pod.
const DaemonSet = "DaemonSet"

func (p *Pod) IsDaemon() bool { return p.Placed.Name == DaemonSet }

// Drainable reports that a drain must remove the pod. A mirror pod's owner is its Node.
func (p *Pod) Drainable() bool {
	return !p.IsHandler() && !p.IsDaemon() && p.Placed.Name != "Node" && !p.FinishedFirst()
}

// FinishedFirst reports that the pod's work was done before anyone removed it.
func (p *Pod) FinishedFirst() bool { return When(p.Finished) < When(p.Removed) }

func (p *Pod) PresentAt(at time.Duration) bool { return p.Placed.At <= at && at < When(p.Gone) }

// Death is the moment at which the machine went down under the pod, if it did.
func (p *Pod) Death() *event {
	if off := p.Host.Down(p.Placed.At); off != nil && off.At < min(When(p.Gone), When(p.Exited)) {
		return off
	}
	return nil
}
