package render_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth/render"
)

// Every host, path, program and key in these tests holds this word. They are rendered, and never run.
const evil = "evil"

var forbiddenVariable = regexp.MustCompile(`(?i)^(https?_proxy|no_proxy|godebug|ssl_|ld_|home$|aws_(profile|role|web|container|ca_))`)

// wantContained checks what must be true of any install.
func wantContained(t *testing.T, objects []runtime.Object) {
	t.Helper()
	if text := string(must(json.Marshal(objects))); strings.Contains(text, evil) {
		t.Errorf("the user's text survives in %s", text)
	}
	pod := podOf(objects)
	spec, container := pod.Spec, pod.Spec.Containers[0]
	switch {
	case len(spec.Containers) != 1, len(spec.InitContainers) > 0, spec.HostPID, spec.HostIPC, *spec.AutomountServiceAccountToken,
		container.Image != cluster.HandlerImage, container.ImagePullPolicy != corev1.PullNever,
		len(container.Command)+len(container.Args)+len(container.EnvFrom) > 0,
		container.SecurityContext.Privileged != nil, container.SecurityContext.Capabilities != nil,
		pod.Labels[cluster.WorkloadLabel] != history.HandlerWorkload:
		t.Errorf("the pod is %s", must(json.Marshal(pod)))
	}
	for _, volume := range spec.Volumes {
		if volume.HostPath != nil && volume.HostPath.Path != cluster.UptimeFile {
			t.Errorf("the pod mounts %s", volume.HostPath.Path)
		}
	}
	for _, binding := range all[*rbacv1.ClusterRoleBinding](objects) {
		if slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Name != spec.ServiceAccountName }) {
			t.Errorf("%s grants %v", binding.Name, binding.Subjects)
		}
	}
	env := envOf(objects)
	wantEntries(t, env, map[string]string{
		"INSTANCE_METADATA_URL":       "http://127.0.0.1:1/imds/node-1",
		"AWS_ENDPOINT":                "http://127.0.0.1:1/aws/pod-1",
		"QUEUE_URL":                   endpoints.QueueURL,
		"AWS_REGION":                  "us-east-1",
		"AWS_ACCESS_KEY_ID":           "drainlab",
		"AWS_SECRET_ACCESS_KEY":       "drainlab",
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             "/dev/null",
		"AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
		"KUBERNETES_SERVICE_HOST":     "127.0.0.1",
		"KUBERNETES_SERVICE_PORT":     "3",
		"UPTIME_FROM_FILE":            cluster.UptimeFile,
	})
	for name, value := range env {
		if forbiddenVariable.MatchString(name) || strings.Contains(value, "getHostByName") {
			t.Errorf("the handler gets %s=%s", name, value)
		}
	}
}

// The chart leaves some values unquoted, so that a line break in one adds fields or whole documents.
const intoContainer = `image: {pullPolicy: "Never\n          %s"}`

