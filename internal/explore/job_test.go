package explore

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSession(t *testing.T) *session {
	t.Helper()
	out, err := suite.NewOutput(t.TempDir(), false)
	ok(t, err)
	t.Cleanup(func() { ok(t, out.Close()) })
	return &session{parallel: 6, out: out, progress: reports.NewProgress(io.Discard), summary: &Summary{}}
}

// withRealHandler gives the session a lab, whose runs are made again while the machine starves them.
func (s *session) withRealHandler(t *testing.T) *session {
	t.Helper()
	lab, err := suite.Open(t.Context(), suite.Config{Executable: testbin.Path(t)})
	ok(t, err)
	t.Cleanup(func() { ok(t, lab.Close()) })
	s.run = func(ctx context.Context, run suite.Run) (outcome *suite.Outcome) {
		for range 4 {
			outcome = lab.Run(ctx, run)
			if !slices.ContainsFunc(outcome.Result.Checks, func(c check.Result) bool { return c.Starved }) {
				break
			}
		}
		return outcome
	}
	return s
}

// unexcused gives a suite's scenario as explore would judge it.
func unexcused(t *testing.T, name string) suite.Run {
	t.Helper()
	selected, err := scenarios.Select(scenarios.Selection{Args: []string{name}})
	ok(t, err)
	s := *selected[0]
	s.KnownDefects, s.Expect = []scenario.KnownDefect{{ID: scenario.AnyDefect}}, []scenario.Check{{NoticesHandled: &scenario.NoticesHandled{}}}
	s.Timeout = max(s.Timeout, 15*time.Second)
	if s.Handler.Values["taintNode"] != nil && s.Handler.Mode[0] == scenario.QueueMode {
		// A fault is excused until the redelivery, which must come before the timeout.
		s.Handler.Values["sqsMsgVisibilityTimeoutSec"] = 2
	}
	parsed, err := scenario.Reload(s.Name+".yaml", &s)
	ok(t, err)
	return suite.Run{Scenario: parsed, Mode: parsed.Handler.Mode[0]}
}

func TestEachSignatureFitsItsOwnScenario(t *testing.T) {
	t.Parallel()
	s := newSession(t).withRealHandler(t)
	var runs []suite.Run
	for _, defect := range nth.Defects {
		if defect.Recognisable() {
			runs = append(runs, unexcused(t, defect.ID))
		}
	}
	for _, trial := range s.tryAll(t.Context(), runs) {
		failures := slices.DeleteFunc(trial.failures, func(f failure) bool { return f.Cause == check.NothingToJudge })
		if len(failures) == 0 {
			t.Errorf("%s: no failure; the run is %s: %s", trial.Title(), trial.Result.Verdict, trial.Result.Message)
		}
		for _, f := range failures {
			if f.Known != trial.Scenario.Name || f.Verdict != check.KnownDefect {
				t.Errorf("%s: %q is taken for %q", trial.Title(), f.Message, f.Known)
			}
		}
	}
}

func TestAKnownDefectHidesNoOtherFailure(t *testing.T) {
	t.Parallel()
	s := newSession(t).withRealHandler(t)
	genuine := s.try(t.Context(), unexcused(t, "one-health-event-drains-every-instance"))
	ok(t, s.record(genuine, 0, false))
	if len(s.summary.Known) != 1 || s.summary.ExitCode() != reports.ExitPassed || s.results[0].Verdict != check.KnownDefect {
		t.Fatalf("the defect alone gives %+v", s.summary)
	}

	// The one node that the defect spares now has no cordon either: the same check, and the same cause.
	damaged := *genuine.Outcome
	damaged.Result.Name, damaged.Result.Folder = "damaged", ""
	damaged.Events = slices.DeleteFunc(slices.Clone(genuine.Events), func(e history.Event) bool { return e.Kind == history.Cordoned })
	s.run = func(context.Context, suite.Run) *suite.Outcome { return &damaged }
	ok(t, s.record(s.try(t.Context(), genuine.Run), 0, false))
	if f := s.summary.find(Cause{Check: "noticesHandled", Cause: nth.NotCordoned}); f == nil || !strings.Contains(f.Message, "pool-0") {
		t.Errorf("the other failure gives %+v", s.summary.New)
	}

	// Neither a broken run nor a cut one is evidence.
	before := s.summary.Runs
	damaged.Result.Name = "cut"
	damaged.Events = slices.DeleteFunc(damaged.Events, func(e history.Event) bool { return e.Kind == history.Ended })
	ok(t, s.record(s.try(t.Context(), genuine.Run), 0, false))
	if before.Errors++; s.summary.Runs != before {
		t.Errorf("a run with no end is counted as %s", s.summary.Runs)
	}

	// What was found is saved even if the user has had enough.
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	ok(t, s.refineAll(ctx, Job{ShrinkFor: time.Minute, Repeat: 2}))
	if _, err := scenario.Load(filepath.Join(s.out.Dir, "found", "not-cordoned.yaml")); err != nil || s.summary.ExitCode() != reports.ExitFailed {
		t.Errorf("after an interrupt: exit code %d, %v", s.summary.ExitCode(), err)
	}
}

func TestExitCodes(t *testing.T) {
	for want, summaries := range map[int][]Summary{
		reports.ExitPassed:    {{Runs: Tally{Passed: 2, Starved: 1}}, {Runs: Tally{Known: 1}}},
		reports.ExitFailed:    {{New: []*Finding{{}}, Interrupted: true}},
		reports.ExitNoVerdict: {{}, {Runs: Tally{Passed: 1, Starved: 1, Errors: 1}}, {Runs: Tally{Passed: 9}, Interrupted: true}},
	} {
		for _, summary := range summaries {
			if got := summary.ExitCode(); got != want {
				t.Errorf("%+v: got %d, want %d", summary, got, want)
			}
		}
	}
}

func TestAUsersScenarioShrinksToItsFailure(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "mine.yaml")
	ok(t, os.WriteFile(path, []byte(`
version: 1
name: mine
handler: {mode: queue, values: {podTerminationGracePeriod: 1, taintNode: true}}
nodeGroups: [{name: spot, count: 3}]
workloads:
  - {name: other, startOn: [spot-0]}
  - {name: web, startOn: [spot-2]}
steps:
  - rebalanceRecommendation: {node: spot-0}
  - wait: 1s
  - spotInterruption: {node: spot-2}
expect:
  - untouched: {node: spot-1}
  - evictedGracefully: {workload: web}
timeout: 20s
`), 0o666))
	lab := suite.Config{Executable: testbin.Path(t), Progress: reports.NewProgress(io.Discard)}
	summary, err := Job{Lab: lab, ShrinkFor: 5 * time.Minute, Repeat: 2, Parallel: 4, Out: t.TempDir()}.Shrink(t.Context(), path, nil)
	ok(t, err)
	if len(summary.New) != 1 || summary.New[0].Cause.Cause != "grace period cut short" || summary.New[0].Failed == 0 {
		t.Fatalf("got %+v", summary)
	}
	got, err := scenario.Load(summary.New[0].File)
	ok(t, err)
	if len(got.Steps)+len(got.Workloads)+len(got.Handler.Values)+len(got.Expect)+got.NodeGroups[0].Count != 5 {
		t.Errorf("got\n%s", got.Source.Text)
	}
}
