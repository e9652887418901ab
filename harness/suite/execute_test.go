package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/reports"
)

// Scripts for a stage's attempts, beside the verdicts.
const (
	starved  reports.Verdict = "starved"
	hangs    reports.Verdict = "hangs"
	tooLarge reports.Verdict = "too large"
)

// stage runs an execution whose runs take one second of synctest's clock, and end as their scripts say.
type stage struct {
	*execution
	plan   *Plan
	screen strings.Builder

	lock         sync.Mutex
	scripts      map[string][]reports.Verdict
	active, peak int
	log          []string
}

// newStage has a scenario for each script: a, b, c and so on.
func newStage(t *testing.T, options Options, scripts ...[]reports.Verdict) *stage {
	s := &stage{scripts: map[string][]reports.Verdict{}}
	var selected []*scenario.Scenario
	for i, script := range scripts {
		name := string(rune('a' + i))
		s.scripts[name], selected = script, append(selected, parse(t, name, "imds", 1))
	}
	s.plan = planOf(t, PlanOptions{}, selected...)
	lab := &Lab{build: &build.Build{}, config: Config{Cluster: Local, Progress: reports.NewProgress(&s.screen)}}
	s.execution = newExecution(lab, s.plan, newOutput(t, t.TempDir(), false), options)
	s.run = s.act
	return s
}

func (s *stage) act(ctx context.Context, run Run) *Outcome {
	name := run.Scenario.Name
	s.lock.Lock()
	verdict := s.scripts[name][0]
	s.scripts[name] = s.scripts[name][1:]
	s.active++
	s.peak = max(s.peak, s.active)
	s.log = append(s.log, fmt.Sprintf("%s among %d", name, s.active))
	s.lock.Unlock()
	defer func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		s.active--
	}()

	outcome := s.lab.newOutcome(run)
	outcome.Events = []history.Event{{Kind: history.Began}}
	switch verdict {
	case tooLarge:
		return s.lab.newOutcome(run).notRun(ctx, fmt.Errorf("9 nodes: %w", cluster.ErrTooLarge))
	case hangs:
		<-ctx.Done()
		return outcome.judge(ctx, outcome.Events, 0)
	case starved:
		verdict, outcome.Result.Checks = reports.Inconclusive, []reports.Check{{Verdict: reports.Inconclusive, Starved: true}}
	}
	time.Sleep(time.Second)
	outcome.Result.Verdict = verdict
	return outcome
}

func (s *stage) play(t *testing.T, ctx context.Context, parallel int, want string) {
	t.Helper()
	s.runAll(ctx, s.plan.Runs, parallel)
	s.report.Sort()
	var got []string
	for _, r := range s.report.Results {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(r.Verdict, " ", r.Folders(), " ", r.Message)), " "))
		for _, folder := range r.Folders() {
			if !exists(filepath.Join(s.out.Dir, folder, history.FileName)) {
				t.Errorf("%s has no history", folder)
			}
		}
	}
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func once(verdict reports.Verdict) []reports.Verdict { return []reports.Verdict{verdict} }

func TestRunsOverlapUpToTheLimitAndAreNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{}, once(reports.Fail), once(reports.Inconclusive), once(reports.Error), once(reports.Pass), once(tooLarge))
		s.play(t, t.Context(), 3, `fail [a-imds]
inconclusive [b-imds]
error [c-imds]
pass [d-imds]
skipped [] 9 nodes: too large for this cluster`)
		if s.peak != 3 {
			t.Errorf("%d ran at once, want 3", s.peak)
		}
	})
}

func TestAStarvedRunIsTriedOnceMoreAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{}, []reports.Verdict{starved, reports.Pass}, []reports.Verdict{starved, starved}, once(reports.Pass))
		s.play(t, t.Context(), 3, `pass [a-imds-again a-imds]
inconclusive [b-imds-again b-imds]
pass [c-imds]`)
		if again := strings.Join(s.log[3:], ","); strings.Count(again, "among 1") != 2 {
			t.Errorf("the second attempts were %s", again)
		}
		if strings.Count(s.screen.String(), "run again alone") != 2 {
			t.Errorf("the user saw:\n%s", &s.screen)
		}
	})
}

func TestFailFastStopsTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{FailFast: true}, once(reports.KnownDefect), once(hangs), once(reports.Fail), once(reports.Pass))
		s.play(t, t.Context(), 2, `known-defect [a-imds]
inconclusive [b-imds] cut short: --fail-fast, after c/imds failed
fail [c-imds]
inconclusive [] not run: --fail-fast, after c/imds failed`)
	})
}

func TestAnInterruptKeepsWhatHasFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errors.New("Ctrl-C"))
		defer cancel()
		s := newStage(t, Options{}, once(reports.Pass), once(starved), once(hangs), once(reports.Pass))
		s.play(t, ctx, 1, `pass [a-imds]
inconclusive [b-imds]
inconclusive [c-imds] cut short: Ctrl-C
inconclusive [] not run: Ctrl-C`)
	})
}

func TestAFolderThatCannotBeWrittenStopsTheRunsButKeepsTheirVerdicts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{}, once(reports.Pass), once(reports.Pass), once(reports.Pass))
		if err := os.WriteFile(filepath.Join(s.out.Dir, "b-imds"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		s.play(t, t.Context(), 1, `pass [a-imds]
pass []
inconclusive [] not run: results cannot be saved`)
		if !strings.Contains(s.report.Error, "cannot write") || s.report.ExitCode() != reports.ExitNoVerdict {
			t.Errorf("exit code %d, error %q", s.report.ExitCode(), s.report.Error)
		}
	})
}
