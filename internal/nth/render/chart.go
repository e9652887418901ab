package render

import (
	"maps"
	"path"
	"slices"
	"text/template"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
)

const releaseName = "aws-node-termination-handler"

// Template returns what `helm template` writes, by file name. It has been through no guard, so it is never for installing or saving.
func Template(b *build.Build, values scenario.Object, release, namespace string) (map[string]string, error) {
	return helmTemplate(b.Chart(), values, release, namespace)
}

// renderChart renders the scenario's values, in the run's mode.
func (r *renderer) renderChart(c *chart.Chart) []document {
	queue := r.mode == scenario.QueueMode
	values := scenario.Object{nth.ModeValue: queue}
	maps.Copy(values, r.scenario.Handler.Values)
	// The chart tests the value as a template does, so that the string "false" chooses queue mode.
	if chosen, _ := template.IsTrue(values[nth.ModeValue]); chosen != queue {
		r.problem(valuesPath+"."+nth.ModeValue, "%s: %#v contradicts mode %s: remove it, or name only its mode in handler.mode",
			nth.ModeValue, values[nth.ModeValue], r.mode)
		return nil
	}
	files, err := helmTemplate(c, values, releaseName, r.namespace)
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

func helmTemplate(c *chart.Chart, values scenario.Object, name, namespace string) (map[string]string, error) {
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{Version: "v1.35.0", Major: "1", Minor: "35"}
	release := chartutil.ReleaseOptions{Name: name, Namespace: namespace, Revision: 1, IsInstall: true}
	top, err := chartutil.ToRenderValues(c, values, release, capabilities)
	if err != nil {
		return nil, err
	}
	// This engine has no cluster for lookup, and its getHostByName answers nothing.
	return engine.Render(c, top)
}
