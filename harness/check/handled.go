package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/words"
)

// The ways in which noticesHandled fails: first what is missing or late, then what is wrong.
const (
	NotCordoned      = "not cordoned"
	NotTainted       = "not tainted"
	NotExcluded      = "not excluded from load balancers"
	NotEvicted       = "pod not evicted"
	NoWebhook        = "no webhook"
	HookNotCompleted = "hook not completed"
	MessageKept      = "message not deleted"
	NotOutOfService  = "no out-of-service taint"
	NotUncordoned    = "not uncordoned"
	TaintLeft        = "taint left behind"
	LabelLeft        = "label left behind"

	DrainedEarly     = "drained before its window"
	WrongTaint       = "wrong taint"
	WrongLabel       = "wrong label"
	WrongGrace       = "wrong grace period"
	PodDeleted       = "pod deleted, not evicted"
	LocalDataLost    = "local data destroyed"
	HookAbandoned    = "hook abandoned"
	HookDelaySkipped = "hook delay skipped"
	MessageLost      = "message not kept"
	JunkActedOn      = "acted on a message to ignore"
	Reopened         = "uncordoned under a notice"
)

// audit is noticesHandled at work.
type audit struct {
	*run
	outcome
	met, excused int
	// delays holds, for each handler process, what held it up whatever the notice.
	delays map[string][]span
}

// claim is what one notice is owed.
type claim struct {
	*audit
	n *notice
	// from is when the handler could first act on it, and void when it could no longer.
	from, void time.Duration
	hindrances []span
}

// debt is one act that a notice is owed.
type debt struct {
	cause string
	// missing words its absence.
	missing string
	// done is forever if the act has not happened, and due if something excuses it to the end of the run.
	due, done time.Duration
	// void is when the act lost its point.
	void time.Duration
}

// noticesHandled asks that every notice gets what the settings owe it, in time, and nothing else.
func (r *run) noticesHandled() outcome {
	if r.mode == scenario.None {
		return skip(noHandler)
	}
	a := &audit{run: r, delays: map[string][]span{}}
	a.expected = "every notice gets what the handler's settings owe it"
	if len(r.notices) == 0 {
		a.fail(failf(NothingToJudge, "no notice was published, so there is nothing to judge").waiting(r.ready, r.horizon))
	}
	for _, n := range r.notices {
		c := a.claimOf(n)
		finished := c.judgeNode()
		if r.mode == scenario.IMDS {
			c.judgeWithdrawal()
		} else if n.queued() {
			c.judgeMessage(finished)
		}
	}
	for _, n := range r.sortedNodes() {
		a.judgeActs(n)
	}
	a.holdOpen()
	a.observed = fmt.Sprintf("%s got what was owed: %s in time, %d excused", words.Count(len(r.notices), "notice"), words.Count(a.met, "act"), a.excused)
	return a.outcome
}

// holdOpen keeps a live run going while any act may yet come, so that one failure hides no other.
func (a *audit) holdOpen() {
	next := forever
	for _, f := range a.failures {
		if f.until > a.now {
			next = min(next, f.until)
		}
	}
	if next == forever || len(a.byKind[history.Ended]) > 0 {
		return
	}
	for i := range a.failures {
		a.failures[i].until = max(a.failures[i].until, next)
	}
}

func (a *audit) claimOf(n *notice) *claim {
	c := &claim{audit: a, n: n, from: n.At}
	if a.mode == scenario.QueueMode {
		c.from += a.scenario.Queue.Delay
	} else if n.Name == history.SpotInterruption {
		c.from += max(0, n.Span-a.settings.drainTimeout())
	}
	c.void = min(when(first(n.node.events, n.At, history.PoweredOff, history.NodeDeleted)), c.messageGone())
	switch {
	case n.node.endedAt(n.At), n.fatal() && (n.Value == "stopped" || n.Value == "terminated"):
		c.void = n.At
	case a.mode == scenario.IMDS:
		c.void = min(c.void, when(first(n.events, 0, history.NoticeWithdrawn)))
	}
	c.hindrances = slices.Concat(a.processDelays(n.node), c.faults(), c.rivalConsumers())
	return c
}

// owe judges a debt, and reports whether the act happened in time.
func (c *claim) owe(d debt) bool {
	switch {
	case d.done <= d.due && d.done != forever:
		c.met++
		return true
	case d.void == forever && d.due == forever && c.now < c.horizon && c.handlerIsDown():
		// The run must not end, and pass, just because the handler has yet to come back.
		c.fail(failf(d.cause, "%s, and no handler is running", d.missing).seenIn(c.n.event).waiting(c.from, c.horizon))
		return false
	case d.void <= d.due || d.due == forever:
		c.excused++
		return false
	}
	f := failf(d.cause, "%s within %s of the %s notice", d.missing, history.Short(d.due-c.n.At), c.n.Name).seenIn(c.n.event).waiting(c.from, d.due)
	if d.done != forever {
		f.message += fmt.Sprintf(": that came %s late", history.Short(d.done-d.due))
		f.until, f.missed.done = 0, d.done
	}
	c.fail(f)
	return false
}

func (c *claim) handlerIsDown() bool {
	return slices.ContainsFunc(c.processDelays(c.n.node), func(s span) bool { return s.to == forever })
}

// number reads a whole-number setting, or gives the handler's default for it.
func (s settings) number(key string, fallback int) int {
	n, err := strconv.Atoi(s[key])
	if err != nil {
		return fallback
	}
	return n
}

func (s settings) seconds(key string, fallback int) time.Duration {
	return time.Duration(s.number(key, fallback)) * time.Second
}

func (s settings) drainTimeout() time.Duration {
	return s.seconds("NODE_TERMINATION_GRACE_PERIOD", 120)
}

func (s settings) hookDelay() time.Duration {
	return max(0, s.seconds("COMPLETE_LIFECYCLE_ACTION_DELAY_SECONDS", 0))
}

func (s settings) visibility() time.Duration {
	const usual, limit = 20 * time.Second, 120 * time.Second
	if given := s.seconds("SQS_MSG_VISIBILITY_TIMEOUT_SEC", 0); given > 0 && given < limit {
		return given
	}
	return usual
}

func (s settings) taintEffect() string {
	if given := s["TAINT_EFFECT"]; given == "NoExecute" || given == "PreferNoSchedule" {
		return given
	}
	return "NoSchedule"
}

// inForce returns the event that put a mark on the node, if the mark is there at a moment or comes
// later. The mark is a cordon, or the taint or label of that name.
func (n *node) inForce(set, unset history.Kind, name string, from time.Duration) *event {
	changes := n.changes(name, set, unset)
	standing := last(changes, from, set, unset)
	if standing != nil && standing.Kind == unset {
		standing = nil
	}
	return cmp.Or(standing, first(changes, from, set))
}

func (n *node) changes(name string, kinds ...history.Kind) []*event {
	return slices.DeleteFunc(slices.Clone(n.events), func(e *event) bool { return e.Name != name || !slices.Contains(kinds, e.Kind) })
}
