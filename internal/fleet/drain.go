package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// drainPeriod is how often a drain looks at a draining node, and tries refused evictions again.
const drainPeriod = time.Second

// errPodsRemain ends a drain that ran out of time.
var errPodsRemain = errors.New("pods remain")

// remover starts a pod's removal.
type remover func(context.Context, kubernetes.Interface, *corev1.Pod) error

// drain cordons the node and removes its pods. It is over when they are gone or the instance is.
func (f *Fleet) drain(ctx context.Context, as kubernetes.Interface, m *machine, timeout time.Duration, remove remover) error {
	giveUp := time.Now().Add(timeout)
	for cordoned := false; !m.outside; cordoned = true {
		if instance, _ := f.config.Cloud.Instance(m.name); instance.State == cloud.Stopped || instance.State == cloud.Terminated {
			return nil
		}
		if !cordoned {
			if err := patchNode(ctx, as, m, `{"spec":{"unschedulable":true}}`); err != nil {
				return err
			}
		}
		pods, err := podsToDrain(ctx, as, m)
		if err != nil || len(pods) == 0 {
			return err
		}
		if cordoned && time.Now().After(giveUp) {
			return errPodsRemain
		}
		for _, pod := range pods {
			if pod.DeletionTimestamp != nil {
				continue
			}
			if err := remove(ctx, as, &pod); cluster.IgnoreGone(err) != nil {
				return err
			}
		}
		if err := clock.Sleep(ctx, drainPeriod); err != nil {
			return err
		}
	}
	return nil
}

// drainAsOperator drains the nodes one after another, as kubectl does. Pods that remain are for the checks to report.
func (f *Fleet) drainAsOperator(ctx context.Context, nodes []string) error {
	for _, name := range nodes {
		if err := patchNode(ctx, f.asOperator, f.machine(name), `{"spec":{"unschedulable":true}}`); err != nil {
			return err
		}
	}
	for _, name := range nodes {
		if err := f.drain(ctx, f.asOperator, f.machine(name), f.config.Scenario.Timeout, evict); err != nil && !errors.Is(err, errPodsRemain) {
			return err
		}
	}
	return nil
}

func patchNode(ctx context.Context, as kubernetes.Interface, m *machine, patch string) error {
	_, err := as.CoreV1().Nodes().Patch(ctx, m.node.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return cluster.IgnoreGone(err)
}

func podsToDrain(ctx context.Context, as kubernetes.Interface, m *machine) ([]corev1.Pod, error) {
	pods, err := as.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + m.node.Name})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return ofDaemonSet(&pod) }), nil
}

// evict leaves a pod alone if a budget refuses (429), or if it has two budgets (500).
func evict(ctx context.Context, as kubernetes.Interface, pod *corev1.Pod) error {
	err := as.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	})
	if apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) {
		return nil
	}
	return err
}

func deletePod(ctx context.Context, as kubernetes.Interface, pod *corev1.Pod) error {
	return as.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
}

func ofDaemonSet(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}
