package check

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// messageGone is when the notice's message left the queue by another's doing.
func (c *claim) messageGone() time.Duration {
	for _, e := range c.n.messages() {
		if e.Kind == history.MessageDeadLettered || e.Kind == history.MessageExpired || (e.Kind == history.MessageDeleted && e.By != history.Handler) {
			return e.At
		}
	}
	return forever
}

// judgeMessage judges the fate of the notice's message and hook. finished is when a drain's last acts are due.
func (c *claim) judgeMessage(finished time.Duration) {
	n, host := c.n, c.n.node
	switch {
	case n.Name == history.RawMessage:
		c.judgeRawMessage()
	case n.Name == history.Launch && c.managed(host):
		ready := when(first(host.events, 0, history.NodeReady))
		if when(first(n.messages(), 0, history.MessageReceived)) < ready {
			ready = after(ready, c.retry())
		}
		c.judgeCompletion(c.dueAfter(max(c.from, ready), pickUp), c.void)
	case c.asks(n) == nothing:
		c.oweDeletion(c.dueAfter(c.from, pickUp), forever)
	case c.terminated() <= c.from+callGap:
		c.oweDeletion(c.dueAfter(c.from, pickUp+c.retry()), forever)
	case host.inClusterAt(n.At) || c.settings.on("DRY_RUN"):
		c.judgeCompletion(finished, c.void)
	default:
		c.judgeAbsentNode()
	}
}

// terminated is when EC2 ceased to give a name for the notice's instance.
func (c *claim) terminated() time.Duration {
	return when(first(c.n.node.changes("terminated", history.InstanceState), 0, history.InstanceState))
}

func (c *claim) deletion() *event { return first(c.n.messages(), 0, history.MessageDeleted) }

// oweDeletion asks for one deletion: the handler leaves the spare copies of a message to expire.
func (c *claim) oweDeletion(due, void time.Duration) {
	c.owe(debt{MessageKept, "its message was not deleted", due, when(c.deletion()), min(void, c.messageGone())})
}

// judgeCompletion asks for the hook, if there is one, and then for the message's deletion.
func (c *claim) judgeCompletion(due, void time.Duration) {
	n := c.n
	if n.Attrs["hook"] == "" {
		c.oweDeletion(due, void)
		return
	}
	end := first(n.events, 0, history.HookCompleted, history.HookTimedOut)
	done := forever
	if end != nil && end.By == history.Handler {
		done = end.At
		c.judgeResult(end)
	} else {
		void = min(void, when(end))
	}
	if delay := c.settings.hookDelay(); delay > 0 && due != forever {
		due = c.dueAfter(due, delay)
	}
	if c.owe(debt{HookNotCompleted, "the hook of " + n.Node + " was not completed", due, done, void}) {
		c.oweDeletion(c.dueAfter(done, slack), forever)
	}
}

func (c *claim) judgeResult(completed *event) {
	if completed.Value != "CONTINUE" {
		c.fail(failf(HookAbandoned, "the handler completed the %s hook of %s with %s", c.n.Name, c.n.Node, completed.Value).seenIn(c.n.event, completed))
	}
	if waited, delay := completed.At-c.n.At, c.settings.hookDelay(); waited < delay {
		c.fail(failf(HookDelaySkipped, "the handler completed the hook of %s after %s, although it is set to wait %s", c.n.Node, history.Short(waited), delay).seenIn(c.n.event, completed))
	}
}

// judgeAbsentNode judges a message about a live instance that has no node here. Another cluster may need it.
func (c *claim) judgeAbsentNode() {
	changed := min(c.void, when(first(c.n.node.events, c.n.At, history.NodeJoined)))
	if c.settings.on("DELETE_SQS_MSG_IF_NODE_NOT_FOUND") {
		// The wait for the node to join, which judgeNode allows, does not apply.
		c = c.claimOf(c.n)
		c.judgeCompletion(c.dueAfter(c.from, pickUp), changed)
	} else if deleted := c.deletion(); when(deleted) < changed && deleted.By == history.Handler {
		c.fail(failf(MessageLost, "the handler deleted the %s message of %s, which has no node here", c.n.Name, c.n.Node).seenIn(c.n.event, deleted))
	}
}

func (c *claim) judgeRawMessage() {
	n := c.n
	body := []byte(first(n.messages(), 0, history.MessageSent).Text)
	if deleted := c.deletion(); !json.Valid(body) && deleted != nil && deleted.By == history.Handler {
		c.fail(failf(MessageLost, "the handler deleted a message that it could not read").seenIn(n.event, deleted))
	}
	if !isJunk(body, n.Node != "") {
		return
	}
	c.oweDeletion(c.dueAfter(c.from, pickUp), forever)
	justified := slices.ContainsFunc(n.node.notices, func(other *notice) bool {
		sent := first(other.messages(), 0, history.MessageSent)
		return other.Name != history.RawMessage || sent == nil || !isJunk([]byte(sent.Text), true)
	})
	if acts := n.node.handlerActs(); len(acts) > 0 && !justified {
		c.fail(failf(JunkActedOn, "the handler %s for a message that announces no interruption", describeAct(acts[0])).seenIn(n.event, acts[0]))
	}
}

// isJunk reports that the body is an event of a source that the handler knows, and calls for nothing.
func isJunk(body []byte, namesAnInstance bool) bool {
	var message struct {
		Source string `json:"source"`
		Type   string `json:"detail-type"`
		Detail struct {
			Service, EventTypeCategory, LifecycleTransition, State string
		} `json:"detail"`
	}
	if json.Unmarshal(body, &message) != nil || message.Type == "" {
		return false
	}
	switch detail := message.Detail; message.Source {
	case "aws.health":
		return message.Type == "AWS Health Event" && (detail.Service != "EC2" || detail.EventTypeCategory != "scheduledChange")
	case "aws.autoscaling":
		return !strings.HasPrefix(detail.LifecycleTransition, "autoscaling:EC2_INSTANCE_")
	case "aws.ec2":
		return !namesAnInstance || detail.State == "running" || detail.State == "pending"
	}
	return false
}
