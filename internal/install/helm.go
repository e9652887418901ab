package install

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

const helmFormat = "Helm values"

// plainValues makes a release of values files that came with no other tool's.
func (r *reading) plainValues() *release {
	first := r.valuesFiles[0]
	found := &release{format: helmFormat, at: Place{File: first.Name, Line: 1}}
	r.useUmbrella(found, filepath.Join(filepath.Dir(first.Name), "Chart.yaml"))
	return found
}

// dropUnrelatedValues leaves out the files that must not pass as the chart's defaults: those with no key of
// the chart, and the empty ones that a failed command leaves.
func (r *reading) dropUnrelatedValues() {
	var umbrella release
	r.valuesFiles = slices.DeleteFunc(r.valuesFiles, func(file *yamlfile.File) bool {
		related := slices.ContainsFunc(file.Docs, func(doc *node) bool { return len(doc.Fields) == 0 || mayBeChartValues(doc.Value()) })
		why := "no key here is one of the handler's chart; " + passInstead
		switch {
		case isBlank(file):
			why = "the file is empty; if you mean the chart's defaults, write {} in it"
		case related || len(file.Docs) == 0 || r.useUmbrella(&umbrella, filepath.Join(filepath.Dir(file.Name), "Chart.yaml")):
			return false
		}
		r.assume("%s is left out, since it holds no value of the handler's chart.", file.Name)
		r.nothingFound = append(r.nothingFound, Place{File: file.Name, Line: 1}.Problem("%s", why))
		return true
	})
}

// useUmbrella looks for a Chart.yaml that depends on the handler's chart: among the files, else at path.
func (r *reading) useUmbrella(to *release, path string) bool {
	charts := r.docs
	if isFile(path) {
		// Nobody asked for this file, so a fault in it is not the user's problem.
		if file, err := yamlfile.Read(path, maxFileBytes); err == nil {
			charts = slices.Concat(charts, file.Docs)
		}
	}
	for _, chart := range charts {
		for _, dependency := range items(chart, "dependencies") {
			if text(dependency, "name") == chartName {
				to.under = cmp.Or(text(dependency, "alias"), chartName)
				to.version, to.versionAt = text(dependency, "version"), placeOf(cmp.Or(get(dependency, "version"), dependency))
				return true
			}
		}
	}
	return false
}

// finishValues adds the user's own files and flags to the release, and makes the result safe to save.
func (r *reading) finishValues(chosen *release, input Input) {
	switch {
	case chosen.missing != nil && len(r.valuesFiles) == 0:
		r.problems = append(r.problems, chosen.missing...)
		return
	case chosen.missing != nil:
		r.assume("%s stands in for the values that %s does not hold.", r.valuesFiles[0].Name, chosen.at.File)
	}
	for _, file := range r.valuesFiles {
		r.mergeFirst(chosen, file.Docs)
	}
	for _, assignment := range input.Set {
		r.set(chosen, Place{File: "--set"}, assignment, false)
	}
	for _, assignment := range input.SetString {
		r.set(chosen, Place{File: "--set-string"}, assignment, true)
	}
	r.layers = chosen.layers
	values := r.combine(r.layers)
	if _, nested := values[chartName]; nested && chosen.under == "" && chosen.format == helmFormat {
		chosen.under = chartName
		r.assume("The values are those of an umbrella chart that depends on %s under that name.", chartName)
	}
	values = mergeValues(r.unwrap(values, chosen), input.Overrides)

	chosen.readsQueue(digText(values, "queueURL"))
	if r.Pin.Handler, _, _ = strings.Cut(digText(values, "image", "tag"), "@"); r.Pin.Handler != "" {
		r.Pin.HandlerAt = r.Locate("image", "tag")
	}
	r.Values = r.conceal(values)
	r.provideTemplate()
}

// unwrap takes the handler's values out of an umbrella chart's, and reports those that the chart never gets.
func (r *reading) unwrap(values scenario.Object, chosen *release) scenario.Object {
	misplaced := func(key, cause, fix string) {
		r.Findings = append(r.Findings, Finding{Error, "misplaced-values", r.Locate(key), cause, fix})
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		wraps := key != chosen.under && wrapsChartValues(key, values[key])
		switch {
		case wraps && chosen.under != "":
			misplaced(key, fmt.Sprintf("The handler's values are under %s, but the umbrella chart passes on only those under %s.", key, chosen.under),
				fmt.Sprintf("Rename %s to %s.", key, chosen.under))
		case wraps:
			misplaced(key, fmt.Sprintf("The handler's values are under %s, which its chart ignores.", key),
				"Move them to the top level. If they are for an umbrella chart, pass its Chart.yaml too.")
			delete(values, key)
		case chosen.under != "" && isDistinctive(key):
			misplaced(key, fmt.Sprintf("%s is at the top level, but the umbrella chart passes on only the values under %s.", key, chosen.under),
				fmt.Sprintf("Move it under %s.", chosen.under))
		}
	}
	if chosen.under == "" {
		return values
	}
	for i, l := range r.layers {
		r.layers[i] = l.within(chosen.under)
	}
	inner, _ := values[chosen.under].(scenario.Object)
	// The umbrella's own keys, which are no concern of the handler's chart.
	delete(inner, "enabled")
	delete(inner, "global")
	return inner
}

// provideTemplate supplies the ConfigMap that holds the webhook's template.
func (r *reading) provideTemplate() {
	name, key := digText(r.Values, "webhookTemplateConfigMapName"), digText(r.Values, "webhookTemplateConfigMapKey")
	if name == "" || key == "" {
		return
	}
	template := get(r.find("ConfigMap", name), "data", key)
	if template == nil {
		r.assume("ConfigMap %s exists and holds a valid webhook template.", name)
	}
	r.ConfigMaps = map[string]map[string]string{name: {key: concealTemplate(cmp.Or(text(template), concealed))}}
}
