package install

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install/kustomize"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// gather makes units of the files that were found in folders.
func (repo *repository) gather() {
	repo.walked = slices.DeleteFunc(repo.walked, func(f *file) bool { return f.named })
	slices.SortFunc(repo.walked, func(a, b *file) int { return strings.Compare(a.Name, b.Name) })
	repo.walked = slices.Compact(repo.walked)
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range repo.walked {
		parsing.Go(func() error {
			if f.mayHoldObjects() {
				f.docs()
			}
			return nil
		})
	}
	_ = parsing.Wait() // A file keeps its own error.
	units := append(repo.overlays(), repo.looseFiles()...)
	for _, u := range slices.Concat([]*unit{repo.named}, units) {
		repo.follow(u)
	}
	// What Flux or Argo CD applies is not applied by itself too.
	holder := map[*file][]*unit{}
	for _, u := range slices.Concat([]*unit{repo.named}, units) {
		for f := range u.includes {
			holder[f] = append(holder[f], u)
		}
	}
	dropped := map[*unit]bool{}
	for _, u := range units {
		dropped[u] = slices.ContainsFunc(holder[repo.get(u.path)], func(other *unit) bool { return other != u && !dropped[other] })
	}
	repo.units = slices.DeleteFunc(slices.Concat([]*unit{repo.named}, units), func(u *unit) bool { return dropped[u] })
}

// mayHoldObjects spares the parser the large JSON files that repositories are full of.
func (f *file) mayHoldObjects() bool {
	return f.isData() && sources[sourceExtension(f.Name)] == "" && (filepath.Ext(f.Name) != ".json" || f.marked())
}

// overlays renders each kustomization that no other includes.
func (repo *repository) overlays() (units []*unit) {
	kustomizations := slices.DeleteFunc(slices.Clone(repo.walked), func(f *file) bool { return !isKustomization(f) })
	included := map[string]bool{}
	for _, f := range kustomizations {
		for _, doc := range f.docs() {
			for _, entry := range slices.Concat(items(doc, "resources"), items(doc, "bases"), items(doc, "components")) {
				included[filepath.Join(filepath.Dir(f.Name), entry.Text)] = true
			}
		}
	}
	for _, f := range kustomizations {
		if docs := f.docs(); docs != nil && !included[filepath.Dir(f.Name)] && text(docs[0], "kind") != "Component" {
			u := &unit{path: f.Name, includes: map[*file]bool{}}
			repo.render(u, kustomize.Overlay{Spec: docs[0].Make(scenario.Object{"resources": []any{"."}}), Folder: filepath.Dir(f.Name)}, nil)
			units = append(units, u)
		}
	}
	return units
}

func isKustomization(f *file) bool {
	return slices.Contains(kustomize.Names, filepath.Base(f.Name)) && !slices.ContainsFunc(f.docs(), isFluxKustomization)
}

// looseFiles makes a unit of each file of objects that no kustomization takes.
func (repo *repository) looseFiles() (units []*unit) {
	// overlaid holds the folders with a kustomization, and listed the kinds that any kustomization takes from each folder.
	overlaid, listed := map[string]bool{}, map[[2]string]bool{}
	for _, f := range repo.walked {
		if overlaid[filepath.Dir(f.Name)] = overlaid[filepath.Dir(f.Name)] || isKustomization(f); f.taken && f.isData() && f.docs() != nil {
			listed[[2]string{filepath.Dir(f.Name), text(f.docs()[0], "kind")}] = true
		}
	}
	for _, f := range repo.walked {
		if f.taken || !f.mayHoldObjects() || isKustomization(f) || filepath.Base(f.Name) == chartFile || isTemplate(f) {
			continue
		}
		docs := slices.DeleteFunc(objects(f.docs()), isValues)
		// These are not what a kustomization would list.
		byHand := func(doc *node) bool {
			return get(doc, "apiVersion") == nil || isFluxKustomization(doc) || argo{}.recognises(doc) || eksctl{}.recognises(doc) || kops{}.recognises(doc)
		}
		switch folder := filepath.Dir(f.Name); {
		case len(docs) == 0:
		case overlaid[folder] && !slices.ContainsFunc(docs, byHand), text(docs[0], "kind") != "" && listed[[2]string{folder, text(docs[0], "kind")}]:
			f.taken, f.PassedOver = true, "the kustomization for its folder does not list it"
		default:
			units = append(units, &unit{path: f.Name, docs: docs, includes: map[*file]bool{f: true}})
		}
	}
	return units
}

// inflated is an entry of a kustomization's helmCharts.
type inflated struct {
	entry *node
	// patch renders the overlay again, with the chart's objects in it. It is nil if nothing there could change them.
	patch patcher
}

