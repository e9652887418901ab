package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// Selection says which scenarios are wanted. An empty one means the core profile.
type Selection struct {
	// Args are files, folders, and the names or topics of built-in scenarios. With none, the whole suite is searched.
	Args []string
	// Profiles keeps the scenarios that are in any of these.
	Profiles []string
	// Labels keeps the scenarios that have any of these.
	Labels []string
}

// Select loads the scenarios that a selection names, in the order of its Args. It never returns none.
// Its error is a scenario.Problems, which holds every problem of every file.
func Select(selection Selection) ([]*scenario.Scenario, error) {
	if len(selection.Args)+len(selection.Profiles)+len(selection.Labels) == 0 {
		selection.Profiles = []string{DefaultProfile}
	}
	l := loader{seen: map[string]bool{}}
	if len(selection.Args) == 0 {
		l.addEmbedded(func(string) bool { return true })
	}
	for _, arg := range selection.Args {
		l.addArg(arg)
	}
	l.checkChoices("--profile", selection.Profiles, Profiles, "no such profile")
	if l.problems == nil {
		l.checkChoices("--label", selection.Labels, labelsOf(l.found), "no scenario here has this label")
	}
	chosen := slices.DeleteFunc(l.found, func(s *scenario.Scenario) bool {
		return !hasAny(s, selection.Profiles) || !hasAny(s, selection.Labels)
	})
	l.checkNames(chosen)
	if l.problems == nil && len(chosen) == 0 {
		l.report(selection.describe(), "this selects no scenario")
	}
	if err := l.problems.Err(); err != nil {
		return nil, err
	}
	return chosen, nil
}

func (s Selection) describe() string {
	words := slices.Clone(s.Args)
	for _, profile := range s.Profiles {
		words = append(words, "--profile", profile)
	}
	for _, label := range s.Labels {
		words = append(words, "--label", label)
	}
	return strings.Join(words, " ")
}

// hasAny is true if no label is wanted.
func hasAny(s *scenario.Scenario, wanted []string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(label string) bool { return slices.Contains(s.Labels, label) })
}

func labelsOf(found []*scenario.Scenario) []string {
	var labels []string
	for _, s := range found {
		labels = append(labels, s.Labels...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// loader gathers scenarios and problems. A file that several arguments name is read once.
type loader struct {
	found    []*scenario.Scenario
	problems scenario.Problems
	seen     map[string]bool
}

// report is for flags, which have no line.
func (l *loader) report(subject, message string) {
	l.problems = append(l.problems, scenario.Problem{File: subject, Message: message})
}

func (l *loader) checkChoices(flag string, given, choices []string, message string) {
	for _, word := range given {
		if !slices.Contains(choices, word) {
			l.report(flag+" "+word, message+suggest.Hint(word, choices))
		}
	}
}

func (l *loader) checkNames(chosen []*scenario.Scenario) {
	files := map[string]string{}
	for _, s := range chosen {
		if first, taken := files[s.Name]; taken {
			l.problems = append(l.problems, s.Problem("name", "the name %q is already taken by %s", s.Name, first))
		} else {
			files[s.Name] = s.Source.File
		}
	}
}

func (l *loader) add(identity, file string, load func(string) (*scenario.Scenario, error)) {
	if l.seen[identity] {
		return
	}
	l.seen[identity] = true
	if s, err := load(file); err != nil {
		l.problems = append(l.problems, problemsIn(file, err)...)
	} else {
		l.found = append(l.found, s)
	}
}

func (l *loader) addFile(file string) {
	identity, err := filepath.Abs(file)
	if err != nil {
		l.problems = append(l.problems, problemsIn(file, err)...)
		return
	}
	l.add(identity, file, scenario.Load)
}

func (l *loader) addEmbedded(wanted func(file string) bool) (matched bool) {
	for _, file := range embeddedPaths() {
		if wanted(file) {
			l.add(file, file, loadEmbedded)
			matched = true
		}
	}
	return matched
}

// addArg prefers what is on disk to what is built in.
func (l *loader) addArg(arg string) {
	info, err := os.Stat(arg)
	switch {
	case err == nil && info.IsDir():
		l.addFolder(arg)
	case err == nil:
		l.addFile(arg)
	case !errors.Is(err, fs.ErrNotExist):
		l.problems = append(l.problems, problemsIn(arg, err)...)
	case !l.addEmbedded(func(file string) bool { return slices.Contains(namesOf(file), arg) }):
		l.problems = append(l.problems, yamlfile.AtStart(arg, "no such file, folder, built-in scenario or topic%s", hintFor(arg)))
	}
}

// namesOf gives an embedded file's topic and its scenario's name.
func namesOf(file string) []string {
	return []string{path.Dir(file), strings.TrimSuffix(path.Base(file), ".yaml")}
}

func hintFor(arg string) string {
	if slices.Contains(Profiles, arg) {
		return "; for the profile, write --profile " + arg
	}
	var choices []string
	for _, file := range embeddedPaths() {
		choices = append(choices, namesOf(file)...)
	}
	slices.Sort(choices)
	choices = slices.Compact(choices)
	folder, base := filepath.Split(arg)
	entries, _ := os.ReadDir(filepath.Dir(arg)) // an unreadable folder only has nothing to suggest
	var siblings []string
	for _, entry := range entries {
		siblings = append(siblings, entry.Name())
	}
	if sibling := suggest.Closest(base, siblings); sibling != "" {
		return fmt.Sprintf("; did you mean %q?", folder+sibling)
	}
	if name := suggest.Closest(arg, choices); name != "" {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}

func (l *loader) addFolder(folder string) {
	files, err := scenarioFiles(folder)
	switch {
	case err != nil:
		l.problems = append(l.problems, problemsIn(folder, err)...)
	case len(files) == 0:
		l.problems = append(l.problems, yamlfile.AtStart(folder, "this folder holds no .yaml or .yml file"))
	}
	for _, file := range files {
		l.addFile(file)
	}
}

// scenarioFiles lists the YAML files under a folder. It leaves out what is hidden, and the output of
// earlier runs, which holds a copy of each scenario.
func scenarioFiles(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		file := filepath.Join(folder, entry.Name())
		switch extension := strings.ToLower(filepath.Ext(file)); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && !isOutput(file):
			inside, err := scenarioFiles(file)
			if err != nil {
				return nil, err
			}
			files = append(files, inside...)
		case !entry.IsDir() && (extension == ".yaml" || extension == ".yml"):
			files = append(files, file)
		}
	}
	return files, nil
}

// isOutput recognizes an output folder, or the folder of one run.
func isOutput(folder string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	}
	return has("history.jsonl") || has("report.json") && has("junit.xml")
}
