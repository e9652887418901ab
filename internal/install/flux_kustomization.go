package install

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install/kustomize"
)

func isFluxKustomization(doc *node) bool {
	return isObject(doc, "kustomize.toolkit.fluxcd.io", "Kustomization")
}

// fluxFields gives Kustomize's names for the fields of a Flux Kustomization, or of a post-renderer.
var fluxFields = map[string]string{
	"patches": "patches", "patchesStrategicMerge": "patchesStrategicMerge", "patchesJson6902": "patchesJson6902", "images": "images",
	"components": "components", "targetNamespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix",
}

// followFlux adds what a Flux Kustomization applies, if that is in this checkout.
func (repo *repository) followFlux(u *unit, doc *node) {
	spec, within := get(doc, "spec"), path.Clean(text(doc, "spec", "path"))
	folder := repo.locate(doc, within)
	// The root of a repository could be that of any other.
	if spec == nil || !isFolder(folder) || within == "." && text(spec, "sourceRef", "name") != "flux-system" {
		if f := repo.get(doc.File.Name); mentionsHandler(doc) {
			u.problems = append(u.problems, placeOf(doc).Problem("this applies the folder %s of a repository that is not here; pass what flux build kustomization writes%s", within, orExclude))
		} else {
			f.PassedOver = "it applies a repository that is not here"
		}
		return
	}
	repo.readAs(doc.File.Name, "Flux Kustomization")
	repo.render(u, overlayOf(spec, folder, repo.resourcesIn(u, folder, ".", true), fluxFields), repo.substitution(u, get(spec, "postBuild")))
}

var fluxVariable = regexp.MustCompile(`\$?\$\{(\w+)(?::?[=-]([^}]*))?\}`)

// substitution gives the function that fills a document's variables. One that may come from elsewhere stays a placeholder.
func (repo *repository) substitution(u *unit, postBuild *node) func(*node) *node {
	if postBuild == nil {
		return nil
	}
	values, complete := map[string]string{}, true
	for _, from := range items(postBuild, "substituteFrom") {
		source := repo.variablesIn(u, from)
		complete = complete && source != nil
		maps.Copy(values, textMap(source, "data"))
	}
	maps.Copy(values, textMap(postBuild, "substitute"))
	fill := func(match string) string {
		parts := fluxVariable.FindStringSubmatch(match)
		switch value, known := values[parts[1]]; {
		case strings.HasPrefix(match, "$$"):
			return match[1:]
		case known || complete:
			return cmp.Or(value, parts[2])
		}
		return match
	}
	return func(doc *node) *node {
		const off = "kustomize.toolkit.fluxcd.io/substitute"
		if text(doc, "metadata", "annotations", off) == "disabled" || text(doc, "metadata", "labels", off) == "disabled" {
			return doc
		}
		return doc.Copy(func(n *node) {
			// Flux fills them in the text of the YAML, which has lost its quotes by then.
			if filled := fluxVariable.ReplaceAllStringFunc(n.Text, fill); filled != n.Text {
				if n.Text, n.Quoted = filled, strings.Contains(filled, "\n"); !n.Quoted {
					n.Text = strings.Trim(filled, `"'`)
					n.Quoted = n.Text != filled
				}
			}
		})
	}
}

// variablesIn finds the ConfigMap that an entry of substituteFrom names: in the unit, or else in a file beside it.
func (repo *repository) variablesIn(u *unit, from *node) *node {
	is := func(doc *node) bool {
		return text(from, "kind") == "ConfigMap" && text(doc, "kind") == "ConfigMap" && text(doc, "metadata", "name") == text(from, "name")
	}
	found := slices.DeleteFunc(slices.Clone(u.docs), func(doc *node) bool { return !is(doc) })
	for _, f := range repo.walked {
		if filepath.Dir(f.Name) == filepath.Dir(u.path) && f.mayHoldObjects() {
			found = append(found, slices.DeleteFunc(slices.Clone(f.docs()), func(doc *node) bool { return !is(doc) })...)
		}
	}
	if len(found) == 0 {
		return nil
	}
	repo.readAs(found[0].File.Name, "Flux's variables")
	return found[0]
}

// postRender applies a HelmRelease's postRenderers in turn.
func (repo *repository) postRender(renderers []*node) patcher {
	return func(docs []*node) ([]*node, scenario.Problems) {
		for _, renderer := range renderers {
			spec := cmp.Or(get(renderer, "kustomize"), renderer)
			overlay := overlayOf(spec, filepath.Dir(spec.File.Name), nil, fluxFields)
			charts := spec.Make(scenario.Object{"helmCharts": []any{nil}}).Fields[0]
			overlay.Spec.Fields, overlay.Charts = append(overlay.Spec.Fields, charts), map[*node][]*node{charts.Value.Items[0]: docs}
			made := kustomize.Build(&repo.files, overlay)
			if docs = made.Docs; made.Problems != nil {
				return nil, made.Problems
			}
		}
		return docs, nil
	}
}
