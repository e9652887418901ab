package observe

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

// These tests play the watch by hand, on a fake clock, to get orders that a real one shows only under load.

func node(version int, cordoned bool) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: strconv.Itoa(version)},
		Spec:       corev1.NodeSpec{Unschedulable: cordoned},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

var web = &corev1.Pod{
	ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", UID: "1"},
	Spec:       corev1.PodSpec{NodeName: "a", Containers: []corev1.Container{{}}},
}

func watching() *Observer {
	o := New(history.NewRecorder())
	o.update(func() { o.sawNode(node(1, false), false); o.sawPod(web, false) })
	return o
}

func (o *Observer) find(kind history.Kind) history.Event {
	for _, e := range o.recorder.Events() {
		if e.Kind == kind {
			return e
		}
	}
	return history.Event{}
}

func TestAChangeIsChargedOnlyToTheWriteThatMadeIt(t *testing.T) {
	for answer, want := range map[string]history.Actor{"2": history.Handler, "1": history.Kubernetes} {
		synctest.Test(t, func(t *testing.T) {
			o := watching()
			write := o.ChangeNode("a", history.Handler)
			go o.update(func() { o.sawNode(node(2, true), false) })
			synctest.Wait()
			write.Answered(true, answer)
			synctest.Wait()
			if got := o.find(history.Cordoned).By; got != want {
				t.Errorf("a write answered with version %s: the cordon of version 2 is by %q, want %s", answer, got, want)
			}
		})
	}
}

func TestAnAnswerWaitsForTheWatch(t *testing.T) {
	for lag, want := range map[time.Duration]history.Kind{20 * time.Second: history.PodGone, 2 * longestLag: history.HarnessError} {
		synctest.Test(t, func(t *testing.T) {
			o := watching()
			late := time.AfterFunc(lag, func() { o.update(func() { o.sawPod(web, true) }) })
			defer late.Stop()
			o.SawInstead(o.Ref("default", "web"), "")
			if o.find(want).Kind == "" {
				t.Errorf("with the watch %s behind, the answer went on with no %s in the history", lag, want)
			}
		})
	}
}

func TestASlowKubeletIsAStall(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{time.Second: 0, 9 * time.Second: 9*time.Second - kubeletStep} {
		synctest.Test(t, func(t *testing.T) {
			o := watching()
			o.Process(web.UID, cluster.Started)
			time.Sleep(time.Minute)
			o.Process(web.UID, cluster.Exited)
			time.Sleep(took)
			o.update(func() { o.sawPod(web, true) })
			if got := o.find(history.Stall).Span; got != want {
				t.Errorf("a pod gone %s after its exit: a stall of %s, want %s", took, got, want)
			}
		})
	}
}
