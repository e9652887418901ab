package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Prestart gives a workload's pod, which is yet to be written, the status of one that is running and
// ready. Its kubelet will carry on from there, with no write and no report of a start.
func (k *Kubelets) Prestart(pod *corev1.Pod) {
	state := recoverState(pod, false)
	state.started()
	state.container.Ready = true
	pod.Status = state.status(pod)

	k.mu.Lock()
	defer k.mu.Unlock()
	k.seeded[pod.UID] = true
}

// AwaitPrestarted returns once every such pod has been taken up by its kubelet.
func (k *Kubelets) AwaitPrestarted(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		return len(k.seeded) == 0, nil
	})
}
