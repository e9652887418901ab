package render_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/nth/render"
)

const (
	imds  = scenario.IMDS
	queue = scenario.QueueMode
)

var endpoints = render.Endpoints{
	IMDS:         "http://127.0.0.1:1/imds/" + render.NodeName,
	AWS:          "http://127.0.0.1:1/aws/" + render.PodName,
	QueueURL:     "http://127.0.0.1:1/queue",
	Webhook:      "http://127.0.0.1:1/webhook",
	WebhookProxy: "http://127.0.0.1:2",
	KubeHost:     "127.0.0.1",
	KubePort:     "3",
	KubeCA:       []byte("our authority"),
	Isolated:     true,
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func release(t testing.TB) *build.Build { return must(build.Get(t.Context(), build.Source{}, nil)) }

// parse makes a scenario whose handler section is the text, which therefore starts on line 2.
func parse(t testing.TB, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("s.yaml", []byte("handler:\n  "+strings.ReplaceAll(text, "\n", "\n  ")+`
version: 1
name: test
nodeGroups: [{name: spot}]
steps: [{spotInterruption: {node: spot-0}}]
expect: [{drained: {node: spot-0}}]
`))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func rendered(t testing.TB, mode scenario.Mode, text string) *render.Install {
	t.Helper()
	install, err := render.Render(release(t), parse(t, text), mode)
	if err != nil {
		t.Fatal(err)
	}
	return install
}

// wantProblem checks for one problem, at a line of the handler section.
func wantProblem(t *testing.T, mode scenario.Mode, s *scenario.Scenario, line int, text string) {
	t.Helper()
	_, err := render.Render(release(t), s, mode)
	problems, _ := errors.AsType[scenario.Problems](err)
	if len(problems) != 1 || problems[0].Line != line+1 || !strings.Contains(problems[0].Message, text) {
		t.Errorf("want %q at line %d, got %v", text, line+1, err)
	}
}

func podOf(objects []runtime.Object) corev1.PodTemplateSpec {
	last := objects[len(objects)-1]
	if deployment, ok := last.(*appsv1.Deployment); ok {
		return deployment.Spec.Template
	}
	return last.(*appsv1.DaemonSet).Spec.Template
}

func all[T runtime.Object](objects []runtime.Object) (found []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

// envOf is the environment that a kubelet would give pod-1 on node-1.
func envOf(objects []runtime.Object) map[string]string {
	fields := map[string]string{"spec.nodeName": "node-1", "metadata.name": "pod-1", "metadata.namespace": "kube-system"}
	env := map[string]string{}
	for _, v := range podOf(objects).Spec.Containers[0].Env {
		switch {
		case v.ValueFrom == nil:
			env[v.Name] = expansion.Expand(v.Value, expansion.MappingFuncFor(env))
		case v.ValueFrom.FieldRef != nil:
			env[v.Name] = fields[v.ValueFrom.FieldRef.FieldPath]
		default:
			env[v.Name] = string(all[*corev1.Secret](objects)[0].Data[v.ValueFrom.SecretKeyRef.Key])
		}
	}
	return env
}

// wantEntries takes "" to mean absent.
func wantEntries(t *testing.T, got, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s is %q, want %q", name, got[name], value)
		}
	}
}

func wantNames(t *testing.T, objects []runtime.Object, want ...string) {
	t.Helper()
	var got []string
	for _, object := range objects {
		meta := object.(metav1.Object)
		got = append(got, fmt.Sprintf("%s %s/%s", object.GetObjectKind().GroupVersionKind().Kind, meta.GetNamespace(), meta.GetName()))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestDefaultInstall(t *testing.T) {
	const name = "/aws-node-termination-handler"
	for mode, kind := range map[scenario.Mode]string{imds: "DaemonSet", queue: "Deployment"} {
		install := rendered(t, mode, "values: {}")
		objects := install.Objects(endpoints)
		wantNames(t, objects, "ServiceAccount kube-system"+name, "ClusterRole "+name, "ClusterRoleBinding "+name,
			"ConfigMap kube-system/drainlab-handler", kind+" kube-system"+name)
		wantContained(t, objects)
		wantEntries(t, envOf(objects), map[string]string{
			"NODE_NAME": "node-1", "POD_NAME": "pod-1", "NAMESPACE": "kube-system", "WEBHOOK_URL": "", "WEBHOOK_PROXY": "",
			"ENABLE_SQS_TERMINATION_DRAINING": fmt.Sprint(mode == queue),
		})
		wantEntries(t, all[*corev1.ConfigMap](objects)[0].Data, map[string]string{"ca.crt": "our authority"})
		if len(install.Dropped) > 0 {
			t.Errorf("dropped %q", install.Dropped)
		}
	}
}

func TestWhatTheInstallTakesForGrantedIsMade(t *testing.T) {
	install := rendered(t, queue, `namespace: ops
values:
  fullnameOverride: nth
  serviceAccount: {create: false, name: elsewhere}
  priorityClassName: important
  replicas: 2
  podDisruptionBudget: {maxUnavailable: 1}
  webhookURLSecretName: slack
  enablePrometheusServer: true
  serviceMonitor: {create: true}`)
	objects := install.Objects(endpoints)
	wantNames(t, objects, "Namespace /ops", "ServiceAccount ops/elsewhere", "ClusterRole /nth", "ClusterRoleBinding /nth",
		"PriorityClass /important", "PodDisruptionBudget ops/nth", "ConfigMap ops/drainlab-handler", "Secret ops/drainlab-handler", "Deployment ops/nth")
	wantEntries(t, envOf(objects), map[string]string{"WEBHOOK_URL": endpoints.Webhook})
	if want := []string{"Service nth", "ServiceMonitor nth"}; !slices.Equal(install.Dropped, want) {
		t.Errorf("dropped %q, want %q", install.Dropped, want)
	}
}

func TestValuesMeanWhatTheyMeanToHelm(t *testing.T) {
	for values, want := range map[string]string{
		"{nodeSelector: {lifecycle: Ec2Spot}}":                              "Ec2Spot",
		"{nodeSelector.lifecycle: Ec2Spot}":                                 "",
		"{targetNodeOs: linux windows, linuxNodeSelector: {lifecycle: od}}": "od",
	} {
		pod := podOf(rendered(t, imds, "values: "+values).Objects(endpoints))
		wantEntries(t, pod.Spec.NodeSelector, map[string]string{"lifecycle": want, "kubernetes.io/os": "linux"})
	}
}

func TestPlacementThatKubernetesTakesIsKept(t *testing.T) {
	pod := podOf(rendered(t, queue, `values:
  tolerations: [{operator: Exists}, {key: a, value: b, effect: NoExecute, tolerationSeconds: 5}]
  resources: {limits: {cpu: 0.5, memory: 64Mi}}
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}, matchLabelKeys: [a]}]
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: In, values: [no label]}]}}]`).Objects(endpoints)).Spec
	if len(pod.Tolerations) != 2 || len(pod.TopologySpreadConstraints) != 1 || pod.Affinity == nil || len(pod.Containers[0].Resources.Limits) != 2 {
		t.Errorf("got %+v", pod)
	}
}

func TestOwnNode(t *testing.T) {
	const affinity = "values: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [%s]}]}}}}"
	for text, want := range map[string]bool{
		"values: {}":                                        true,
		"mode: queue\nstartOn: [spot-0]":                    false,
		"values: {nodeSelector: {a: b}}":                    false,
		"values: {nodeSelector.a: b}":                       true,
		"values: {tolerations: [{key: a}]}":                 true,
		fmt.Sprintf(affinity, "{key: a, operator: Exists}"): false,
		fmt.Sprintf(affinity, "{key: kubernetes.io/arch, operator: In, values: [arm64]}"):        false,
		fmt.Sprintf(affinity, "{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}"): true,
	} {
		install := rendered(t, queue, text)
		pod := podOf(install.Objects(endpoints)).Spec
		selects := pod.NodeSelector[cluster.GroupLabel] == scenario.HandlerGroup
		tolerates := slices.Contains(pod.Tolerations, corev1.Toleration{Key: cluster.GroupLabel, Operator: "Equal", Value: scenario.HandlerGroup})
		if install.OwnNode != want || selects != want || tolerates != want {
			t.Errorf("%s: own node %t, selects it %t, tolerates it %t", text, install.OwnNode, selects, tolerates)
		}
	}
	if rendered(t, imds, "values: {daemonsetAffinity: null}").OwnNode {
		t.Error("a DaemonSet got a node of its own")
	}
}

func TestServersStayOnlyWhereTheyAreHarmless(t *testing.T) {
	install := rendered(t, queue, "values: {enablePrometheusServer: true}")
	for _, c := range []struct {
		endpoints             render.Endpoints
		probes, metrics, port string
	}{
		{render.Endpoints{}, "false", "false", "-1"},
		{render.Endpoints{Metrics: true}, "false", "true", "9092"},
		{render.Endpoints{Isolated: true}, "true", "true", "9092"},
	} {
		objects := install.Objects(c.endpoints)
		wantEntries(t, envOf(objects), map[string]string{"ENABLE_PROBES_SERVER": c.probes, "ENABLE_PROMETHEUS_SERVER": c.metrics, "PROMETHEUS_SERVER_PORT": c.port})
		if probe := podOf(objects).Spec.Containers[0].LivenessProbe; (probe != nil) != c.endpoints.Isolated {
			t.Errorf("%+v: the probe is %v", c.endpoints, probe)
		}
	}
	off := rendered(t, queue, "values: {}").Objects(render.Endpoints{Metrics: true})
	wantEntries(t, envOf(off), map[string]string{"ENABLE_PROMETHEUS_SERVER": "false", "PROMETHEUS_SERVER_PORT": "9092"})
	// The handler dies of these in production, and must here.
	malformed := rendered(t, imds, `values: {enablePrometheusServer: "yes", extraEnv: [{name: PROMETHEUS_SERVER_PORT, value: http}]}`)
	wantEntries(t, envOf(malformed.Objects(render.Endpoints{})), map[string]string{"ENABLE_PROMETHEUS_SERVER": "yes", "PROMETHEUS_SERVER_PORT": "http"})
}

func TestObjectsAreFreshAndRenderLeavesTheScenarioAlone(t *testing.T) {
	const text = "values: {podLabels: {a: b}, resources: {limits: {cpu: 0.5}}, affinity: null}"
	s := parse(t, text)
	install := must(render.Render(release(t), s, queue))
	for _, object := range install.Objects(endpoints) {
		object.(metav1.Object).SetName("changed")
	}
	all[*appsv1.Deployment](install.Objects(endpoints))[0].Spec.Selector.MatchLabels["changed"] = "yes"
	if !reflect.DeepEqual(install.Objects(endpoints), rendered(t, queue, text).Objects(endpoints)) {
		t.Error("a caller's edits reached the install")
	}
	if !reflect.DeepEqual(s.Handler.Values, parse(t, text).Handler.Values) {
		t.Errorf("the values became %v", s.Handler.Values)
	}
}

func TestProblemsPointAtTheirValue(t *testing.T) {
	for _, c := range []struct {
		mode  scenario.Mode
		value string
		line  int
		want  string
	}{
		{imds, "enableSqsTerminationDraining: true", 3, "contradicts mode imds"},
		{imds, `enableSqsTerminationDraining: "false"`, 3, "contradicts mode imds"},
		{queue, "enableSqsTerminationDraining: false", 3, "contradicts mode queue"},
		{imds, "extraEnv:\n  - {name: A, value: b}\n  - {name: ENABLE_SQS_TERMINATION_DRAINING, value: '1'}", 5, "contradicts mode imds"},
		{imds, "probes: 3", 3, "does not render"},
		{imds, "nodeSelector: {spot: true}", 3, "Kubernetes would refuse"},
		{imds, "nodeSelector: {a: not a label}", 3, "Kubernetes would refuse"},
		{imds, "podLabels: {app.kubernetes.io/name: other}", 3, "selector does not match"},
		{imds, "extraEnv: [{name: WORKERS, value: 3}]", 3, "Kubernetes would refuse"},
		{imds, "targetNodeOs: windows", 3, "exactly one Linux"},
		{imds, `dnsPolicy: "a: b: c"`, 2, "daemonset.linux.yaml is not valid"},
		{imds, "tolerations: [{key: a, operator: Exists, value: b}]", 3, "tolerations[0].operator"},
		{imds, "tolerations: [{key: a}]\n  linuxTolerations: [{key: a, effect: Never}]", 4, "tolerations[0].effect"},
		{imds, "daemonsetAffinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}}", 3, "at least one node selector term"},
		{queue, "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0}]}}", 3, "range 1-100"},
		{queue, "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a b}]}}", 3, "topologyKey"},
		{queue, "topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]", 3, "maxSkew"},
		{imds, "resources: {requests: {cpu: 2}, limits: {cpu: 1}}", 3, "cpu limit"},
		{queue, "replicas: 5000", 3, "replicas is 5000"},
		{queue, "priorityClassName: system-mine", 3, "Kubernetes would refuse"},
		{queue, "extraEnv: [{name: CORDON_ONLY, valueFrom: {secretKeyRef: {name: s, key: k}}}]", 3, "comes from Secret s"},
		{queue, "extraEnv: [{name: MANAGED_TAG, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]", 3, "cannot hold"},
		{queue, "webhookTemplateConfigMapName: hook\n  webhookTemplateConfigMapKey: body\n  webhookURL: x", 3, "add it to handler.configMaps"},
	} {
		t.Run(c.value, func(t *testing.T) {
			wantProblem(t, c.mode, parse(t, "namespace: ops\nvalues:\n  "+c.value), c.line, c.want)
		})
	}
}

func BenchmarkRender(b *testing.B) {
	handler, s := release(b), parse(b, "values: {}")
	for b.Loop() {
		must(render.Render(handler, s, imds)).Objects(endpoints)
	}
}
