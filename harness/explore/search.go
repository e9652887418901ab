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

	"github.com/drainlab/drainlab/harness/check"
	"github.com/drainlab/drainlab/harness/suite"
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
		for tick := time.Tick(heartbeat); ctx.Err() == nil; {
			select {
			case <-tick:
				s.mu.Lock()
				s.note("%s: %s", time.Since(began).Round(time.Second), s.summary.Runs)
				s.mu.Unlock()
			case <-ctx.Done():
			}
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
				if !t.whole() && searching.Err() != nil {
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
	if !t.whole() {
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
	isNew := slices.ContainsFunc(t.failures, func(f failure) bool { return f.known == "" })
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
	if isNew || t.judged() {
		s.report(t)
	}
	// What was merely late may have been the machine's doing, so the search goes on.
	if failFast && slices.ContainsFunc(t.failures, func(f failure) bool { return f.known == "" && !f.Late }) {
		return errFound
	}
	return nil
}

// file adds the trial's failures to the findings. With one, only the first new cause that is not mere lateness counts.
func (s *session) file(t *trial, at time.Duration, one bool) error {
	counted := map[*Finding]bool{}
	for _, f := range t.failures {
		finding := s.summary.find(f.cause())
		if finding == nil && one && f.known == "" && slices.ContainsFunc(s.summary.New, func(other *Finding) bool { return !other.onlyLate }) {
			continue
		}
		if finding == nil {
			finding = s.summary.add(t, f, at)
			if f.known == "" {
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
		if t.Result.Folder == "" && (f.known == "" || finding.Runs == 1) {
			if err := s.out.Save(t.Outcome); err != nil {
				return err
			}
		}
		finding.Folder = finding.trial.Result.Folder
	}
	return nil
}

// report adds the trial to report.json, with the verdict that its signatures give it.
func (s *session) report(t *trial) {
	result := t.Result
	result.Checks = slices.Clone(result.Checks)
	for i, c := range result.Checks {
		if c.Verdict != check.Fail {
			continue
		}
		result.Checks[i].Verdict = check.Skipped
		for _, f := range slices.Backward(t.failures) {
			if f.Name == c.Name && (f.known == "" || result.Checks[i].Verdict != check.Fail) {
				result.Checks[i] = f.Result
				if f.known != "" {
					result.Checks[i].Verdict, result.Checks[i].Defect = check.KnownDefect, s.known.why(f.known)
				}
			}
		}
	}
	result.Verdict = check.Pass
	for _, verdict := range []check.Verdict{check.KnownDefect, check.Fail} {
		if slices.ContainsFunc(result.Checks, func(c check.Result) bool { return c.Verdict == verdict }) {
			result.Verdict = verdict
		}
	}
	s.results = append(s.results, result)
}
