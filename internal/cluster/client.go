package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/scenario"
)

// NewClient returns a client of the built-in APIs that has no rate limit and prints no warnings.
func NewClient(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.ContentType, config.WarningHandler = -1, runtime.ContentTypeProtobuf, rest.NoWarnings{}
	return kubernetes.NewForConfig(config)
}

// IgnoreGone drops the error for an object that has gone, or whose name another has taken.
func IgnoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// Taints gives a scenario's taints as Kubernetes has them.
func Taints(taints []scenario.Taint) (converted []corev1.Taint) {
	for _, t := range taints {
		converted = append(converted, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	return converted
}

// Untolerated keeps the taints that have one of the effects and that the pod does not tolerate.
func Untolerated(pod *corev1.PodSpec, taints []corev1.Taint, effects ...corev1.TaintEffect) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
		return !slices.Contains(effects, t.Effect) || corev1helpers.TolerationsTolerateTaint(klog.Background(), pod.Tolerations, &t, false)
	})
}

// RefusesRoot reports that a kubelet would not start the pod's container, since it must not run as root and is told to.
func RefusesRoot(pod *corev1.PodSpec) bool {
	outer, own := ptr.Deref(pod.SecurityContext, corev1.PodSecurityContext{}), ptr.Deref(pod.Containers[0].SecurityContext, corev1.SecurityContext{})
	return ptr.Deref(cmp.Or(own.RunAsNonRoot, outer.RunAsNonRoot), false) && ptr.Deref(cmp.Or(own.RunAsUser, outer.RunAsUser), -1) == 0
}
