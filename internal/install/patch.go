package install

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// patcher applies a release's patches to what its chart renders.
type patcher func(rendered []*node) ([]*node, scenario.Problems)

// patched gives the Patch of an install.
func (r *reading) patched(chosen *release) func(func(scenario.Object, string, string) (map[string]string, error)) (*Install, error) {
	return func(render func(scenario.Object, string, string) (map[string]string, error)) (*Install, error) {
		values := maps.Clone(r.Values)
		delete(values, "image") // It is concealed, and a patch may go by its name.
		files, err := render(values, cmp.Or(chosen.name, chartName), cmp.Or(r.Namespace, "kube-system"))
		if err != nil {
			return nil, scenario.Problems{r.At.Problem("the chart does not render with these values")}
		}
		holder := &node{File: &yamlfile.File{Name: r.At.File}, Line: r.At.Line}
		var rendered []*node
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if strings.HasSuffix(name, ".yaml") {
				rendered = append(rendered, r.embedded(holder, files[name])...)
			}
		}
		docs, problems := chosen.patch(rendered)
		if problems = slices.Concat(r.problems, unquoted(problems)); problems != nil {
			return nil, problems
		}
		workloadIn := func(docs []*node) *node {
			return cmp.Or(append(slices.DeleteFunc(slices.Clone(docs), func(doc *node) bool { return !manifests{}.recognises(doc) }), nil)...)
		}
		decisive := func(workload *node) string {
			text, _ := json.Marshal([]any{valueOf(get(workload, "spec", "replicas")), valueOf(get(workload, "spec", "template", "spec"))})
			return string(text)
		}
		before, after := workloadIn(rendered), workloadIn(docs)
		if after == nil {
			return nil, scenario.Problems{r.At.Problem("the patches leave no handler; %s", passBuilt)}
		} else if decisive(before) == decisive(after) {
			return nil, nil
		}

		again := r.repo.newReading()
		again.Install, again.unit, again.valuesFiles = r.Install, r.unit, nil
		again.Values, again.Patch, again.layers, again.Prefix = nil, nil, nil, ""
		again.add(docs...)
		again.readWorkload(&release{at: r.At, workload: after})
		maps.Copy(again.ConfigMaps, r.ConfigMaps)
		if text(handlerContainer(before), "image") == text(handlerContainer(after), "image") {
			again.Pin = r.Pin
		}
		return &again.Install, again.problems.Err()
	}
}

func valueOf(n *node) any {
	if n == nil {
		return nil
	}
	return n.Value()
}
