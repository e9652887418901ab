package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

// From leastSeeded pods, the scheduler and each pod's writes are most of a run's cost. Where startOn leaves the
// scheduler no choice, seeding changes less, and so it begins at leastPinned.
const leastSeeded, leastPinned = 500, 30

// Seedable picks out the workloads for which Spread knows every rule, if they have many pods between them.
func Seedable(s *scenario.Scenario) (seedable, others []scenario.Workload) {
	pods, least := 0, leastPinned
	for _, w := range s.Workloads {
		if w.Kind != "Deployment" || s.Karpenter != nil || w.Volume || s.Manifests != nil && !isPlain(w) {
			others = append(others, w)
			continue
		}
		if seedable, pods = append(seedable, w), pods+w.Replicas; len(w.StartOn) == 0 {
			least = leastSeeded
		}
	}
	// Another manifest's pods may need these ones, or keep them away.
	if pods < least || s.Manifests != nil && slices.ContainsFunc(others, hasRules) {
		return nil, s.Workloads
	}
	return seedable, others
}

func isPlain(w scenario.Workload) bool { return len(w.StartOn) > 0 && !w.HasVolumes() && !hasRules(w) }

// hasRules reports that where the workload's pods go depends on other pods, or on more than Spread knows.
func hasRules(w scenario.Workload) bool {
	pod, err := Pod(w)
	return err != nil || pod.Spec.Affinity != nil || pod.Spec.TopologySpreadConstraints != nil || pod.Spec.PriorityClassName != ""
}

// Room is what the nodes still have free.
type Room struct {
	// hosts are by short name, and turns has those names in order.
	hosts map[string]*host
	turns []string
	next  int
}

type host struct {
	node *corev1.Node
	free map[corev1.ResourceName]int64
}

// NewRoom takes nodes by short name, and the pods that exist.
func NewRoom(nodes map[string]*corev1.Node, pods map[string][]*corev1.Pod) *Room {
	r := &Room{hosts: map[string]*host{}, turns: slices.Sorted(maps.Keys(nodes))}
	byName := map[string]*host{}
	for short, node := range nodes {
		h := &host{node, millis(node.Status.Allocatable)}
		r.hosts[short], byName[node.Name] = h, h
	}
	for _, pod := range slices.Concat(slices.Collect(maps.Values(pods))...) {
		if h := byName[pod.Spec.NodeName]; h != nil {
			h.take(requests(&pod.Spec))
		}
	}
	return r
}

// Spread gives each of the workload's pods a node: the one that startOn deals it, or else the next that will take it.
// It reports whether all fit.
func (r *Room) Spread(s *scenario.Scenario, w scenario.Workload, spec *corev1.PodSpec) (spread []cluster.Place, fits bool) {
	needs, used := requests(spec), map[*host]bool{}
	put := func(h *host, startOn selector) bool {
		if h == nil || w.OnePerNode && used[h] || !h.accepts(spec, needs) {
			return false
		}
		h.take(needs)
		used[h], spread = true, append(spread, cluster.Place{Pod: uuid.NewUUID(), Node: h.node, Selector: startOn})
		return true
	}
	for _, startOn := range places(s, w.StartOn, w.Replicas) {
		put(r.hosts[startOn[cluster.NodeLabel]], startOn)
	}
	for refused := 0; len(w.StartOn) == 0 && len(spread) < w.Replicas && refused < len(r.turns); r.next++ {
		if refused++; put(r.hosts[r.turns[r.next%len(r.turns)]], nil) {
			refused = 0
		}
	}
	return spread, len(spread) == w.Replicas
}

// accepts counts a PreferNoSchedule taint as a refusal: when to give way is the scheduler's to say.
func (h *host) accepts(spec *corev1.PodSpec, needs map[corev1.ResourceName]int64) bool {
	for name, need := range needs {
		if need > h.free[name] {
			return false
		}
	}
	refusals := cluster.Untolerated(spec, h.node.Spec.Taints, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	return len(refusals) == 0 && !h.node.Spec.Unschedulable && labels.ValidatedSetSelector(spec.NodeSelector).Matches(labels.Set(h.node.Labels))
}

func (h *host) take(needs map[corev1.ResourceName]int64) {
	for name, need := range needs {
		h.free[name] -= need
	}
}

// requests includes the pod itself, which counts against the node's limit.
func requests(spec *corev1.PodSpec) map[corev1.ResourceName]int64 {
	list := resourcehelper.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	list[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return millis(list)
}

func millis(list corev1.ResourceList) map[corev1.ResourceName]int64 {
	amounts := map[corev1.ResourceName]int64{}
	for name, amount := range list {
		amounts[name] = amount.MilliValue()
	}
	return amounts
}
