package install

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

// k3s reads the HelmCharts of k3s and RKE2.
type k3s struct{}

func (k3s) recognises(doc *node) bool { return isObject(doc, "helm.cattle.io", "HelmChart") }

func (k3s) read(r *reading, doc *node) {
	spec := get(doc, "spec")
	if content := get(spec, "chartContent"); content != nil && bearing.MatchString(text(doc, "metadata", "name")) {
		r.problem(placeOf(content), "this chart is packed into the file; pass what helm template makes of it%s", orExclude)
	}
	r.offer(text(spec, "chart"), func() *release {
		found := &release{format: "k3s", at: placeOf(doc), repository: text(spec, "repo"), namespace: cmp.Or(text(spec, "targetNamespace"), text(doc, "metadata", "namespace"))}
		found.pinAt(get(spec, "version"))
		for _, from := range []*node{spec, get(r.use("HelmChartConfig", text(doc, "metadata", "name")), "spec")} {
			if content := get(from, "valuesContent"); content != nil {
				r.mergeAll(found, r.embedded(content, content.Text))
			}
			r.merge(found, get(from, "values"))
			for _, secret := range items(from, "valuesSecrets") {
				for _, key := range items(secret, "keys") {
					r.mergeReference(found, key.Make(scenario.Object{"kind": "Secret", "name": text(secret, "name"), "valuesKey": key.Text}))
				}
			}
		}
		// The controller gives Helm a type for numbers, and for text only if it is true, false or null.
		for _, set := range fields(spec, "set") {
			_, isText := set.Value.Value().(string)
			typed := !isText || slices.Contains([]string{"true", "false", "null"}, strings.ToLower(set.Value.Text))
			r.set(found, placeOf(set.Key), set.Key.Text+"="+escapeCommas(set.Value.Text), !typed)
		}
		return found
	})
}
