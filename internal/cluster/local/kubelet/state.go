package kubelet

import (
	"crypto/rand"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/sandbox"
)

// Exit codes that a container runtime reports.
const (
	exitKilled     = 137
	exitTerminated = 143
	// exitLost is for a container that was running when the machine last lost power.
	exitLost = 255
)

// workloadIP is reserved for documentation, and nothing dials it. An EndpointSlice takes no loopback address.
const workloadIP = "192.0.2.1"

// podState is what the kubelet knows of a pod. Its methods replace what its fields point to and never
// change it, so a copy is a snapshot.
type podState struct {
	phase           corev1.PodPhase
	reason, message string
	container       corev1.ContainerStatus
}

// Pod status reasons from graceful node shutdown.
const (
	reasonRejected = "NodeShutdown"
	reasonShutDown = "Terminated"
)

// recoverState picks up from the pod's status, which has a container only if seeded or after a reboot.
func recoverState(pod *corev1.Pod, seeded bool) podState {
	spec := pod.Spec.Containers[0]
	s := podState{phase: pod.Status.Phase, container: corev1.ContainerStatus{Name: spec.Name, Image: spec.Image}}
	if len(pod.Status.ContainerStatuses) > 0 {
		s.container = pod.Status.ContainerStatuses[0]
	}
	if s.container.State.Running != nil && !seeded {
		s.exited(exitLost)
	}
	return s
}

// now has the API's precision, so that a status equals itself once written.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

func (s *podState) enter(state corev1.ContainerState) {
	if s.container.State.Terminated != nil {
		s.container.LastTerminationState = s.container.State
	}
	s.container.State = state
	s.container.Started = new(state.Running != nil)
	s.container.Ready = false
}

func (s *podState) waiting(reason, message string) {
	s.enter(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

func (s *podState) started() {
	if s.container.ContainerID != "" {
		s.container.RestartCount++
	}
	s.phase = corev1.PodRunning
	s.container.ContainerID = "drainlab://" + rand.Text()
	s.enter(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now()}})
}

func (s *podState) exited(code int) {
	reason := "Error"
	switch code {
	case 0:
		reason = "Completed"
	case exitLost:
		reason = "Unknown"
	}
	s.enter(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode:    int32(code),
		Reason:      reason,
		StartedAt:   s.container.State.Running.StartedAt,
		FinishedAt:  now(),
		ContainerID: s.container.ContainerID,
	}})
}

// finished gives the pod its final phase, which follows from the last exit whatever the restart policy.
func (s *podState) finished() {
	switch c := &s.container; {
	case c.State.Terminated != nil:
	case c.LastTerminationState.Terminated != nil:
		c.State, c.LastTerminationState = c.LastTerminationState, corev1.ContainerState{}
	default:
		s.enter(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: exitKilled, Reason: "ContainerStatusUnknown"}})
	}
	s.phase = corev1.PodFailed
	if s.container.State.Terminated.ExitCode == 0 {
		s.phase = corev1.PodSucceeded
	}
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// status lays the state over the pod's status, keeping the conditions that others own.
func (s podState) status(pod *corev1.Pod) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	status.Phase, status.Reason, status.Message = s.phase, s.reason, s.message
	if s.reason == reasonRejected {
		return status
	}
	if status.StartTime == nil {
		status.StartTime = new(now())
	}
	status.HostIP, status.HostIPs = sandbox.IP, []corev1.HostIP{{IP: sandbox.IP}}
	ip := sandbox.IP
	if s.container.Image == cluster.WorkloadImage {
		ip = workloadIP
	}
	status.PodIP, status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
	status.ContainerStatuses = []corev1.ContainerStatus{s.container}

	setCondition(&status, corev1.PodScheduled, true, "")
	setCondition(&status, corev1.PodInitialized, true, "")
	unready := "ContainersNotReady"
	if s.container.Ready {
		unready = ""
	}
	setCondition(&status, corev1.ContainersReady, s.container.Ready, unready)
	setCondition(&status, corev1.PodReady, s.container.Ready, unready)
	if s.reason == reasonShutDown {
		setCondition(&status, corev1.DisruptionTarget, true, corev1.PodReasonTerminationByKubelet)
	}
	return status
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reason string) {
	next := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, LastTransitionTime: now()}
	if holds {
		next.Status = corev1.ConditionTrue
	}
	if _, old := podutil.GetPodCondition(status, kind); old == nil {
		status.Conditions = append(status.Conditions, next)
	} else if old.Status != next.Status {
		*old = next
	}
}

// markedUnready reports that the node controller has overruled the kubelet, as it does while it believes
// the node to be down.
func markedUnready(pod *corev1.Pod) bool {
	containers, whole := podutil.GetContainersReadyCondition(pod.Status), podutil.GetPodReadyCondition(pod.Status)
	return containers != nil && whole != nil && containers.Status != whole.Status
}
