package install

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

const (
	chartFile  = "Chart.yaml"
	valuesName = "values.yaml"
)

// chart reads a Chart.yaml that no release installs: an umbrella chart, or a copy of the handler's own.
type chart struct{}

func (chart) recognises(doc *node) bool {
	return get(doc, "kind") == nil && get(doc, "apiVersion") != nil && (filepath.Base(doc.File.Name) == chartFile || get(doc, "dependencies") != nil)
}

func (chart) read(r *reading, doc *node) { r.readChart(doc) }

func (r *reading) readChart(doc *node) {
	if doc == nil || r.claimed[doc] {
		return
	}
	// The user's own files come last, but Karpenter's release must see them too.
	given, before := r.unit.values, len(r.releases)
	if r.unit == r.repo.named {
		given = slices.Clone(r.valuesFiles)
	}
	r.offerChart(doc, func() *release {
		files := slices.DeleteFunc(slices.Clone(given), func(file *yamlfile.File) bool { return absolute(file.Name) == absolute(ownValues(doc)) })
		if own := r.claimValues(ownValues(doc)); own != nil {
			files = slices.Insert(files, 0, own)
		}
		at := placeOf(doc)
		if len(files) > 0 {
			at = Place{File: files[len(files)-1].Name, Line: 1}
		}
		return r.releaseOf(at, files)
	})
	if r.unit == r.repo.named && len(r.releases) > before {
		r.valuesFiles = nil
	}
}

func ownValues(chart *node) string { return filepath.Join(filepath.Dir(chart.File.Name), valuesName) }

// chartAt reads a Chart.yaml, or gives nil.
func (r *reading) chartAt(path string) *node {
	if !isFile(path) || r.repo.get(path).docs() == nil {
		return nil
	}
	return r.repo.get(path).docs()[0]
}

// partsOf lists a chart's dependencies on the handler or on Karpenter, or else the chart itself if it is one of them.
func (repo *repository) partsOf(chart *node) []*node {
	dependencies := items(chart, "dependencies")
	if old := filepath.Join(filepath.Dir(chart.File.Name), "requirements.yaml"); dependencies == nil && isFile(old) && repo.get(old).docs() != nil {
		dependencies = items(repo.get(old).docs()[0], "dependencies")
	}
	other := func(n *node) bool { return text(n, "name") != chartName && text(n, "name") != karpenterChart }
	if parts := slices.DeleteFunc(slices.Clone(dependencies), other); len(parts) > 0 || other(chart) {
		return parts
	}
	return []*node{chart}
}

// offerChart takes a release of a chart that is among the files. read gives its values, the chart's own first.
func (r *reading) offerChart(chart *node, read func() *release) {
	r.claimed[chart], r.repo.get(chart.File.Name).taken = true, true
	folder := filepath.Dir(chart.File.Name)
	for _, part := range r.repo.partsOf(chart) {
		r.offer(text(part, "name"), func() *release {
			r.repo.readAs(chart.File.Name, "chart")
			r.repo.readAs(part.File.Name, "chart")
			found, copied := read(), folder
			found.version, found.repository = "", text(part, "repository")
			if found.pinAt(get(part, "version")); part != chart {
				found.under, found.dependency = cmp.Or(text(part, "alias"), text(part, "name")), part
				copied = filepath.Join(folder, "charts", text(part, "name"))
				if relative, local := strings.CutPrefix(found.repository, "file://"); local {
					copied = filepath.Join(folder, relative)
				}
			}
			if isFolder(filepath.Join(copied, "templates")) {
				found.folder, r.repo.vendored[absolute(copied)] = copied, true
				r.repo.get(filepath.Join(copied, chartFile)).taken = true
				r.underlay(found, r.claimValues(filepath.Join(copied, valuesName)))
			}
			return found
		})
	}
}

