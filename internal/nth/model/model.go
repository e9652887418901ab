// Package model works out what the handler must do about each notice and by when, and holds a history against that.
//
// Each deadline is the handler's own ticks plus some slack, on a clock that stops while the handler is held up (delays.go).
// An act is excused if its clock still stands when the scenario's timeout ends. It is also excused if, before it is due, the machine
// stops, the Node is deleted, the notice is withdrawn, the hook times out, or the message is dead-lettered or expires.
package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// Report is how the handler did.
type Report struct {
	// Met counts the required actions that came in time, and Excused those that something made impossible.
	Met, Excused int
	// AllExcused holds the notices that required something, of which nothing could be judged.
	AllExcused []*index.Notice
	Failures   []index.Failure
}

type event = history.Event

// judge goes through one history.
type judge struct {
	*index.Run
	Report
	handler nth.Handler
	// delays holds, for each handler process, what held it up whatever the notice.
	delays map[string][]interval
}

// noticeJudge goes through what one notice requires.
type noticeJudge struct {
	*judge
	n *index.Notice
	// from is when the handler could first act on it, and until when it could no longer.
	from, until time.Duration
	// horizon is how long to wait for the handler while something holds it up.
	horizon time.Duration
	// paused holds the times when the handler is not expected to make progress.
	paused []interval
	// mark is the taint or label that is being judged.
	mark string
}

// requirement is one action that a notice requires.
type requirement struct {
	cause string
	// missing words its absence.
	missing string
	// done is Forever if the action has not happened, and due is if something excuses it to the end of the run.
	due, done time.Duration
	// until is when the action stopped being possible or useful.
	until time.Duration
}

// Judge asks that every notice gets what the settings require, in time, and nothing else.
func Judge(run *index.Run, handler nth.Handler) Report {
	j := &judge{Run: run, handler: handler, delays: map[string][]interval{}}
	for _, n := range j.Notices {
		before, c := j.Report, j.forNotice(n)
		finished := c.judgeNode()
		if j.Mode == scenario.IMDS {
			c.judgeWithdrawal()
		} else if n.Queued() {
			c.judgeMessage(finished)
		}
		if j.Excused > before.Excused && j.Met == before.Met && len(j.Failures) == len(before.Failures) && c.until > c.from+pickUp {
			j.AllExcused = append(j.AllExcused, n)
		}
	}
	for _, n := range j.Nodes() {
		j.judgeActs(n)
	}
	return j.Report
}

func (j *judge) fail(f index.Failure) { j.Failures = append(j.Failures, f) }

func (j *judge) forNotice(n *index.Notice) *noticeJudge {
	c := &noticeJudge{judge: j, n: n, from: n.At}
	if j.Mode == scenario.QueueMode {
		c.from += j.Scenario.Queue.Delay
	} else if n.Name == history.SpotInterruption {
		c.from += max(0, n.Span-j.handler.DrainTimeout)
	}
	c.horizon = max(j.Horizon, index.After(c.from, j.Scenario.Timeout))
	c.until = min(index.When(n.Host.Lost(n.At)), c.messageGone())
	switch {
	case n.Host.EndedAt(n.At), n.Fatal() && (n.Value == "stopped" || n.Value == "terminated"):
		c.until = n.At
	case j.Mode == scenario.IMDS:
		c.until = min(c.until, index.When(index.First(n.Events, 0, history.NoticeWithdrawn)))
	}
	c.paused = slices.Concat(j.processDelays(n.Host), c.faults(), c.rivalConsumers())
	return c
}

// require judges a requirement, and reports whether the action happened in time.
func (c *noticeJudge) require(d requirement) bool {
	switch {
	case d.done <= d.due && d.done != index.Forever:
		c.Met++
		return true
	case d.cause == nth.NotCordoned && c.hasNoHandler():
		f := index.Failf(nth.NoHandler, "%s, because no handler ran there", d.missing).SeenIn(c.n.Event)
		c.fail(f.Waiting(c.from, min(d.until, c.from+pickUp)))
		return false
	case d.until == index.Forever && d.due == index.Forever && c.Now < c.horizon && c.handlerIsDown():
		// The run must not end, and pass, just because the handler has yet to come back.
		c.fail(index.Failf(d.cause, "%s, and no handler is running", d.missing).SeenIn(c.n.Event).Waiting(c.from, c.horizon))
		return false
	case d.until <= d.due || d.due == index.Forever:
		c.Excused++
		return false
	}
	f := index.Failf(d.cause, "%s within %s of the %s notice", d.missing, history.Short(d.due-c.n.At), c.n.Name).SeenIn(c.n.Event).Waiting(c.from, d.due)
	if f.Mark = c.mark; d.done != index.Forever {
		f.Message += fmt.Sprintf(": that came %s late", history.Short(d.done-d.due))
		f.Until, f.Missed.Done = 0, d.done
	}
	c.fail(f)
	return false
}

func (c *noticeJudge) handlerIsDown() bool {
	return slices.ContainsFunc(c.processDelays(c.n.Host), func(s interval) bool { return s.to == index.Forever })
}

// hasNoHandler reports that the notice is for a node that has been up for a while, and has never had a pod of the DaemonSet.
func (c *noticeJudge) hasNoHandler() bool {
	host := c.n.Host
	ready := index.When(index.First(host.Events, 0, history.NodeReady))
	up := ready < c.Ready || index.After(ready, pickUp) < min(c.until, c.Now)
	return c.Mode == scenario.IMDS && up && !host.EndedAt(c.n.At) && !slices.ContainsFunc(host.Pods, (*index.Pod).IsHandler)
}
