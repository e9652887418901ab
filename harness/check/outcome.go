package check

import (
	"fmt"
	"slices"
	"time"
)

// outcome is what a check finds in the history so far.
type outcome struct {
	expected string
	// observed describes a pass, or says why the check does not apply.
	observed string
	skipped  bool
	// lasting marks a pass that no later event can undo.
	lasting   bool
	failures  []failure
	latencies []float64
}

// failure is one way in which a check is not met.
type failure struct {
	cause, message string
	node           string
	at             time.Duration
	events         []*event
	// until is how long the failure can still be cured by what happens next. It is zero for one that cannot be.
	until time.Duration
	// missed is set if the failure is one of timing, which a starved harness could have caused.
	missed *deadline
	// unknowable marks a failure that a gap in the history leaves in doubt.
	unknowable bool
}

// deadline is a wait that began at from and should have ended by due. It ended at done, maybe forever.
type deadline struct{ from, due, done time.Duration }

func skip(why string) outcome { return outcome{skipped: true, observed: why} }

func (o *outcome) fail(f failure) { o.failures = append(o.failures, f) }

func failf(cause, format string, args ...any) failure {
	return failure{cause: cause, message: fmt.Sprintf(format, args...)}
}

// seenIn ties the failure to the events that show it; the last one gives its place and time.
func (f failure) seenIn(events ...*event) failure {
	for _, e := range events {
		if e != nil {
			f.events = append(f.events, e)
			f.at = e.At
			if e.Node != "" {
				f.node = e.Node
			}
		}
	}
	return f
}

func (f failure) on(n *node) failure {
	f.node = n.name
	return f
}

// waiting marks a failure as the absence of something that was due by a moment.
func (f failure) waiting(from, due time.Duration) failure {
	f.until, f.at = due, due
	f.missed = &deadline{from, due, forever}
	return f
}

// NothingToJudge is the cause of a check that found nothing to look at.
const NothingToJudge = "nothing to judge"

// decided returns the failures that nothing can cure any more.
func (o outcome) decided(now time.Duration) []failure {
	return slices.DeleteFunc(slices.Clone(o.failures), func(f failure) bool { return f.until > now })
}

// openUntil is when to give up on the check, or zero if there is nothing to wait for.
func (o outcome) openUntil(now time.Duration) time.Duration {
	if len(o.failures) == 0 || len(o.decided(now)) > 0 {
		return 0
	}
	until := forever
	for _, f := range o.failures {
		until = min(until, f.until)
	}
	return until
}
