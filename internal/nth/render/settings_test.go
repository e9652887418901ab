package render_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

// manifest is an install with no chart. Its arguments are more fields for the pod and for the container.
func manifest(pod, container string) string {
	return fmt.Sprintf(`manifests:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: nth}
  spec:
    selector: {matchLabels: {app: nth}}
    template:
      metadata: {labels: {app: nth}}
      spec: {containers: [{name: nth, image: node-termination-handler, %s}], %s}`, container, pod)
}

func TestSettingsAreWhatTheHandlerActsOn(t *testing.T) {
	settings := rendered(t, queue, `values:
  cordonOnly: "T"
  dryRun: "maybe"
  managedAsgTag: dead
  managedTag: ""
  checkASGTagBeforeDraining: false
  nodeTerminationGracePeriod: "+060"
  webhookURL: https://hooks.invalid/key
  webhookHeaders: '{"Authorization": "key"}'
  webhookTemplate: key
  extraEnv:
  - {name: TEAM, value: blue}
  - {name: TAINT_EFFECT, value: NoSchedule}
  - {name: TAINT_EFFECT, value: NoExecute}
  - {name: KUBERNETES_EVENTS_EXTRA_ANNOTATIONS, value: "a=$(TEAM),b=$(NAMESPACE),c=$(LATER),d=$$(TEAM)"}
  - {name: LATER, value: late}`).Settings()
	wantEntries(t, settings, map[string]string{
		"CORDON_ONLY":                         "true",
		"DRY_RUN":                             "maybe",
		"MANAGED_TAG":                         "dead",
		"MANAGED_ASG_TAG":                     "",
		"CHECK_TAG_BEFORE_DRAINING":           "true",
		"NODE_TERMINATION_GRACE_PERIOD":       "60",
		"TAINT_EFFECT":                        "NoExecute",
		"KUBERNETES_EVENTS_EXTRA_ANNOTATIONS": "a=blue,b=kube-system,c=$(LATER),d=$(TEAM)",
		"WEBHOOK_URL":                         "set",
		"TEAM":                                "",
	})
	if text := fmt.Sprint(settings); strings.Contains(text, "key") {
		t.Errorf("the webhook's secrets are in %s", text)
	}
}

func TestSettingsFollowTheRelease(t *testing.T) {
	s := parse(t, manifest("", `env: [{name: MANAGED_TAG, value: new}, {name: MANAGED_ASG_TAG, value: old}, {name: GRACE_PERIOD, value: "7"}]`))
	for version, want := range map[string][3]string{
		"1.16.5": {"old", "false", "false"},
		"1.18.1": {"new", "false", "false"},
		"1.18.2": {"new", "true", "false"},
		"1.23.0": {"new", "true", "true"},
		"1.23.1": {"new", "true", "false"},
	} {
		b := release(t)
		b.Version = "v" + version
		t.Run(version, func(t *testing.T) {
			wantEntries(t, must(render.Render(b, s, imds)).Settings(), map[string]string{
				"MANAGED_TAG": want[0], "ENABLE_SCHEDULED_EVENT_DRAINING": want[1], "ENABLE_ASG_LIFECYCLE_DRAINING": want[2],
				"ENABLE_SPOT_INTERRUPTION_DRAINING": "true", "POD_TERMINATION_GRACE_PERIOD": "7",
			})
		})
	}
}

// Raising DefaultVersion fails this test until each new setting has been judged and added to the allowlist.
func TestEverySettingOfTheDefaultReleaseIsKnown(t *testing.T) {
	module := must(gobuild.Download(t.Context(), nth.Module+"@"+nth.DefaultVersion))
	source := must(os.ReadFile(filepath.Join(module.Dir, "pkg/config/config.go")))
	flags := regexp.MustCompile(`Var\(&[\w.]+, "([a-z-]+)", get\w*Env\((\w+),`).FindAllSubmatch(source, -1)
	if len(flags) < 50 {
		t.Fatalf("found only %d flags", len(flags))
	}
	for _, match := range flags {
		flag := string(match[1])
		variable := string(regexp.MustCompile(`\t` + string(match[2]) + ` += "(\w+)"`).FindSubmatch(source)[1])
		byFlag := rendered(t, imds, manifest("", fmt.Sprintf("args: [--%s=0]", flag)))
		byVariable := rendered(t, imds, manifest("", fmt.Sprintf("env: [{name: %s, value: '0'}]", variable)))
		if len(byVariable.Dropped) > 0 {
			t.Errorf("dropped %q", byVariable.Dropped)
		}
		wantEntries(t, envOf(byFlag.Objects(endpoints)), envOf(byVariable.Objects(endpoints)))
	}
}

