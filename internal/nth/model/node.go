package model

import (
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// taintFor is the key of the taint that the notice requires, or "".
func (j *judge) taintFor(n *index.Notice) string {
	// In IMDS mode only maintenance that restarts the machine is marked.
	unmarked := j.Mode == scenario.IMDS && n.Value == "system-maintenance"
	if !j.handler.TaintNode || j.handler.Required(n) == nth.Nothing || unmarked {
		return ""
	}
	return nth.Notices[n.Name].Taint
}

// judgeNode judges the cordon, the drain and what goes with them. It returns when the acts that follow
// a drain are due, which is forever until there has been one.
func (c *noticeJudge) judgeNode() (finished time.Duration) {
	n, host, required := c.n, c.n.Host, c.handler.Required(c.n)
	if c.handler.CallsFor(n) == nth.Nothing {
		return index.Forever
	}
	if !host.InClusterAt(n.At) && !c.handler.DryRun {
		joined := index.When(index.First(host.Events, n.At, history.NodeJoined))
		c.paused = append(c.paused, interval{n.At, index.After(joined, c.retry())})
		if deleted := index.When(index.First(n.Messages(), 0, history.MessageDeleted)); joined != index.Forever && deleted < index.After(joined, slack) {
			c.until = min(c.until, deleted)
		}
	}
	begun := c.dueAfter(c.from, pickUp)
	finished = begun
	if required > nth.Nothing {
		cordon := host.InForce(history.Cordoned, history.Uncordoned, "", c.from)
		if !c.require(requirement{nth.NotCordoned, host.Name + " was not cordoned", begun, index.When(cordon), c.until}) {
			return index.Forever
		}
		c.judgeMarks(begun)
		if required == nth.Drain {
			finished = max(begun, c.judgeEvictions(cordon))
		}
	}
	if c.handler.Webhook {
		// The handler does not retry a webhook.
		until := min(c.until, index.When(index.First(c.faultsOf("webhook:post"), n.At, history.Fault)))
		c.require(requirement{nth.NoWebhook, "no webhook told of " + host.Name, finished, index.When(c.webhook()), until})
	}
	if c.handler.OutOfServiceTaint && required == nth.Drain && n.Attrs["hook"] == "" {
		taint := host.InForce(history.Tainted, history.Untainted, nth.OutOfServiceTaint, c.from)
		c.require(requirement{nth.NotOutOfService, host.Name + " was not put out of service", finished, index.When(taint), c.until})
	}
	return finished
}

func (c *noticeJudge) judgeMarks(due time.Duration) {
	host := c.n.Host
	if key := c.taintFor(c.n); key != "" {
		taint := host.InForce(history.Tainted, history.Untainted, key, c.from)
		c.require(requirement{nth.NotTainted, host.Name + " did not get the taint " + key, due, index.When(taint), c.until})
	}
	if c.handler.ExcludeFromLoadBalancers && c.handler.Required(c.n) == nth.Drain {
		joined := index.Last(host.Events, index.Forever, history.NodeJoined)
		if _, always := joined.Attrs[nth.LoadBalancerLabel]; !always {
			label := host.InForce(history.Labelled, history.Unlabelled, nth.LoadBalancerLabel, c.from)
			c.require(requirement{nth.NotExcluded, host.Name + " was not excluded from load balancers", due, index.When(label), c.until})
		}
	}
}

// judgeEvictions returns when the handler should have seen that the drain is over, and acted on that.
func (c *noticeJudge) judgeEvictions(cordon *event) time.Duration {
	host := c.n.Host
	pods := slices.DeleteFunc(slices.Clone(host.Pods), func(p *index.Pod) bool { return index.When(p.Gone) < c.from })
	if slices.ContainsFunc(pods, c.forbidsDrain) {
		return index.Forever
	}
	// From then on an attempt may have timed out, and the next must be waited for.
	timedOut := index.Forever
	if limit := c.handler.DrainTimeout; limit > 0 {
		timedOut = c.from + limit - nth.PodPollPeriod
	}
	drained := max(c.from, cordon.At)
	for _, p := range pods {
		// A pod that lands on a cordoned node may have come after the drain listed the pods.
		if !p.Drainable() || (p.Placed.At > cordon.At && p.Removed == nil && len(p.Refusals) == 0) {
			continue
		}
		drained = max(drained, index.When(p.Gone))
		if p.Placed.At < cordon.At {
			c.judgeAttempts(p, timedOut)
		}
	}
	if drained > timedOut {
		drained = index.After(drained, c.retry())
	}
	return c.dueAfter(drained, nth.PodPollPeriod+slack)
}

// judgeAttempts asks for a prompt try at evicting the pod, and for another after each refusal.
func (c *noticeJudge) judgeAttempts(p *index.Pod, timedOut time.Duration) {
	missing := "pod " + p.Name() + " was not evicted from " + c.n.Host.Name
	begun := c.dueAfter(c.from, pickUp)
	due := begun
	for _, refusal := range p.Refusals {
		if refusal.At > due {
			c.require(requirement{nth.NotEvicted, missing, due, refusal.At, c.until})
			return
		}
		next := refusal.At + nth.BudgetRetry
		if next > timedOut {
			next = index.After(max(next, c.attemptEnd(refusal.At)), c.retry())
		}
		due = max(begun, c.dueAfter(refusal.At, slack, interval{refusal.At, next}))
	}
	left := min(index.When(p.Removed), index.When(p.Gone))
	if left > index.When(p.Death()) {
		left = index.Forever
	}
	c.require(requirement{nth.NotEvicted, missing, due, left, c.until})
}

// forbidsDrain reports that the settings make the handler refuse to drain a node with this pod on it.
func (j *judge) forbidsDrain(p *index.Pod) bool {
	return j.keepsData(p) || (p.IsDaemon() && !j.handler.IgnoreDaemonSets)
}

func (j *judge) keepsData(p *index.Pod) bool {
	return p.Drainable() && !j.handler.DeleteLocalData && j.HasLocalData(p)
}

func (j *judge) faultsOf(call string) []*event {
	return slices.DeleteFunc(slices.Clone(j.ByKind[history.Fault]), func(e *event) bool { return e.Name != call })
}

// webhook finds the first since the notice that names its instance or, as a template may, none at all.
func (c *noticeJudge) webhook() *event {
	names := func(hook, launched *event) bool {
		return launched != nil && strings.Contains(hook.Text, launched.Value)
	}
	for _, hook := range c.ByKind[history.Webhook] {
		if hook.At < c.n.At {
			continue
		}
		if names(hook, c.n.Host.Launched) || !slices.ContainsFunc(c.ByKind[history.InstanceLaunched], func(e *event) bool { return names(hook, e) }) {
			return hook
		}
	}
	return nil
}

// judgeWithdrawal asks that the handler undoes its own work once IMDS shows that maintenance is off or over.
func (c *noticeJudge) judgeWithdrawal() {
	host := c.n.Host
	withdrawn := index.First(c.n.Events, 0, history.NoticeWithdrawn)
	if withdrawn == nil || withdrawn.Value == "vanished" || c.handler.Required(c.n) == nth.Nothing {
		return
	}
	cordon := index.First(host.Events, c.n.At, history.Cordoned)
	if cordon == nil || cordon.By != history.Handler {
		return
	}
	until := index.When(host.Lost(withdrawn.At + 1))
	for _, other := range host.Notices {
		if other != c.n && c.handler.CallsFor(other) != nth.Nothing && index.When(index.First(other.Events, 0, history.NoticeWithdrawn)) > withdrawn.At {
			until = min(until, other.At)
		}
	}
	c.from = max(withdrawn.At, cordon.At)
	due := c.dueAfter(c.from, nth.PollPeriod+slack)
	undone := func(kind history.Kind, name string, since *event) time.Duration {
		return index.When(index.First(host.Changes(name, kind), since.At, kind))
	}
	if !c.require(requirement{nth.NotUncordoned, host.Name + " was not uncordoned, although its maintenance was " + withdrawn.Value + ",", due, undone(history.Uncordoned, "", cordon), until}) {
		return
	}
	for _, mark := range host.HandlerActs() {
		switch c.mark = mark.Name; {
		case mark.At < c.n.At || mark.At > c.from || mark.Name == nth.OutOfServiceTaint:
		case mark.Kind == history.Tainted:
			c.require(requirement{nth.TaintLeft, host.Name + " did not lose the taint " + mark.Name, due, undone(history.Untainted, mark.Name, mark), until})
		case mark.Kind == history.Labelled:
			c.require(requirement{nth.LabelLeft, host.Name + " did not lose the label " + mark.Name, due, undone(history.Unlabelled, mark.Name, mark), until})
		}
	}
}