// render adds what an overlay makes to a unit. change, if set, may alter each document.
func (repo *repository) render(u *unit, overlay kustomize.Overlay, change func(*node) *node) {
	made := kustomize.Build(&repo.files, overlay)
	var bears bool
	for _, name := range made.Used {
		f := repo.get(name)
		f.taken, u.includes[f] = true, true
		bears = bears || made.Problems != nil && f.bearsOnAnswer()
		if made.Problems != nil {
			f.PassedOver = "Kustomize cannot build " + made.Problems[0].File
		}
	}
	// What a broken kustomization leaves out may be what it was meant to list.
	bears = bears || made.Problems != nil && slices.ContainsFunc(repo.walked, func(f *file) bool {
		return filepath.Dir(f.Name) == filepath.Dir(made.Problems[0].File) && f.isData() && f.bearsOnAnswer()
	})
	for _, name := range made.Unparsed {
		if f := repo.get(name); f.bearsOnAnswer() {
			_, err := f.parse()
			u.problems = append(u.problems, unquoted(err)...)
		} else {
			f.taken, f.PassedOver = true, "it is not valid YAML"
		}
	}
	if bears {
		for _, p := range unquoted(made.Problems) {
			p.Message += "; mend it" + orExclude + ", or " + passBuilt
			u.problems = append(u.problems, p)
		}
	}
	for _, entry := range made.Skipped {
		if bearing.MatchString(entry.Text) {
			u.problems = append(u.problems, placeOf(entry).Problem("this needs the network or a plug-in, and drainlab uses neither; %s", passBuilt))
		}
		f := repo.get(entry.File.Name)
		f.PassedOver = cmp.Or(f.PassedOver, "it needs the network or a plug-in")
	}
	for _, entry := range made.Charts {
		chart := inflated{entry: entry}
		if made.Patches {
			chart.patch = func(rendered []*node) ([]*node, scenario.Problems) {
				overlay.Charts = map[*node][]*node{entry: rendered}
				again := kustomize.Build(&repo.files, overlay)
				return again.Docs, again.Problems
			}
		}
		u.charts = append(u.charts, chart)
	}
	for _, doc := range objects(made.Docs) {
		if change != nil {
			doc = change(doc)
		}
		u.docs = append(u.docs, doc)
	}
}

// follow adds to a unit what its Flux Kustomizations and Argo CD Applications apply.
func (repo *repository) follow(u *unit) {
	followed := map[string]bool{}
	first := func(doc *node, folder string) bool {
		key := fmt.Sprintln(text(doc, "metadata", "name"), placeOf(doc), folder)
		defer func() { followed[key] = true }()
		return !followed[key]
	}
	for i := 0; i < len(u.docs); i++ {
		switch doc := u.docs[i]; {
		case isFluxKustomization(doc) && first(doc, text(doc, "spec", "path")):
			repo.followFlux(u, doc)
		case argo{}.recognises(doc):
			for _, app := range repo.applicationsOf(doc) {
				for _, source := range sourcesOf(app) {
					if first(doc, fmt.Sprint(source.Value())) {
						repo.followArgo(u, source)
					}
				}
			}
		}
	}
}

// resourcesIn lists what applying a folder means: its kustomization, or else its files of objects.
func (repo *repository) resourcesIn(u *unit, folder, within string, recurse bool) (resources []any) {
	path := filepath.Join(folder, within)
	if own := kustomize.In(path); own != "" {
		if u.path == own { // It applies itself, as flux-system does.
			return nil
		}
		return []any{within}
	}
	entries, _ := os.ReadDir(path) // What cannot be listed was refused when the folder was walked.
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		switch excluded := slices.ContainsFunc(repo.Exclude, func(pattern string) bool { return Matches(pattern, name) }); {
		case excluded, entry.Name() == ".git":
		case entry.IsDir() && recurse:
			resources = append(resources, repo.resourcesIn(u, folder, filepath.Join(within, entry.Name()), recurse)...)
		case isFile(name) && name != u.path && repo.get(name).mayHoldObjects() && !isTemplate(repo.get(name)):
			if docs := repo.get(name).docs(); docs != nil && get(docs[0], "kind") != nil {
				resources = append(resources, filepath.Join(within, entry.Name()))
			}
		}
	}
	return resources
}

// overlayOf makes the kustomization that a tool would, of some resources and of those of its fields that names maps to Kustomize's.
func overlayOf(spec *node, folder string, resources []any, names map[string]string) kustomize.Overlay {
	made := spec.Make(scenario.Object{"resources": resources})
	for _, field := range spec.Fields {
		if name := names[field.Key.Text]; name != "" && field.Value.Kind != yamlfile.Null {
			made.Fields = append(made.Fields, yamlfile.Field{Key: field.Key.Make(name), Value: field.Value})
		}
	}
	return kustomize.Overlay{Spec: made, Folder: folder}
}
