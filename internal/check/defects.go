package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
)

// Stance is what a repository's owners have said of defects.
type Stance struct {
	// Fixed holds the ids of listed defects that no longer excuse anything.
	Fixed []string
	// Accepted holds defects that excuse failures as a scenario's own do, and that --strict does not fail.
	Accepted []scenario.KnownDefect
}

// applicable keeps the defects that can apply to the check, on this release and in this mode.
func (r *run) applicable(result Result, defects []scenario.KnownDefect) (kept []scenario.KnownDefect) {
	for _, d := range defects {
		listed, _ := nth.FindDefect(d.ID)
		d.Why, d.FixedIn = cmp.Or(d.Why, listed.Why), cmp.Or(d.FixedIn, listed.FixedIn)
		if slices.Contains([]string{"", result.Name, result.ID}, d.Check) && d.AppliesIn(r.Mode) && !r.handler.AtLeast(d.FixedIn) {
			kept = append(kept, d)
		}
	}
	return kept
}

// defectOf finds the known defect that accounts for the failure, whether or not it is said to be fixed.
func (r *run) defectOf(known []scenario.KnownDefect, f failure) (found scenario.KnownDefect, ok bool) {
	for _, d := range known {
		switch {
		case !strings.Contains(f.Message, d.Observed):
		case d.Check != "":
			return d, true
		default:
			if shown, ok := r.handler.Recognise(f, r.History); ok && (d.ID == shown.ID || d.ID == scenario.AnyDefect) {
				return scenario.KnownDefect{ID: shown.ID, Why: shown.Why}, true
			}
		}
	}
	return found, false
}

func (r *run) isExcused(known []scenario.KnownDefect, f failure) bool {
	d, ok := r.defectOf(known, f)
	return ok && !slices.Contains(r.stance.Fixed, d.ID)
}

// isAccepted reports that the repository accepts the failure, by its defect's id or by itself.
func (r *run) isAccepted(result Result, known []scenario.KnownDefect, f failure) bool {
	d, _ := r.defectOf(known, f)
	return slices.ContainsFunc(r.applicable(result, r.stance.Accepted), func(a scenario.KnownDefect) bool {
		return a.ID != "" && a.ID == d.ID || a.Check != "" && strings.Contains(f.Message, a.Observed)
	})
}

func (r *Result) name(d scenario.KnownDefect) {
	listed, _ := nth.FindDefect(d.ID)
	r.Defect, r.DefectID, r.Severity = d.Why, listed.ID, string(listed.Severity)
}

// Failure is one way in which a check failed, as if it were the only one.
type Failure struct {
	Result
	// Known is the id of the listed defect that it looks like, whether or not the scenario accepts that.
	Known string
	// Late marks something that did happen, but after its time.
	Late bool
}

// Failures lists the failures of every check, known defects included.
func (j Judgement) Failures() (failures []Failure) {
	for _, result := range j.Checks {
		for _, f := range result.found {
			alone := outcome{expected: result.Expected, failures: []failure{f}}
			shown, _ := j.run.handler.Recognise(f, j.run.History)
			failures = append(failures, Failure{j.run.conclude(Result{Name: result.Name, ID: result.ID, Line: result.Line}, alone, true), shown.ID, f.Late()})
		}
	}
	return failures
}
