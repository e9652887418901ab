// Package repofile reads .drainlab.yaml, in which a repository keeps what its owners have accepted.
package repofile

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Name is the file's usual name.
const Name = ".drainlab.yaml"

// File is zero if the repository has none.
type File struct {
	Name    string
	Waivers []Waiver
	Defects []Defect
}

// Defect accepts a failure of the handler, or says that one of its listed defects has been fixed.
type Defect struct {
	// KnownDefect has either an id or a check, and the reason as its Why.
	scenario.KnownDefect
	// Scenario is set with a check.
	Scenario string
	Fixed    bool
	Line     int
}

// Waiver accepts the findings of a rule.
type Waiver struct {
	Rule string
	// File is a pattern for the finding's file, and About is text that its cause contains. Either may be empty.
	File, About string
	Reason      string
	Line        int
}

// Find reads the file that is named, or else the nearest from the first path, or the working folder, up to the root of its checkout.
func Find(name string, paths []string) (File, error) {
	if name != "" {
		return Read(name)
	}
	for _, folder := range append(slices.Clone(paths[:min(1, len(paths))]), ".") {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			folder = filepath.Dir(folder)
		}
		for root := install.Checkout(folder); ; folder = filepath.Join(folder, "..") {
			if _, err := os.Stat(filepath.Join(folder, Name)); err == nil {
				return Read(filepath.Join(folder, Name))
			}
			if root == "" || folder == root {
				break
			}
		}
	}
	return File{}, nil
}

// Read reads such a file. Its error is yamlfile.Problems.
func Read(name string) (File, error) {
	parsed, err := yamlfile.Read(name, 1<<20)
	if err != nil {
		return File{}, err
	}
	r, file := &reader{}, File{Name: name}
	for _, doc := range parsed.Docs {
		r.only(doc, "waivers", "defects")
		for _, entry := range r.list(doc, "defects") {
			file.Defects = append(file.Defects, r.defect(entry))
		}
		for _, entry := range r.list(doc, "waivers") {
			r.only(entry, "rule", "file", "about", "reason")
			file.Waivers = append(file.Waivers, Waiver{
				Rule: r.required(entry, "rule"), File: r.text(entry, "file"), About: r.text(entry, "about"), Reason: r.required(entry, "reason"), Line: entry.Line,
			})
		}
	}
	return file, r.problems.Err()
}

// Relative gives a path as the file's patterns would write it.
func (f File) Relative(path string) string {
	home, _ := filepath.Abs(filepath.Dir(f.Name)) // It has just been read.
	path, _ = filepath.Abs(path)
	relative, _ := filepath.Rel(home, path)
	return relative
}

// Holds reports that a pattern names something that exists.
func (f File) Holds(pattern string) bool {
	found, _ := doublestar.Glob(os.DirFS(filepath.Dir(f.Name)), path.Clean(pattern), doublestar.WithNoFollow()) // A bad pattern names nothing.
	return found != nil
}

type reader struct{ problems yamlfile.Problems }

func (r *reader) fail(at *yamlfile.Node, format string, args ...any) {
	r.problems = append(r.problems, at.Problem(format, args...))
}

func (r *reader) defect(entry *yamlfile.Node) Defect {
	d := Defect{Line: entry.Line, Fixed: r.text(entry, "status") == "fixed"}
	if status := r.required(entry, "status"); status != "" && status != "accepted" && !d.Fixed {
		r.fail(entry.At("status"), "status is accepted or fixed")
	}
	if d.ID, d.Why = r.text(entry, "id"), r.text(entry, "reason"); !d.Fixed {
		d.Why = r.required(entry, "reason")
	}
	if d.ID == "" && !d.Fixed {
		r.only(entry, "status", "reason", "scenario", "check", "observed", "mode")
		d.Scenario, d.Check, d.Observed = r.required(entry, "scenario"), r.required(entry, "check"), r.required(entry, "observed")
		if d.Mode = scenario.Mode(r.text(entry, "mode")); !slices.Contains([]scenario.Mode{"", scenario.IMDS, scenario.QueueMode}, d.Mode) {
			r.fail(entry.At("mode"), "mode is imds or queue")
		}
		return d
	}
	r.only(entry, "id", "status", "reason")
	if _, listed := nth.FindDefect(r.required(entry, "id")); !listed && d.ID != "" {
		var ids []string
		for _, known := range nth.Defects {
			ids = append(ids, known.ID)
		}
		r.fail(entry.At("id"), "no listed defect has this id%s", suggest.Hint(d.ID, ids))
	}
	return d
}

func (r *reader) only(n *yamlfile.Node, keys ...string) {
	if n.Kind != yamlfile.Mapping {
		r.fail(n, "this must be a mapping with the keys %s", words.List(keys))
	}
	for _, field := range n.Fields {
		if !slices.Contains(keys, field.Key.Text) {
			r.fail(field.Key, "there is no key %q%s", field.Key.Text, suggest.Hint(field.Key.Text, keys))
		}
	}
}

func (r *reader) list(n *yamlfile.Node, key string) []*yamlfile.Node {
	if list := n.At(key); list != nil && list.Kind != yamlfile.List {
		r.fail(list, "%s must be a list", key)
	}
	return n.ItemsAt(key)
}

func (r *reader) text(n *yamlfile.Node, key string) string {
	if value := n.At(key); value != nil && value.Kind != yamlfile.Scalar {
		r.fail(value, "%s must be text, not %s", key, value.Kind)
	}
	return strings.TrimSpace(n.TextAt(key))
}

func (r *reader) required(n *yamlfile.Node, key string) string {
	text := r.text(n, key)
	if text == "" && n.Kind == yamlfile.Mapping {
		r.fail(n, "this entry needs a %s", key)
	}
	return text
}
