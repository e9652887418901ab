package install_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/drainlab/drainlab/internal/install"
)

// unpack writes an archive into a new working folder, and lists its files but those marked as (not given).
func unpack(t testing.TB, archive string) (given []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, file := range txtar.Parse([]byte(archive)).Files {
		name, hidden := strings.CutSuffix(file.Name, " (not given)")
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, file.Data, 0o600); err != nil {
			t.Fatal(err)
		}
		if !hidden {
			given = append(given, name)
		}
	}
	return given
}

// readFolder unpacks an archive, and reads it as drainlab check . would.
func readFolder(t *testing.T, archive string, exclude ...string) (*install.Repository, error) {
	t.Helper()
	unpack(t, archive)
	return install.ReadAll(install.Input{Paths: []string{"."}, Exclude: exclude, Applications: true})
}

func mustRead(t *testing.T, paths ...string) *install.Install {
	t.Helper()
	found, err := install.Read(install.Input{Paths: paths})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func samples(t testing.TB, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

// application is an Argo CD Application of the handler's chart. Its helm section begins on line 8.
func application(helm string) string {
	return `-- app.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
spec:
  source:
    chart: aws-node-termination-handler
    targetRevision: 0.27.6
    helm:
` + helm + "\n"
}

// umbrella is an Application of a chart in Git.
func umbrella(helm string) string {
	return strings.Replace(application(helm), "chart: aws-node-termination-handler", "path: charts/nth", 1)
}

func helmRelease(spec string) string {
	return `-- release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: nth}
spec:
  chart: {spec: {chart: aws-node-termination-handler}}
` + spec + "\n"
}

// plan is a Terraform plan with a release of the handler, and other resources after it.
func plan(release string, others ...string) string {
	own := `{"address": "helm_release.nth", "type": "helm_release", "name": "nth", "values": {"chart": "aws-node-termination-handler", ` + release + `}}`
	return "-- plan.json --\n" + `{"format_version": "1.2", "planned_values": {"root_module": {"resources": [` +
		strings.Join(append([]string{own}, others...), ",\n") + "]}}}\n"
}

func resource(kind, name, values string) string {
	return `{"address": "` + kind + "." + name + `", "type": "` + kind + `", "name": "` + name + `", "values": {` + values + `}}`
}
