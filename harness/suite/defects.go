package suite

import (
	"fmt"
	"slices"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/repofile"
	"github.com/drainlab/drainlab/reports"
)

// stanceOn gives what the repository's file says of the defects that a scenario could show.
func stanceOn(file repofile.File, s *scenario.Scenario) (stance check.Stance) {
	for _, d := range file.Defects {
		if d.Fixed {
			stance.Fixed = append(stance.Fixed, d.ID)
		} else if d.Scenario == "" || d.Scenario == s.Name {
			stance.Accepted = append(stance.Accepted, d.KnownDefect)
		}
	}
	return stance
}

// staleEntries warns of each accepted defect that this run was written to show, and did not.
func staleEntries(file repofile.File, s *scenario.Scenario, result reports.Result) (warnings []string) {
	for _, d := range file.Defects {
		applies := func(known scenario.KnownDefect) bool { return known.AppliesIn(scenario.Mode(result.Mode)) }
		expected := d.Scenario == s.Name && applies(d.KnownDefect) || d.ID == s.Name && slices.ContainsFunc(s.KnownDefects, applies)
		shown := slices.ContainsFunc(result.Checks, func(c reports.Check) bool {
			return c.Accepted && (d.ID != "" && c.DefectID == d.ID || d.Check != "" && (c.Name == d.Check || c.ID == d.Check))
		})
		if !d.Fixed && expected && !shown && result.Judged() {
			warnings = append(warnings, fmt.Sprintf("%s:%d: this accepted defect did not show, so the entry is stale; mark it fixed, or remove it", file.Name, d.Line))
		}
	}
	return warnings
}

// findDefects reads the file that is named, or else the one in the handler's checkout or the working folder's.
func findDefects(name, handler string) (repofile.File, error) {
	if !exists(handler) {
		handler = "."
	}
	return repofile.Find(name, []string{handler})
}
