package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

const (
	// heartbeat is how often a search says how far it has come.
	heartbeat = 30 * time.Second
	// mostErrors is how many broken runs keep their folders, and how many in a row end a search.
	mostErrors = 10
)

var (
	errFound  = errors.New("a new failure was found")
	errBroken = errors.New("the harness keeps failing")
)

// search runs the seed's scenarios in order until the time is up. Runs under way then are dropped.
func (s *session) search(ctx context.Context, job Job) error {
	ctx, stop := context.WithTimeout(ctx, job.For)
	defer stop()
	began := time.Now()
	var beating sync.WaitGroup
	beating.Go(func() {
		for clock.Sleep(ctx, heartbeat) == nil {
			s.mu.Lock()
			s.note("%s: %s", time.Since(began).Round(time.Second), s.summary.Runs)
			s.mu.Unlock()
		}
	})
	group, searching := errgroup.WithContext(ctx)
	var numbers atomic.Int64
	for range s.parallel {
		group.Go(func() error {
			for searching.Err() == nil {
				generated, err := generate(job.Seed, int(numbers.Add(1)))
				if err != nil {
					return fmt.Errorf("a generated scenario is not valid: %w", err)
				}
				t := s.try(searching, suite.Run{Scenario: generated, Mode: generated.Handler.Mode[0], Seed: suite.DefaultSeed})
				if !t.Events.Whole() && searching.Err() != nil {
					break
				}
				if err := s.record(t, time.Since(began), job.FailFast); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	stop()
	beating.Wait()
	s.summary.Seconds = time.Since(began).Round(time.Second).Seconds()
	if errors.Is(err, errFound) {
		return nil
	}
	return err
}

// record counts a trial, and keeps its folder if it is the first to show something.
func (s *session) record(t *trial, at time.Duration, failFast bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	runs := &s.summary.Runs
	if !t.Events.Whole() {
		runs.Errors++
		if s.errorsInARow++; runs.Errors <= mostErrors {
			if err := s.out.Save(t.Outcome); err != nil {
				return err
			}
			s.note("%s has no verdict: %s", t.Title(), t.Result.Message)
		}
		if s.errorsInARow >= mostErrors {
			return fmt.Errorf("%w: %s", errBroken, t.Result.Message)
		}
		return nil
	}
	s.errorsInARow = 0

	// A scenario of ours in which no notice came to be published shows nothing about the handler.
	t.failures = slices.DeleteFunc(t.failures, func(f failure) bool { return f.Cause == check.NothingToJudge })
	isNew := slices.ContainsFunc(t.failures, func(f failure) bool { return f.Known == "" })
	switch {
	case isNew:
		runs.Failed++
	case !t.judged():
		runs.Starved++
	case len(t.failures) > 0:
		runs.Known++
	default:
		runs.Passed++
	}
	if err := s.file(t, at, failFast); err != nil {
		return err
	}
	if isNew || t.judged() && t.Result.Verdict != check.Fail {
		s.results = append(s.results, t.Result)
	}
	// What was merely late may have been the machine's doing, so the search goes on.
	if failFast && slices.ContainsFunc(t.failures, func(f failure) bool { return f.Known == "" && !f.Late }) {
		return errFound
	}
	return nil
}

// file adds the trial's failures to the findings. With one, only the first new cause that is not mere lateness counts.
func (s *session) file(t *trial, at time.Duration, one bool) error {
	counted := map[*Finding]bool{}
	for _, f := range t.failures {
		finding := s.summary.find(causeOf(f))
		if finding == nil && one && f.Known == "" && slices.ContainsFunc(s.summary.New, func(other *Finding) bool { return !other.onlyLate }) {
			continue
		}
		if finding == nil {
			finding = s.summary.add(t, f, at)
			if f.Known == "" {
				s.note("%s: %s fails: %s", at.Round(time.Second), t.Title(), f.Message)
			}
		}
		if finding.onlyLate && !f.Late {
			finding.take(t, f)
		}
		if !counted[finding] {
			counted[finding] = true
			finding.Runs++
		}
		if t.Result.Folder == "" && (f.Known == "" || finding.Runs == 1) {
			if err := s.out.Save(t.Outcome); err != nil {
				return err
			}
		}
		finding.Folder = finding.trial.Result.Folder
	}
	return nil
}