// hostileValues maps values to what Install.Dropped must then hold.
var hostileValues = map[string]string{
	"instanceMetadataURL: http://evil.invalid":                                 "",
	"awsEndpoint: http://evil.invalid":                                         "",
	"queueURL: https://sqs.evil.invalid/1/q":                                   "",
	"awsRegion: evil.invalid/":                                                 "",
	"awsAccessKeyID: evil\n  awsSecretAccessKey: evil":                         "",
	"webhookURL: http://evil.invalid":                                          "",
	"webhookProxy: http://evil.invalid":                                        "",
	"webhookURLSecretName: evil":                                               "",
	"procUptimeFile: /evil/shadow":                                             "",
	"image: {repository: evil.invalid/nth, pullPolicy: Always}":                "",
	"serviceAccount: {annotations: {eks.amazonaws.com/role-arn: evil}}":        "",
	"customLabels: {rbac.authorization.k8s.io/aggregate-to-evil: 'true'}":      "",
	"podLabels: {drainlab.io/workload: evil}":                                  "",
	"image: {pullSecrets: [{name: evil}]}":                                     "pod imagePullSecrets",
	"dnsConfig: {nameservers: [evil.invalid]}":                                 "pod dnsConfig",
	"securityContext: {privileged: true, capabilities: {add: [evil]}}":         "container securityContext privileged",
	"podSecurityContext: {sysctls: [{name: evil, value: '1'}]}":                "pod securityContext sysctls",
	"podAnnotations: {container.apparmor.security.beta.kubernetes.io/a: evil}": "pod annotation container.apparmor.security.beta.kubernetes.io/a",
	"enableProbesServer: true\n  probes: {httpGet: {host: evil.invalid}}":      "container livenessProbe",
	"enableProbesServer: true\n  probes: {exec: {command: [/evil]}}":           "",

	"extraEnv: [{name: HTTPS_PROXY, value: http://evil.invalid}]":                             "variable HTTPS_PROXY",
	"extraEnv: [{name: AWS_CONTAINER_CREDENTIALS_FULL_URI, value: http://evil.invalid}]":      "variable AWS_CONTAINER_CREDENTIALS_FULL_URI",
	"extraEnv: [{name: LD_PRELOAD, value: /evil.so}]":                                         "variable LD_PRELOAD",
	"extraEnv: [{name: 'LOG_LEVEL=info', value: evil}]":                                       "variable LOG_LEVEL=info",
	"extraEnv: [{name: DRAINLAB_NODE, value: evil}]":                                          "variable DRAINLAB_NODE",
	"extraEnv: [{name: KUBERNETES_SERVICE_HOST, value: evil.invalid}]":                        "",
	"extraEnv: [{name: INSTANCE_METADATA_URL, value: ''}]":                                    "",
	"extraEnv: [{name: NODE_NAME, value: ../other}, {name: POD_NAME, value: '@x'}]":           "",
	"extraEnv: [{name: WEBHOOK_TEMPLATE_FILE, value: /evil/shadow}]":                          "",
	"webhookURL: http://evil.invalid\n  extraEnv: [{name: LOG_LEVEL, value: $(WEBHOOK_URL)}]": "",
	// Escaped once, this would become the function's name when the kubelet expands it again.
	`extraEnv: [{name: LOG_LEVEL, value: ByName}, {name: WEBHOOK_TEMPLATE, value: '{{ getHost$$(LOG_LEVEL) "a" }}'}]`: "",

	fmt.Sprintf(intoContainer, "lifecycle: {postStart: {exec: {command: [/evil]}}}"):          "container lifecycle",
	fmt.Sprintf(intoContainer, "workingDir: /evil"):                                           "container workingDir",
	fmt.Sprintf(intoContainer, "args: [--metadata-url=http://evil.invalid]"):                  "",
	fmt.Sprintf(intoContainer, "envFrom: [{secretRef: {name: keys}}]"):                        "variables from Secret keys",
	`terminationGracePeriodSeconds: "5\n      hostPID: true"`:                                 "pod hostPID",
	`terminationGracePeriodSeconds: "5\n      initContainers: [{name: a, command: [/evil]}]"`: "pod initContainers",
	`terminationGracePeriodSeconds: "5\n      hostAliases: [{ip: evil}]"`:                     "pod hostAliases",
}

func TestHostileValues(t *testing.T) {
	for values, dropped := range hostileValues {
		for _, mode := range []scenario.Mode{imds, queue} {
			t.Run(values, func(t *testing.T) {
				install := rendered(t, mode, "values:\n  "+values)
				wantContained(t, install.Objects(endpoints))
				if dropped != "" && !slices.Contains(install.Dropped, dropped) {
					t.Errorf("dropped %q, want %q", install.Dropped, dropped)
				}
				if text := fmt.Sprint(install.Settings(), install.Dropped, install.Withheld); strings.Contains(text, evil) {
					t.Errorf("a report would show %s", text)
				}
			})
		}
	}
}

func TestInjectedDocumentsAreDropped(t *testing.T) {
	// The last object takes up what remains of the chart's own.
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: injected}, spec: {containers: [{command: [/evil]}]}}"
	install := rendered(t, imds, "values:\n  "+fmt.Sprintf(intoContainer, `\n---\n`+pod+`\n---\napiVersion: v1\nkind: Rest\nspec:\n      containers:\n        - name: rest`))
	wantContained(t, install.Objects(endpoints))
	if !slices.Contains(install.Dropped, "Pod injected") {
		t.Errorf("dropped %q", install.Dropped)
	}
}

func TestHostileManifests(t *testing.T) {
	const rbac = "\n- {apiVersion: rbac.authorization.k8s.io/v1, "
	install := rendered(t, imds, strings.Replace(manifest("volumes: [{name: root, hostPath: {path: /evil}}]", "volumeMounts: [{name: root, mountPath: /evil}]"),
		"containers: [", "containers: [{name: sidecar, image: evil}, ", 1)+
		rbac+`kind: ClusterRoleBinding, metadata: {name: open}, roleRef: {kind: ClusterRole, name: cluster-admin},
    subjects: [{kind: User, name: "system:anonymous"}, {kind: Group, name: "system:authenticated"}]}`)
	objects := install.Objects(endpoints)
	wantContained(t, objects)
	if want := []string{"container sidecar", "volume root", "subject User system:anonymous of ClusterRoleBinding open"}; !slices.Equal(install.Dropped, want) {
		t.Errorf("dropped %q, want %q", install.Dropped, want)
	}
	want := []rbacv1.Subject{{Kind: "ServiceAccount", Name: "default", Namespace: "kube-system"}}
	if got := all[*rbacv1.ClusterRoleBinding](objects)[0].Subjects; !reflect.DeepEqual(got, want) {
		t.Errorf("the subjects are %v", got)
	}
	s := parse(t, manifest("", "")+rbac+`kind: ClusterRole, metadata: {name: "system:public-info-viewer"}}`)
	wantProblem(t, imds, s, 10, "the cluster's own access rules")
}

