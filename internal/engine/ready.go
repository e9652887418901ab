package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

// setupTimeout is far beyond what any start takes, so that only a stuck one reaches it.
const setupTimeout = 5 * time.Minute

// awaitNodes waits until every node takes pods, so that the first pods have all of them to choose from.
func (w *world) awaitNodes(ctx context.Context) error {
	existing, err := w.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	w.observer.SawNodes(existing.Items)
	return w.untilNone(ctx, setupTimeout, func() (string, error) {
		for _, node := range w.observer.Nodes() {
			if !cluster.IsNodeReady(node) || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady }) {
				return "the nodes to turn Ready", nil
			}
		}
		return "", nil
	})
}

// awaitReady waits until the workloads are ready and the handler is polling.
func (w *world) awaitReady(ctx context.Context) error {
	if readsMetrics(w.Scenario) {
		go w.scrapeMetrics(ctx)
	}
	if err := w.awaitInstalled(ctx); err != nil {
		return err
	}
	if err := clock.Sleep(ctx, phase(w.Repeat)); err != nil {
		return err
	}
	w.recorder.Record(history.Event{Kind: history.Ready})
	return nil
}

// awaitInstalled waits for all that is installed so far.
func (w *world) awaitInstalled(ctx context.Context) error {
	timeout := setupTimeout
	for _, wanted := range w.workloads {
		timeout = max(timeout, setupTimeout+wanted.Startup)
		if wanted.Kind == "StatefulSet" { // Its pods may start in turn.
			timeout = max(timeout, setupTimeout+time.Duration(wanted.Replicas)*min(wanted.Startup+passing, time.Hour))
		}
	}
	s := startup{world: w, began: time.Now(), troubled: map[string]time.Time{}}
	return w.untilNone(ctx, timeout, func() (string, error) { return s.obstacle(ctx) })
}

// phase is how long after a poll the steps begin. The first run takes the worst case, just after one;
// steps of the golden ratio spread any number of repeats evenly over the period.
func phase(repeat int) time.Duration {
	_, fraction := math.Modf(float64(repeat) * math.Phi)
	return time.Duration(fraction * float64(nth.PollPeriod))
}

// startup is the state of the wait for the first step.
type startup struct {
	*world
	began time.Time
	// troubled holds when each trouble was first seen.
	troubled map[string]time.Time
}

// obstacle names something that is not yet ready, looking first at what costs no call.
func (s *startup) obstacle(ctx context.Context) (string, error) {
	if s.follower.CrashedAtStart(s.recorder.Events()) {
		return "", errDecided
	}
	pods := s.observer.Pods()
	for _, wanted := range s.workloads {
		if what, err := s.workloadObstacle(ctx, wanted, pods[wanted.Name]); what != "" || err != nil {
			return what, err
		}
	}
	if what, err := s.handlerObstacle(pods[history.HandlerWorkload]); what != "" || err != nil {
		return what, err
	}
	// Until then Karpenter does not know a node for its own, and would not drain it.
	for name, node := range s.observer.Nodes() {
		if node.Labels[nodepool.PoolLabel] != "" && s.Scenario.Karpenter.HasPool(node.Labels[cluster.GroupLabel]) && node.Labels["karpenter.sh/initialized"] == "" {
			return "Karpenter to register " + name, nil
		}
	}
	if wait := s.follower.Starting(s.recorder.Events(), s.recorder.Now()); wait.For != "" {
		return wait.For, nil
	}
	return s.controllerObstacle(ctx, pods)
}

func (s *startup) workloadObstacle(ctx context.Context, wanted scenario.Workload, pods []*corev1.Pod) (string, error) {
	ready := 0
	for _, pod := range pods {
		serves := cluster.IsPodReady(pod) && pod.DeletionTimestamp == nil && (wanted.Service == nil || s.observer.Listed(pod.UID))
		if serves || wanted.RunTime > 0 && pod.Status.Phase == corev1.PodSucceeded {
			ready++
		} else if why := s.unschedulable(pod); why != "" {
			return "", fmt.Errorf("pod %s of %s fits no node: %s", pod.Name, wanted.Name, why)
		} else if why := s.unstartable(pod); why != "" {
			return "", fmt.Errorf("pod %s of %s cannot start: %s", pod.Name, wanted.Name, why)
		}
	}
	if wanted.Kind != "DaemonSet" && len(pods) < wanted.Replicas {
		if why := s.whyMissing(ctx, wanted); why != "" {
			return "", fmt.Errorf("workload %s can never be ready: %s", wanted.Name, why)
		}
	}
	if ready < len(pods) || (wanted.Kind != "DaemonSet" && ready < wanted.Replicas) {
		return "workload " + wanted.Name, nil
	}
	return "", nil
}

