package check

import (
	"slices"
	"sync"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

type (
	event   = history.Event
	failure = index.Failure
)

var failf = index.Failf

// run is a history and its handler.
type run struct {
	*index.Run
	handler   nth.Handler
	stance    Stance
	exitRaces func() []exitRace
	names     func() history.Names
}

func newRun(indexed *index.Run) *run {
	r := &run{Run: indexed, handler: nth.Of(indexed)}
	r.exitRaces, r.names = sync.OnceValue(r.findExitRaces), sync.OnceValue(r.findNames)
	return r
}

// outcome is what a check finds in the history so far.
type outcome struct {
	expected string
	// observed describes a pass, or says why the check does not apply.
	observed string
	skipped  bool
	// lasting marks a pass that no later event can undo.
	lasting bool
	// growing marks a failure whose size is not yet known, so that the run goes on to measure it.
	growing bool
	// exposed, if set, is all that could change the outcome.
	exposed   []exposure
	warnings  []string
	failures  []failure
	latencies []float64
	// timed names the node of each latency.
	timed []string
}

func skip(why string) outcome { return outcome{skipped: true, observed: why} }

func (o outcome) exposures() []exposure {
	switch {
	case o.skipped, o.lasting && len(o.failures) == 0:
		return nil
	case o.exposed == nil:
		return []exposure{{}}
	}
	return o.exposed
}

func (o *outcome) fail(f failure) { o.failures = append(o.failures, f) }

func (o *outcome) took(node string, d time.Duration) {
	o.timed, o.latencies = append(o.timed, node), append(o.latencies, d.Seconds())
}

// NothingToJudge is the cause of a check that found nothing to look at.
const NothingToJudge = "nothing to judge"

// decided returns the failures that nothing can cure any more.
func (o outcome) decided(now time.Duration) []failure {
	return slices.DeleteFunc(slices.Clone(o.failures), func(f failure) bool { return f.Until > now })
}

// openUntil is when to give up on the check, or zero if there is nothing to wait for.
func (o outcome) openUntil(now time.Duration) time.Duration {
	if len(o.failures) == 0 || len(o.decided(now)) > 0 {
		return 0
	}
	until := index.Forever
	for _, f := range o.failures {
		until = min(until, f.Until)
	}
	return until
}