// underlay puts the defaults of a copied dependency under a release's values, so that they are concealed like the rest.
func (r *reading) underlay(found *release, defaults *yamlfile.File) {
	if found.under != "" && defaults != nil && len(defaults.Docs) > 0 {
		wrapped := defaults.Docs[0].Make(scenario.Object{found.under: nil})
		wrapped.Fields[0].Value = defaults.Docs[0]
		found.layers = slices.Insert(found.layers, 0, layer{at: placeOf(wrapped), node: wrapped, values: wrapped.Value().(scenario.Object)})
	}
}

// chartUnits makes a unit of a chart for each further file of values in it, or else one for the chart alone.
func (repo *repository) chartUnits(f *file, files []*yamlfile.File) (units []*unit) {
	if f.taken || f.docs() == nil || len(repo.partsOf(f.docs()[0])) == 0 {
		return nil
	}
	// The chart that it lies in depends on it.
	if outer := filepath.Dir(filepath.Dir(f.Name)); filepath.Base(outer) == "charts" && isFile(filepath.Join(filepath.Dir(outer), chartFile)) {
		return nil
	}
	chart := f.docs()[0]
	for _, file := range files {
		isFor := slices.ContainsFunc(repo.partsOf(chart), func(part *node) bool {
			return get(file.Docs[0], cmp.Or(text(part, "alias"), text(part, "name"))) != nil || part == chart && strings.HasPrefix(filepath.Base(file.Name), "values")
		})
		if (isFor || isHandlerValues(file) && text(chart, "name") != chartName && above(file.Name, chartFile) == filepath.Dir(f.Name)) && file.Name != ownValues(chart) {
			units = append(units, &unit{path: file.Name, docs: []*node{chart}, values: []*yamlfile.File{file}})
		}
	}
	if units == nil {
		return []*unit{{path: f.Name, docs: []*node{chart}}}
	}
	return units
}

// disabledBy gives the path of the value that turns a dependency off, as Helm decides: by the first condition that is set, else by tags.
func disabledBy(dependency *node, values scenario.Object) []string {
	for condition := range strings.SplitSeq(text(dependency, "condition"), ",") {
		path := strings.Split(strings.TrimSpace(condition), ".")
		if value, _ := dig(values, path...); value == true {
			return nil
		} else if value == false {
			return path
		}
	}
	var off []string
	for _, tag := range items(dependency, "tags") {
		if value, _ := dig(values, "tags", tag.Text); value == true {
			return nil
		} else if value == false {
			off = []string{"tags", tag.Text}
		}
	}
	return off
}

// readInflated reads the helmCharts of the unit's kustomizations.
func (r *reading) readInflated() {
	for _, c := range r.unit.charts {
		entry, folder := c.entry, filepath.Dir(c.entry.File.Name)
		r.offer(cmp.Or(text(entry, "name"), text(entry, "chartName")), func() *release {
			found := &release{format: "Kustomize", at: placeOf(entry), name: text(entry, "releaseName"), namespace: text(entry, "namespace"), patch: c.patch}
			found.repository = cmp.Or(text(entry, "repo"), text(entry, "chartRepoUrl"))
			found.pinAt(cmp.Or(get(entry, "version"), get(entry, "chartVersion")))
			addFile := func(name *node) {
				if file := r.claimValues(filepath.Join(folder, text(name))); file != nil {
					r.mergeAll(found, file.Docs)
				} else if name != nil {
					found.miss(name, "these values are not among the files; pass them too")
				}
			}
			own, inline := cmp.Or(get(entry, "valuesFile"), get(entry, "values")), get(entry, "valuesInline")
			switch text(entry, "valuesMerge") {
			case "merge":
				r.merge(found, inline)
				if addFile(own); own == nil && inline != nil {
					r.problem(placeOf(inline), "with valuesMerge: merge the chart's own defaults win over these; %s", passBuilt)
				}
			case "replace":
				r.merge(found, inline)
			default:
				addFile(own)
				r.merge(found, inline)
			}
			for _, name := range items(entry, "additionalValuesFiles") {
				addFile(name)
			}
			return found
		})
	}
}
