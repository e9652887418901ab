package local_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/drainlab/drainlab/internal/cluster"
)

func TestASeededPodIsLikeItsReplacement(t *testing.T) {
	t.Parallel()
	const replicas = 50
	r, ctx := newRig(t), t.Context()
	r.wantHealthy(t)
	node := machine("a")
	node.Labels = map[string]string{corev1.LabelTopologyZone: "us-east-1a", corev1.LabelTopologyRegion: "us-east-1"}
	check(r.StartNode(ctx, node))

	labels := map[string]string{"app": "web"}
	web := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: metav1.NamespaceDefault},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(replicas)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: workload("", "0s").Spec},
		},
	}
	web.Spec.Template.Spec.AutomountServiceAccountToken = new(false)
	places, host := make([]cluster.Place, replicas), r.node(t, "a")
	for i := range places {
		places[i] = cluster.Place{Pod: uuid.NewUUID(), Node: host}
	}
	check(r.Cluster.(cluster.Seeder).Seed(ctx, []cluster.Seed{{Deployment: web, Places: places}}))
	deployments := r.client.AppsV1().Deployments(web.Namespace)
	written := must(deployments.Get(ctx, web.Name, metav1.GetOptions{}))
	if written.Status.AvailableReplicas != replicas {
		t.Errorf("the Deployment is written as %+v", written.Status)
	}

	seeded := must(r.pods.List(ctx, metav1.ListOptions{})).Items
	r.remove(t, &seeded[0], 30)
	last, _ := r.awaitGone(t, &seeded[0])
	wantEnd(t, last, corev1.PodSucceeded, 0)
	r.wantStory(t, last, "sigterm exited")
	var replacement *corev1.Pod
	eventually(t, "a replacement is ready", func() bool {
		for _, pod := range must(r.pods.List(ctx, metav1.ListOptions{})).Items {
			if r.story(&pod) == "started" && isReady(&pod) {
				replacement = r.await(t, &pod, "is ready", isReady)
			}
		}
		return replacement != nil
	})

	if diff := cmp.Diff(replacement, r.await(t, &seeded[1], "is ready", isReady), cmpopts.IgnoreTypes(metav1.Time{}, &metav1.Time{}),
		cmpopts.IgnoreFields(metav1.ObjectMeta{}, "Name", "UID", "ResourceVersion"), cmpopts.IgnoreFields(corev1.ContainerStatus{}, "ContainerID"),
	); diff != "" {
		t.Errorf("a seeded pod (+) differs from a scheduled one (-):\n%s", diff)
	}
	if sets := must(r.client.AppsV1().ReplicaSets(web.Namespace).List(ctx, metav1.ListOptions{})).Items; len(sets) != 1 {
		t.Errorf("the Deployment has %d ReplicaSets", len(sets))
	}
	r.mu.Lock()
	if len(r.versions) != replicas+1 {
		t.Errorf("there have been %d pods, want the seeded ones and one more", len(r.versions))
	}
	for _, pod := range seeded[1:] {
		if writes := len(r.versions[pod.UID]); writes != 1 {
			t.Errorf("pod %s was written %d times", pod.Name, writes)
		}
	}
	r.mu.Unlock()

	check(r.StopNode(ctx, "a", false))
	check(r.StartNode(ctx, node))
	r.await(t, &seeded[1], "restarts after a reboot", func(pod *corev1.Pod) bool { return container(pod).RestartCount == 1 && isReady(pod) })
	r.wantStory(t, &seeded[1], "started")
}
