package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

// leastSeeded is the size from which the scheduler and each pod's writes are most of a run's cost.
const leastSeeded = 500

// Seedable reports that the workload is large, and that Spread knows every rule on where its pods may go.
func Seedable(s *scenario.Scenario, w scenario.Workload) bool {
	return w.Kind == "Deployment" && w.Replicas >= leastSeeded && !w.OnePerNode && s.Karpenter == nil
}

// Spread gives each of the workload's pods a node: the one that startOn deals it, or else each node that
// will take it in turn. Nodes are by short name, and pods are those that exist. It returns nil unless all fit.
func Spread(s *scenario.Scenario, w scenario.Workload, spec *corev1.PodSpec, nodes map[string]*corev1.Node, pods map[string][]*corev1.Pod) []cluster.Place {
	hosted := map[string][]*corev1.Pod{}
	for _, pod := range slices.Concat(slices.Collect(maps.Values(pods))...) {
		hosted[pod.Spec.NodeName] = append(hosted[pod.Spec.NodeName], pod)
	}
	room := map[string]int64{}
	for name, node := range nodes {
		if accepts(node, spec) {
			room[name] = roomFor(spec, node, hosted[node.Name])
		}
	}

	var spread []cluster.Place
	put := func(name string, startOn selector) {
		if room[name] > 0 && len(spread) < w.Replicas {
			room[name]--
			spread = append(spread, cluster.Place{Pod: uuid.NewUUID(), Node: nodes[name], Selector: startOn})
		}
	}
	for _, startOn := range places(s, w.StartOn, w.Replicas) {
		put(startOn[cluster.NodeLabel], startOn)
	}
	names := slices.Sorted(maps.Keys(room))
	for before := -1; len(w.StartOn) == 0 && before < len(spread); {
		before = len(spread)
		for _, name := range names {
			put(name, nil)
		}
	}
	if len(spread) < w.Replicas {
		return nil
	}
	return spread
}

// accepts counts a PreferNoSchedule taint as a refusal: when to give way is the scheduler's to say.
func accepts(node *corev1.Node, spec *corev1.PodSpec) bool {
	refusals := cluster.Untolerated(spec, node.Spec.Taints, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	return len(refusals) == 0 && !node.Spec.Unschedulable && labels.SelectorFromSet(spec.NodeSelector).Matches(labels.Set(node.Labels))
}

// roomFor is how many such pods fit on the node beside those that it hosts.
func roomFor(spec *corev1.PodSpec, node *corev1.Node, hosted []*corev1.Pod) int64 {
	room := node.Status.Allocatable.Pods().Value() - int64(len(hosted))
	for name, each := range requests(&corev1.Pod{Spec: *spec}) {
		free := node.Status.Allocatable[name].DeepCopy()
		for _, pod := range hosted {
			free.Sub(requests(pod)[name])
		}
		if !each.IsZero() {
			room = min(room, free.MilliValue()/each.MilliValue())
		}
	}
	return room
}

func requests(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
}
