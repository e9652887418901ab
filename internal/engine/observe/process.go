package observe

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

const (
	sigkillCode = 137
	// mostLogBytes bounds what a handler that floods its log can cost. Each line counts lineOverhead more.
	mostLogBytes = 32 << 20
	lineOverhead = 200
)

var processKinds = map[cluster.ProcessEvent]history.Kind{
	cluster.Started:  history.PodStarted,
	cluster.Sigterm:  history.Sigterm,
	cluster.Exited:   history.Exited,
	cluster.Finished: history.Finished,
}

// placed waits until the watch has shown the pod on a node. It returns nil if it never does.
func (o *Observer) placed(uid types.UID) *podState {
	known := func() bool { return o.pods[uid] != nil && o.pods[uid].label != "" }
	if o.await(known); !known() {
		return nil
	}
	return o.pods[uid]
}

// Seeding announces pods that will appear already running, so that each start comes before its readiness.
func (o *Observer) Seeding(places []cluster.Place) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, place := range places {
		o.seeded[place.Pod] = true
	}
}

// Process implements cluster.Reporter.
func (o *Observer) Process(uid types.UID, what cluster.ProcessEvent) {
	o.mu.Lock()
	defer o.mu.Unlock()
	pod := o.placed(uid)
	if pod == nil {
		return
	}
	if w := o.writes[podKey(pod.latest.Namespace, pod.latest.Name)]; w != nil && what == cluster.Sigterm {
		o.await(func() bool { return pod.removed || o.writes[w.key] != w })
	}
	pod.running, pod.finished = what != cluster.Exited, pod.finished || what == cluster.Finished
	o.recordPod(pod, history.Event{Kind: processKinds[what]})
}

// HandlerLog implements cluster.Reporter.
func (o *Observer) HandlerLog(uid types.UID, line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.logged > mostLogBytes {
		return
	}
	if pod := o.placed(uid); pod != nil {
		o.recordPod(pod, history.Event{Kind: history.Log, By: history.Handler, Text: line})
	}
	if o.logged += len(line) + lineOverhead; o.logged > mostLogBytes {
		o.recorder.Record(history.Event{Kind: history.LogCut})
	}
}

// sawContainers records what only a pod's status can tell: a workload's SIGKILL, and the handler's
// starts and exits.
func (o *Observer) sawContainers(pod *podState) {
	for _, status := range pod.latest.Status.ContainerStatuses {
		if pod.workload == history.HandlerWorkload {
			o.sawHandler(pod, status)
		} else if ended := status.State.Terminated; ended != nil && ended.ExitCode == sigkillCode && pod.running && pod.removed {
			pod.running = false
			o.recordPod(pod, history.Event{Kind: history.Killed, By: history.Kubernetes})
		}
	}
}

func (o *Observer) sawHandler(pod *podState, status corev1.ContainerStatus) {
	if pod.containers == nil {
		pod.containers = map[string]bool{}
	}
	for _, ended := range []*corev1.ContainerStateTerminated{status.LastTerminationState.Terminated, status.State.Terminated} {
		// A status with no container id is the kubelet's guess about one that it never ran or has lost.
		if ended != nil && ended.ContainerID != "" && !pod.containers[ended.ContainerID] {
			pod.containers[ended.ContainerID] = true
			o.recordPod(pod, history.Event{Kind: history.HandlerExited, Status: int(ended.ExitCode)})
		}
	}
	if _, seen := pod.containers[status.ContainerID]; status.State.Running != nil && !seen {
		pod.containers[status.ContainerID] = false
		o.recordPod(pod, history.Event{Kind: history.HandlerStarted})
	}
}
