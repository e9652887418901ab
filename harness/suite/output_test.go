package suite

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/reports"
)

func newOutput(t *testing.T, dir string, overwrite bool) *Output {
	t.Helper()
	out, err := NewOutput(dir, overwrite)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close() })
	return out
}

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func expectFiles(t *testing.T, dir, want string) {
	t.Helper()
	var names []string
	ok(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && name != manifestFile {
			names = append(names, name)
		}
		return err
	}))
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestOverwritingRemovesOnlyOurOwnFilesAndOnlyWhenItMust(t *testing.T) {
	dir := t.TempDir()
	first := newOutput(t, dir, false)
	ok(t, first.WriteBytes("a/one", nil), first.WriteBytes("b/c/two", nil), first.WriteBytes(reports.FileName, nil))
	if _, err := NewOutput(dir, true); !IsBadInput(err) || !strings.Contains(err.Error(), "another drainlab") {
		t.Errorf("a folder in use gave %v", err)
	}
	ok(t, first.Close(), os.WriteFile(filepath.Join(dir, "a", "notes"), nil, 0o600))

	if _, err := NewOutput(dir, false); !errors.Is(err, ErrOccupied) || !IsBadInput(err) {
		t.Errorf("an occupied folder gave %v", err)
	}
	ok(t, newOutput(t, dir, true).Close())
	expectFiles(t, dir, "a a/notes a/one b b/c b/c/two report.json")

	second := newOutput(t, dir, true)
	ok(t, second.WriteBytes("three", nil))
	if err := second.WriteBytes("a/notes", nil); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing over the user's file gave %v", err)
	}
	ok(t, second.Close(), newOutput(t, dir, true).WriteBytes("four", nil))
	expectFiles(t, dir, "a a/notes four")
}

func TestAnothersReportIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "junit.xml"), nil, 0o600))
	if _, err := NewOutput(dir, true); !IsBadInput(err) || !strings.Contains(err.Error(), "junit.xml") {
		t.Errorf("got %v", err)
	}
}

func TestAManifestCannotReachOutOfItsFolder(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	ok(t, os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(parent, "precious"), nil, 0o600),
		os.WriteFile(filepath.Join(dir, manifestFile), []byte("../precious\n"), 0o600))
	_ = newOutput(t, dir, true).WriteBytes("new", nil) // It may refuse or carry on.
	if !exists(filepath.Join(parent, "precious")) {
		t.Error("a file outside the folder was removed")
	}
}

func TestDefaultFoldersNeverCollide(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second := newOutput(t, "", false), newOutput(t, "", false)
	if first.Dir == second.Dir || filepath.Dir(second.Dir) != DefaultOutput {
		t.Errorf("got %s and %s", first.Dir, second.Dir)
	}
}

func TestAFullDiskNamesTheCauseAndLeavesNoHalfFile(t *testing.T) {
	out := newOutput(t, t.TempDir(), false)
	err := out.WriteFile("half", func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, syscall.ENOSPC)
	})
	if !errors.Is(err, syscall.ENOSPC) || IsBadInput(err) {
		t.Errorf("got %v", err)
	}
	expectFiles(t, out.Dir, "")
}

func TestARunsFolderIsAllThatJudgeNeeds(t *testing.T) {
	s := parse(t, "a", "imds", 1)
	lab := &Lab{build: &build.Build{Version: "v1.2.3"}, config: Config{Cluster: Local}}
	outcome := lab.newOutcome(Run{Scenario: s, Mode: scenario.IMDS, Repeat: 1, Seed: 5}).judge(context.Background(), []history.Event{
		{Kind: history.Began, Attrs: map[string]string{"mode": "imds", "kubernetesVersion": "v1.35.4"}},
		{Kind: history.NodeJoined, Node: "spot-0"},
		{Kind: history.Log, Node: "spot-0", Pod: "h", Text: "one"},
		{Kind: history.Log, Node: "spot-0", Pod: "h#2", Text: "another pod"},
		{Kind: history.Log, Node: "spot-0", Pod: "h", Text: "two"},
		{At: 1, Kind: history.Ready},
		{At: 2, Kind: history.Cordoned, Node: "spot-0", By: history.Handler},
		{At: 3, Kind: history.Ended},
	}, 0)
	out := newOutput(t, t.TempDir(), false)
	ok(t, out.Save(outcome))
	dir := filepath.Join(out.Dir, "a-imds-2")
	expectFiles(t, dir, "handler.spot-0.h.log handler.spot-0.h_2.log history.jsonl run.json scenario.yaml")
	for name, want := range map[string]string{"handler.spot-0.h.log": "one\ntwo\n", scenarioFile: string(s.Source.Text)} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}

	saved, err := Judge(t.Context(), dir, "", false)
	ok(t, err)
	got, want := saved.Report.Results[0], outcome.Result
	if got.Verdict != reports.Fail || got.Title() != want.Title() || got.Seed != want.Seed || got.Command != want.Command || saved.Report.Tested != outcome.Tested {
		t.Errorf("judged again:\n%+v\nat first:\n%+v", saved.Report, outcome)
	}
	if excerpt := got.Excerpts[8]; !slices.Equal(excerpt, []string{"- untouched:   # a comment", "    node: spot-0"}) {
		t.Errorf("the excerpt is %q", excerpt)
	}
}

func TestAScenarioThatIsNotItsTextIsSavedWhole(t *testing.T) {
	s := parse(t, "a", "imds", 1)
	s.NodeGroups[0].Count = 3
	saved, err := scenario.Parse(scenarioFile, standalone(s))
	if err != nil || saved.NodeGroups[0].Count != 3 {
		t.Errorf("saved as %s: %v", standalone(s), err)
	}
}
