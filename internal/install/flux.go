package install

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// flux reads HelmReleases.
type flux struct{}

func (flux) recognises(doc *node) bool { return isObject(doc, "fluxcd.io", "HelmRelease") }

func (f flux) read(r *reading, doc *node) {
	// Of the files that the user names, later documents of the same name are an overlay's patches.
	patches := slices.DeleteFunc(slices.Clone(r.named[objectName{"HelmRelease", text(doc, "metadata", "name")}]), func(other *node) bool {
		namespace := text(other, "metadata", "namespace")
		return !f.recognises(other) || r.unitOf[other] != r.unit || r.unit != r.repo.named && other != doc || namespace != "" && namespace != cmp.Or(text(doc, "metadata", "namespace"), namespace)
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
	spec := cmp.Or(last("spec", "chart", "spec", "chart"), last("spec", "chart", "name"), last("spec", "chart", "path"))
	chart, version := text(spec), cmp.Or(last("spec", "chart", "spec", "version"), last("spec", "chart", "version"))
	ref := cmp.Or(last("spec", "chartRef"), last("spec", "chart", "spec", "sourceRef"))
	source := get(r.find(text(ref, "kind"), text(ref, "name")), "spec")
	url := cmp.Or(text(source, "url"), text(last("spec", "chart", "repository")), text(last("spec", "chart", "git")))
	if last("spec", "chartRef") != nil {
		chart = cmp.Or(text(source, "url"), text(source, "chart"), text(ref, "name"))
		version = cmp.Or(get(source, "ref", "digest"), get(source, "ref", "semver"), get(source, "ref", "tag"), get(source, "version"))
	}
	inGit := text(ref, "kind") == "GitRepository" || last("spec", "chart", "git") != nil
	read := func(own *yamlfile.File) *release {
		r.use(text(ref, "kind"), text(ref, "name"))
		found := &release{format: "Flux", at: placeOf(doc), repository: url, name: text(cmp.Or(last("spec", "releaseName"), last("metadata", "name")))}
		found.namespace = text(cmp.Or(last("spec", "targetNamespace"), last("metadata", "namespace")))
		if target := text(last("spec", "targetNamespace")); target != "" && last("spec", "releaseName") == nil {
			found.name = target + "-" + found.name
		}
		if found.pinAt(version); inGit {
			found.pinGit(url, cmp.Or(get(source, "ref", "commit"), get(source, "ref", "tag"), get(source, "ref", "branch"), last("spec", "chart", "ref")))
		} else if source == nil && ref != nil {
			r.assume("%s %s is not among the files, so it is taken to serve the handler's own chart.", text(ref, "kind"), text(ref, "name"))
		}
		if renderers := items(last("spec", "postRenderers")); renderers != nil {
			found.patch = r.repo.postRender(renderers)
		}
		r.readValuesFiles(found, last("spec", "chart", "spec", "valuesFiles"), own)
		r.readFluxValues(found, items(last("spec", "valuesFrom")), patches)
		return found
	}
	if local := r.chartAt(r.repo.locate(doc, path.Join(chart, chartFile))); inGit && local != nil && !isUpstream(url) {
		r.offerChart(local, func() *release { return read(r.claimValues(ownValues(local))) })
		return
	}
	if name, _ := chartOf(chart); name != chartName && chart != "" && (inGit || source == nil) && namesHandler.MatchString(text(doc, "metadata", "name")) {
		r.problem(placeOf(doc), "the chart of this release is not among the files, and may be the handler's; pass its source too%s", orExclude)
	}
	r.offer(chart, func() *release { return read(nil) })
}

// readValuesFiles adds the chart's own values, or the files that replace them.
func (r *reading) readValuesFiles(to *release, list *node, own *yamlfile.File) {
	if list == nil && own != nil {
		r.mergeFirst(to, own.Docs)
	}
	for _, entry := range items(list) {
		if entry.Text == valuesName && own == nil {
			continue // It is in the chart's archive.
		}
		if file := r.valuesFile(entry, entry.Text); file != nil {
			r.mergeFirst(to, file.Docs)
		} else if path.Base(entry.Text) != valuesName {
			to.miss(entry, "the values are in %s; pass that file too", entry.Text)
		}
	}
	if list != nil && !slices.ContainsFunc(list.Items, func(entry *node) bool { return path.Base(entry.Text) == valuesName }) {
		r.problem(placeOf(list), "valuesFiles replaces the chart's defaults, and this list leaves them out; add values.yaml to it, or pass the rendered manifests")
	}
}

// readFluxValues follows Flux: spec.values is merged last, yet a targetPath below the top level changes it in place.
// https://github.com/fluxcd/pkg/blob/main/chartutil/values.go
func (r *reading) readFluxValues(to *release, references, patches []*node) {
	nested := func(reference *node) bool { return strings.ContainsAny(text(reference, "targetPath"), ".[") }
	for _, reference := range references {
		if text(reference, "targetPath") == "" {
			r.mergeReference(to, reference)
		} else if !nested(reference) {
			r.setReference(to, reference)
		}
	}
	for _, patch := range patches {
		r.merge(to, get(patch, "spec", "values"))
	}
	for _, reference := range references {
		if nested(reference) {
			r.setReference(to, reference)
		}
	}
}

// referenced finds the text that an entry of valuesFrom names. It gives no holder if the text is elsewhere or encrypted.
func (r *reading) referenced(reference *node) (holder *node, content string) {
	object, key := r.use(text(reference, "kind"), text(reference, "name")), cmp.Or(text(reference, "valuesKey"), "values.yaml")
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
	} else if isTrue(text(reference, "literal")) {
		r.set(to, placeOf(reference), text(reference, "targetPath")+"="+strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`).Replace(content), true)
		return
	}
	bare := strings.Trim(content, `'"`)
	quoted := len(content) > 1 && content[0] == content[len(content)-1] && bare != content
	if quoted {
		content = bare
	}
	r.set(to, placeOf(reference), text(reference, "targetPath")+"="+content, quoted)
}