// handlerObstacle waits for each handler pod that can run to have started. One that cannot, or that
// crashes, is for the checks to report.
func (s *startup) handlerObstacle(pods []*corev1.Pod) (string, error) {
	const what = "the handler to start"
	for _, pod := range pods {
		started := slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.ContainerID != "" })
		if why := s.unstartable(pod); why != "" {
			return "", fmt.Errorf("the handler's pod cannot start: %s", why)
		}
		if !started && s.unschedulable(pod) == "" {
			return what, nil
		}
	}
	for _, deployment := range ofType[*appsv1.Deployment](s.installed) {
		if deployment.Spec.Template.Labels[cluster.WorkloadLabel] == history.HandlerWorkload && len(pods) < int(ptr.Deref(deployment.Spec.Replicas, 1)) {
			return what, nil
		}
	}
	// Give the DaemonSet controller time to hear of every node before believing that it wants none.
	if s.Install != nil && len(pods) == 0 && time.Since(s.began) < nth.PollPeriod {
		return what, nil
	}
	return "", nil
}

// controllerObstacle waits until DaemonSets have all their pods and budgets have counted theirs. An
// eviction against a budget that is out of date would be refused for no fault of the handler's.
func (s *startup) controllerObstacle(ctx context.Context, pods map[string][]*corev1.Pod) (string, error) {
	for _, created := range ofType[*appsv1.DaemonSet](s.installed) {
		set, err := s.client.AppsV1().DaemonSets(created.Namespace).Get(ctx, created.Name, metav1.GetOptions{})
		if err != nil || set.Status.ObservedGeneration == 0 || len(pods[set.Spec.Template.Labels[cluster.WorkloadLabel]]) < int(set.Status.DesiredNumberScheduled) {
			return "DaemonSet " + created.Name, err
		}
	}
	budgets, err := s.client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for _, budget := range budgets.Items {
		// A budget that the controller cannot work out, such as maxUnavailable over a Job, never counts any.
		broken := slices.ContainsFunc(budget.Status.Conditions, func(c metav1.Condition) bool { return c.Reason == policyv1.SyncFailedReason })
		if broken && time.Since(s.began) > nth.PollPeriod {
			continue
		}
		if budget.Status.ObservedGeneration == 0 || int(budget.Status.CurrentHealthy) < healthy(&budget, pods) {
			// A pod's change wakes the controller for only one of the budgets that select it.
			if len(s.budgets) > 1 && s.lasts("counting for "+string(budget.UID), time.Second) {
				delete(s.troubled, "counting for "+string(budget.UID))
				nudge := fmt.Appendf(nil, `{"metadata":{"annotations":{"drainlab.io/recount":"%d"}}}`, s.recorder.Now())
				_, err = s.client.PolicyV1().PodDisruptionBudgets(budget.Namespace).Patch(ctx, budget.Name, types.MergePatchType, nudge, metav1.PatchOptions{})
			}
			return "the budget of " + budget.Name, err
		}
	}
	return "", nil
}

// healthy counts the ready pods that a budget covers.
func healthy(budget *policyv1.PodDisruptionBudget, pods map[string][]*corev1.Pod) (count int) {
	selector, _ := metav1.LabelSelectorAsSelector(budget.Spec.Selector) // The API server has accepted it.
	if name, only := selector.RequiresExactMatch(cluster.WorkloadLabel); only {
		pods = map[string][]*corev1.Pod{name: pods[name]}
	}
	for _, group := range pods {
		for _, pod := range group {
			if pod.Namespace == budget.Namespace && selector.Matches(labels.Set(pod.Labels)) && cluster.IsPodReady(pod) {
				count++
			}
		}
	}
	return count
}
