package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

// passing is how long a trouble may last and still be only one controller's lag behind another.
const passing = 5 * time.Second

// lasts reports that the trouble, which is there now, was first seen this long ago.
func (s *startup) lasts(trouble string, long time.Duration) bool {
	if _, seen := s.troubled[trouble]; !seen {
		s.troubled[trouble] = time.Now()
	}
	return time.Since(s.troubled[trouble]) >= long
}

// unschedulable says why a pod fits no node, once it is clear that none will come for it.
func (s *startup) unschedulable(pod *corev1.Pod) string {
	condition := cluster.Condition(pod, corev1.PodScheduled)
	if condition.Reason != corev1.PodReasonUnschedulable {
		return ""
	}
	if booting := slices.ContainsFunc(s.fleet.Motions(), func(m history.Motion) bool { return m.Reach == history.Boots }); booting {
		clear(s.troubled)
		return ""
	}
	if refusal := s.fleet.Refusal(pod.UID); refusal != "" && s.lasts("refusal of "+pod.Name, passing) {
		return "Karpenter says: " + refusal
	}
	patience := passing
	if s.Scenario.Karpenter != nil {
		patience = 30 * time.Second
	}
	if !s.lasts("placing "+pod.Name, patience) {
		return ""
	}
	return condition.Message
}

// unstartable gives the kubelet's reason for not starting a pod, if that will not pass.
func (s *startup) unstartable(pod *corev1.Pod) string {
	for _, status := range pod.Status.ContainerStatuses {
		waiting := status.State.Waiting
		if waiting != nil && slices.Contains([]string{"CreateContainerConfigError", "ErrImageNeverPull"}, waiting.Reason) && s.lasts("starting "+pod.Name, passing) {
			return waiting.Message
		}
	}
	return ""
}

// whyMissing says why some of a workload's pods do not exist, if they never will.
func (s *startup) whyMissing(ctx context.Context, wanted scenario.Workload) string {
	if removals := s.recorder.Events().Of(history.PodDeleted, history.Evicted); wanted.Kind == "Pod" {
		if gone := removals.Where(func(e history.Event) bool { return e.Workload == wanted.Name }); gone.Any() {
			return fmt.Sprintf("nothing replaces a bare pod, and there was %s", gone.First())
		}
	}
	if !s.lasts("creating "+wanted.Name, passing) {
		return ""
	}
	refusals, _ := s.client.CoreV1().Events(wanted.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "reason=FailedCreate"}) // The wait has a limit.
	for _, refusal := range refusals.Items {
		if strings.HasPrefix(refusal.InvolvedObject.Name, wanted.Name) {
			return refusal.Message
		}
	}
	return ""
}
