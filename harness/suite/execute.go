package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drainlab/drainlab/reports"
)

// Options says how a plan is run.
type Options struct {
	// Parallel is the most runs at once. 0 means as many as the machine has room for.
	Parallel int
	// FailFast stops the other runs at the first failure.
	FailFast bool
	// Keep holds the first failed run's world open until the context ends.
	Keep bool
	// Quiet tells the lab's Progress nothing of the runs.
	Quiet bool
}

// Execute makes the plan's runs and saves each in out; the caller writes the report. Every run gets a
// result, whatever happens. An error means bad input.
func (l *Lab) Execute(ctx context.Context, plan *Plan, out *Output, options Options) (*reports.Report, error) {
	e := newExecution(l, plan, out, options)
	if len(plan.Runs) == 0 {
		return e.report, nil
	}
	parallel, err := l.Start(ctx)
	if IsBadInput(err) {
		return nil, err
	}
	if err != nil {
		for _, run := range plan.Runs {
			e.report.Results = append(e.report.Results, l.newOutcome(run).notRun(ctx, err).Result)
		}
		return e.report, nil
	}
	e.runAll(ctx, plan.Runs, min(parallel, cmp.Or(options.Parallel, parallel)))
	if e.report.Handler.Go = l.build.GoVersion(); l.counters != "" && ctx.Err() == nil {
		if err := l.writeCoverage(ctx, out, e.report); err != nil {
			e.report.Error = cmp.Or(e.report.Error, "coverage: "+err.Error())
		}
	}
	return e.report, nil
}

// execution is one plan being run.
type execution struct {
	Options
	lab      *Lab
	run      func(context.Context, Run) *Outcome
	out      *Output
	progress *reports.Progress
	// stopped ends when no more runs are wanted.
	stopped context.Context
	stop    context.CancelCauseFunc

	mu      sync.Mutex
	report  *reports.Report
	again   []attempt
	holding bool
}

// attempt is a run, and the outcome of its first try if that was starved.
type attempt struct {
	Run
	first *Outcome
}

func newExecution(l *Lab, plan *Plan, out *Output, options Options) *execution {
	progress := l.config.Progress
	if options.Quiet {
		progress = reports.NewProgress(io.Discard)
	}
	return &execution{Options: options, progress: progress, lab: l, run: l.Run, out: out, report: &reports.Report{
		Tested: l.Tested(plan.Seed), Started: time.Now(), Strict: l.config.Strict,
		Profiles: plan.Profiles, Selection: plan.Selection, Shard: plan.Shard,
	}}
}

func (e *execution) runAll(ctx context.Context, runs []Run, parallel int) {
	e.stopped, e.stop = context.WithCancelCause(ctx)
	defer e.stop(nil)
	e.report.Started, e.report.Clock = time.Now(), e.lab.clock()
	e.progress.Begin(len(runs), parallel, e.report.Tested)

	var group errgroup.Group
	group.SetLimit(parallel)
	for _, run := range runs {
		group.Go(func() error {
			e.try(ctx, attempt{Run: run})
			return nil
		})
	}
	_ = group.Wait() // What goes wrong in a run is in its result.
	for _, again := range e.again {
		e.try(ctx, again)
	}
}

func (e *execution) try(ctx context.Context, a attempt) {
	if e.stopped.Err() != nil {
		e.giveUp(a)
		return
	}
	// A held world must outlast --fail-fast, so each run has a context of its own.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	detach := context.AfterFunc(e.stopped, func() { cancel(context.Cause(e.stopped)) })
	defer detach()

	a.Progress = func(phase string) { e.progress.Phase(a.Title(), phase) }
	a.Progress("starting")
	held := false
	if e.Keep {
		a.Inspect = func(ctx context.Context, live Live, outcome *Outcome) {
			if held = e.claimHold(outcome); held {
				detach()
				e.finish(a, outcome)
				e.hold(ctx, live, outcome)
			}
		}
	}
	if outcome := e.run(ctx, a.Run); !held {
		e.finish(a, outcome)
	}
}

func (e *execution) giveUp(a attempt) {
	outcome := a.first
	if outcome == nil {
		outcome = e.lab.newOutcome(a.Run).notRun(e.stopped, e.stopped.Err())
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.report.Results = append(e.report.Results, outcome.Result)
}

func (e *execution) finish(a attempt, outcome *Outcome) {
	if a.first != nil {
		outcome.Result.StarvedFolder = a.first.Result.Folder
	}
	err := e.out.Save(outcome)
	result := outcome.Result

	e.mu.Lock()
	defer e.mu.Unlock()
	e.report.Kubernetes = cmp.Or(e.report.Kubernetes, outcome.Tested.Kubernetes)
	e.report.Seconds = seconds(time.Since(e.report.Started))
	if err != nil {
		e.report.Error = cmp.Or(e.report.Error, err.Error())
		e.stop(errors.New("results cannot be saved"))
	}
	if result.Starved() && a.first == nil && e.stopped.Err() == nil {
		a.Alone = true
		e.again = append(e.again, attempt{a.Run, &Outcome{Result: result}})
		e.progress.Starved(result)
		return
	}
	e.report.Results = append(e.report.Results, result)
	e.progress.Finished(result)
	if e.FailFast && e.report.Failed(result) {
		e.stop(fmt.Errorf("--fail-fast, after %s failed", result.Title()))
	}
}
