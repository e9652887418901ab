package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/testbin"
)

func TestControlPlane(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.wantHealthy(t)
	together(t, map[string]func(*testing.T){
		"refuses a caller with no credentials": r.testAnonymous,
		"names its version":                    r.testVersion,
		"holds an eviction to its budget":      r.testBudget,
		"evicts for a taint":                   r.testTaint,
		"serves custom resources":              r.testCustomResources,
		"gives a service an address":           r.testService,
	})
}

func (r *rig) testAnonymous(t *testing.T) {
	stranger := must(kubernetes.NewForConfig(rest.AnonymousClientConfig(r.Config())))
	for _, path := range []string{"/version", "/healthz", "/api/v1/secrets"} {
		if err := stranger.RESTClient().Get().AbsPath(path).Do(t.Context()).Error(); !apierrors.IsUnauthorized(err) {
			t.Errorf("GET %s gave %v", path, err)
		}
	}
	if host := r.Config().Host; !strings.HasPrefix(host, "https://127.0.0.1:") {
		t.Errorf("the server is at %s", host)
	}
}

func (r *rig) testVersion(t *testing.T) {
	if v := must(r.client.Discovery().ServerVersion()); !strings.HasPrefix(v.GitVersion, "v1."+v.Minor+".") {
		t.Errorf("the version is %#v", v)
	}
}

// startOwnNode boots a node, and returns a selector that matches it alone.
func (r *rig) startOwnNode(t *testing.T, name string) map[string]string {
	check(r.StartNode(t.Context(), machine(name)))
	return map[string]string{corev1.LabelHostname: name}
}

func (r *rig) testBudget(t *testing.T) {
	ctx, labels := t.Context(), map[string]string{"app": "web"}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: workload("", "0s").Spec}
	template.Spec.NodeSelector = r.startOwnNode(t, "budget")
	deployments := r.client.AppsV1().Deployments(metav1.NamespaceDefault)
	must(deployments.Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: template},
	}, metav1.CreateOptions{}))
	budgets := r.client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceDefault)
	must(budgets.Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: labels}},
	}, metav1.CreateOptions{}))
	allowsOne := func() bool { return must(budgets.Get(ctx, "web", metav1.GetOptions{})).Status.DisruptionsAllowed == 1 }
	web := func() []corev1.Pod { return must(r.pods.List(ctx, metav1.ListOptions{LabelSelector: "app=web"})).Items }
	evict := func(pod corev1.Pod) error {
		return r.pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}})
	}
	cordon := func(on bool) {
		patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on)
		must(r.client.CoreV1().Nodes().Patch(ctx, "budget", types.MergePatchType, patch, metav1.PatchOptions{}))
	}

	eventually(t, "the budget allows one", allowsOne)
	pods := web()
	cordon(true)
	eventually(t, "the cordon is a taint", func() bool { return len(r.node(t, "budget").Spec.Taints) > 0 })
	check(evict(pods[0]))
	last, _ := r.awaitGone(t, &pods[0])
	wantEnd(t, last, corev1.PodSucceeded, 0)
	if reason := condition(last, corev1.DisruptionTarget).Reason; reason != "EvictionByEvictionAPI" {
		t.Errorf("the evicted pod's disruption is %q", reason)
	}
	if err := evict(pods[1]); !apierrors.IsTooManyRequests(err) {
		t.Errorf("with no replacement ready, the second eviction gave %v", err)
	}
	cordon(false)
	eventually(t, "the budget allows one again", allowsOne)
	check(evict(pods[1]))

	check(deployments.Delete(ctx, "web", metav1.DeleteOptions{}))
	eventually(t, "the garbage is collected", func() bool { return len(web()) == 0 })
}

