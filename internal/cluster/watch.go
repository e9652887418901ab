package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/features"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
)

// Follow calls saw with every version of every object of a core resource, in order.
func Follow[T any, P interface {
	*T
	runtime.Object
}](ctx context.Context, client kubernetes.Interface, resource string, saw func(object P, gone bool)) cache.InformerSynced {
	return FollowIn(ctx, client.CoreV1().RESTClient(), resource, saw)
}

// FollowIn is Follow for a resource of any API group.
func FollowIn[T any, P interface {
	*T
	runtime.Object
}](ctx context.Context, group cache.Getter, resource string, saw func(object P, gone bool)) cache.InformerSynced {
	return follow(ctx, group, resource, fields.Everything(), saw)
}

// FollowUnplaced is Follow for the pods that have no node yet, which in a large cluster are few.
func FollowUnplaced(ctx context.Context, client kubernetes.Interface, saw func(pod *corev1.Pod)) {
	follow(ctx, client.CoreV1().RESTClient(), "pods", fields.OneTermEqualSelector("spec.nodeName", ""), func(pod *corev1.Pod, _ bool) { saw(pod) })
}

func follow[T any, P interface {
	*T
	runtime.Object
}](ctx context.Context, group cache.Getter, resource string, which fields.Selector, saw func(object P, gone bool)) cache.InformerSynced {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(group, resource, "", which),
		ObjectType:    P(new(T)),
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { saw(object.(P), false) },
			UpdateFunc: func(_, object any) { saw(object.(P), false) },
			DeleteFunc: func(object any) {
				if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
					object = missed.Obj
				}
				saw(object.(P), true)
			},
		},
	})
	go informer.RunWithContext(ctx)
	return informer.HasSynced
}

// IsNodeReady reads a node's Ready condition.
func IsNodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// Condition returns the pod's condition of that type, or a zero one.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	_, condition := podutil.GetPodCondition(&pod.Status, kind)
	return ptr.Deref(condition, corev1.PodCondition{})
}

// IsPodReady reads a pod's Ready condition.
func IsPodReady(pod *corev1.Pod) bool {
	return Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// NoStreamedLists has this process's informers list and then watch. A streamed list waits up to 100 ms for the API
// server's cache to be proved fresh, and a start has several in a row.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/staging/src/k8s.io/apiserver/pkg/storage/cacher/progress/watch_progress.go#L36
func NoStreamedLists() { features.ReplaceFeatureGates(plainLists{features.FeatureGates()}) }

type plainLists struct{ features.Gates }

func (p plainLists) Enabled(feature features.Feature) bool {
	return feature != features.WatchListClient && p.Gates.Enabled(feature)
}
