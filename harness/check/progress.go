package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

const (
	// dispatchTick is how often the handler acts on what it has polled.
	dispatchTick = time.Second
	// callGap is longer than the pause that the handler's rate limit puts between two calls.
	callGap = 250 * time.Millisecond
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

	indexed []event
	run     *run
	// calm is when the run was first seen with nothing left to wait for.
	calm time.Duration
}

// catchUp indexes only what is new, so that asking takes no CPU from what is being timed.
func (f *Follower) catchUp(events []event, now time.Duration) *run {
	// The index points into the history, which moves as it grows. Starting again frees the old copy.
	if len(f.indexed) == 0 || len(events) < len(f.indexed) || &events[0] != &f.indexed[0] {
		f.run, f.indexed = index(f.Scenario, nil), nil
	}
	for i := len(f.indexed); i < len(events); i++ {
		f.run.add(&events[i])
	}
	f.indexed = events
	r := *f.run
	r.now = max(r.now, now)
	return &r
}

// Starting waits until every handler process that runs has polled, or has been silent for too long.
func (f *Follower) Starting(events []history.Event, now time.Duration) Wait {
	r := f.catchUp(events, now)
	for _, p := range r.pollers() {
		if due := r.givenUpAt(p); !p.polled && r.now < due {
			return Wait{"the handler's first poll", due}
		}
	}
	return Wait{}
}

// Awaiting waits until the check of the step under way passes, or can no longer pass.
func (f *Follower) Awaiting(events []history.Event, now time.Duration, c scenario.Check) Wait {
	r := f.catchUp(events, now)
	r.horizon = when(last(r.byKind[history.StepBegan], forever, history.StepBegan)) + f.Scenario.Timeout
	return r.waitOn(c)
}

func (r *run) waitOn(c scenario.Check) Wait {
	found := r.evaluate(c)
	if until := found.openUntil(r.now); until > 0 {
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
		f.calm = r.now
	}
	if latest := last(r.byKind[history.Notice], r.horizon, history.Notice); latest != nil {
		f.calm = max(f.calm, latest.At)
	}
	if r.mode == scenario.None {
		return Wait{}
	}
	if until := r.quietAt(f.calm); r.now < until {
		return Wait{"one more poll", until}
	}
	return Wait{}
}

func (r *run) undecided() Wait {
	for _, c := range r.scenario.Expect {
		if wait := r.waitOn(c); wait != (Wait{}) {
			return wait
		}
	}
	for _, p := range r.workloads[history.HandlerWorkload] {
		if due := p.restartDue(r.now); r.now < due {
			return Wait{"the handler on " + p.node.name + " to restart", due}
		}
	}
	for _, n := range r.notices {
		if due := r.due(n); r.now < due && !r.settled(n) {
			return Wait{fmt.Sprintf("the %s notice of %s to settle", n.Name, n.Node), due}
		}
	}
	return Wait{}
}

// due is the notice's own deadline, or the horizon if that comes first.
func (r *run) due(n *notice) time.Duration {
	if n.Span > 0 && n.Name != history.ScheduledMaintenance {
		return min(n.At+n.Span, r.horizon)
	}
	return r.horizon
}

// settled reports that the handler has nothing more to do about the notice.
func (r *run) settled(n *notice) bool {
	if r.mode == scenario.IMDS {
		over := first(n.events, 0, history.NoticeWithdrawn) != nil || first(n.node.events, n.At, history.PoweredOff, history.Uncordoned) != nil
		return over || !slices.ContainsFunc(n.node.pods, (*pod).isHandler) || n.node.unfinished(r.owed(n), r.now) == ""
	}
	if r.mode != scenario.QueueMode || len(r.workloads[history.HandlerWorkload]) == 0 {
		return true
	}
	messages := n.messages()
	sent := count(messages, history.MessageSent)
	left := count(messages, history.MessageDeleted, history.MessageDeadLettered, history.MessageExpired)
	if left >= sent {
		return true
	}
	// The handler keeps what it cannot use, and the spare copies of what it has used.
	actionable := r.asks(n) != nothing && n.node.inClusterAt(r.now) && !n.node.endedAt(r.now)
	actionable = actionable || (n.Name == history.Launch && r.managed(n.node))
	return count(messages, history.MessageReceived) >= sent && (left > 0 || !actionable)
}

// quietAt is when every handler process will have polled after a moment and acted on the answer.
func (r *run) quietAt(since time.Duration) time.Duration {
	polled := since
	for _, p := range r.pollers() {
		if next := r.nextPoll(p, since); next > 0 || p.listening {
			polled = max(polled, next)
		} else {
			polled = max(polled, r.givenUpAt(p)-dispatchTick)
		}
	}
	quiet := polled + dispatchTick + callGap
	quiet += r.stalled(deadline{polled, quiet, forever})
	// A dispatch under way is followed to its end, though not for ever: some handlers never rest.
	for _, call := range r.byKind[history.Call] {
		if call.At > polled && call.At < min(quiet, polled+3*dispatchTick) && call.By == history.Handler && strings.HasPrefix(call.Name, "kubernetes:") {
			quiet = max(quiet, call.At+callGap)
		}
	}
	return quiet
}

// nextPoll is the process's first poll at or after a moment, or zero.
func (r *run) nextPoll(p *poller, since time.Duration) time.Duration {
	polls := r.byKind[history.Poll]
	from, _ := slices.BinarySearchFunc(polls, since, func(e *event, at time.Duration) int { return cmp.Compare(e.At, at) })
	for _, e := range polls[from:] {
		if e.Pod == p.pod.name() || (r.mode == scenario.IMDS && e.Node == p.pod.node.name) {
			return e.At
		}
	}
	return 0
}
