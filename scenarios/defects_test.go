package scenarios

import (
	"bytes"
	"os"
	"testing"

	"github.com/drainlab/drainlab/internal/nth"
)

func TestEachListedDefectHasItsScenarioAndItsRowInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/suite.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, defect := range nth.Defects {
		selected, err := Select(Selection{Args: []string{defect.ID}})
		if err != nil || len(selected[0].KnownDefects) == 0 || selected[0].KnownDefects[0].ID != defect.ID {
			t.Fatalf("no scenario of its name lists %s: %v", defect.ID, err)
		}
		if defect.Severity == nth.Severe && !hasAny(selected[0], []string{"core"}) {
			t.Errorf("%s is severe, so it belongs in core", defect.ID)
		}
		if !bytes.Contains(manual, []byte("["+defect.ID+"]")) {
			t.Errorf("docs/suite.md lacks %s", defect.ID)
		}
	}
}

func TestNoKnownDefectExcusesWhateverItsCheckFinds(t *testing.T) {
	all, err := Select(Selection{Profiles: Profiles})
	if err != nil || len(all) == 0 {
		t.Fatal(err)
	}
	for _, s := range all {
		for _, d := range s.KnownDefects {
			if d.Check != "" && d.Observed == "" {
				t.Errorf("%s: the defect of %s needs observed", s.Name, d.Check)
			}
		}
	}
}
