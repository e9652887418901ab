package install

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

// flux reads HelmReleases.
type flux struct{}

func (flux) recognises(doc *node) bool { return isObject(doc, "fluxcd.io", "HelmRelease") }

func (f flux) read(r *reading, doc *node) {
	// Later documents of the same name are an overlay's patches.
	patches := slices.DeleteFunc(slices.Clone(r.named[objectName{"HelmRelease", text(doc, "metadata", "name")}]), func(other *node) bool {
		namespace := text(other, "metadata", "namespace")
		return !f.recognises(other) || namespace != "" && namespace != cmp.Or(text(doc, "metadata", "namespace"), namespace)
	})
	if patches[0] != doc {
		return
	}
	last := func(path ...string) *node {
		for _, patch := range slices.Backward(patches) {
			if found := get(patch, path...); found != nil {
				return found
			}
		}
		return nil
	}
	chart := text(cmp.Or(last("spec", "chart", "spec", "chart"), last("spec", "chart", "name")))
	version := cmp.Or(last("spec", "chart", "spec", "version"), last("spec", "chart", "version"))
	if ref := last("spec", "chartRef"); ref != nil {
		source := get(r.find(text(ref, "kind"), text(ref, "name")), "spec")
		chart = cmp.Or(text(source, "url"), text(source, "chart"), text(ref, "name"))
		version = cmp.Or(get(source, "ref", "semver"), get(source, "ref", "tag"), get(source, "version"))
	}
	r.offer(chart, func() *release {
		found := &release{format: "Flux", at: placeOf(doc), version: text(version)}
		found.namespace = text(cmp.Or(last("spec", "targetNamespace"), last("metadata", "namespace")))
		if version != nil {
			found.versionAt = placeOf(version)
		}
		if last("spec", "postRenderers") != nil && isChart(chart, chartName) {
			r.assume("The release's postRenderers are not applied.")
		}
		for _, entry := range items(last("spec", "chart", "spec", "valuesFiles")) {
			if file := r.valuesFile(entry, entry.Text); file != nil {
				r.mergeFirst(found, file.Docs)
			} else if path.Base(entry.Text) != "values.yaml" {
				found.missing = append(found.missing, placeOf(entry).Problem("the values are in %s; pass that file too", entry.Text))
			}
		}
		// References with a targetPath win over spec.values, and the others lose to them.
		references := items(last("spec", "valuesFrom"))
		for _, reference := range references {
			if text(reference, "targetPath") == "" {
				r.mergeReference(found, reference)
			}
		}
		for _, patch := range patches {
			r.merge(found, get(patch, "spec", "values"))
		}
		for _, reference := range references {
			if text(reference, "targetPath") != "" {
				r.setReference(found, reference)
			}
		}
		return found
	})
}

// referenced finds the text that an entry of valuesFrom names. It gives no holder if the text is elsewhere or encrypted.
func (r *reading) referenced(reference *node) (holder *node, content string) {
	object, key := r.find(text(reference, "kind"), text(reference, "name")), cmp.Or(text(reference, "valuesKey"), "values.yaml")
	if holder = get(object, "stringData", key); holder == nil {
		holder = get(object, "data", key)
	}
	if holder == nil || get(object, "sops") != nil {
		return nil, ""
	}
	if text(reference, "kind") != "Secret" || holder == get(object, "stringData", key) {
		return holder, holder.Text
	}
	decoded, err := base64.StdEncoding.DecodeString(holder.Text)
	if err != nil {
		return nil, ""
	}
	return holder, string(decoded)
}

func (r *reading) mergeReference(to *release, reference *node) {
	what := text(reference, "kind") + " " + text(reference, "name")
	switch holder, content := r.referenced(reference); {
	case holder != nil:
		r.mergeText(to, holder, content)
	case len(r.valuesFiles) > 0 && text(reference, "kind") == "ConfigMap":
		// A Kustomization's configMapGenerator makes it from such a file.
		r.assume("%s is taken to hold %s.", what, r.valuesFiles[0].Name)
		r.mergeFirst(to, r.valuesFiles[0].Docs)
		r.valuesFiles = r.valuesFiles[1:]
	case isTrue(text(reference, "optional")):
		r.assume("%s is not among the files, so it is taken to be missing, which the release allows.", what)
	default:
		to.missing = append(to.missing, placeOf(reference).Problem("the values are in %s; pass it unencrypted, or a file of its values", what))
	}
}

func (r *reading) setReference(to *release, reference *node) {
	holder, content := r.referenced(reference)
	if holder == nil {
		content = unknown
	}
	bare := strings.Trim(content, `'"`)
	quoted := len(content) > 1 && content[0] == content[len(content)-1] && bare != content
	if quoted {
		content = bare
	}
	r.set(to, placeOf(reference), text(reference, "targetPath")+"="+content, quoted)
}
