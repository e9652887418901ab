package local

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// A dry run has the API server default, admit and validate an object, so a seeded one is as it would store it.
var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

var storedForm = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

var replicaSetKind = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")

// Seed is cluster.Seeder's.
func (c *localCluster) Seed(ctx context.Context, deployment *appsv1.Deployment, places []cluster.Place) error {
	set, err := c.client.AppsV1().ReplicaSets(deployment.Namespace).Create(ctx, replicaSetOf(deployment), dryRun)
	if err != nil {
		return err
	}
	model, err := c.client.CoreV1().Pods(set.Namespace).Create(ctx, podOf(set), dryRun)
	if err != nil {
		return err
	}
	set.SetGroupVersionKind(replicaSetKind)
	model.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))

	seed := controlplane.Seed{Namespace: set.Namespace, ReplicaSet: controlplane.Stored{Name: set.Name}}
	if seed.ReplicaSet.Value, err = runtime.Encode(storedForm, set); err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, place := range places {
		pod := bound(model, place)
		for pod.Name == model.Name || taken[pod.Name] {
			pod.Name = model.Name[:len(model.Name)-randomLetters] + rand.String(randomLetters)
		}
		taken[pod.Name] = true
		c.Prestart(pod)
		value, err := runtime.Encode(storedForm, pod)
		if err != nil {
			return err
		}
		seed.Pods = append(seed.Pods, controlplane.Stored{Name: pod.Name, Value: value})
	}
	if err := c.controlPlane.Seed(ctx, seed); err != nil {
		return err
	}
	return c.AwaitPrestarted(ctx)
}

// randomLetters is how many end a name that the API server makes up.
const randomLetters = 5

// replicaSetOf makes a set that the Deployment controller takes for its own: it compares templates, less their hashes.
func replicaSetOf(deployment *appsv1.Deployment) *appsv1.ReplicaSet {
	hash, spec := rand.String(10), deployment.Spec.DeepCopy()
	spec.Template.Labels = labels.Merge(spec.Template.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash})
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: deployment.Name + "-" + hash, Labels: spec.Template.Labels},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: spec.Replicas, Template: spec.Template,
			Selector: metav1.AddLabelToSelector(spec.Selector, appsv1.DefaultDeploymentUniqueLabelKey, hash),
		},
	}
}

func podOf(set *appsv1.ReplicaSet) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: set.Spec.Template.ObjectMeta, Spec: set.Spec.Template.Spec}
	pod.GenerateName, pod.Spec.SchedulingGates = set.Name+"-", nil
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, replicaSetKind)}
	return pod
}

// bound returns a copy of the model as binding it to the place's node would leave it.
func bound(model *corev1.Pod, place cluster.Place) *corev1.Pod {
	pod := model.DeepCopy()
	pod.UID, pod.Spec.NodeName = place.Pod, place.Node.Name
	pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, place.Selector)
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		if value, ok := place.Node.Labels[key]; ok {
			pod.Labels[key] = value
		}
	}
	return pod
}
