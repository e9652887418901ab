package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Kustomize has no switch for the network. So it gets each kustomization rewritten, with no address left in it.

var (
	address = regexp.MustCompile(`(?i)^([^=\n]*=)?\s*https?:\S*$`)
	remote  = regexp.MustCompile(`://|^git(@|::)|^[\w-]+(\.[\w-]+)+[/:]`)
	// pathKeys are those under which Kustomize would fetch an address. It matches keys in any case.
	pathKeys = []string{"path", "paths", "files", "envs", "env", "crds", "configurations", "patchesStrategicMerge", "targetFilePath"}
	// passed are the keys that need no more than that guard.
	passed = strings.Fields(`apiVersion kind namePrefix nameSuffix namespace commonLabels labels commonAnnotations images imageTags
		replacements replicas vars crds configMapGenerator secretGenerator generatorOptions configurations`)
	patchKeys = []string{"patchesStrategicMerge", "patches", "patchesJson6902"}
	listKeys  = []string{"resources", "bases", "components"}
	codeKeys  = []string{"generators", "transformers"}
	// idle keys change nothing that a drain depends on.
	idle = []string{"metadata", "openapi", "sortOptions", "buildMetadata", "helmGlobals", "validators"}
)

// Absolute is the one name of a file, however a path spells it.
func Absolute(path string) string {
	path, _ = filepath.Abs(path) // Without a working folder no file can be read anyway.
	return path
}

// resolve finds an entry of a list of resources. inner is set for a folder, and path is empty if there is nothing to read.
func (b *build) resolve(entry *node, folder string) (path string, inner *node) {
	path = filepath.Join(folder, entry.Text)
	info, err := os.Stat(path)
	switch {
	case err != nil && remote.MatchString(entry.Text):
		b.Skipped = append(b.Skipped, entry)
	case err != nil:
		b.fail(entry, "there is no file or folder %s", path)
	case !info.IsDir():
		return path, nil
	case In(path) == "":
		b.fail(entry, "%s has no kustomization.yaml", path)
	default:
		if docs := b.documents(In(path)); len(docs) > 0 {
			return path, docs[0]
		}
	}
	return "", nil
}

func (b *build) documents(path string) []*node {
	b.Used = append(b.Used, path)
	file, err := b.files.Parse(path)
	if err != nil {
		problems, _ := errors.AsType[yamlfile.Problems](err)
		b.Problems = append(b.Problems, problems...)
		return nil
	}
	return file.Docs
}

// resources is documents for a file that the rest can do without.
func (b *build) resources(path string) []*node {
	if _, err := b.files.Parse(path); err != nil {
		b.Unparsed = append(b.Unparsed, path)
		return nil
	}
	return b.documents(path)
}

// serve rewrites the kustomization of a folder, and all that it includes. Kustomize will find it in the folder at.
func (b *build) serve(spec *node, folder, at string) {
	name := filepath.Join(at, Names[0])
	if b.served[name] != nil {
		return
	}
	b.served[name] = []byte{}
	// A path that begins with a dot is never taken for a repository.
	local := func(path string) string {
		relative, _ := filepath.Rel(at, Absolute(path)) // Both are absolute.
		return "./" + relative
	}
	kept, lists := map[string]any{}, map[string][]any{}
	for _, key := range listKeys {
		for _, entry := range spec.ItemsAt(key) {
			path, inner := b.resolve(entry, folder)
			switch {
			case path == "":
				continue
			case inner != nil:
				b.serve(inner, path, Absolute(path))
			default:
				if b.originals[Absolute(path)] = b.resources(path); b.originals[Absolute(path)] == nil {
					continue
				}
			}
			as := cmp.Or(map[string]string{"bases": "resources"}[key], key)
			lists[as] = append(lists[as], local(path))
		}
	}
	for _, field := range spec.Fields {
		switch key := field.Key.Text; {
		case slices.Contains(passed, key):
			b.refuseAddresses(key, field.Value)
			kept[key] = field.Value.Value()
			b.Patches = b.Patches || slices.Contains([]string{"images", "replacements", "replicas"}, key)
		case slices.Contains(codeKeys, key):
			for _, entry := range field.Value.Items {
				if path := filepath.Join(folder, entry.Text); b.serveBuiltIn(entry, path) {
					lists[key], b.Patches = append(lists[key], local(path)), true
				}
			}
		case key == "helmCharts", key == "helmChartInflationGenerator":
			for i, entry := range field.Value.Items {
				if path := filepath.Join(at, fmt.Sprintf(".chart-%d.yaml", i)); b.charts[entry] != nil {
					b.served[path], b.originals[path] = marshal(b.charts[entry]...), b.charts[entry]
					lists["resources"] = append(lists["resources"], local(path))
				} else {
					b.Charts = append(b.Charts, entry)
				}
			}
		case !slices.Contains(slices.Concat(listKeys, patchKeys, idle), key):
			b.fail(field.Key, "a kustomization has no key %s", key)
		}
	}
	for _, key := range patchKeys {
		for _, entry := range spec.ItemsAt(key) {
			lists["patches"], b.Patches = append(lists["patches"], b.patch(entry, folder)...), true
		}
	}
	for key, list := range lists {
		kept[key] = list
	}
	// Kustomize would print a warning about the older spelling.
	if pairs, labels := kept["commonLabels"], spec.At("labels"); pairs != nil && labels == nil {
		kept["labels"] = []any{map[string]any{"pairs": pairs, "includeSelectors": true}}
		delete(kept, "commonLabels")
	}
	kept["buildMetadata"] = []string{"originAnnotations"}
	b.served[name], _ = json.Marshal(kept) // It is plain data.
}

