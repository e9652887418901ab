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
	// Each limit is worked out again when the pod changes, since a later delete can shorten the period.
	wait := func(since time.Time, limit func() time.Duration) {
		for waited := time.Duration(-1); waited != limit(); {
			waited = limit()
			w.waitUntil(p.Done(), time.After(time.Until(since.Add(waited))), func() bool { return limit() != waited })
		}
	}
	// A node shutdown that begins later does not count against a pod that is already stopping.
	share := cmp.Or(time.Duration(w.shutdownShare.Load()), never)
	grace := func() time.Duration { return min(w.grace(), share) }

	hook := preStop(&w.pod.Spec.Containers[0])
	inHook := func() time.Duration { return min(hook, grace()) }
	wait(time.Now(), inHook)

	// The kubelet charges the hook for whole seconds only.
	used := inHook().Truncate(time.Second)
	warning := func() time.Duration { return max(grace()-used, leastWarning) }
	if w.powered() {
		p.Terminate()
	}
	wait(time.Now(), warning)
	p.KillAfter(warning())
	<-p.Done()
}

// grace is the period of the latest delete, or else the pod's own.
func (w *worker) grace() time.Duration {
	if w.gone {
		return leastGrace // Only a forced delete removes a pod whose process lives.
	}
	own := ptr.Deref(w.pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	seconds := min(ptr.Deref(w.pod.DeletionGracePeriodSeconds, own), int64(never/time.Second))
	return max(time.Duration(seconds)*time.Second, leastGrace)
}
