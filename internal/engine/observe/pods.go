package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

type podState struct {
	latest *corev1.Pod
	// label is the pod's name in the history. It is empty until the pod is on a node.
	label, workload string
	node            *nodeState
	// placedAt is the resource version at which the pod was first seen on its node.
	placedAt             uint64
	ready, removed, gone bool
	// finished is set once a Job's pod has done its work.
	finished bool
	// listings counts the EndpointSlices that have it as ready.
	listings int
	// running is set between a workload's own reports of its start and its exit.
	running bool
	// kubeletDue is when a kubelet that has CPU to spare will have taken its next step with the pod.
	kubeletDue time.Duration
	// containers holds the handler's containers that were seen to start, and whether they have ended.
	containers map[string]bool
}

// PodRef identifies a pod in the history. It is zero for a pod that the observer does not know.
type PodRef struct {
	Pod, Workload, Node string
	uid                 types.UID
}

// Ref returns the pod that now has this name.
func (o *Observer) Ref(namespace, name string) PodRef {
	o.mu.Lock()
	defer o.mu.Unlock()
	pod := o.named[podKey(namespace, name)]
	if pod == nil || pod.label == "" {
		return PodRef{}
	}
	return PodRef{pod.label, pod.workload, pod.node.short, pod.latest.UID}
}

// Pods returns the pods that now exist, by workload. Callers must not change them.
func (o *Observer) Pods() map[string][]*corev1.Pod {
	o.mu.Lock()
	defer o.mu.Unlock()
	pods := map[string][]*corev1.Pod{}
	for _, pod := range o.named {
		if !pod.gone {
			pods[pod.workload] = append(pods[pod.workload], pod.latest)
		}
	}
	return pods
}

func (o *Observer) recordPod(pod *podState, event history.Event) {
	event.Pod, event.Workload, event.Node = pod.label, pod.workload, pod.node.short
	o.timeKubelet(pod, event.Kind)
	o.recorder.Record(event)
}

func (o *Observer) sawPod(pod *corev1.Pod, gone bool) {
	state := o.pods[pod.UID]
	if state == nil {
		state = &podState{workload: pod.Labels[cluster.WorkloadLabel]}
		o.pods[pod.UID], o.named[podKey(pod.Namespace, pod.Name)] = state, state
	}
	state.latest = pod
	if state.label == "" && pod.Spec.NodeName != "" {
		o.podPlaced(state)
	}
	if state.label == "" {
		state.removed, state.gone = gone, gone
		return
	}
	if !state.removed && (gone || pod.DeletionTimestamp != nil || disruptionReason(pod) == corev1.PodReasonTerminationByKubelet) {
		o.recordPod(state, o.removal(state))
		state.removed = true
	}
	o.sawContainers(state)
	if ready := cluster.IsPodReady(pod); ready != state.ready {
		state.ready = ready
		kind := history.PodNotReady
		if ready {
			kind = history.PodReady
		}
		o.recordPod(state, history.Event{Kind: kind})
	}
	if gone {
		o.recordPod(state, history.Event{Kind: history.PodGone})
		delete(state.node.pods, pod.UID)
		// A long run sees many pods come and go; only their identity is still needed.
		state.gone, state.latest = true, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: pod.UID}}
	}
}

func (o *Observer) podPlaced(state *podState) {
	pod := state.latest
	o.await(func() bool { return o.nodes[pod.Spec.NodeName] != nil })
	if state.node = o.nodes[pod.Spec.NodeName]; state.node == nil {
		return
	}
	state.node.pods[pod.UID], state.placedAt = state, versionOf(pod.ResourceVersion)
	state.label = pod.Name
	if o.labelsUsed[pod.Name]++; o.labelsUsed[pod.Name] > 1 {
		state.label = fmt.Sprintf("%s#%d", pod.Name, o.labelsUsed[pod.Name])
	}
	owner := "Pod"
	if controller := metav1.GetControllerOf(pod); controller != nil {
		owner = controller.Kind
	}
	o.recordPod(state, history.Event{Kind: history.PodPlaced, Name: owner, Span: seconds(pod.Spec.TerminationGracePeriodSeconds), Attrs: o.traits(state)})
	if o.seeded[pod.UID] {
		delete(o.seeded, pod.UID)
		state.running = true
		o.recordPod(state, history.Event{Kind: history.PodStarted})
	}
}

// Budgeted announces the budgets that cover a workload, before it has pods.
func (o *Observer) Budgeted(workload string, budgets []string) {
	o.update(func() { o.budgets[workload] = strings.Join(budgets, ",") })
}

// traits gives what, beside its owner, decides how a pod may be removed.
func (o *Observer) traits(pod *podState) map[string]string {
	attrs := map[string]string{}
	if budgets := o.budgets[pod.workload]; budgets != "" {
		attrs["budgets"] = budgets
	}
	if slices.ContainsFunc(pod.latest.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
		attrs["localData"] = "true"
	}
	if priority := ptr.Deref(pod.latest.Spec.Priority, 0); priority != 0 {
		attrs["priority"] = strconv.Itoa(int(priority))
	}
	if len(attrs) == 0 {
		return nil
	}
	return attrs
}

var routesByReason = map[string]string{
	corev1.PodReasonTerminationByKubelet:  history.RouteShutdown,
	corev1.PodReasonPreemptionByScheduler: history.RoutePreemption,
	"DeletionByPodGC":                     history.RouteCollected,
	byTaintManager:                        history.RouteTaint,
}

const byTaintManager = "DeletionByTaintManager"

// removal works out by which route, and on whose account, a pod has begun to leave.
func (o *Observer) removal(state *podState) history.Event {
	pod := state.latest
	reason := disruptionReason(pod)
	event := history.Event{
		Kind: history.PodDeleted, By: history.Kubernetes, Name: cmp.Or(routesByReason[reason], history.RouteDelete),
		Span: seconds(pod.DeletionGracePeriodSeconds),
	}
	if w := o.writeTo(podKey(pod.Namespace, pod.Name)); w != nil {
		event.Kind, event.By, event.Name = w.removal, w.actor, ""
		if w.removal == history.PodDeleted {
			event.Name = history.RouteDelete
		}
		return event
	}
	if reason == "EvictionByEvictionAPI" {
		// Only someone with the cluster's own kubeconfig gets past the proxy.
		event.Kind, event.By, event.Name = history.Evicted, history.Operator, ""
		return event
	}
	// The DaemonSet controller, too, deletes pods over a taint, and leaves no reason behind.
	if event.Name == history.RouteTaint || event.Name == history.RouteDelete {
		if w := o.writes[nodeKey(pod.Spec.NodeName)]; w != nil {
			o.await(func() bool { return o.writes[w.key] != w })
		}
		if taints := cluster.Untolerated(&pod.Spec, state.node.latest.Spec.Taints, corev1.TaintEffectNoExecute); len(taints) > 0 {
			event.Name, event.By = history.RouteTaint, cmp.Or(state.node.taintedBy[taints[0].Key], history.Kubernetes)
		}
	}
	return event
}

func disruptionReason(pod *corev1.Pod) string {
	if condition := cluster.Condition(pod, corev1.DisruptionTarget); condition.Status == corev1.ConditionTrue {
		return condition.Reason
	}
	return ""
}

func seconds(n *int64) time.Duration { return time.Duration(ptr.Deref(n, 0)) * time.Second }
