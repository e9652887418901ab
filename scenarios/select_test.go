package scenarios

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const example = "spot-drains-only-its-node"

func TestEveryEmbeddedFileIsSound(t *testing.T) {
	seen := map[string]bool{}
	for _, file := range embeddedPaths() {
		s, err := loadEmbedded(file)
		if err != nil {
			t.Error(err)
			continue
		}
		switch {
		case s.Name != namesOf(file)[1]:
			t.Errorf("%s holds the scenario %s", file, s.Name)
		case seen[s.Name]:
			t.Errorf("%s: another topic has a scenario of this name", file)
		case !hasAny(s, Profiles):
			t.Errorf("%s is in no profile", file)
		}
		seen[s.Name] = true
	}
	if !seen[example] {
		t.Errorf("%s is not embedded", example)
	}
}

func scenarioText(name, labels string) string {
	return fmt.Sprintf("version: 1\nname: %s\nlabels: [%s]\nsteps: [wait: 1s]\n", name, labels)
}

// inFolder moves the test to a new folder with these files.
func inFolder(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func selectNames(t *testing.T, selection Selection) []string {
	t.Helper()
	chosen, err := Select(selection)
	if err != nil {
		t.Fatalf("%+v: %v", selection, err)
	}
	var names []string
	for _, s := range chosen {
		names = append(names, s.Name)
	}
	return names
}

func TestSelectEmbedded(t *testing.T) {
	inFolder(t, nil)
	if bare, core := selectNames(t, Selection{}), selectNames(t, Selection{Profiles: []string{"core"}}); !slices.Equal(bare, core) {
		t.Errorf("nothing gives %v, but core is %v", bare, core)
	}
	for _, selection := range []Selection{{}, {Args: []string{"spot"}}, {Labels: []string{"targeting"}}} {
		if names := selectNames(t, selection); !slices.Contains(names, example) {
			t.Errorf("%+v gives %v", selection, names)
		}
	}
	if names := selectNames(t, Selection{Args: []string{example, example}}); !slices.Equal(names, []string{example}) {
		t.Errorf("by name: %v", names)
	}
}

func TestSelectFiles(t *testing.T) {
	inFolder(t, map[string]string{
		"mine/a.yaml": scenarioText("a", "core, fast"), "mine/deep/b.yml": scenarioText("b", "extended, fast"), "mine/c.YAML": scenarioText("c", "slow"),
		"mine/notes.txt": "", "mine/.github/ci.yml": "on: push", "d.json": `{"version": 1, "name": "d", "steps": [{"wait": "1s"}]}`,
		"mine/out/report.json": "", "mine/out/junit.xml": "", "mine/out/a/scenario.yaml": scenarioText("a", ""),
		"mine/cut-short/a/history.jsonl": "", "mine/cut-short/a/scenario.yaml": scenarioText("a", ""),
	})
	for want, selection := range map[string]Selection{
		"a c b":        {Args: []string{"mine"}},
		"d b a c":      {Args: []string{"d.json", "./mine/deep/b.yml", "mine/"}},
		"a b":          {Args: []string{"mine"}, Profiles: []string{"core", "extended"}},
		"b":            {Args: []string{"mine"}, Profiles: []string{"extended"}, Labels: []string{"fast", "slow"}},
		"a":            {Args: []string{"mine/cut-short/a"}},
		example + " d": {Args: []string{example, "d.json"}},
	} {
		if got := strings.Join(selectNames(t, selection), " "); got != want {
			t.Errorf("%+v gives %q, want %q", selection, got, want)
		}
	}
}

func TestSelectRefuses(t *testing.T) {
	inFolder(t, map[string]string{
		"twins/a.yaml": scenarioText("a", "fast"), "twins/b.yaml": scenarioText("a", ""),
		"bad/a.yaml": scenarioText("A", ""), "bad/b.yaml": "", "empty/notes.txt": "",
	})
	for _, c := range []struct {
		selection Selection
		want      []string
	}{
		{Selection{Args: []string{"twins"}}, []string{`twins/b.yaml:2:7: the name "a" is already taken by twins/a.yaml`}},
		{Selection{Args: []string{"bad", "absent"}}, []string{"absent:1:1: no such file", "bad/a.yaml:2:7: ", "bad/b.yaml:1:1: the file is empty"}},
		{Selection{Args: []string{"empty"}}, []string{"empty:1:1: this folder holds no .yaml or .yml file"}},
		{Selection{Args: []string{"bad/a.yaml/b.yaml"}}, []string{"bad/a.yaml/b.yaml:1:1: not a directory"}},
		{Selection{Args: []string{"spot-drains-only-it-node"}}, []string{`did you mean "` + example + `"?`}},
		{Selection{Args: []string{"twins/a.yml"}}, []string{`did you mean "twins/a.yaml"?`}},
		{Selection{Args: []string{"core"}}, []string{"write --profile core"}},
		{Selection{Profiles: []string{"regression"}}, []string{`--profile regression: no such profile; did you mean "regressions"?`}},
		{Selection{Args: []string{"twins/a.yaml"}, Labels: []string{"fast", "fats"}}, []string{`--label fats: `, `did you mean "fast"?`}},
		{Selection{Args: []string{"twins/a.yaml"}, Profiles: []string{"core"}}, []string{"twins/a.yaml --profile core: this selects no scenario"}},
	} {
		_, err := Select(c.selection)
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got %v, want %q", c.selection, err, want)
			}
		}
	}
}

func BenchmarkSelect150Files(b *testing.B) {
	text, err := files.ReadFile("spot/" + example + ".yaml")
	if err != nil {
		b.Fatal(err)
	}
	copies := map[string]string{}
	for i := range 150 {
		copies[fmt.Sprint(i, ".yaml")] = strings.Replace(string(text), example, fmt.Sprint("copy-", i), 1)
	}
	inFolder(b, copies)
	for b.Loop() {
		if _, err := Select(Selection{Args: []string{"."}}); err != nil {
			b.Fatal(err)
		}
	}
}
