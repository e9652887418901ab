package model

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/eventbridge"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// messageGone is when the notice's message left the queue by another's doing.
func (c *noticeJudge) messageGone() time.Duration {
	for _, e := range c.n.Messages() {
		if e.Kind == history.MessageDeadLettered || e.Kind == history.MessageExpired || (e.Kind == history.MessageDeleted && e.By != history.Handler) {
			return e.At
		}
	}
	return index.Forever
}

// judgeMessage judges the fate of the notice's message and hook. finished is when a drain's last acts are due.
func (c *noticeJudge) judgeMessage(finished time.Duration) {
	n, host := c.n, c.n.Host
	switch {
	case n.Name == history.RawMessage:
		c.judgeRawMessage()
	case n.Name == history.Launch && c.handler.Manages(host):
		ready := index.When(index.First(host.Events, 0, history.NodeReady))
		if index.When(index.First(n.Messages(), 0, history.MessageReceived)) < ready {
			ready = index.After(ready, c.retry())
		}
		c.judgeCompletion(c.dueAfter(max(c.from, ready), pickUp), c.until)
	case c.handler.CallsFor(n) == nth.Nothing:
		c.requireDeletion(c.dueAfter(c.from, pickUp), index.Forever)
	case c.terminated() <= c.from+nth.CallGap:
		c.requireDeletion(c.dueAfter(c.from, pickUp+c.retry()), index.Forever)
	case host.InClusterAt(n.At) || c.handler.DryRun:
		c.judgeCompletion(finished, c.until)
	default:
		c.judgeAbsentNode()
	}
}

// terminated is when EC2 ceased to give a name for the notice's instance.
func (c *noticeJudge) terminated() time.Duration {
	entered := func(state string) time.Duration {
		return index.When(index.First(c.n.Host.Changes(state, history.InstanceState), 0, history.InstanceState))
	}
	return min(entered("terminated"), index.When(c.n.Host.Down(entered("shutting-down"))))
}

func (c *noticeJudge) deletion() *event {
	return index.First(c.n.Messages(), 0, history.MessageDeleted)
}

// requireDeletion asks for one deletion: the handler leaves the spare copies of a message to expire.
func (c *noticeJudge) requireDeletion(due, until time.Duration) {
	c.require(requirement{nth.MessageKept, "its message was not deleted", due, index.When(c.deletion()), min(until, c.messageGone())})
}

// judgeCompletion asks for the hook, if there is one, and then for the message's deletion.
func (c *noticeJudge) judgeCompletion(due, until time.Duration) {
	n := c.n
	if n.Attrs["hook"] == "" {
		c.requireDeletion(due, until)
		return
	}
	end := index.First(n.Events, 0, history.HookCompleted, history.HookTimedOut)
	done := index.Forever
	if end != nil && end.By == history.Handler {
		done = end.At
		c.judgeResult(end)
	} else {
		until = min(until, index.When(end))
	}
	if delay := c.handler.HookDelay; delay > 0 && due != index.Forever {
		due = c.dueAfter(due, delay)
	}
	if c.require(requirement{nth.HookNotCompleted, "the hook of " + n.Node + " was not completed", due, done, until}) {
		c.requireDeletion(c.dueAfter(done, slack), index.Forever)
	}
}

func (c *noticeJudge) judgeResult(completed *event) {
	if completed.Value != "CONTINUE" {
		c.fail(index.Failf(nth.HookAbandoned, "the handler completed the %s hook of %s with %s", c.n.Name, c.n.Node, completed.Value).SeenIn(c.n.Event, completed))
	}
	if waited, delay := completed.At-c.n.At, c.handler.HookDelay; waited < delay {
		c.fail(index.Failf(nth.HookDelaySkipped, "the handler completed the hook of %s after %s, although it is set to wait %s", c.n.Node, history.Short(waited), delay).SeenIn(c.n.Event, completed))
	}
}

// judgeAbsentNode judges a message about a live instance that has no node here. Another cluster may need it.
func (c *noticeJudge) judgeAbsentNode() {
	changed := min(c.until, index.When(index.First(c.n.Host.Events, c.n.At, history.NodeJoined)))
	if c.handler.DeleteIfNoNode {
		// The wait for the node to join, which judgeNode allows, does not apply.
		c = c.forNotice(c.n)
		c.judgeCompletion(c.dueAfter(c.from, pickUp), changed)
	} else if deleted := c.deletion(); index.When(deleted) < changed && deleted.By == history.Handler {
		c.fail(index.Failf(nth.MessageLost, "the handler deleted the %s message of %s, which has no node here", c.n.Name, c.n.Node).SeenIn(c.n.Event, deleted))
	}
}

func (c *noticeJudge) judgeRawMessage() {
	n := c.n
	body := []byte(index.First(n.Messages(), 0, history.MessageSent).Text)
	if deleted := c.deletion(); !json.Valid(body) && deleted != nil && deleted.By == history.Handler {
		c.fail(index.Failf(nth.MessageLost, "the handler deleted a message that it could not read").SeenIn(n.Event, deleted))
	}
	if !isJunk(body, n.Node != "") {
		return
	}
	c.requireDeletion(c.dueAfter(c.from, pickUp), index.Forever)
	justified := slices.ContainsFunc(n.Host.Notices, func(other *index.Notice) bool {
		sent := index.First(other.Messages(), 0, history.MessageSent)
		return other.Name != history.RawMessage || sent == nil || !isJunk([]byte(sent.Text), true)
	})
	if acts := n.Host.HandlerActs(); len(acts) > 0 && !justified {
		c.fail(index.Failf(nth.JunkActedOn, "the handler %s for a message that announces no interruption", index.Describe(acts[0])).SeenIn(n.Event, acts[0]))
	}
}

// isJunk reports that the body is an event of a source that the handler knows, and calls for nothing.
func isJunk(body []byte, namesAnInstance bool) bool {
	event, ok := eventbridge.Read(string(body))
	switch detail := event.Detail; {
	case !ok:
	case event.Source == history.KindOfNotice(history.ScheduledMaintenance).Source:
		return event.Is(history.ScheduledMaintenance) && !detail.SchedulesEC2()
	case event.Source == history.KindOfNotice(history.Termination).Source:
		return !strings.HasPrefix(detail.Transition, "autoscaling:EC2_INSTANCE_")
	case event.Source == history.KindOfNotice(history.StateChange).Source:
		return !namesAnInstance || detail.State == "running" || detail.State == "pending"
	}
	return false
}
