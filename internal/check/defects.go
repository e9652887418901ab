package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
)

// acceptedFor lists the scenario's known defects that can apply to the check, on this release and in this mode.
func (r *run) acceptedFor(result Result) (accepted []scenario.KnownDefect) {
	for _, d := range r.Scenario.KnownDefects {
		listed, _ := nth.FindDefect(d.ID)
		d.Why, d.FixedIn = cmp.Or(d.Why, listed.Why), cmp.Or(d.FixedIn, listed.FixedIn)
		if slices.Contains([]string{"", result.Name, result.ID}, d.Check) && (d.Mode == "" || d.Mode == r.Mode) && !r.handler.AtLeast(d.FixedIn) {
			accepted = append(accepted, d)
		}
	}
	return accepted
}

// excuse describes the accepted defect that accounts for the failure, or returns "".
func (r *run) excuse(accepted []scenario.KnownDefect, f failure) string {
	for _, d := range accepted {
		switch {
		case !strings.Contains(f.Message, d.Observed):
		case d.Check != "":
			return d.Why
		default:
			if shown, ok := r.handler.Recognise(f, r.History); ok && (d.ID == shown.ID || d.ID == scenario.AnyDefect) {
				return shown.Why
			}
		}
	}
	return ""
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
