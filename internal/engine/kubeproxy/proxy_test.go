package kubeproxy_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local"
	"github.com/drainlab/drainlab/internal/engine/kubeproxy"
	"github.com/drainlab/drainlab/internal/engine/observe"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/testbin"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a proxy in front of a real API server with one node, which the history calls a-0.
type rig struct {
	*kubeproxy.Proxy
	admin    kubernetes.Interface
	recorder *history.Recorder
	faults   *fault.Set
}

func newRig(t *testing.T) rig {
	t.Parallel()
	janitor := must(proc.Start(testbin.Path(t)))
	t.Cleanup(func() { _ = janitor.Close() })
	r := rig{recorder: history.NewRecorder()}
	r.faults = fault.NewSet(r.recorder)
	observer := observe.New(r.recorder)
	opened := must(local.New(local.Config{Scope: janitor.Scope}).Open(t.Context(), cluster.Needs{Reporter: observer}))
	t.Cleanup(func() { _ = opened.Close() })
	r.admin = must(cluster.NewClient(opened.Config()))
	r.Proxy = must(kubeproxy.Start(kubeproxy.Config{
		Upstream: opened.Config(), Listen: "127.0.0.1", Dial: "127.0.0.1", Recorder: r.recorder, Observer: observer, Faults: r.faults,
	}))
	t.Cleanup(func() { _ = r.Close() })
	node := cluster.Node{Name: "a", Labels: map[string]string{cluster.NodeLabel: "a-0"}}
	if err := errors.Join(observer.Watch(t.Context(), r.admin), opened.StartNode(t.Context(), node)); err != nil {
		t.Fatal(err)
	}
	must(r.recorder.Await(t.Context(), func(e history.Event) bool { return e.Kind == history.NodeJoined }))
	return r
}

// handler returns a client with a service account's own token, and a role that has only the verbs given.
func (r rig) handler(t *testing.T, verbs ...string) kubernetes.Interface {
	meta, create := metav1.ObjectMeta{Name: "nth"}, metav1.CreateOptions{}
	must(r.admin.RbacV1().ClusterRoles().Create(t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"*"}, Verbs: append(verbs, "get")}},
	}, create))
	must(r.admin.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "default", Name: "default"}},
	}, create))
	config := r.As(history.Operator)
	config.BearerToken = must(r.admin.CoreV1().ServiceAccounts("default").CreateToken(t.Context(), "default", &authenticationv1.TokenRequest{}, create)).Status.Token
	client := must(cluster.NewClient(config))
	if err := wait.PollUntilContextCancel(t.Context(), 10*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := client.CoreV1().Nodes().Get(ctx, "a", metav1.GetOptions{})
		return err == nil, nil
	}); err != nil {
		t.Fatal(err)
	}
	return client
}

func cordon(t *testing.T, client kubernetes.Interface, on bool) error {
	_, err := client.CoreV1().Nodes().Patch(t.Context(), "a", types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on), metav1.PatchOptions{})
	return err
}

func TestAChangeIsInTheHistoryUnderItsAuthorBeforeTheAnswer(t *testing.T) {
	r := newRig(t)
	handler, eks := r.handler(t, "patch"), must(cluster.NewClient(r.As(history.EKS)))
	// The second write changes nothing, so nothing is charged to it.
	if err := errors.Join(cordon(t, eks, true), cordon(t, handler, true), cordon(t, handler, false)); err != nil {
		t.Fatal(err)
	}
	events := r.recorder.Events()
	if got := fmt.Sprint(events.Of(history.Cordoned, history.Uncordoned)); got != "[cordoned on a-0 by eks uncordoned on a-0 by handler]" {
		t.Errorf("got %s", got)
	}
	if calls := events.Of(history.Call).Named("kubernetes:patchNode"); len(calls) != 2 || len(calls.By(history.Handler).On("a-0")) != 2 {
		t.Errorf("only the handler's two calls should be recorded: %s", calls)
	}
}

func TestTheHandlerKeepsItsOwnRights(t *testing.T) {
	r := newRig(t)
	if err := cordon(t, r.handler(t), true); !apierrors.IsForbidden(err) {
		t.Errorf("with no right to patch, got %v", err)
	}
	if events := r.recorder.Events(); events.Of(history.Cordoned).Any() || events.Of(history.Call).Last().Status != http.StatusForbidden {
		t.Errorf("got %s", events)
	}
}

func TestFaultsHitTheHandlerAlone(t *testing.T) {
	r := newRig(t)
	handler := r.handler(t, "patch")
	r.faults.Add(fault.Rule{Call: "kubernetes:patchNode", Effect: fault.Conflict, Times: 1})
	if err := cordon(t, must(cluster.NewClient(r.As(history.Karpenter))), false); err != nil {
		t.Errorf("Karpenter got %v", err)
	}
	if err := cordon(t, handler, true); !apierrors.IsConflict(err) || r.recorder.Events().Of(history.Cordoned).Any() {
		t.Errorf("the first call gave %v", err)
	}
	if err := cordon(t, handler, true); err != nil {
		t.Errorf("the second call gave %v", err)
	}
}

func TestEvictionsAndRefusalsNameTheirPod(t *testing.T) {
	r := newRig(t)
	handler, labels := r.handler(t, "create"), map[string]string{cluster.WorkloadLabel: "web"}
	must(r.admin.CoreV1().Pods("default").Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: labels},
		Spec:       corev1.PodSpec{NodeName: "a", Containers: []corev1.Container{{Name: "c", Image: cluster.WorkloadImage}}},
	}, metav1.CreateOptions{}))
	must(r.recorder.Await(t.Context(), func(e history.Event) bool { return e.Kind == history.PodReady }))
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "default"}}
	r.faults.Add(fault.Rule{Call: "kubernetes:evictPod", Effect: fault.Denied, Times: 1})
	refused, accepted := handler.CoreV1().Pods("default").EvictV1(t.Context(), eviction), handler.CoreV1().Pods("default").EvictV1(t.Context(), eviction)
	got := r.recorder.Events().Of(history.EvictionRefused, history.Evicted).By(history.Handler).On("a-0")
	if refused == nil || accepted != nil || len(got) != 2 || got[0].Status != http.StatusForbidden || got[1].Workload != "web" || got[1].Span != 30*time.Second {
		t.Errorf("got %v, %v and %s", refused, accepted, got)
	}
}
