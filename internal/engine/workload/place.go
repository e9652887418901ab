package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
)

// An affinity in a pod template would bind the replacements too. A scheduling gate lets us give the
// first pods a node each and the later ones none, and the scheduler still has the last word.
var gate = corev1.PodSchedulingGate{Name: "drainlab.io/start-on"}

// Gate makes the template's pods wait for a Placer.
func Gate(spec *corev1.PodSpec) { spec.SchedulingGates = append(spec.SchedulingGates, gate) }

// selector is one label that a node must have.
type selector = map[string]string

// Placer opens the gate of each pod of a workload that has startOn.
type Placer struct {
	client kubernetes.Interface

	mu sync.Mutex
	// remaining holds, for each workload, the places of its first pods that are still to be given out.
	remaining map[string][]selector
	// opened holds the pods whose gate is being removed.
	opened map[types.UID]bool
	slots  chan struct{}
}

// NewPlacer prepares the places of the workloads, and of so many handler pods.
func NewPlacer(client kubernetes.Interface, s *scenario.Scenario, handlerReplicas int) *Placer {
	const concurrentPatches = 16
	p := &Placer{client: client, remaining: map[string][]selector{}, opened: map[types.UID]bool{}, slots: make(chan struct{}, concurrentPatches)}
	p.remaining[history.HandlerWorkload] = places(s, s.Handler.StartOn, handlerReplicas)
	for _, w := range s.Workloads {
		p.remaining[w.Name] = places(s, w.StartOn, w.Replicas)
	}
	return p
}

// places deals so many pods out to the named nodes in turn. A group stands for each of its nodes.
func places(s *scenario.Scenario, names []string, pods int) []selector {
	var nodes []selector
	for _, name := range names {
		group := slices.IndexFunc(s.NodeGroups, func(g scenario.NodeGroup) bool { return g.Name == name })
		switch {
		case group >= 0:
			for i := range s.NodeGroups[group].Count {
				nodes = append(nodes, selector{cluster.NodeLabel: scenario.NodeName(name, i)})
			}
		case s.Karpenter.HasPool(name):
			nodes = append(nodes, selector{nodepool.PoolLabel: name})
		default:
			nodes = append(nodes, selector{cluster.NodeLabel: name})
		}
	}
	var dealt []selector
	for i := 0; i < pods && len(nodes) > 0; i++ {
		dealt = append(dealt, nodes[i%len(nodes)])
	}
	return dealt
}

// Seeded says that the workload's first pods have their places, so that later ones get none.
func (p *Placer) Seeded(workload string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.remaining, workload)
}

// Saw must be shown every pod that has no node. It opens gates in the background, and reports failures.
func (p *Placer) Saw(ctx context.Context, pod *corev1.Pod, failed func(error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(pod.Spec.SchedulingGates, gate) {
		delete(p.opened, pod.UID) // A watch never goes back to an earlier state.
		return
	}
	if p.opened[pod.UID] {
		return
	}
	p.opened[pod.UID] = true
	var patch struct {
		Spec struct {
			// Always null, which removes the gate.
			SchedulingGates []corev1.PodSchedulingGate `json:"schedulingGates"`
			NodeSelector    selector                   `json:"nodeSelector,omitempty"`
		} `json:"spec"`
	}
	workload := pod.Labels[cluster.WorkloadLabel]
	if left := p.remaining[workload]; len(left) > 0 {
		patch.Spec.NodeSelector, p.remaining[workload] = left[0], left[1:]
	}
	go func() {
		p.slots <- struct{}{}
		defer func() { <-p.slots }()
		body, err := json.Marshal(patch)
		if err == nil {
			_, err = p.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, body, metav1.PatchOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			failed(fmt.Errorf("placing pod %s: %w", pod.Name, err))
		}
	}()
}
