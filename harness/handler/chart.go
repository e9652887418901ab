package handler

import (
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/mod/semver"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/scenario"
)

const (
	releaseName = "aws-node-termination-handler"
	// modeValue is the Helm value that chooses queue mode.
	modeValue = "enableSqsTerminationDraining"
)

func loadChart(path string) (*chart.Chart, error) {
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, badInput("chart %s: %w", path, err)
	}
	if !semver.IsValid(appVersion(loaded)) {
		return nil, badInput("chart %s: its appVersion is %q, and must be the handler's release, such as 1.25.6",
			path, loaded.AppVersion())
	}
	return loaded, nil
}

func appVersion(c *chart.Chart) string {
	return "v" + strings.TrimPrefix(c.AppVersion(), "v")
}

// Chart is the chart in use. Callers must not change it.
func (b *Build) Chart() *chart.Chart { return b.chart }

// Template returns what `helm template` writes in kube-system, by file name. It has been through no
// guard, so it is for comparing and never for installing or saving.
func (b *Build) Template(values scenario.Object) (map[string]string, error) {
	return helmTemplate(b.chart, values, metav1.NamespaceSystem)
}

// renderChart renders the scenario's values, in the run's mode.
func (r *renderer) renderChart(c *chart.Chart) []document {
	queue := r.mode == scenario.QueueMode
	values := scenario.Object{modeValue: queue}
	maps.Copy(values, r.scenario.Handler.Values)
	// The chart tests the value as a template does, so that the string "false" chooses queue mode.
	if chosen, _ := template.IsTrue(values[modeValue]); chosen != queue {
		r.problem(valuesPath+"."+modeValue, "%s: %#v contradicts mode %s: remove it, or name only its mode in handler.mode",
			modeValue, values[modeValue], r.mode)
		return nil
	}
	files, err := helmTemplate(c, values, r.namespace)
	if err != nil {
		r.problem(r.blame(err.Error()), "chart %s does not render: %v", c.Metadata.Version, err)
		return nil
	}
	var documents []document
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		parsed, err := parseDocuments(files[name], valuesPath)
		if err != nil {
			r.problem(valuesPath, "with these values the chart's %s is not valid: %v", path.Base(name), err)
		}
		documents = append(documents, parsed...)
	}
	return documents
}

func helmTemplate(c *chart.Chart, values scenario.Object, namespace string) (map[string]string, error) {
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{Version: "v1.35.0", Major: "1", Minor: "35"}
	release := chartutil.ReleaseOptions{Name: releaseName, Namespace: namespace, Revision: 1, IsInstall: true}
	top, err := chartutil.ToRenderValues(c, values, release, capabilities)
	if err != nil {
		return nil, err
	}
	// This engine has no cluster for lookup, and its getHostByName answers nothing.
	return engine.Render(c, top)
}