func TestFlagsAndConfigMapsBecomeVariables(t *testing.T) {
	install := rendered(t, imds, "configMaps: {all: {LOG_LEVEL: debug, WORKERS: '2'}, one: {effect: NoExecute}}\n"+manifest("", `
        command: [/node-termination-handler, --cordon-only],
        args: [-workers, "3", --taint-node=false, "--node-name=$(NODE)"],
        envFrom: [{configMapRef: {name: all}}, {secretRef: {name: keys}}],
        env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: TAINT_NODE, value: "true"},
          {name: TAINT_EFFECT, valueFrom: {configMapKeyRef: {name: one, key: effect}}},
          {name: LOG_LEVEL, valueFrom: {configMapKeyRef: {name: none, key: none, optional: true}}}]`))
	objects := install.Objects(endpoints)
	wantContained(t, objects)
	wantEntries(t, envOf(objects), map[string]string{
		"CORDON_ONLY": "true", "WORKERS": "3", "TAINT_NODE": "false", "NODE_NAME": "node-1", "LOG_LEVEL": "debug", "TAINT_EFFECT": "NoExecute",
		// The handler needs this to skip its own pod, so supplying it would hide the install's fault.
		"POD_NAME": "",
	})
	if want := []string{"variables from Secret keys", "variable NODE"}; !slices.Equal(install.Dropped, want) {
		t.Errorf("dropped %q, want %q", install.Dropped, want)
	}
	if want := []string{"those of Secret keys"}; !slices.Equal(install.Withheld, want) {
		t.Errorf("withheld %q, want %q", install.Withheld, want)
	}
}

func TestOnlyVariablesMeantAsSettingsAreCalledWithheld(t *testing.T) {
	for env, want := range map[string][]string{
		"{name: TAINT_EFFECT, value: NoExecute}, {name: AWS_ENDPOINT, value: replaced}": nil,
		"{name: TAINT_EFECT, value: NoExecute}, {name: HTTPS_PROXY, value: proxy}":      {"HTTPS_PROXY", "TAINT_EFECT"},
		"{name: WEBHOOK_HEADERS, valueFrom: {secretKeyRef: {name: s, key: k}}}":         {"WEBHOOK_HEADERS"},
		"{name: LEVEL, value: debug}, {name: LOG_LEVEL, value: $(LEVEL)}":               nil,
		"{name: LOG_LEVEL, value: $(LATE)}, {name: LATE, value: debug}":                 {"LATE"},
		"{name: EMPTY, value: ''}": nil,
		"{name: SPOT_POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}": nil,
	} {
		if got := rendered(t, imds, "values: {extraEnv: ["+env+"]}").Withheld; !slices.Equal(got, want) {
			t.Errorf("%s: withheld %q, want %q", env, got, want)
		}
	}
}

func TestManifestsThatAreRefused(t *testing.T) {
	for container, want := range map[string]string{
		"command: [/bin/sh, -c, id]":                "runs no other program",
		"args: [--kubeconfig=/etc/kubeconfig]":      "--kubeconfig is not a flag",
		"args: [--dry-run, 'false']":                "argument 2 is not a flag",
		"args: [--workers]":                         "needs a value",
		"args: [--enable-sqs-termination-draining]": "contradicts mode imds",
		"envFrom: [{configMapRef: {name: all}}]":    "add it to handler.configMaps",
	} {
		wantProblem(t, imds, parse(t, manifest("", container)), 2, want)
	}
}

func TestPodThatWantsNoTokenGetsNone(t *testing.T) {
	for pod, want := range map[string]bool{"": true, "automountServiceAccountToken: false": false} {
		volumes := podOf(rendered(t, imds, manifest(pod, "")).Objects(endpoints)).Spec.Volumes
		if got := slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.Projected != nil }); got != want {
			t.Errorf("%q: has a token: %t", pod, got)
		}
	}
}

func TestWebhookTemplateComesFromTheScenario(t *testing.T) {
	objects := rendered(t, imds, `configMaps: {hook: {body: "{{ .NodeName }} $(NODE_NAME)"}}
values: {webhookURL: x, webhookProxy: y1, webhookTemplateConfigMapName: hook, webhookTemplateConfigMapKey: body}`).Objects(endpoints)
	wantContained(t, objects)
	wantEntries(t, envOf(objects), map[string]string{
		"WEBHOOK_URL": endpoints.Webhook, "WEBHOOK_PROXY": endpoints.WebhookProxy, "WEBHOOK_TEMPLATE_FILE": "/config/webhook-template",
	})
	wantEntries(t, all[*corev1.ConfigMap](objects)[0].Data, map[string]string{"webhook-template": "{{ .NodeName }} $(NODE_NAME)"})
}
