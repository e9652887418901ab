package local

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
	rollout "k8s.io/kubernetes/pkg/controller/deployment/util"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// A dry run has the API server default, admit and validate an object, so a seeded one is as it would store it.
var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

var storedForm = runtime.WithVersionEncoder{Encoder: protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), ObjectTyper: scheme.Scheme}

// Seed is cluster.Seeder's.
func (c *localCluster) Seed(ctx context.Context, seeds []cluster.Seed) error {
	var mu sync.Mutex
	var all controlplane.Seed
	var each errgroup.Group
	each.SetLimit(8)
	for _, seed := range seeds {
		each.Go(func() error {
			deployment, set, pods, err := c.objectsOf(ctx, seed)
			if err != nil {
				return fmt.Errorf("%s: %w", seed.Deployment.Name, err)
			}
			mu.Lock()
			defer mu.Unlock()
			return errors.Join(store(&all.Deployments, deployment), store(&all.ReplicaSets, set), store(&all.Pods, pods...))
		})
	}
	if err := each.Wait(); err != nil {
		return err
	}
	if err := c.controlPlane.Seed(ctx, all); err != nil {
		return err
	}
	return c.AwaitPrestarted(ctx)
}

func store[T metav1.Object](stored *[]controlplane.Stored, objects ...T) error {
	for _, object := range objects {
		value, err := runtime.Encode(storedForm, metav1.Object(object).(runtime.Object))
		if err != nil {
			return err
		}
		*stored = append(*stored, controlplane.Stored{Namespace: object.GetNamespace(), Name: object.GetName(), Value: value})
	}
	return nil
}

// objectsOf makes the objects as a finished rollout would leave them, so that the controllers have nothing to write.
func (c *localCluster) objectsOf(ctx context.Context, seed cluster.Seed) (*appsv1.Deployment, *appsv1.ReplicaSet, []*corev1.Pod, error) {
	deployment, err := c.client.AppsV1().Deployments(seed.Deployment.Namespace).Create(ctx, seed.Deployment, dryRun)
	if err != nil {
		return nil, nil, nil, err
	}
	set := rollOut(deployment)
	model, err := c.client.CoreV1().Pods(set.Namespace).Create(ctx, podOf(set), dryRun)
	if err != nil {
		return nil, nil, nil, err
	}
	var pods []*corev1.Pod
	taken := map[string]bool{model.Name: true}
	for _, place := range seed.Places {
		pod := bound(model, place)
		for taken[pod.Name] {
			pod.Name = model.Name[:len(model.Name)-randomLetters] + rand.String(randomLetters)
		}
		taken[pod.Name] = true
		c.Prestart(pod)
		pods = append(pods, pod)
	}
	return deployment, set, pods, nil
}

// randomLetters is how many end a name that the API server makes up.
const randomLetters = 5

// rollOut completes the Deployment, and returns its ReplicaSet. The controller compares templates less their hashes.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controller/deployment/sync.go#L146
func rollOut(deployment *appsv1.Deployment) *appsv1.ReplicaSet {
	hash, spec := rand.String(10), deployment.Spec.DeepCopy()
	count, none := *spec.Replicas, new(int32)
	spec.Template.Labels = labels.Merge(spec.Template.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash})
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: deployment.Namespace, Name: deployment.Name + "-" + hash, Labels: spec.Template.Labels,
			UID: uuid.NewUUID(), Generation: 1, CreationTimestamp: deployment.CreationTimestamp, OwnerReferences: ownedBy(deployment, "Deployment"),
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: spec.Replicas, Template: spec.Template, MinReadySeconds: spec.MinReadySeconds,
			Selector: metav1.AddLabelToSelector(spec.Selector, appsv1.DefaultDeploymentUniqueLabelKey, hash),
		},
		Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: 1, Replicas: count, FullyLabeledReplicas: count, ReadyReplicas: count, AvailableReplicas: count, TerminatingReplicas: none,
		},
	}
	rollout.SetNewReplicaSetAnnotations(context.Background(), deployment, set, "1", false, 0)
	rollout.SetDeploymentRevision(deployment, "1")
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: 1, Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count, TerminatingReplicas: none,
		Conditions: []appsv1.DeploymentCondition{
			*rollout.NewDeploymentCondition(appsv1.DeploymentAvailable, corev1.ConditionTrue, rollout.MinimumReplicasAvailable, ""),
			*rollout.NewDeploymentCondition(appsv1.DeploymentProgressing, corev1.ConditionTrue, rollout.NewRSAvailableReason, ""),
		},
	}
	return set
}

func ownedBy(owner metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
}

func podOf(set *appsv1.ReplicaSet) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: set.Spec.Template.ObjectMeta, Spec: set.Spec.Template.Spec}
	pod.GenerateName, pod.Spec.SchedulingGates = set.Name+"-", nil
	pod.OwnerReferences = ownedBy(set, "ReplicaSet")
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
