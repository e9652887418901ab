package local_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestNodes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.wantHealthy(t)
	together(t, map[string]func(*testing.T){
		"registration":       r.testRegistration,
		"death and reboot":   r.testDeathAndReboot,
		"graceful shutdown":  r.testGracefulShutdown,
		"shutdown cut short": r.testShutdownCutShort,
	})
}

func (r *rig) testRegistration(t *testing.T) {
	spec := machine("new")
	spec.Labels = map[string]string{corev1.LabelOSStable: "windows", "pool": "blue"}
	spec.Taints = []corev1.Taint{{Key: "mine", Effect: corev1.TaintEffectNoSchedule}}
	check(r.StartNode(t.Context(), spec))
	node := r.node(t, "new")
	if !nodeIsReady(node) || node.Spec.ProviderID != spec.ProviderID || node.Status.Allocatable.Cpu().Value() != 2 ||
		node.Labels[corev1.LabelOSStable] != "windows" || node.Labels["pool"] != "blue" || node.Labels[corev1.LabelArchStable] == "" {
		t.Errorf("the node is %+v", node)
	}
	eventually(t, "only its own taint is left", func() bool {
		taints := r.node(t, "new").Spec.Taints
		return len(taints) == 1 && taints[0].Key == "mine"
	})
	eventually(t, "it holds a lease", func() bool {
		lease, err := r.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(t.Context(), "new", metav1.GetOptions{})
		return err == nil && lease.OwnerReferences[0].UID == node.UID
	})
	if r.StartNode(t.Context(), spec) == nil {
		t.Error("a running node started again")
	}
}

func (r *rig) testDeathAndReboot(t *testing.T) {
	check(r.StartNode(t.Context(), machine("dies")))
	stays, leaves := r.run(t, workload("dies", "0s")), r.run(t, workload("dies", "1h"))
	r.remove(t, leaves, 7200)
	r.awaitReport(t, leaves, "sigterm")
	check(r.StopNode(t.Context(), "dies", false))
	late := r.create(t, workload("dies", "0s"))

	// Once a pod made later runs elsewhere, the dead kubelet has had its chance to act.
	check(r.StartNode(t.Context(), machine("witness")))
	r.run(t, workload("witness", "0s"))
	r.wantStory(t, stays, "started")
	r.wantStory(t, late, "")
	for _, pod := range []*corev1.Pod{stays, leaves} {
		if now := must(r.pods.Get(t.Context(), pod.Name, metav1.GetOptions{})); !isReady(now) {
			t.Errorf("a dead kubelet wrote %+v", now.Status)
		}
	}
	before := r.node(t, "dies")
	if !nodeIsReady(before) {
		t.Error("a dead kubelet marked its node")
	}

	check(r.StartNode(t.Context(), machine("dies")))
	again := container(r.await(t, stays, "restarted", func(p *corev1.Pod) bool { return isReady(p) && container(p).RestartCount == 1 }))
	if first := container(stays).ContainerID; again.ContainerID == first || again.LastTerminationState.Terminated.ContainerID != first {
		t.Errorf("after the reboot the container is %+v", again)
	}
	r.wantStory(t, stays, "started started")
	r.await(t, late, "is ready", isReady)
	last, _ := r.awaitGone(t, leaves)
	wantEnd(t, last, corev1.PodFailed, 255)
	r.wantStory(t, leaves, "started sigterm")
	if after := r.node(t, "dies"); after.UID != before.UID || after.Status.NodeInfo.BootID == before.Status.NodeInfo.BootID {
		t.Errorf("after the reboot the node is %+v", after)
	}
}

func (r *rig) testGracefulShutdown(t *testing.T) {
	check(r.StartNode(t.Context(), machine("graceful")))
	critical, stubborn := workload("graceful", "0s"), workload("graceful", "never")
	critical.Spec.PriorityClassName = "system-node-critical"
	stubborn.Spec.TerminationGracePeriodSeconds = new(int64(2))
	ordinary := r.run(t, workload("graceful", "1s"))
	critical, stubborn = r.run(t, critical), r.run(t, stubborn)

	check(r.StopNode(t.Context(), "graceful", true))
	if nodeIsReady(r.node(t, "graceful")) {
		t.Error("the node is still ready")
	}
	r.wantStory(t, ordinary, "started sigterm exited")
	r.wantStory(t, stubborn, "started sigterm")
	r.wantStory(t, critical, "started sigterm exited")
	if gap := r.awaitReport(t, critical, "sigterm").at.Sub(r.awaitReport(t, stubborn, "sigterm").at); gap < 2*time.Second {
		t.Errorf("the critical pod was stopped only %v after an ordinary one", gap)
	}
	for pod, code := range map[*corev1.Pod]int32{ordinary: 0, critical: 0, stubborn: 137} {
		left := must(r.pods.Get(t.Context(), pod.Name, metav1.GetOptions{}))
		phase := corev1.PodFailed
		if code == 0 {
			phase = corev1.PodSucceeded
		}
		wantEnd(t, left, phase, code)
		if left.Status.Reason != "Terminated" || condition(left, corev1.DisruptionTarget).Reason != corev1.PodReasonTerminationByKubelet {
			t.Errorf("pod %s is left with %+v", pod.Name, left.Status)
		}
	}

	check(r.StartNode(t.Context(), machine("graceful")))
	if !nodeIsReady(r.node(t, "graceful")) {
		t.Error("the node is not ready after a reboot")
	}
	r.remove(t, r.run(t, workload("graceful", "0s")), 30)
	r.wantStory(t, ordinary, "started sigterm exited")
}

func (r *rig) testShutdownCutShort(t *testing.T) {
	check(r.StartNode(t.Context(), machine("cut")))
	slow, critical := workload("cut", "100s"), workload("cut", "0s")
	slow.Spec.TerminationGracePeriodSeconds = new(int64(3600))
	critical.Spec.PriorityClassName = "system-node-critical"
	slow, critical = r.run(t, slow), r.run(t, critical)

	ctx, cutPower := context.WithCancel(t.Context())
	defer cutPower()
	stopped := make(chan error, 1)
	go func() { stopped <- r.StopNode(ctx, "cut", true) }()
	r.awaitReport(t, slow, "sigterm")
	late := r.await(t, r.create(t, workload("cut", "0s")), "is rejected", func(p *corev1.Pod) bool {
		return p.Status.Phase == corev1.PodFailed && p.Status.Reason == "NodeShutdown"
	})
	cutPower()
	check(<-stopped)
	r.wantStory(t, slow, "started sigterm")
	r.wantStory(t, critical, "started")
	r.wantStory(t, late, "")
}
