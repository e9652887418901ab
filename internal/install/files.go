package install

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// maxFileBytes has room for the plan of a large Terraform project.
const maxFileBytes = 64 << 20

const (
	passPlan     = "this is Terraform's own file; pass what this writes: terraform plan -out plan && terraform show -json plan > plan.json"
	passTemplate = "this is source code, whose values only the CDK can work out; run cdk synth, and pass cdk.out or a template in it"
)

// sources says what to pass in place of a file that only its own tool can read.
var sources = map[string]string{
	".tf": passPlan, ".tfvars": passPlan, ".hcl": passPlan, ".tfplan": passPlan, ".tfstate": passPlan, ".tofu": passPlan,
	".ts": passTemplate, ".js": passTemplate, ".py": passTemplate, ".java": passTemplate, ".go": passTemplate, ".cs": passTemplate,
}

func (r *reading) open(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		r.openFolder(path)
		return
	}
	file := r.parse(path)
	if file == nil {
		return
	}
	if isBlank(file) && filepath.Ext(path) == ".json" {
		r.problem(Place{File: path, Line: 1}, "the file is empty; did the command that wrote it fail?")
	}
	var values []*node
	for _, doc := range file.Docs {
		if isValues(doc) {
			values = append(values, doc)
		} else {
			r.add(doc)
		}
	}
	// A file of comments is valid as values.
	if len(values) > 0 || len(file.Docs) == 0 {
		file.Docs = values
		r.valuesFiles = append(r.valuesFiles, file)
	}
}

func isBlank(file *yamlfile.File) bool { return len(bytes.TrimSpace(file.Text)) == 0 }

// isValues reports that no tool has put its mark on the document, as values have none.
func isValues(doc *node) bool {
	marked := get(doc, "apiVersion") != nil || slices.ContainsFunc(formats, func(f format) bool { return f.recognises(doc) })
	return doc.Kind == yamlfile.Mapping && !marked
}

func (r *reading) parse(path string) *yamlfile.File {
	if advice, isSource := sources[strings.ToLower(filepath.Ext(strings.TrimSuffix(path, ".json")))]; isSource {
		r.problem(Place{File: path, Line: 1}, "%s", advice)
		return nil
	}
	file, err := yamlfile.Read(path, maxFileBytes)
	if err != nil {
		r.problems = append(r.problems, unquoted(err)...)
		if isFile(path) && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			r.problem(Place{File: path, Line: 1}, "drainlab reads YAML and JSON; "+passInstead)
		}
	}
	return file
}

// openFolder takes the templates of a cdk.out, the values of an umbrella chart, or else the folder's own files.
func (r *reading) openFolder(folder string) {
	for _, patterns := range [][]string{
		{"*.template.json", "assembly-*/*.template.json", "assembly-*/assembly-*/*.template.json"},
		{"*.tf"}, {"cdk.json"}, {"Chart.yaml"}, {"*.yaml", "*.yml", "*.json"},
	} {
		var names []string
		for _, pattern := range patterns {
			matches, _ := fs.Glob(os.DirFS(folder), pattern)
			names = append(names, matches...)
		}
		if len(names) == 0 {
			continue
		}
		switch first := filepath.Join(folder, names[0]); {
		case names[0] == "cdk.json":
			r.problem(Place{File: first, Line: 1}, passTemplate)
			return
		case patterns[0] == "*.tf":
			names = names[:1]
		case names[0] == "Chart.yaml" && isFile(filepath.Join(folder, "values.yaml")):
			names = append(names, "values.yaml")
		}
		for _, name := range names {
			r.open(filepath.Join(folder, name))
		}
		return
	}
	r.problem(Place{File: folder, Line: 1}, "the folder holds no YAML or JSON file; "+passInstead)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// valuesFile finds a file that a release names by its path in a repository: among those that the user
// gave, by as much of its path as matches, and else in the checkout that the release is in.
func (r *reading) valuesFile(from *node, path string) *yamlfile.File {
	best, longest := -1, 0
	for i, file := range r.valuesFiles {
		if shared := sharedEnding(file.Name, path); shared > longest {
			best, longest = i, shared
		}
	}
	take := func() *yamlfile.File {
		file := r.valuesFiles[best]
		r.valuesFiles = slices.Delete(r.valuesFiles, best, best+1)
		return file
	}
	inCheckout := findInCheckout(from, path)
	switch {
	case best >= 0 && (inCheckout == "" || isSameFile(r.valuesFiles[best].Name, inCheckout)):
		return take()
	case inCheckout != "":
		r.assume("%s is taken to be %s.", path, inCheckout)
		return r.parse(inCheckout)
	}
	return nil
}

// sharedEnding counts the last parts that two paths have in common.
func sharedEnding(a, b string) (parts int) {
	for ; filepath.Base(a) == filepath.Base(b) && a != filepath.Dir(a); a, b = filepath.Dir(a), filepath.Dir(b) {
		parts++
	}
	return parts
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// findInCheckout looks for a path under the root of the Git checkout that holds a node's file, and then
// beside that file.
func findInCheckout(from *node, path string) string {
	folder := filepath.Dir(from.File.Name)
	roots := []string{folder}
	absolute, _ := filepath.Abs(folder)
	for up := folder; absolute != filepath.Dir(absolute); up, absolute = filepath.Join(up, ".."), filepath.Dir(absolute) {
		if _, err := os.Stat(filepath.Join(up, ".git")); err == nil {
			roots = []string{up, folder}
			break
		}
	}
	for _, root := range roots {
		if candidate := filepath.Join(root, path); filepath.IsLocal(path) && isFile(candidate) {
			return candidate
		}
	}
	return ""
}
