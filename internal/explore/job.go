package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/reports"
)

// Job is all that drainlab explore, or drainlab shrink, is told.
type Job struct {
	// Lab must have a Progress.
	Lab suite.Config
	// Seed chooses Explore's scenarios, and is the seed of Shrink's runs.
	Seed uint64
	// For bounds Explore's search, and ShrinkFor all the shrinking after it.
	For, ShrinkFor time.Duration
	// Parallel is the most runs at once. 0 means as many as the machine has room for.
	Parallel int
	// Repeat is how often a shrunk scenario is run, to see how often it fails.
	Repeat int
	// FailFast ends the search at the first new failure.
	FailFast bool
	// Out and Overwrite are as for suite.NewOutput.
	Out       string
	Overwrite bool
}

// session is a job under way.
type session struct {
	run      func(context.Context, suite.Run) *suite.Outcome
	parallel int
	out      *suite.Output
	progress *reports.Progress

	mu           sync.Mutex
	summary      *Summary
	results      []reports.Result
	errorsInARow int
}

func (s *session) note(format string, args ...any) { s.progress.Note(fmt.Sprintf(format, args...)) }

// Explore searches, and shrinks what it finds. If ctx ends first, what was found is still saved.
func (j Job) Explore(ctx context.Context) (*Summary, error) {
	return j.work(ctx, nil, nil, func(s *session) error {
		s.note("Exploring with seed %d for %s, %d runs at once", j.Seed, j.For, s.parallel)
		return s.search(ctx, j)
	})
}

// Shrink runs a scenario file, in the modes given or else in its own, and shrinks its first failure.
func (j Job) Shrink(ctx context.Context, path string, modes []scenario.Mode) (*Summary, error) {
	loaded, err := scenario.Load(path)
	if err != nil {
		return nil, err
	}
	plan, err := suite.NewPlan([]*scenario.Scenario{loaded}, suite.PlanOptions{Modes: modes, Repeat: j.Repeat, Seed: j.Seed})
	if err != nil {
		return nil, err
	}
	return j.work(ctx, plan.Runs, plan.Pins, func(s *session) error {
		s.note("Running %s until it fails, at most %d times in each mode", path, j.Repeat)
		return s.reproduce(ctx, plan.Runs)
	})
}

// work opens a lab and an output folder, calls find, and then shrinks and saves its findings.
func (j Job) work(ctx context.Context, planned []suite.Run, pins []install.Pin, find func(*session) error) (summary *Summary, err error) {
	lab, err := suite.Open(ctx, j.Lab, pins...)
	if err != nil {
		return nil, err
	}
	report, _, err := lab.Work(planned, j.Out, j.Overwrite, func(out *suite.Output) (*reports.Report, error) {
		room, err := lab.Start(ctx)
		if err != nil {
			return nil, err
		}
		summary = &Summary{Version: reports.FormatVersion, Tested: lab.Tested(j.Seed), Dir: out.Dir}
		s := &session{run: lab.Run, parallel: min(room, cmp.Or(j.Parallel, room)), out: out, progress: j.Lab.Progress, summary: summary}
		started := time.Now()
		err = errors.Join(find(s), s.refineAll(ctx, j))
		summary.Interrupted = ctx.Err() != nil
		report := &reports.Report{Tested: summary.Tested, Started: started, Seconds: time.Since(started).Round(time.Second).Seconds(), Results: s.results}
		out.WriteReport(report)
		return report, errors.Join(err, out.WriteFile(summaryFile, summary.writeJSON))
	})
	if err == nil && report.Error != "" {
		err = errors.New(report.Error)
	}
	return summary, err
}

// reproduce makes the runs until one fails, and files the first failure of that one.
func (s *session) reproduce(ctx context.Context, runs []suite.Run) error {
	s.summary.Shrinking = true
	slices.SortStableFunc(runs, func(a, b suite.Run) int { return cmp.Compare(a.Repeat, b.Repeat) })
	for batch := range slices.Chunk(runs, s.parallel) {
		for _, t := range s.tryAll(ctx, batch) {
			if err := s.out.Save(t.Outcome); err != nil {
				return err
			}
			s.results = append(s.results, t.Result)
			switch {
			case len(t.failures) > 0:
				s.summary.Runs.Failed++
				if len(s.summary.New) == 0 {
					finding := &Finding{Runs: 1}
					finding.take(t, t.failures[0])
					// The user's own deadline was missed, however seldom that repeats.
					finding.onlyLate = false
					s.summary.New = []*Finding{finding}
				}
			case t.Result.Verdict == check.KnownDefect:
				s.summary.Runs.Known++
			case t.judged():
				s.summary.Runs.Passed++
			case t.Events.Whole():
				s.summary.Runs.Starved++
			default:
				s.summary.Runs.Errors++
			}
		}
		if len(s.summary.New) > 0 || ctx.Err() != nil {
			break
		}
	}
	return nil
}

// tryAll makes the runs, as many at once as the session may.
func (s *session) tryAll(ctx context.Context, runs []suite.Run) []*trial {
	trials := make([]*trial, len(runs))
	var running errgroup.Group
	running.SetLimit(s.parallel)
	for i, run := range runs {
		running.Go(func() error { trials[i] = s.try(ctx, run); return nil })
	}
	_ = running.Wait() // What goes wrong in a run is in its trial.
	return trials
}
