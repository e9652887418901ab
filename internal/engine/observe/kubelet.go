package observe

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

// kubeletStep is more than an unhurried kubelet needs to start a container, to signal it, or to notice
// its exit and remove its pod.
const kubeletStep = 2 * time.Second

// timeKubelet records a stall when the kubelet was slow over a step that nothing but CPU can delay.
// Otherwise a starved node on kind would make the handler's drain look late.
func (o *Observer) timeKubelet(pod *podState, kind history.Kind) {
	now := o.recorder.Now()
	switch kind {
	case history.PodStarted, history.Sigterm, history.PodGone:
		// The pods of a dead node are collected a minute later, which is no stall.
		if pod.kubeletDue > 0 && !pod.node.gone && cluster.IsNodeReady(pod.node.latest) {
			o.recorder.RecordStall("kubelet", now-pod.kubeletDue)
		}
		pod.kubeletDue = 0
	case history.PodPlaced, history.Exited, history.Killed:
		// A pod may be placed on a node that is still booting, or wait for its volume. One that has finished its work stays.
		waits := kind == history.PodPlaced && slices.ContainsFunc(pod.latest.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
		stays := pod.finished && !pod.removed
		if pod.workload != history.HandlerWorkload && !waits && !stays && cluster.IsNodeReady(pod.node.latest) {
			pod.kubeletDue = now + kubeletStep
		}
	case history.Evicted:
		// A preStop hook takes its own time.
		if pod.running && pod.latest.Spec.Containers[0].Lifecycle == nil {
			pod.kubeletDue = now + kubeletStep
		}
	}
}
