package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
)

// finishValues adds the user's own files and flags to the release, and makes the result safe to save.
func (r *reading) finishValues(chosen *release) {
	switch {
	case chosen.missing != nil && len(r.valuesFiles) == 0:
		r.problems = append(r.problems, chosen.missing...)
		return
	case chosen.missing != nil:
		r.assume("%s stands in for the values that %s does not hold.", r.valuesFiles[0].Name, chosen.at.File)
	}
	for _, file := range r.valuesFiles {
		r.mergeAll(chosen, file.Docs)
		r.repo.readAs(file.Name, "the handler's values")
	}
	for _, assignment := range r.repo.Set {
		r.set(chosen, Place{File: "--set"}, assignment, false)
	}
	for _, assignment := range r.repo.SetString {
		r.set(chosen, Place{File: "--set-string"}, assignment, true)
	}
	r.layers = chosen.layers
	values := r.combine(r.layers)
	for _, l := range r.layers {
		r.readAs(l.node, "the handler's values")
	}
	if off := disabledBy(chosen.dependency, values); off != nil {
		name := strings.Join(off, ".")
		r.Absent = &Absence{r.Locate(off...), name + " is false, so Helm installs no handler", "Set " + name + " to true."}
		return
	}
	if _, nested := values[chartName]; nested && chosen.under == "" && chosen.format == helmFormat {
		chosen.under = chartName
		r.assume("The values are those of an umbrella chart that depends on %s under that name.", chartName)
	}
	values = mergeValues(r.unwrap(values, chosen), r.repo.Overrides)

	url := cmp.Or(variable(values["extraEnv"], nth.QueueURLEnv), digText(values, "queueURL"))
	chosen.readsQueue(url)
	if r.HasQueue = url != ""; chosen.patch != nil {
		r.Patch = r.patched(chosen)
	}
	r.pin(chosen, values)
	r.Values = r.conceal(values)
	r.provideTemplate()
}

// unwrap takes the handler's values out of an umbrella chart's, and reports those that the chart never gets.
func (r *reading) unwrap(values scenario.Object, chosen *release) scenario.Object {
	misplaced := func(key, cause, fix string) {
		r.Findings = append(r.Findings, Finding{Severity: Error, Rule: "misplaced-values", Place: r.Locate(key), Cause: cause, Fix: fix})
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		wraps := key != chosen.under && wrapsChartValues(key, values[key]) && !r.isAlias(key)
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
	r.Prefix = chosen.under + "."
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
	template := get(r.use("ConfigMap", name), "data", key)
	if template == nil {
		r.assume("ConfigMap %s exists and holds a valid webhook template.", name)
	}
	r.ConfigMaps = map[string]map[string]string{name: {key: concealTemplate(cmp.Or(text(template), concealed))}}
}

// isAlias reports that an umbrella chart installs the handler a second time under this key.
func (r *reading) isAlias(key string) bool {
	return slices.ContainsFunc(r.releases, func(other *release) bool { return other.under == key })
}

// variable finds a container's variable. One that comes from elsewhere is unknown.
func variable(env any, name string) (value string) {
	entries, _ := env.([]any)
	for _, entry := range entries {
		if digText(entry, "name") == name {
			if value = digText(entry, "value"); digText(entry, "valueFrom") != "" {
				value = unknown
			}
		}
	}
	return value
}
