package explore

import (
	"context"
	"regexp"
	"slices"

	"github.com/drainlab/drainlab/harness/check"
	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
)

// Cause is the way in which a run failed. Failures with one Cause are one finding.
type Cause struct {
	Check string `json:"check"`
	Cause string `json:"cause"`
	// Known names the suite's scenario that lists the defect, if the failure has its signature.
	Known string `json:"known,omitempty"`
}

func (c Cause) String() string { return c.Check + ": " + c.Cause }

// failure is a check's failure, told from the known defects.
type failure struct {
	check.Failure
	known string
}

func (f failure) cause() Cause { return Cause{f.Name, f.Cause, f.known} }

// trial is one run of a scenario, and all that it failed.
type trial struct {
	suite.Run
	*suite.Outcome
	failures []failure
}

func (s *session) try(ctx context.Context, run suite.Run) *trial {
	t := &trial{Run: run, Outcome: s.run(ctx, run)}
	if !t.whole() {
		return t
	}
	for _, f := range check.Failures(run.Scenario, t.Events) {
		t.failures = append(t.failures, failure{f, s.known.recognise(f, t.Events)})
	}
	return t
}

// whole reports that the run went to its end with the harness in order. No other is evidence.
func (t *trial) whole() bool {
	has := func(kind history.Kind) bool {
		return slices.ContainsFunc(t.Events, func(e history.Event) bool { return e.Kind == kind })
	}
	return has(history.Ended) && !has(history.HarnessError)
}

// judged reports that every check of the run has a verdict.
func (t *trial) judged() bool {
	return t.whole() && !slices.ContainsFunc(t.Result.Checks, func(c check.Result) bool { return c.Verdict == check.Inconclusive })
}

// failedAs returns the trial's failure that is like the one in an earlier trial, of this scenario or a larger one.
func (t *trial) failedAs(earlier *trial, like failure) (failure, bool) {
	expectation := like.Line > 0 && like.Name != "noticesHandled"
	// Any expectation fails once nothing prompts the handler, so the notices behind one must stay.
	for kind := range noticeKinds(earlier.Events, like.Node) {
		if expectation && !noticeKinds(t.Events, "")[kind] {
			return failure{}, false
		}
	}
	for _, f := range t.failures {
		if f.cause() == like.cause() && sketch(t.Scenario, f.Line) == sketch(earlier.Scenario, like.Line) {
			return f, true
		}
	}
	return failure{}, false
}

// noticeKinds lists the kinds of the first notice of a node, or of each node, and of any with a hook.
func noticeKinds(events []history.Event, node string) map[string]bool {
	kinds, noticed := map[string]bool{}, map[string]bool{}
	for _, e := range events {
		if e.Kind == history.Notice && (node == "" || e.Node == node) && (!noticed[e.Node] || e.Attrs["hook"] != "") {
			kinds[e.Name+e.Attrs["hook"]], noticed[e.Node] = true, true
		}
	}
	return kinds
}

var nodeNumber = regexp.MustCompile(`-\d+\b`)

// sketch identifies the check on a line in a way that survives the renumbering of nodes.
func sketch(s *scenario.Scenario, line int) string {
	checks := slices.DeleteFunc(s.Checks(), func(c scenario.Check) bool { return c.Line != line })
	return nodeNumber.ReplaceAllString(string(scenario.Marshal(&scenario.Scenario{Expect: checks})), "")
}
