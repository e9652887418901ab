package nodepool

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/scenario"
)

// Write makes a NodePool that never consolidates, and its class. Its nodes have the required labels too.
func Write(name string, autoMode bool, required, labels, tags map[string]string, taints []corev1.Taint) []scenario.Object {
	spec := Spec{Disruption: &Disruption{ConsolidateAfter: "Never"}, Template: Template{Metadata: Metadata{Labels: labels}}}
	node := &spec.Template.Spec
	node.Class, node.Taints = ClassRef{"karpenter.k8s.aws", "EC2NodeClass", name}, taints
	if autoMode {
		node.Class = ClassRef{"eks.amazonaws.com", "NodeClass", name}
	}
	for _, key := range slices.Sorted(maps.Keys(required)) {
		node.Requirements = append(node.Requirements, Requirement{Key: key, Operator: "In", Values: []string{required[key]}})
	}
	object := func(kind string, spec any) (o scenario.Object) {
		// Plain data always makes the round trip.
		text, _ := json.Marshal(scenario.Object{"apiVersion": scenario.KarpenterKinds[kind][0], "kind": kind, "metadata": scenario.Object{"name": name}, "spec": spec})
		_ = json.Unmarshal(text, &o)
		return o
	}
	return []scenario.Object{object("NodePool", spec), object(node.Class.Kind, scenario.Object{"tags": tags})}
}
