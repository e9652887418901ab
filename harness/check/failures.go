package check

import (
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// Failure is one way in which a check failed. A Result tells only of the first.
type Failure struct {
	Result
	// Events are those that show it. A notice, if one is among them, comes first.
	Events []history.Event
	// Late marks something that did happen, but after its time.
	Late bool
}

// Failures lists every failure for which Judge fails the run, each as if it were the only one.
func Failures(s *scenario.Scenario, events []history.Event) []Failure {
	judged := Judge(s, events).Checks
	if broke := slices.IndexFunc(events, func(e event) bool { return e.Kind == history.HarnessError }); broke >= 0 {
		events = events[:broke]
	}
	r := index(s, events)
	awaits := len(judged) - len(s.Expect) - len(rules)
	var failures []Failure
	for i, result := range judged {
		var found outcome
		switch {
		case result.Verdict != Fail:
			continue
		case i < awaits:
			failures = append(failures, Failure{Result: result})
			continue
		case i < awaits+len(s.Expect):
			found = r.evaluate(s.Expect[i-awaits])
		default:
			found = r.applyRule(rules[i-awaits-len(s.Expect)])
		}
		for _, f := range found.failures {
			alone := outcome{expected: found.expected, failures: []failure{f}}
			one := Failure{Result: r.conclude(Result{Name: result.Name, ID: result.ID, Line: result.Line}, alone, true)}
			one.Late = f.missed != nil && f.missed.done != forever
			for _, e := range f.events {
				one.Events = append(one.Events, *e)
			}
			if one.Verdict == Fail {
				failures = append(failures, one)
			}
		}
	}
	return failures
}
