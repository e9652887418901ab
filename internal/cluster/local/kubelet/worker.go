package kubelet

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/internal/cluster/local/sandbox"
)

// A kubelet restarts a container at once, then with a pause that doubles. A long run clears the pause.
const (
	firstBackOff   = 10 * time.Second
	longestBackOff = 5 * time.Minute
	backOffReset   = 10 * time.Minute
	// startRetry is the pause before another look for a missing Secret or ConfigMap.
	startRetry = time.Second
)

// worker is the goroutine that sees one pod through its life on one machine.
type worker struct {
	machine  *machine
	priority *int32
	woken    chan struct{}
	// finished is closed once the process is dead and the final status written.
	finished chan struct{}
	// shutdownShare is set by graceful node shutdown, to the longest grace period that it allows.
	shutdownShare atomic.Int64
	handler       atomic.Pointer[sandbox.Process]

	// Only the worker's goroutine uses the rest.
	pod     *corev1.Pod
	gone    bool
	state   podState
	written chan struct{}
	// seeded is set until the worker has taken up a process that the pod's status shows already.
	seeded bool
}

func newWorker(m *machine, pod *corev1.Pod, seeded bool) *worker {
	w := &worker{
		machine: m, priority: pod.Spec.Priority, pod: pod, state: recoverState(pod, seeded), seeded: seeded,
		woken: make(chan struct{}, 1), finished: make(chan struct{}), written: make(chan struct{}),
	}
	close(w.written)
	return w
}

func (w *worker) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// run returns when the pod is gone or the machine halts.
func (w *worker) run(admitted bool) {
	switch {
	case isFinished(w.pod):
	case admitted:
		unmount := w.mount()
		w.runContainer()
		unmount()
		w.finish()
	default:
		w.state.phase, w.state.reason, w.state.message = corev1.PodFailed, reasonRejected, "The node is shutting down."
		w.publish()
	}
	<-w.written
	close(w.finished)

	w.waitUntil(nil, nil, w.deleted)
	if !w.gone {
		w.machine.remove(w.pod)
	}
	w.waitUntil(nil, nil, func() bool { return w.gone })
}

// runContainer starts and restarts the container until the pod must stop or its restart policy says so.
func (w *worker) runContainer() {
	var backOff time.Duration
	for !w.mustStop() && w.restarts() {
		p, startup, err := w.startProcess()
		if err != nil {
			w.waitToRetry(err)
			continue
		}
		began := time.Now()
		w.supervise(p, startup)
		w.handler.Store(nil)
		w.state.exited(p.ExitCode())
		if w.mustStop() || !w.restarts() {
			return
		}
		w.publish()

		if time.Since(began) > backOffReset {
			backOff = 0
		}
		if backOff > 0 {
			w.state.waiting("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container", backOff))
			w.publish()
			w.waitUntil(nil, time.After(backOff), w.mustStop)
		}
		backOff = min(max(2*backOff, firstBackOff), longestBackOff)
	}
}

func (w *worker) restarts() bool {
	exit, policy := w.state.container.State.Terminated, w.pod.Spec.RestartPolicy
	return exit == nil || policy == corev1.RestartPolicyAlways || (policy == corev1.RestartPolicyOnFailure && exit.ExitCode != 0)
}

func (w *worker) waitToRetry(err error) {
	var retry <-chan time.Time
	reason := "CreateContainerConfigError"
	switch {
	case errors.Is(err, sandbox.ErrNotYet):
		retry = time.After(startRetry)
	case errors.Is(err, errRoot):
	case errors.Is(err, errUnknownImage):
		reason = "ErrImageNeverPull"
	default:
		w.machine.kubelets.config.Fail(fmt.Errorf("pod %s is not started: %w", w.pod.Name, err))
	}
	w.state.waiting(reason, err.Error())
	w.publish()
	w.waitUntil(nil, retry, w.mustStop)
}

// supervise returns once the process is dead.
func (w *worker) supervise(p process, startup time.Duration) {
	if !w.seeded {
		w.announce(p, startup)
	}
	w.seeded = false
	w.waitUntil(p.Done(), nil, w.mustStop)
	w.stop(p)
}

// announce shows the process as running, and after startup as ready.
func (w *worker) announce(p process, startup time.Duration) {
	w.state.started()
	if startup > 0 {
		w.publish()
		w.waitUntil(p.Done(), time.After(startup), w.mustStop)
	}
	if startup == 0 || !w.mustStop() {
		w.state.container.Ready = true
		w.publish()
	}
}

func (w *worker) finish() {
	w.state.finished()
	if w.shutdownShare.Load() > 0 {
		w.state.reason, w.state.message = reasonShutDown, "The node shut down."
	}
	w.publish()
}

// waitUntil follows the pod until done closes, timer fires, the condition holds or the machine halts.
// Either channel may be nil.
func (w *worker) waitUntil(done <-chan struct{}, timer <-chan time.Time, condition func() bool) {
	for !condition() {
		select {
		case <-w.woken:
			w.refresh()
		case <-done:
			return
		case <-timer:
			return
		case <-w.machine.power.Done():
			return
		}
	}
}

func (w *worker) refresh() {
	pod := w.machine.kubelets.latest(w.pod)
	if pod == nil {
		w.gone = true
		return
	}
	w.pod = pod
	if w.state.container.Ready && markedUnready(pod) {
		w.publish()
	}
}

func (w *worker) deleted() bool { return w.gone || w.pod.DeletionTimestamp != nil }

func (w *worker) powered() bool { return w.machine.power.Err() == nil }

func (w *worker) mustStop() bool { return w.deleted() || w.shutdownShare.Load() > 0 || !w.powered() }
