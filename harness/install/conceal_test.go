package install_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template/parse"

	"github.com/drainlab/drainlab/harness/install"
	"github.com/drainlab/drainlab/harness/scenario"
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
podLabels: {from: "https://example.com/SECRET"}
kubernetesEventsExtraAnnotations: team=SECRET
extraEnv:
  - {name: HTTPS_PROXY, value: "user:SECRET@proxy"}
  - {name: WEBHOOK_TEMPLATE, value: '{{ printf "SECRET" }}'}
  - {name: TAINT_EFFECT, value: NoExecute}
`)...)
	if values := asJSON(t, found.Values); strings.Contains(values, "SECRET") || strings.Contains(values, "1111") || !strings.Contains(values, "NoExecute") {
		t.Errorf("the values are %s", values)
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

func FuzzRead(f *testing.F) {
	value := regexp.MustCompile(`: ("[^"\\]*"|\{[^{}]*\}|\[[^\[\]]*\]|[\w./-]+)`)
	shapes := []string{"null", "[]", "{}", "[null]", "[[1]]", `{"a": null}`, "1", `""`, `"${x}"`}
	random := rand.New(rand.NewPCG(3, 4))
	for _, path := range samples(f, "*/*.[jy]*") {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
		// Seeds that still parse, but hold a value of the wrong shape, reach further than random bytes do.
		values := value.FindAllSubmatchIndex(text, -1)
		for range 20 {
			at := values[random.IntN(len(values))]
			f.Add(slices.Concat(text[:at[2]], []byte(shapes[random.IntN(len(shapes))]), text[at[3]:]))
		}
	}
	path := filepath.Join(f.TempDir(), "install.yaml")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		found, err := install.Read(install.Input{Paths: []string{path}})
		if err != nil {
			if !strings.HasPrefix(err.Error(), path+":") || strings.Contains(err.Error(), "https://hooks") {
				t.Fatalf("the error is %v", err)
			}
			return
		}
		if kept := asJSON(t, []any{found.Values, found.Manifests, found.ConfigMaps}); strings.Contains(kept, "https://hooks.example.com/services/") {
			t.Fatalf("a webhook's address is in %s", kept)
		}
	})
}
