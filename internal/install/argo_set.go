package install

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// parameters is what a generator gives one Application, by dotted names.
type parameters map[string]string

// maxGenerated bounds a matrix, which multiplies.
const maxGenerated = 2000

// parameter matches an ApplicationSet's placeholder, and one that only quotes text for Helm.
var parameter = regexp.MustCompile("\\{\\{\\s*`([^`]*)`\\s*\\}\\}|\\{\\{-?\\s*\\.?(.*?)\\s*-?\\}\\}")

// applicationsOf gives an Application, or those that an ApplicationSet makes. What only a cluster can tell is marked as unknown.
func (repo *repository) applicationsOf(doc *node) (apps []*node) {
	if text(doc, "kind") == "Application" {
		return []*node{doc}
	}
	for _, generator := range items(doc, "spec", "generators") {
		for _, given := range repo.generate(generator) {
			apps = append(apps, get(doc, "spec", "template").Copy(func(n *node) { n.Text = given.fill(n.Text) }))
		}
	}
	return apps
}

func (p parameters) fill(template string) string {
	if !strings.Contains(template, "{{") {
		return template
	}
	return parameter.ReplaceAllStringFunc(template, func(match string) string {
		parts := parameter.FindStringSubmatch(match)
		if value, known := p[parts[2]]; known && parts[1] == "" {
			return value
		}
		return cmp.Or(parts[1], unknown)
	})
}

// take adds the scalars of a tree under a name.
func (p parameters) take(name string, n *node) parameters {
	if n != nil && n.Kind == yamlfile.Scalar {
		p[name] = p.fill(n.Text)
	}
	for _, field := range fields(n) {
		p.take(strings.TrimPrefix(name+"."+field.Key.Text, "."), field.Value)
	}
	return p
}

func (p parameters) with(over parameters) parameters {
	both := maps.Clone(p)
	maps.Copy(both, over)
	return both
}

func (repo *repository) generate(generator *node) (all []parameters) {
	for _, field := range fields(generator) {
		var made []parameters
		switch spec := field.Value; field.Key.Text {
		case "selector":
			continue
		case "list":
			for _, element := range items(spec, "elements") {
				made = append(made, parameters{}.take("", element))
			}
		case "git":
			made = repo.generateFromGit(spec)
		case "matrix", "merge":
			made = repo.combineGenerators(items(spec, "generators"), field.Key.Text == "merge")
		}
		if made == nil {
			made = []parameters{{}}
		}
		for _, p := range made {
			all = append(all, p.take("values", get(field.Value, "values")))
		}
	}
	return all
}

// combineGenerators crosses generators. A merge also keeps what no later generator overrides.
func (repo *repository) combineGenerators(generators []*node, merge bool) (all []parameters) {
	for i, generator := range generators {
		made := repo.generate(generator)
		if i == 0 {
			all = made
			continue
		}
		var crossed []parameters
		for _, p := range all {
			for _, over := range made[:min(len(made), max(1, maxGenerated/len(all)))] {
				crossed = append(crossed, p.with(over))
			}
		}
		if merge {
			crossed = append(all, crossed...)
		}
		all = crossed
	}
	return all
}

func (repo *repository) generateFromGit(spec *node) (all []parameters) {
	excluded := func(name string) bool {
		return slices.ContainsFunc(items(spec, "directories"), func(entry *node) bool { return isTrue(text(entry, "exclude")) && Matches(text(entry, "path"), name) })
	}
	for _, entry := range slices.Concat(items(spec, "directories"), items(spec, "files")) {
		root, found := repo.glob(entry, text(entry, "path"))
		for _, name := range found {
			folder, _ := filepath.Rel(root, name) // It was found below the root.
			docs := []*node{nil}
			if get(spec, "files") != nil {
				folder, docs = filepath.Dir(folder), objects(repo.get(name).docs())
			} else if !isFolder(name) || excluded(folder) {
				continue
			}
			for _, doc := range docs {
				base := filepath.Base(folder)
				all = append(all, parameters{"path": folder, "path.path": folder, "path.basename": base, "path.basenameNormalized": words.Slug(base)}.take("", doc))
			}
		}
	}
	return all
}
