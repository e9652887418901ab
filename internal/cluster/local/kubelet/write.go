package kubelet

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

const writeRetry = 200 * time.Millisecond

// write calls attempt until it succeeds, its object is gone or ctx ends.
func (k *Kubelets) write(ctx context.Context, object string, attempt func() error) {
	for ctx.Err() == nil {
		select {
		case k.writers <- struct{}{}:
		case <-ctx.Done():
			return
		}
		err := attempt()
		<-k.writers
		switch {
		case err == nil, apierrors.IsNotFound(err):
			return
		case apierrors.IsConflict(err):
			continue
		case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
			k.config.Fail(fmt.Errorf("the API server refuses the kubelet's write to %s: %w", object, err))
			return
		}
		_ = clock.Sleep(ctx, writeRetry) // The loop ends with ctx.
	}
}

// publish queues a write of the pod's state. Writes go in order and none is skipped, so the API server
// shows every start and exit. A slow API server never holds up a signal.
func (w *worker) publish() {
	state, pod, earlier, written := w.state, w.pod, w.written, make(chan struct{})
	w.written = written
	w.machine.tasks.Go(func() {
		defer close(written)
		<-earlier
		w.machine.writeStatus(pod, state)
	})
}

func (m *machine) writeStatus(pod *corev1.Pod, state podState) {
	pods := m.kubelets.config.Client.CoreV1().Pods(pod.Namespace)
	tried := false
	m.kubelets.write(m.power, "pod "+pod.Name, func() (err error) {
		current := m.kubelets.latest(pod)
		if tried {
			if current, err = pods.Get(m.power, pod.Name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		tried = true
		if current == nil || current.UID != pod.UID || isFinished(current) {
			return nil
		}
		next := *current
		next.Status = state.status(current)
		if equality.Semantic.DeepEqual(next.Status, current.Status) {
			return nil
		}
		_, err = pods.UpdateStatus(m.power, &next, metav1.UpdateOptions{})
		return err
	})
}

// remove completes the deletion of a pod whose process is dead.
func (m *machine) remove(pod *corev1.Pod) {
	m.kubelets.write(m.power, "pod "+pod.Name, func() error {
		options := metav1.NewDeleteOptions(0)
		options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
		err := m.kubelets.config.Client.CoreV1().Pods(pod.Namespace).Delete(m.power, pod.Name, *options)
		if apierrors.IsConflict(err) {
			return nil // Another pod has the name now.
		}
		return err
	})
}
