package install_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"text/template/parse"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
)

func TestNoSampleKeepsASecret(t *testing.T) {
	for _, path := range samples(t, "*/*") {
		paths := []string{path}
		if name := filepath.Base(path); name == "nodepools.yaml" || name == "provisioner.yaml" || name == "karpenter-values.yaml" {
			paths = append(paths, "testdata/fleet/queue-values.yaml")
		}
		if model := asJSON(t, mustRead(t, paths...)); strings.Contains(model, "SECRET-") || strings.Contains(model, "111122223333") {
			t.Errorf("%s gives %s", path, model)
		}
	}
}

func TestSecretsInOddPlaces(t *testing.T) {
	found := mustRead(t, unpack(t, `-- values.yaml --
webhookUrl: hooks.example.com/SECRET
alerts: {slack: [{token: SECRET, account: 111122223333}]}
podAnnotations: {key: SECRET}
serviceAccount.annotations.role: SECRET
probes: {httpGet: {httpHeaders: [{name: a, value: SECRET}]}}
podLabels: {from: "https://example.com/SECRET", "https://example.com/SECRET": to}
kubernetesEventsExtraAnnotations: team=SECRET
extraEnv:
  - {name: HTTPS_PROXY, value: "user:SECRET@proxy"}
  - {name: WEBHOOK_TEMPLATE, value: '{{ printf "SECRET" }}'}
  - {name: "https://example.com/SECRET"}
  - {name: TAINT_EFFECT, value: NoExecute}
`)...)
	if values := asJSON(t, found.Values); strings.Contains(values, "SECRET") || strings.Contains(values, "1111") || !strings.Contains(values, "NoExecute") {
		t.Errorf("the values are %s", values)
	}
}

func TestABindingBringsInNothingButARole(t *testing.T) {
	const manifests = `-- all.yaml --
{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {containers: [{name: node-termination-handler}]}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, subjects: [{name: default}], roleRef: %s}
---
%s
`
	for ref, other := range map[string]string{
		"{kind: Secret, name: s}": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {token: SECRET}}",
		"{}":                      "{format_version: '1.2', variables: {token: SECRET}}",
		"null":                    "a stray line",
	} {
		if kept := mustRead(t, unpack(t, fmt.Sprintf(manifests, ref, other))...).Manifests; len(kept) != 2 {
			t.Errorf("the roleRef %s gives %v", ref, kept)
		}
	}
}

// The handler dies of a template that does not parse, so concealing must neither mend nor break one.
func TestATemplateStaysAsSoundAsItWas(t *testing.T) {
	pieces := []string{
		`{"key":"SECRET",`, `"`, "{{", "}}", "{{ .NodeName }}", `{{- printf "SECRET }} %s" .Kind -}}`, "{{/* SECRET */}}", "{{ `SECRET\n` }}",
		"{{ if .Pods }}", "{{ else }}", "{{ end }}", "{{ range $i, $p := .Pods }}", "{", "}", `{{ define "SECRET" }}`, `{{ template "SECRET" }}`, "\n",
	}
	parses := func(text string) bool {
		_, err := (&parse.Tree{Mode: parse.SkipFuncCheck}).Parse(text, "", "", map[string]*parse.Tree{})
		return err == nil
	}
	paths := unpack(t, "-- values.yaml --\n{}\n")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var template string
		for range 1 + random.IntN(5) {
			template += pieces[random.IntN(len(pieces))]
		}
		found, err := install.Read(install.Input{Paths: paths, Overrides: scenario.Object{"webhookTemplate": template}})
		if err != nil {
			t.Fatal(err)
		}
		if kept := fmt.Sprint(found.Values["webhookTemplate"]); strings.Contains(kept, "SECRET") || parses(kept) != parses(template) {
			t.Fatalf("%q became %q", template, kept)
		}
	}
}
