package kubelet

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	// leastGrace is what a kubelet makes of a grace period of zero.
	leastGrace = time.Second
	// leastWarning is the shortest time from SIGTERM to SIGKILL, however little of the grace period is left.
	leastWarning = 2 * time.Second
)

// stop runs the kubelet's sequence: the preStop hook, SIGTERM, then SIGKILL. It returns once the process
// is dead, which is at once if the machine halts.
func (w *worker) stop(p process) {
	wait := func(limit time.Duration) { w.waitUntil(p.Done(), time.After(limit), func() bool { return false }) }
	// Once it has begun, a kubelet keeps to this period, whatever later delete or node shutdown comes.
	grace := min(w.grace(), cmp.Or(time.Duration(w.shutdownShare.Load()), never))

	hook := min(preStop(&w.pod.Spec.Containers[0]), grace)
	wait(hook)

	// The kubelet charges the hook for whole seconds only.
	warning := max(grace-hook.Truncate(time.Second), leastWarning)
	select {
	case <-p.Done():
		return
	default:
	}
	if w.powered() {
		p.Terminate()
	}
	wait(warning)
	p.KillAfter(warning)
	<-p.Done()
}

// grace is the period of the delete, or else the pod's own.
func (w *worker) grace() time.Duration {
	if w.gone {
		return leastGrace // Only a forced delete removes a pod whose process lives.
	}
	own := ptr.Deref(w.pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	seconds := min(ptr.Deref(w.pod.DeletionGracePeriodSeconds, own), int64(never/time.Second))
	return max(time.Duration(seconds)*time.Second, leastGrace)
}
