package observe

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

type nodeState struct {
	// short is the scenario's name for the node.
	short     string
	latest    *corev1.Node
	gone      bool
	deletedBy history.Actor
	taintedBy map[string]history.Actor
	pods      map[types.UID]*podState
}

// conditionTaints mirror a node's conditions and its cordon, which have events of their own.
var conditionTaints = []string{corev1.TaintNodeUnschedulable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable}

func (o *Observer) sawNode(node *corev1.Node, gone bool) {
	state := o.nodes[node.Name]
	if state == nil || state.gone {
		state = o.nodeJoined(node)
	}
	events := diffNodes(state.latest, node)
	leaving := state.deletedBy == "" && (gone || node.DeletionTimestamp != nil)

	author := history.Kubernetes
	if len(events) > 0 || leaving {
		w := o.writeTo(nodeKey(node.Name))
		if w != nil && w.removal == "" && w.version == versionOf(node.ResourceVersion) {
			author = w.actor
		}
		if leaving {
			state.deletedBy = history.Kubernetes
			if w != nil && w.removal == history.NodeDeleted {
				state.deletedBy = w.actor
			}
		}
	}
	if ready := cluster.IsNodeReady(node); ready != cluster.IsNodeReady(state.latest) {
		o.recordReadiness(state, ready)
	}
	for _, event := range events {
		event.Node, event.By = state.short, author
		if event.Kind == history.Tainted {
			state.taintedBy[event.Name] = author
		}
		o.recorder.Record(event)
	}
	state.latest, state.gone = node, gone
	if gone {
		o.recorder.Record(history.Event{Kind: history.NodeDeleted, Node: state.short, By: state.deletedBy})
	}
}

func (o *Observer) nodeJoined(node *corev1.Node) *nodeState {
	state := &nodeState{
		short:     cmp.Or(node.Labels[cluster.NodeLabel], node.Name),
		latest:    node,
		taintedBy: map[string]history.Actor{},
		pods:      map[types.UID]*podState{},
	}
	if before := o.nodes[node.Name]; before != nil {
		state.pods = before.pods
	}
	o.nodes[node.Name] = state
	o.recorder.Record(history.Event{Kind: history.NodeJoined, Node: state.short, Name: node.Name, Attrs: node.Labels})
	if cluster.IsNodeReady(node) {
		o.recordReadiness(state, true)
	}
	return state
}

func (o *Observer) recordReadiness(node *nodeState, ready bool) {
	kind := history.NodeNotReady
	if ready {
		kind = history.NodeReady
	}
	o.recorder.Record(history.Event{Kind: kind, Node: node.short})
}

// diffNodes lists the changes to a node's taints, labels and cordon.
func diffNodes(before, after *corev1.Node) []history.Event {
	var events []history.Event
	taints := func(kind history.Kind, in, notIn []corev1.Taint) {
		for _, taint := range in {
			same := func(other corev1.Taint) bool { return taint.MatchTaint(&other) && taint.Value == other.Value }
			if !slices.Contains(conditionTaints, taint.Key) && !slices.ContainsFunc(notIn, same) {
				events = append(events, history.Event{Kind: kind, Name: taint.Key, Value: taint.Value, Attrs: map[string]string{"effect": string(taint.Effect)}})
			}
		}
	}
	taints(history.Untainted, before.Spec.Taints, after.Spec.Taints)
	taints(history.Tainted, after.Spec.Taints, before.Spec.Taints)

	if !maps.Equal(before.Labels, after.Labels) {
		for _, key := range slices.Sorted(maps.Keys(before.Labels)) {
			if _, kept := after.Labels[key]; !kept {
				events = append(events, history.Event{Kind: history.Unlabelled, Name: key, Value: before.Labels[key]})
			}
		}
		for _, key := range slices.Sorted(maps.Keys(after.Labels)) {
			if value, had := before.Labels[key]; !had || value != after.Labels[key] {
				events = append(events, history.Event{Kind: history.Labelled, Name: key, Value: after.Labels[key]})
			}
		}
	}

	switch {
	case after.Spec.Unschedulable && !before.Spec.Unschedulable:
		events = append(events, history.Event{Kind: history.Cordoned})
	case before.Spec.Unschedulable && !after.Spec.Unschedulable:
		events = append(events, history.Event{Kind: history.Uncordoned})
	}
	return events
}

// ShortName is the scenario's name for the node that the cluster knows by this name, or "".
func (o *Observer) ShortName(name string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if node := o.nodes[name]; node != nil {
		return node.short
	}
	return ""
}

// Nodes returns the nodes now in the cluster, by short name. Callers must not change them.
func (o *Observer) Nodes() map[string]*corev1.Node {
	o.mu.Lock()
	defer o.mu.Unlock()
	nodes := map[string]*corev1.Node{}
	for _, node := range o.nodes {
		if !node.gone {
			nodes[node.short] = node.latest
		}
	}
	return nodes
}
