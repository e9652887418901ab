package check

import (
	"cmp"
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
	// Motions, if set, asks the world what it has under way.
	Motions func() []history.Motion

	run *index.Run
	// calm is when the run was first seen with nothing left to wait for.
	calm time.Duration
	// moving is when something that is sure to end was last seen. It may set free what has no end of its own.
	moving time.Duration
	// resting is the last answer, if that was to wait for a motion, and read how much of the history it rests on.
	resting Wait
	read    int
	// left is what was under way when Ending last looked.
	left []motion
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

// CrashedAtStart reports that the run has already failed, because a handler exited by itself before it had polled.
func (f *Follower) CrashedAtStart(events []history.Event) bool {
	r := f.catchUp(events, 0)
	if len(r.ByKind[history.HandlerExited]) == 0 || len(r.ByKind[history.Poll]) > 0 || slices.Contains(f.Scenario.Waive, "noCrash") {
		return false
	}
	return r.conclude(Result{Name: "noCrash"}, r.noCrash(), false).Verdict == Fail
}

// Awaiting waits until the check of the step under way passes, or can no longer pass.
func (f *Follower) Awaiting(events []history.Event, now time.Duration, c scenario.Check) Wait {
	if f.rests(events, now) {
		return f.resting
	}
	r := f.catchUp(events, now)
	r.Horizon = index.When(index.Last(r.ByKind[history.StepBegan], index.Forever, history.StepBegan)) + f.Scenario.Timeout
	found := r.evaluate(c)
	if until := found.openUntil(r.Now); until > 0 {
		return Wait{found.expected, until}
	}
	// Churn always has something under way.
	if len(found.failures) == 0 || f.Scenario.Churn != nil {
		return Wait{}
	}
	return f.awaitThreat(r, f.motions(r), found)
}

// awaitThreat waits while a motion could fail a check that passes, or bring what one has missed so far.
func (f *Follower) awaitThreat(r *run, motions []motion, found outcome) Wait {
	settled := slices.ContainsFunc(found.decided(r.Now), func(f failure) bool { return f.Until != r.Horizon })
	if m := r.threat(motions, found, false); m != nil && (!settled || found.growing) {
		f.resting, f.read = Wait{m.What, r.Now + 5*time.Second}, len(r.History)
		return f.resting
	}
	return Wait{}
}

// chatter is most of a long history, and seldom changes what there is to wait for.
var chatter = []history.Kind{history.Poll, history.Call, history.Log, history.Metric, history.EvictionRefused, history.Stall}

// rests reports that the last answer still stands, which spares a long wait the cost of judging every poll.
func (f *Follower) rests(events []event, now time.Duration) bool {
	if now >= f.resting.Until || slices.ContainsFunc(events[f.read:], func(e event) bool { return !slices.Contains(chatter, e.Kind) }) {
		f.resting = Wait{}
	}
	return f.resting != Wait{}
}

// motions lists all that is under way.
func (f *Follower) motions(r *run) []motion {
	all := slices.Concat(r.handlerMotions(true), r.clusterMotions())
	if f.Motions != nil {
		all = append(f.Motions(), all...)
	}
	return f.weigh(r, all)
}

// weigh marks the motions that have had their time.
func (f *Follower) weigh(r *run, all []history.Motion) (motions []motion) {
	start := r.Horizon - f.Scenario.Timeout
	repeats := r.repeatsFrom(start)
	recurs := func(m history.Motion) bool {
		return repeats != index.Forever && (m.Node == "" || index.When(r.Node(m.Node).Launched) > start)
	}
	if slices.ContainsFunc(all, func(m history.Motion) bool { return (m.Overdue == 0 || m.Overdue > r.Now) && !recurs(m) }) {
		f.moving = r.Now
	}
	for _, m := range all {
		endless := m.Overdue != 0 && r.Now >= max(start, m.Overdue, f.moving)+f.Scenario.Timeout
		motions = append(motions, motion{m, endless || recurs(m) && r.Now >= repeats+f.Scenario.Timeout})
	}
	return motions
}

// Pending gives the events that close the history: one for each thing that is still under way.
func (f *Follower) Pending() (events []history.Event) {
	for _, m := range f.left {
		events = append(events, m.event())
	}
	return events
}

// Ending waits until every check is decided, nothing under way could change one, and the handler has finished its work.
// It then waits until the handler has polled and dispatched once more, so that whatever it would still do wrong is in the history.
func (f *Follower) Ending(events []history.Event, now time.Duration) Wait {
	if f.rests(events, now) {
		return f.resting
	}
	r := f.catchUp(events, now)
	if wait := f.undecided(r); wait != (Wait{}) {
		f.calm = 0
		return wait
	}
	if f.calm == 0 {
		f.calm = r.Now
	}
	if latest := index.Last(r.ByKind[history.Notice], r.Horizon, history.Notice); latest != nil {
		f.calm = max(f.calm, latest.At)
	}
	// With no handler too, this gives Kubernetes and AWS a moment to react.
	if until := r.quietAt(f.calm); r.Now < until {
		return Wait{"one more poll", until}
	}
	return Wait{}
}

func (f *Follower) undecided(r *run) Wait {
	var outcomes []outcome
	for _, c := range f.Scenario.Expect {
		found := r.evaluate(c)
		if until := found.openUntil(r.Now); until > 0 {
			return Wait{found.expected, until}
		}
		outcomes = append(outcomes, found)
	}
	f.left = f.motions(r)
	for _, found := range outcomes {
		if wait := f.awaitThreat(r, f.left, found); wait != (Wait{}) {
			return wait
		}
	}
	// The standing rules are about the handler's own work.
	for _, m := range f.weigh(r, r.handlerMotions(false)) {
		if !m.endless {
			return Wait{m.What, r.Now + time.Second}
		}
	}
	return Wait{}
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
