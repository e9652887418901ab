// Package docs_test keeps the manual's examples and links true.
package docs_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/repofile"
	"github.com/drainlab/drainlab/scenarios"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func pages() []string { return append(must(filepath.Glob("*.md")), "../README.md") }

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

// surroundings is the scenario that a fragment in the docs is taken to be part of.
const surroundings = `
version: 1
name: example
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web}]
steps: [{wait: 1s}]
`

func TestYAMLExamplesAreValid(t *testing.T) {
	for _, page := range pages() {
		for _, block := range yamlBlock.FindAllStringSubmatch(read(page), -1) {
			text := block[1]
			if strings.Contains(text, "\njobs:\n") {
				checkWorkflow(t, page, text)
				continue
			}
			if strings.HasPrefix(text, "waivers:") || strings.HasPrefix(text, "defects:") {
				name := filepath.Join(t.TempDir(), repofile.Name)
				if _, err := repofile.Read(must(name, os.WriteFile(name, []byte(text), 0o600))); err != nil {
					t.Errorf("%s: %v", page, err)
				}
				continue
			}
			if !strings.HasPrefix(text, "version:") {
				whole := decode[scenario.Object](surroundings)
				maps.Copy(whole, decode[scenario.Object](text))
				text = string(must(yaml.Marshal(whole)))
			}
			if _, err := scenario.Parse(filepath.Join("testdata", "example.yaml"), []byte(text)); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func decode[T any](text string) T {
	var decoded T
	err := yaml.Unmarshal([]byte(text), &decoded)
	return must(decoded, err)
}

func checkWorkflow(t *testing.T, page, text string) {
	type step struct{ With map[string]string }
	inputs := decode[struct{ Inputs scenario.Object }](read("../.github/actions/drainlab/action.yml")).Inputs
	for _, job := range decode[struct {
		Jobs map[string]struct{ Steps []step }
	}](text).Jobs {
		for _, step := range job.Steps {
			for input := range step.With {
				if inputs[input] == nil {
					t.Errorf("%s: the action has no input %s", page, input)
				}
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, found := range link.FindAllStringSubmatch(read(page), -1) {
			target, anchor := page, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func anchors(page string) (slugs []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return slugs
}

func TestTheSuitePageListsEveryKnownDefect(t *testing.T) {
	page := read("suite.md")
	for _, s := range must(scenarios.Select(scenarios.Selection{Profiles: scenarios.Profiles})) {
		if len(s.KnownDefects) > 0 && !strings.Contains(page, "["+s.Name+"]") {
			t.Errorf("suite.md does not mention %s", s.Name)
		}
	}
}
