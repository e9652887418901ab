// Package layout holds the rules on what may import what.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/nth"
)

const module = "github.com/drainlab/drainlab/"

// layers lists the folders from the bottom up. Each may import only those before it, and itself.
var layers = strings.Fields(`
	internal/plumbing internal/timeskip harness/history harness/scenario internal/eventbridge internal/index internal/traffic internal/fault
	internal/cluster internal/nth internal/check reports internal/sheet internal/htmlreport
	mocks internal/fleet internal/engine scenarios internal/install internal/repofile internal/lint harness/suite
	harness/e2e internal/audit internal/explore internal/cli cmd bench`)

// forbidden holds the further rules: the folders, or other modules, that nothing in a folder may import.
var forbidden = map[string][]string{
	"internal/check":   {"internal/cluster", "internal/nth/build", "internal/nth/render", "k8s.io"},
	"internal/index":   {"k8s.io"},
	"reports":          {"internal/cluster", "k8s.io"},
	"mocks":            {"internal/cluster", "internal/nth", "k8s.io"},
	"harness/scenario": {"k8s.io"},
}

func within(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

// sources calls visit with each Go file that is no test, and its folder.
func sources(t *testing.T, visit func(folder string, file *ast.File)) {
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		if entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("../..", name), nil, 0)
		if err == nil {
			visit(filepath.Dir(name), file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	layerOf := func(name string) int { return slices.IndexFunc(layers, func(l string) bool { return within(name, l) }) }
	sources(t, func(folder string, file *ast.File) {
		own := layerOf(folder)
		if own < 0 && folder != "internal/testbin" {
			t.Fatalf("%s is in no layer", folder)
		}
		for _, spec := range file.Imports {
			name, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			banned := own >= 0 && slices.ContainsFunc(forbidden[layers[own]], func(f string) bool { return within(name, f) })
			if banned || ours && layerOf(name) > own || strings.HasPrefix(name, "sigs.k8s.io/karpenter") && !within(folder, "cmd") {
				t.Errorf("%s may not import %s", folder, name)
			}
		}
	})
}

func TestFewPackagesArePublic(t *testing.T) {
	public := map[string]bool{}
	sources(t, func(folder string, file *ast.File) {
		if file.Name.Name != "main" && !slices.Contains(strings.Split(folder, "/"), "internal") {
			public[folder] = true
		}
	})
	want := strings.Fields("harness/e2e harness/history harness/scenario harness/suite mocks mocks/cloud reports scenarios")
	if got := slices.Sorted(maps.Keys(public)); !slices.Equal(got, want) {
		t.Errorf("these are public: %s", got)
	}
}

// The stopwatch is a handler itself, and may import nothing of ours.
func TestOnlyOnePackageSpellsTheHandlersVariables(t *testing.T) {
	name := regexp.MustCompile(`[A-Z]+(_[A-Z]+)+`)
	sources(t, func(folder string, file *ast.File) {
		for node := range ast.Preorder(file) {
			if text, ok := node.(*ast.BasicLit); ok && folder != "internal/nth" && folder != "bench/stopwatch" {
				for _, word := range name.FindAllString(text.Value, -1) {
					if _, known := nth.Variables[word]; known {
						t.Errorf("%s spells %s", folder, word)
					}
				}
			}
		}
	})
}