// patch gives an entry of any list of patches as entries of patches that name no file.
func (b *build) patch(entry *node, folder string) (entries []any) {
	inline, file := entry.At("patch"), entry.At("path")
	if entry.Kind == yamlfile.Scalar && strings.Contains(entry.Text, "kind") && strings.Contains(entry.Text, ":") {
		inline = entry
	} else if entry.Kind == yamlfile.Scalar {
		file = entry
	}
	var docs []*node
	switch {
	case file != nil:
		docs = b.documents(filepath.Join(folder, file.Text))
	case inline != nil && inline.Kind == yamlfile.Scalar:
		var problems yamlfile.Problems
		docs, problems = inline.Embedded(inline.Text)
		b.Problems = append(b.Problems, problems...)
	default: // Flux's older fields hold the patch itself.
		docs = []*node{cmp.Or(inline, entry)}
	}
	for _, doc := range docs {
		made := map[string]any{"patch": string(marshal(doc))}
		if target := entry.At("target"); target != nil {
			made["target"] = target.Value()
		} else if b.lenient {
			// With a target it need match nothing.
			made["target"] = map[string]string{"kind": doc.TextAt("kind"), "name": regexp.QuoteMeta(doc.TextAt("metadata", "name"))}
		}
		if options := entry.At("options"); options != nil {
			made["options"] = options.Value()
		}
		entries, b.patches = append(entries, made), append(b.patches, asMergePatches(doc)...)
	}
	return entries
}

// serveBuiltIn takes the file of a generator or a transformer, if it configures only Kustomize's own.
func (b *build) serveBuiltIn(entry *node, path string) bool {
	var docs []*node
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		docs = b.documents(path)
	}
	if docs == nil || slices.ContainsFunc(docs, func(doc *node) bool {
		return doc.TextAt("apiVersion") != "builtin" || strings.HasPrefix(doc.TextAt("kind"), "Helm")
	}) {
		b.Skipped = append(b.Skipped, entry)
		return false
	}
	for _, doc := range docs {
		b.refuseAddresses("", doc)
	}
	b.served[Absolute(path)] = marshal(docs...)
	return true
}

func (b *build) refuseAddresses(key string, n *node) {
	if address.MatchString(n.Text) && slices.ContainsFunc(pathKeys, func(known string) bool { return strings.EqualFold(known, key) }) {
		b.fail(n, "this file is on the network, which drainlab does not use")
	}
	for _, item := range n.Items {
		b.refuseAddresses(key, item)
	}
	for _, field := range n.Fields {
		b.refuseAddresses(field.Key.Text, field.Value)
	}
}

func marshal(docs ...*node) []byte {
	var texts [][]byte
	for _, doc := range docs {
		text, _ := json.Marshal(doc.Value()) // It is plain data.
		texts = append(texts, text)
	}
	return bytes.Join(texts, []byte("\n---\n"))
}

// CleanedAbs and ReadFile are all that Kustomize asks of a disk.
func (b *build) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if b.served[filepath.Join(path, Names[0])] != nil {
		return filesys.ConfirmedDir(path), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
}

func (b *build) ReadFile(path string) ([]byte, error) {
	if text := b.served[path]; text != nil {
		return text, nil
	}
	if slices.Contains(Names, filepath.Base(path)) || b.served[filepath.Join(path, Names[0])] != nil {
		return nil, fs.ErrNotExist
	}
	text, err := b.files.Text(path)
	if err == nil && b.originals[path] == nil {
		b.Used = append(b.Used, path)
		if file, err := b.files.Parse(path); err == nil {
			b.texts = append(b.texts, &node{Text: string(text), File: file})
		}
	}
	return text, err
}
