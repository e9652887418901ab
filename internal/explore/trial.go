package explore

import (
	"context"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/check"
)

// Cause is the way in which a run failed. Failures with one Cause are one finding.
type Cause struct {
	Check string `json:"check"`
	Cause string `json:"cause"`
	// Known is the id of the listed defect that the failure looks like.
	Known string `json:"known,omitempty"`
}

func (c Cause) String() string { return c.Check + ": " + c.Cause }

type failure = check.Failure

func causeOf(f failure) Cause { return Cause{f.Name, f.Cause, f.Known} }

// trial is one run of a scenario, and all that it failed.
type trial struct {
	suite.Run
	*suite.Outcome
	failures []failure
}

func (s *session) try(ctx context.Context, run suite.Run) *trial {
	t := &trial{Run: run, Outcome: s.run(ctx, run)}
	if t.Events.Whole() {
		t.failures = slices.DeleteFunc(check.Judge(run.Scenario, t.Events).Failures(), func(f failure) bool {
			// A user who shrinks a file has no use for what it already accepts.
			return s.summary.Shrinking && f.Verdict != check.Fail
		})
	}
	return t
}

// judged reports that every check of the run has a verdict.
func (t *trial) judged() bool {
	return t.Events.Whole() && !slices.ContainsFunc(t.Result.Checks, func(c check.Result) bool { return c.Verdict == check.Inconclusive })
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
		if causeOf(f) == causeOf(like) && fingerprint(t.Scenario, f.Line) == fingerprint(earlier.Scenario, like.Line) {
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

// fingerprint identifies the check on a line in a way that survives the renumbering of nodes.
func fingerprint(s *scenario.Scenario, line int) string {
	i := slices.IndexFunc(s.Checks(), func(c scenario.Check) bool { return c.Line == line })
	if i < 0 {
		return ""
	}
	copied, _ := scenario.Reload(s.Source.File, s) // It was valid before.
	only := scenario.Scenario{Expect: copied.Checks()[i : i+1]}
	scenario.Walk(&only, func(name *string) {
		if group, _, isNode := scenario.SplitNodeName(*name); isNode {
			*name = group
		}
	})
	return string(scenario.Marshal(&only))
}