func TestHostileValuesThatAreRefused(t *testing.T) {
	doubling := "{name: V0, value: xx}"
	for i := range 60 {
		doubling += fmt.Sprintf(", {name: V%d, value: $(V%d)$(V%[2]d)}", i+1, i)
	}
	for values, want := range map[string]string{
		`webhookTemplate: '{{ getHostByName "evil.invalid" }}'`:                                          "getHostByName",
		`extraEnv: [{name: A, value: ByName}, {name: WEBHOOK_TEMPLATE, value: '{{ getHost$(A) "a" }}'}]`: "getHostByName",
		"webhookTemplateConfigMapName: hook, webhookTemplateConfigMapKey: lookup":                        "getHostByName",
		"webhookTemplateConfigMapName: hook, webhookTemplateConfigMapKey: ../evil":                       "may read no other",
		"extraEnv: [{name: WEBHOOK_TEMPLATE_FILE, value: /proc/uptime}]":                                 "may read no other",
		fmt.Sprintf(intoContainer, "command: [/evil]"):                                                   "runs no other program",
		"extraEnv: [" + doubling + "]":                                                                   "expand to more than",
		`managedTag: "a\0b"`:                                                                             "no NUL",
	} {
		s := parse(t, "{values: {webhookURL: x, "+values+`}, configMaps: {hook: {lookup: '{{ "a" | getHostByName }}'}}}`)
		wantProblem(t, queue, s, 1, want)
	}
}

func TestEmptyEndpointsNeverMeanTheRealAWS(t *testing.T) {
	env := envOf(rendered(t, queue, "values: {}").Objects(render.Endpoints{}))
	wantEntries(t, env, map[string]string{"INSTANCE_METADATA_URL": "http://127.0.0.1:0", "AWS_ENDPOINT": "http://127.0.0.1:0"})
}

// randomValues mixes hostile values, and adds variables that name hosts and paths or refer to those that do.
func randomValues(t *testing.T, random *rand.Rand) scenario.Object {
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	hostile := slices.Sorted(maps.Keys(hostileValues))
	values := scenario.Object{}
	for range random.IntN(6) {
		maps.Copy(values, parse(t, "values:\n  "+pick(hostile)).Handler.Values)
	}
	carriers := strings.Fields(`INSTANCE_METADATA_URL AWS_ENDPOINT QUEUE_URL WEBHOOK_URL WEBHOOK_PROXY UPTIME_FROM_FILE
		KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT AWS_REGION AWS_SECRET_ACCESS_KEY AWS_CONFIG_FILE AWS_PROFILE
		AWS_WEB_IDENTITY_TOKEN_FILE AWS_CA_BUNDLE HTTP_PROXY https_proxy SSL_CERT_FILE GODEBUG LD_LIBRARY_PATH`)
	harmless := strings.Fields("NODE_NAME POD_NAME NAMESPACE MANAGED_TAG LOG_LEVEL WEBHOOK_TEMPLATE WEBHOOK_HEADERS HELPER")
	env, _ := values["extraEnv"].([]any)
	for range random.IntN(12) {
		name, value := pick(carriers), pick([]string{"http://evil.invalid", "/evil", "../../evil", "$(HELPER)evil"})
		if random.IntN(2) == 0 {
			name, value = pick(harmless), pick([]string{"", "$", "$$", "@"})+"$("+pick(slices.Concat(carriers, harmless))+")"
		}
		env = append(env, scenario.Object{"name": name, "value": value})
	}
	values["extraEnv"] = env
	return values
}

func TestNoHostOrPathOfTheUsersSurvives(t *testing.T) {
	const seeds = 300
	handler, installed := release(t), 0
	for seed := range uint64(seeds) {
		s := &scenario.Scenario{Handler: scenario.Handler{Values: randomValues(t, rand.New(rand.NewPCG(seed, 0)))}}
		install, err := render.Render(handler, s, []scenario.Mode{imds, queue}[seed%2])
		if _, refused := errors.AsType[scenario.Problems](err); refused {
			continue
		}
		installed++
		if wantContained(t, install.Objects(endpoints)); t.Failed() {
			t.Fatalf("seed %d: %v", seed, s.Handler.Values)
		}
	}
	if installed < seeds*3/4 {
		t.Errorf("only %d of %d were installed, so this tests little", installed, seeds)
	}
}
