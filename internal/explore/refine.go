package explore

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/reports"
)

// foundFolder holds a scenario file for each new finding.
const foundFolder = "found"

// refineAll shrinks, repeats and saves each new finding. They share the time for shrinking.
func (s *session) refineAll(ctx context.Context, job Job) error {
	var errs []error
	left := job.ShrinkFor
	for i, finding := range s.summary.New {
		began := time.Now()
		s.shrink(ctx, finding, left/time.Duration(len(s.summary.New)-i))
		left -= time.Since(began)
		errs = append(errs, s.repeat(ctx, finding, job.Repeat), s.save(finding))
	}
	s.dropUnconfirmed()
	return errors.Join(errs...)
}

func (s *session) shrink(ctx context.Context, finding *Finding, limit time.Duration) {
	if ctx.Err() != nil || limit <= 0 {
		return
	}
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	s.note("Shrinking %s (%s) for at most %s", finding.trial.Title(), finding.Cause, limit.Round(time.Second))
	var mu sync.Mutex
	failed := map[*scenario.Scenario]*trial{}
	first, like := finding.trial, finding.failure
	best, finished := shrink(ctx, first.Scenario, like, s.parallel, func(ctx context.Context, candidate *scenario.Scenario) (bool, bool) {
		run := first.Run
		run.Scenario = candidate
		t := s.try(ctx, run)
		f, same := t.failedAs(first, like)
		// A busy machine can make anything late, which must not stand in for what never happens.
		if same = same && (like.Late || !f.Late); same {
			mu.Lock()
			defer mu.Unlock()
			failed[candidate] = t
		}
		// A candidate that breaks the harness would do so again. One that was starved gets another turn.
		return same, t.judged() || !t.Events.Whole()
	})
	if t := failed[best]; t != nil {
		finding.trial = t
		finding.failure, _ = t.failedAs(first, like)
	}
	finding.Minimal = finished
}

// repeat runs the finding's scenario again, at other phases of the handler's poll too, and keeps one failing run.
func (s *session) repeat(ctx context.Context, finding *Finding, times int) error {
	var runs []suite.Run
	for i := range times {
		run := finding.trial.Run
		run.Repeat = i
		runs = append(runs, run)
	}
	for _, t := range s.tryAll(ctx, runs) {
		if _, same := t.failedAs(finding.trial, finding.failure); same {
			finding.Failed++
		} else if !t.judged() {
			continue
		}
		finding.Repeated++
	}
	if finding.trial.Result.Folder != "" {
		return nil
	}
	// The scenario keeps its name, from which its seed follows, but the run needs a folder of its own.
	finding.trial.Result.Name += "-" + words.Slug(finding.Cause.Cause)
	err := s.out.Save(finding.trial.Outcome)
	finding.Folder = finding.trial.Result.Folder
	s.results = append(s.results, finding.trial.Result)
	return err
}

// save writes the finding's scenario under found/.
func (s *session) save(finding *Finding) error {
	t := finding.trial
	finding.Message, finding.Steps = finding.failure.Message, len(t.Scenario.Steps)
	if finding.unconfirmed() {
		return nil
	}
	header := fmt.Sprintf("Fails %s in %s mode on handler %s:\n%s.\n%s.", finding.Check, t.Mode, s.summary.Handler.Version, finding.Message, finding.rate())
	var text strings.Builder
	for _, line := range reports.HarmlessLines(header) {
		fmt.Fprintln(&text, "#", line)
	}
	text.Write(scenario.Marshal(t.Scenario))
	name := filepath.Join(foundFolder, words.Slug(finding.Cause.Cause)+".yaml")
	if err := s.out.WriteBytes(name, []byte(text.String())); err != nil {
		return err
	}
	finding.File = filepath.Join(s.out.Dir, name)
	finding.Command = t.CommandFor(finding.File)
	return nil
}

// dropUnconfirmed sets apart the findings that the machine, and not the handler, may have caused.
func (s *session) dropUnconfirmed() {
	for _, finding := range s.summary.New {
		if finding.unconfirmed() {
			s.summary.Unconfirmed = append(s.summary.Unconfirmed, finding)
		}
	}
	s.summary.New = slices.DeleteFunc(s.summary.New, (*Finding).unconfirmed)
	if len(s.summary.New) == 0 {
		s.results = slices.DeleteFunc(s.results, func(r reports.Result) bool { return r.Verdict == check.Fail })
	}
}
