package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// Wait is what a live run is waiting for. The zero Wait means that it can go on.
type Wait struct {
	For string
	// Until is when to look again if nothing happens meanwhile.
	Until time.Duration
}

// Follower says what a live run is waiting for. Each call is given the whole history so far.
type Follower struct {
	Scenario *scenario.Scenario

	run *index.Run
	// calm is when the run was first seen with nothing left to wait for.
	calm time.Duration
}

// catchUp indexes only what is new, so that asking takes no CPU from what is being timed.
func (f *Follower) catchUp(events []event, now time.Duration) *run {
	// The index points into the history, which moves as it grows. Starting again frees the old copy.
	if f.run == nil || len(f.run.History) == 0 || len(events) < len(f.run.History) || &events[0] != &f.run.History[0] {
		f.run = index.New(f.Scenario, nil)
	}
	f.run.Extend(events)
	r := *f.run
	r.Now = max(r.Now, now)
	return newRun(&r)
}

// Index returns the history so far, indexed. It is valid until the next call.
func (f *Follower) Index(events []history.Event) *index.Run { return f.catchUp(events, 0).Run }

// Starting waits until every handler process that runs has polled, or has been silent for too long.
func (f *Follower) Starting(events []history.Event, now time.Duration) Wait {
	r := f.catchUp(events, now)
	for _, p := range r.pollers() {
		if due := r.givenUpAt(p); !p.polled && r.Now < due {
			return Wait{"the handler's first poll", due}
		}
	}
	return Wait{}
}

// Awaiting waits until the check of the step under way passes, or can no longer pass.
func (f *Follower) Awaiting(events []history.Event, now time.Duration, c scenario.Check) Wait {
	r := f.catchUp(events, now)
	r.Horizon = index.When(index.Last(r.ByKind[history.StepBegan], index.Forever, history.StepBegan)) + f.Scenario.Timeout
	return r.waitOn(c)
}

func (r *run) waitOn(c scenario.Check) Wait {
	found := r.evaluate(c)
	if until := found.openUntil(r.Now); until > 0 {
		return Wait{found.expected, until}
	}
	return Wait{}
}

// Ending waits until every check is decided and every notice has settled, and then until the handler has
// polled and dispatched once more, so that whatever it would still do wrong is in the history.
func (f *Follower) Ending(events []history.Event, now time.Duration) Wait {
	r := f.catchUp(events, now)
	if wait := r.undecided(); wait != (Wait{}) {
		f.calm = 0
		return wait
	}
	if f.calm == 0 {
		f.calm = r.Now
	}
	if latest := index.Last(r.ByKind[history.Notice], r.Horizon, history.Notice); latest != nil {
		f.calm = max(f.calm, latest.At)
	}
	if r.Mode == scenario.None {
		return Wait{}
	}
	if until := r.quietAt(f.calm); r.Now < until {
		return Wait{"one more poll", until}
	}
	return Wait{}
}

func (r *run) undecided() Wait {
	for _, c := range r.Scenario.Expect {
		if wait := r.waitOn(c); wait != (Wait{}) {
			return wait
		}
	}
	for _, p := range r.Workloads[history.HandlerWorkload] {
		if due := restartDue(p, r.Now); r.Now < due {
			return Wait{"the handler on " + p.Host.Name + " to restart", due}
		}
	}
	for _, n := range r.Notices {
		if due := r.due(n); r.Now < due && !r.settled(n) {
			return Wait{fmt.Sprintf("the %s notice of %s to settle", n.Name, n.Node), due}
		}
	}
	return Wait{}
}

// due is the notice's own deadline, or the horizon if that comes first.
func (r *run) due(n *index.Notice) time.Duration {
	if n.Span > 0 && n.Name != history.ScheduledMaintenance {
		return min(n.At+n.Span, r.Horizon)
	}
	return r.Horizon
}

// settled reports that the handler has nothing more to do about the notice.
func (r *run) settled(n *index.Notice) bool {
	if r.Mode == scenario.IMDS {
		over := index.First(n.Events, 0, history.NoticeWithdrawn) != nil || index.First(n.Host.Events, n.At, history.PoweredOff, history.Uncordoned) != nil
		return over || !slices.ContainsFunc(n.Host.Pods, (*index.Pod).IsHandler) || unfinished(n.Host, r.handler.Required(n), r.Now) == ""
	}
	if r.Mode != scenario.QueueMode || len(r.Workloads[history.HandlerWorkload]) == 0 {
		return true
	}
	messages := n.Messages()
	sent := index.Count(messages, history.MessageSent)
	left := index.Count(messages, history.MessageDeleted, history.MessageDeadLettered, history.MessageExpired)
	if left >= sent {
		return true
	}
	// The handler keeps what it cannot use, and the spare copies of what it has used.
	actionable := r.handler.CallsFor(n) != nth.Nothing && n.Host.InClusterAt(r.Now) && !n.Host.EndedAt(r.Now)
	actionable = actionable || (n.Name == history.Launch && r.handler.Manages(n.Host))
	return index.Count(messages, history.MessageReceived) >= sent && (left > 0 || !actionable)
}

// quietAt is when every handler process will have polled after a moment and acted on the answer.
func (r *run) quietAt(since time.Duration) time.Duration {
	polled := since
	for _, p := range r.pollers() {
		if next := r.nextPoll(p, since); next > 0 || p.listening {
			polled = max(polled, next)
		} else {
			polled = max(polled, r.givenUpAt(p)-nth.DispatchPeriod)
		}
	}
	quiet := polled + nth.DispatchPeriod + nth.CallGap
	quiet += r.stalled(index.Deadline{From: polled, Due: quiet, Done: index.Forever})
	// A dispatch under way is followed to its end, though not for ever: some handlers never rest.
	for _, call := range r.ByKind[history.Call] {
		if call.At > polled && call.At < min(quiet, polled+3*nth.DispatchPeriod) && call.By == history.Handler && strings.HasPrefix(call.Name, "kubernetes:") {
			quiet = max(quiet, call.At+nth.CallGap)
		}
	}
	return quiet
}

// nextPoll is the process's first poll at or after a moment, or zero.
func (r *run) nextPoll(p *poller, since time.Duration) time.Duration {
	polls := r.ByKind[history.Poll]
	from, _ := slices.BinarySearchFunc(polls, since, func(e *event, at time.Duration) int { return cmp.Compare(e.At, at) })
	for _, e := range polls[from:] {
		if e.Pod == p.pod.Name() || (r.Mode == scenario.IMDS && e.Node == p.pod.Host.Name) {
			return e.At
		}
	}
	return 0
}