func (r *rig) testTaint(t *testing.T) {
	r.startOwnNode(t, "tainted")
	pod := r.run(t, workload("tainted", "0s"))
	eventually(t, "the node has no taint", func() bool { return len(r.node(t, "tainted").Spec.Taints) == 0 })
	patch := []byte(`{"spec":{"taints":[{"key":"out","effect":"NoExecute"}]}}`)
	must(r.client.CoreV1().Nodes().Patch(t.Context(), "tainted", types.MergePatchType, patch, metav1.PatchOptions{}))
	if last, _ := r.awaitGone(t, pod); condition(last, corev1.DisruptionTarget).Reason != "DeletionByTaintManager" {
		t.Errorf("the pod left with %+v", last.Status.Conditions)
	}
}

func (r *rig) testCustomResources(t *testing.T) {
	definitions := must(apiextensions.NewForConfig(r.Config())).ApiextensionsV1().CustomResourceDefinitions()
	must(definitions.Create(t.Context(), &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "pools.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "pools", Kind: "Pool"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}, metav1.CreateOptions{}))
	var pools schema.GroupVersionResource
	eventually(t, "discovery lists it", func() bool {
		groups := must(restmapper.GetAPIGroupResources(r.client.Discovery()))
		var err error
		pools, err = restmapper.NewDiscoveryRESTMapper(groups).ResourceFor(schema.GroupVersionResource{Resource: "pools"})
		return err == nil
	})
	pool := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Pool", "metadata": map[string]any{"name": "blue"}}}
	client := must(dynamic.NewForConfig(r.Config())).Resource(pools)
	must(client.Apply(t.Context(), "blue", pool, metav1.ApplyOptions{FieldManager: "test"}))
	if all := must(client.List(t.Context(), metav1.ListOptions{})); len(all.Items) != 1 {
		t.Errorf("the pools are %v", all.Items)
	}
}

func (r *rig) testService(t *testing.T) {
	service := must(r.client.CoreV1().Services(metav1.NamespaceSystem).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "metrics"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 9092}}},
	}, metav1.CreateOptions{}))
	if !strings.HasPrefix(service.Spec.ClusterIP, "10.96.") {
		t.Errorf("its address is %q", service.Spec.ClusterIP)
	}
}

// wrapped returns a drainlab executable that runs a line of shell before it becomes a control plane.
func wrapped(t testing.TB, line string) string {
	script := filepath.Join(t.TempDir(), "drainlab")
	text := fmt.Sprintf("#!/bin/sh\nif [ \"$2\" = controlplane ]; then %s; fi\nexec '%s' \"$@\"\n", line, testbin.Path(t))
	// A fork while the file is open would make it too busy to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	check(os.WriteFile(script, []byte(text), 0o700))
	return script
}

func TestKilledControlPlane(t *testing.T) {
	t.Parallel()
	notes := filepath.Join(t.TempDir(), "notes")
	r := openRig(t, newProvider(t, wrapped(t, `echo "$$ $3" >'`+notes+`'`)))
	pid, dir, _ := strings.Cut(strings.TrimSpace(string(must(os.ReadFile(notes)))), " ")
	if mode := must(os.Stat(dir)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the folder with its keys and sockets has mode %v", mode)
	}
	check(r.StartNode(t.Context(), machine("a")))
	r.run(t, workload("a", "never"))

	check(syscall.Kill(must(strconv.Atoi(pid)), syscall.SIGKILL))
	if message := r.awaitFailure(t).Error(); !strings.Contains(message, "control plane died (signal: killed)") {
		t.Errorf("the failure is %q", message)
	}
	check(r.Close())
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("its folder is left: %v", err)
	}
}

func TestControlPlaneThatCannotStart(t *testing.T) {
	t.Parallel()
	// A file is in the way of etcd's folder.
	_, err := newProvider(t, wrapped(t, `: >"$3/etcd"`)).Open(t.Context(), cluster.Needs{})
	if err == nil || !strings.Contains(err.Error(), "drainlab controlplane: etcd: ") {
		t.Errorf("Open gave %v", err)
	}
}
