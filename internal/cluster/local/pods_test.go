package local_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/internal/cluster"
)

// Times are checked only from below, which a busy machine cannot upset. The outcomes bound them from above.
func TestStopSequence(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.wantHealthy(t)
	check(r.StartNode(t.Context(), machine("a")))

	const s = time.Second
	cases := map[string]func(*testing.T){}
	for name, c := range map[string]struct {
		grace             int64
		preStop, shutdown string
		sigterm, end      time.Duration
		killed            bool
	}{
		"exits in time":                          {grace: 3600, shutdown: "1s", end: s},
		"ignores SIGTERM":                        {grace: 3, shutdown: "never", end: 3 * s, killed: true},
		"needs a little too long":                {grace: 2, shutdown: "2100ms", end: 2 * s, killed: true},
		"gets 2s of a shorter period":            {grace: 1, shutdown: "1900ms", end: 1900 * time.Millisecond},
		"hook comes before SIGTERM":              {grace: 3600, preStop: "1s", shutdown: "0s", sigterm: s, end: s},
		"hook uses up the period":                {grace: 3, preStop: "1s", shutdown: "2100ms", sigterm: s, end: 3 * s, killed: true},
		"hook is not charged a part of a second": {grace: 3, preStop: "900ms", shutdown: "2900ms", end: 3800 * time.Millisecond},
		"stuck hook still leaves 2s":             {grace: 1, preStop: "1h", shutdown: "never", sigterm: s, end: 3 * s, killed: true},
	} {
		cases[name] = func(t *testing.T) {
			pod := workload("a", c.shutdown)
			if c.preStop != "" {
				hook := &corev1.ExecAction{Command: []string{cluster.WorkloadProgram, "sleep", c.preStop}}
				pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: hook}}
			}
			pod = r.run(t, pod)
			r.wantStory(t, pod, "started")
			deleted := r.remove(t, pod, c.grace)
			last, gone := r.awaitGone(t, pod)
			if c.killed {
				r.wantStory(t, pod, "started sigterm")
				wantEnd(t, last, corev1.PodFailed, 137)
			} else {
				r.wantStory(t, pod, "started sigterm exited")
				wantEnd(t, last, corev1.PodSucceeded, 0)
			}
			if sigterm, end := r.awaitReport(t, pod, "sigterm").at.Sub(deleted), gone.Sub(deleted); sigterm < c.sigterm || end < c.end {
				t.Errorf("SIGTERM after %v and gone after %v, want at least %v and %v", sigterm, end, c.sigterm, c.end)
			}
		}
	}

	cases["a later delete does not shorten the period"] = func(t *testing.T) {
		pod := r.run(t, workload("a", "4s"))
		r.remove(t, pod, 3600)
		r.awaitReport(t, pod, "sigterm")
		r.remove(t, pod, 1)
		last, _ := r.awaitGone(t, pod)
		wantEnd(t, last, corev1.PodSucceeded, 0)
	}
	cases["a forced delete stops the process and spares its successor"] = func(t *testing.T) {
		spec := workload("a", "1s")
		spec.Name = "twice"
		first := r.run(t, spec)
		r.remove(t, first, 0)
		second := r.run(t, spec)
		r.awaitReport(t, first, "exited")
		r.wantStory(t, first, "started sigterm exited")
		r.wantStory(t, second, "started")
		if now := must(r.pods.Get(t.Context(), spec.Name, metav1.GetOptions{})); !isReady(now) || now.DeletionTimestamp != nil {
			t.Errorf("the successor is %+v", now)
		}
	}
	cases["turns ready after its startup"] = func(t *testing.T) {
		pod := workload("a", "0s")
		main := &pod.Spec.Containers[0]
		main.Env = append(main.Env, corev1.EnvVar{Name: cluster.StartupEnv, Value: "1s"})
		main.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{cluster.WorkloadProgram, "ready"}}}}
		pod = r.run(t, pod)
		if took := time.Since(r.awaitReport(t, pod, "started").at); took < time.Second {
			t.Errorf("ready after %v", took)
		}
		r.await(t, pod, "ran unready", func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning && !isReady(p) })
	}
	cases["stays ready when the node controller says otherwise"] = func(t *testing.T) {
		pod := r.run(t, workload("a", "0s")).DeepCopy()
		for i, c := range pod.Status.Conditions {
			if c.Type == corev1.PodReady {
				pod.Status.Conditions[i].Status = corev1.ConditionFalse
			}
		}
		must(r.pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{}))
		eventually(t, "it is ready again", func() bool { return isReady(must(r.pods.Get(t.Context(), pod.Name, metav1.GetOptions{}))) })
	}
	cases["another image stays pending"] = func(t *testing.T) {
		pod := workload("a", "0s")
		pod.Spec.Containers[0].Image = "example.invalid/other"
		pod = r.await(t, r.create(t, pod), "lacks its image", waitingFor("ErrImageNeverPull"))
		if pod.Status.Phase != corev1.PodPending {
			t.Errorf("its phase is %s", pod.Status.Phase)
		}
		r.remove(t, pod, 3600)
		r.awaitGone(t, pod)
		r.wantStory(t, pod, "")
	}
	together(t, cases)
}
