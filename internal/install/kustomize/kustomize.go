// Package kustomize renders overlays with Kustomize's own library. It never uses the network and runs no plug-in,
// and each value that it returns keeps the file and line that decided it.
package kustomize

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

type node = yamlfile.Node

// Names are those that a kustomization's file may have.
var Names = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// In finds a folder's kustomization, or gives nothing.
func In(folder string) string {
	for _, name := range Names {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// Files gives a file's text, or its documents.
type Files interface {
	Text(path string) ([]byte, error)
	Parse(path string) (*yamlfile.File, error)
}

// Overlay is a kustomization that no file holds, such as the one that Flux or Argo CD makes.
type Overlay struct {
	// Spec has the keys of a kustomization. Its paths are relative to Folder.
	Spec   *node
	Folder string
	// Charts holds the rendered objects for entries of helmCharts.
	Charts map[*node][]*node
}

// Result is what an overlay makes.
type Result struct {
	Docs []*node
	// Used lists the files that went into it.
	Used []string
	// Skipped holds the remote resources and the plug-ins, which were left out.
	Skipped []*node
	// Unparsed lists the files of resources that were left out because they do not parse.
	Unparsed []string
	// Charts holds the entries of helmCharts that were left out.
	Charts []*node
	// Patches says that something in it may change a pod.
	Patches bool
	// Problems is set if it could not be rendered.
	Problems yamlfile.Problems
}

// build is one rendering.
type build struct {
	filesys.FileSystem
	Result
	files  Files
	charts map[*node][]*node
	// served holds the files that Kustomize gets in place of the disk's, by absolute path.
	served map[string][]byte
	// originals holds each resource's documents by its absolute path, and patches all patches in the order of their use.
	originals map[string][]*node
	patches   []*node
	// texts holds the files that generators took whole.
	texts []*node
	// lenient lets a patch match nothing.
	lenient bool
	entered map[string]bool
}

// rendering keeps Kustomize's shared schema from being used by two at once.
var rendering sync.Mutex

// Build renders the overlay.
func Build(files Files, overlay Overlay) Result {
	b := &build{
		FileSystem: filesys.MakeFsOnDisk(), files: files, charts: overlay.Charts,
		served: map[string][]byte{}, originals: map[string][]*node{}, entered: map[string]bool{},
	}
	b.Docs = b.render(overlay.Spec, overlay.Folder, top)
	return b.Result
}

func (b *build) fail(at *node, format string, args ...any) {
	b.Problems = append(b.Problems, at.Problem(format, args...).Unquoted())
}

// render spares Kustomize a mere list of resources, on which its time would grow with the square of their number.
func (b *build) render(spec *node, folder, at string) (docs []*node) {
	if slices.ContainsFunc(spec.Fields, func(f yamlfile.Field) bool {
		return !slices.Contains([]string{"apiVersion", "kind", "metadata", "resources", "bases"}, f.Key.Text)
	}) {
		return b.run(spec, folder, at)
	}
	for _, entry := range slices.Concat(spec.ItemsAt("resources"), spec.ItemsAt("bases")) {
		switch path, inner := b.resolve(entry, folder); {
		case inner != nil && b.entered[path]:
			b.fail(entry, "the kustomizations include each other")
		case inner != nil:
			b.entered[path] = true
			docs = append(docs, b.render(inner, path, Absolute(path))...)
			delete(b.entered, path)
		case path != "":
			docs = append(docs, b.resources(path)...)
		}
	}
	return docs
}

// top is the folder of the overlay itself, which is on no disk.
const top = "/.drainlab-overlay"

func (b *build) run(spec *node, folder, at string) (docs []*node) {
	before := b.Result
	for _, b.lenient = range []bool{false, true} {
		b.Result, b.patches, b.texts, b.served = before, nil, nil, map[string][]byte{}
		b.serve(spec, folder, at)
		// A patch may be for something that was left out.
		if len(b.Skipped)+len(b.Charts)+len(b.Unparsed) == len(before.Skipped)+len(before.Charts)+len(before.Unparsed) {
			break
		}
	}
	if len(b.Problems) > len(before.Problems) {
		return nil
	}
	rendering.Lock()
	defer rendering.Unlock()
	defer func() {
		if recover() != nil {
			b.fail(spec, "Kustomize fails on this")
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // As in Flux.
	made, err := krusty.MakeKustomizer(options).Run(b, at)
	if err != nil {
		b.fail(spec, "Kustomize cannot build this: %s", cmp.Or(knownFailure.FindString(err.Error()), "it is not valid"))
		return nil
	}
	for _, resource := range made.Resources() {
		var original []*node
		if origin, _ := resource.GetOrigin(); origin != nil {
			original = b.originals[filepath.Join(at, origin.Path)]
		}
		_ = resource.SetOrigin(nil) // Map tells of an object that is not sound.
		object, err := resource.Map()
		if err != nil {
			b.fail(spec, "Kustomize makes an object of this that is not valid")
			return nil
		}
		docs = append(docs, b.located(spec.Make(object), original))
	}
	return docs
}

// knownFailure matches the parts of Kustomize's messages that name a cause. The rest may quote a secret.
var knownFailure = regexp.MustCompile(`no (resource )?matches (for Id|strategic merge patch) "?[\w./\[\]-]*|already registered id: [\w./\[\]-]*|` +
	`\w+ operation does not apply: doc is missing (path|key): "?[\w./~-]*|cycle detected|no such file or directory|unknown field "\w+"`)
