package check

import (
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

const (
	ownPrefix         = "aws-node-termination-handler/"
	outOfServiceTaint = "node.kubernetes.io/out-of-service"
	// LoadBalancerLabel is the label that excludeFromLoadBalancers asks for.
	LoadBalancerLabel = "node.kubernetes.io/exclude-from-external-load-balancers"
)

var taintKeys = map[string]string{
	history.SpotInterruption:        ownPrefix + "spot-itn",
	history.RebalanceRecommendation: ownPrefix + "rebalance-recommendation",
	history.ScheduledMaintenance:    ownPrefix + "scheduled-maintenance",
	history.Termination:             ownPrefix + "asg-lifecycle-termination",
}

// taintFor is the key of the taint that the notice is owed, or "".
func (r *run) taintFor(n *notice) string {
	// In IMDS mode only maintenance that restarts the machine is marked.
	unmarked := r.mode == scenario.IMDS && n.Value == "system-maintenance"
	if !r.settings.on("TAINT_NODE") || r.owed(n) == nothing || unmarked {
		return ""
	}
	return taintKeys[n.Name]
}

// judgeNode judges the cordon, the drain and what goes with them. It returns when the acts that follow
// a drain are due, which is forever until there has been one.
func (c *claim) judgeNode() (finished time.Duration) {
	n, host, owed := c.n, c.n.node, c.owed(c.n)
	if c.asks(n) == nothing {
		return forever
	}
	if !host.inClusterAt(n.At) && !c.settings.on("DRY_RUN") {
		joined := when(first(host.events, n.At, history.NodeJoined))
		c.hindrances = append(c.hindrances, span{n.At, after(joined, c.retry())})
		if deleted := when(first(n.messages(), 0, history.MessageDeleted)); joined != forever && deleted < after(joined, slack) {
			c.void = min(c.void, deleted)
		}
	}
	begun := c.dueAfter(c.from, pickUp)
	finished = begun
	if owed > nothing {
		cordon := host.inForce(history.Cordoned, history.Uncordoned, "", c.from)
		if !c.owe(debt{NotCordoned, host.name + " was not cordoned", begun, when(cordon), c.void}) {
			return forever
		}
		c.judgeMarks(begun)
		if owed == drain {
			finished = max(begun, c.judgeEvictions(cordon))
		}
	}
	if c.settings["WEBHOOK_URL"] != "" {
		// The handler does not retry a webhook.
		void := min(c.void, when(first(c.faultsOf("webhook:post"), n.At, history.Fault)))
		c.owe(debt{NoWebhook, "no webhook told of " + host.name, finished, when(c.webhook()), void})
	}
	if c.settings.on("ENABLE_OUT_OF_SERVICE_TAINT") && owed == drain && n.Attrs["hook"] == "" {
		taint := host.inForce(history.Tainted, history.Untainted, outOfServiceTaint, c.from)
		c.owe(debt{NotOutOfService, host.name + " was not put out of service", finished, when(taint), c.void})
	}
	return finished
}

func (c *claim) judgeMarks(due time.Duration) {
	host := c.n.node
	if key := c.taintFor(c.n); key != "" {
		taint := host.inForce(history.Tainted, history.Untainted, key, c.from)
		c.owe(debt{NotTainted, host.name + " did not get the taint " + key, due, when(taint), c.void})
	}
	if c.settings.on("EXCLUDE_FROM_LOAD_BALANCERS") && c.owed(c.n) == drain {
		joined := last(host.events, forever, history.NodeJoined)
		if _, always := joined.Attrs[LoadBalancerLabel]; !always {
			label := host.inForce(history.Labelled, history.Unlabelled, LoadBalancerLabel, c.from)
			c.owe(debt{NotExcluded, host.name + " was not excluded from load balancers", due, when(label), c.void})
		}
	}
}

// judgeEvictions returns when the handler should have seen that the drain is over, and acted on that.
func (c *claim) judgeEvictions(cordon *event) time.Duration {
	host := c.n.node
	pods := slices.DeleteFunc(slices.Clone(host.pods), func(p *pod) bool { return when(p.gone) < c.from })
	if slices.ContainsFunc(pods, c.forbidsDrain) {
		return forever
	}
	// From then on an attempt may have timed out, and the next must be waited for.
	timedOut := forever
	if limit := c.settings.drainTimeout(); limit > 0 {
		timedOut = c.from + limit - podPoll
	}
	drained := max(c.from, cordon.At)
	for _, p := range pods {
		// A pod that lands on a cordoned node may have come after the drain listed the pods.
		if !p.owed() || (p.placed.At > cordon.At && p.removed == nil && len(p.refusals) == 0) {
			continue
		}
		drained = max(drained, when(p.gone))
		if p.placed.At < cordon.At {
			c.judgeAttempts(p, timedOut)
		}
	}
	if drained > timedOut {
		drained = after(drained, c.retry())
	}
	return c.dueAfter(drained, podPoll+slack)
}

// judgeAttempts asks for a prompt try at evicting the pod, and for another after each refusal.
func (c *claim) judgeAttempts(p *pod, timedOut time.Duration) {
	missing := "pod " + p.name() + " was not evicted from " + c.n.node.name
	begun := c.dueAfter(c.from, pickUp)
	due := begun
	for _, refusal := range p.refusals {
		if refusal.At > due {
			c.owe(debt{NotEvicted, missing, due, refusal.At, c.void})
			return
		}
		next := refusal.At + budgetPause
		if next > timedOut {
			next = after(max(next, c.attemptEnd(refusal.At)), c.retry())
		}
		due = max(begun, c.dueAfter(refusal.At, slack, span{refusal.At, next}))
	}
	c.owe(debt{NotEvicted, missing, due, min(when(p.removed), when(p.gone)), c.void})
}

// forbidsDrain reports that the settings make the handler refuse to drain a node with this pod on it.
func (r *run) forbidsDrain(p *pod) bool {
	return r.keepsData(p) || (p.isDaemon() && r.settings["IGNORE_DAEMON_SETS"] == "false")
}

func (r *run) keepsData(p *pod) bool {
	return p.owed() && r.settings["DELETE_LOCAL_DATA"] == "false" && r.workload(p.placed.Workload).EmptyDir
}

func (r *run) faultsOf(call string) []*event {
	return slices.DeleteFunc(slices.Clone(r.byKind[history.Fault]), func(e *event) bool { return e.Name != call })
}

// webhook finds the first since the notice that names its instance or, as a template may, none at all.
func (c *claim) webhook() *event {
	names := func(hook, launched *event) bool {
		return launched != nil && strings.Contains(hook.Text, launched.Value)
	}
	for _, hook := range c.byKind[history.Webhook] {
		if hook.At < c.n.At {
			continue
		}
		if names(hook, c.n.node.launched) || !slices.ContainsFunc(c.byKind[history.InstanceLaunched], func(e *event) bool { return names(hook, e) }) {
			return hook
		}
	}
	return nil
}

// judgeWithdrawal asks that the handler undoes its own work once IMDS shows that maintenance is off or over.
func (c *claim) judgeWithdrawal() {
	host := c.n.node
	withdrawn := first(c.n.events, 0, history.NoticeWithdrawn)
	if withdrawn == nil || withdrawn.Value == "vanished" || c.owed(c.n) == nothing {
		return
	}
	cordon := first(host.events, c.n.At, history.Cordoned)
	if cordon == nil || cordon.By != history.Handler {
		return
	}
	void := when(first(host.events, withdrawn.At+1, history.PoweredOff, history.NodeDeleted))
	for _, other := range host.notices {
		if other != c.n && c.asks(other) != nothing && when(first(other.events, 0, history.NoticeWithdrawn)) > withdrawn.At {
			void = min(void, other.At)
		}
	}
	c.from = max(withdrawn.At, cordon.At)
	due := c.dueAfter(c.from, monitorTick+slack)
	undone := func(kind history.Kind, name string, since *event) time.Duration {
		return when(first(host.changes(name, kind), since.At, kind))
	}
	if !c.owe(debt{NotUncordoned, host.name + " was not uncordoned, although its maintenance was " + withdrawn.Value + ",", due, undone(history.Uncordoned, "", cordon), void}) {
		return
	}
	for _, mark := range host.handlerActs() {
		switch {
		case mark.At < c.n.At || mark.At > c.from || mark.Name == outOfServiceTaint:
		case mark.Kind == history.Tainted:
			c.owe(debt{TaintLeft, host.name + " did not lose the taint " + mark.Name, due, undone(history.Untainted, mark.Name, mark), void})
		case mark.Kind == history.Labelled:
			c.owe(debt{LabelLeft, host.name + " did not lose the label " + mark.Name, due, undone(history.Unlabelled, mark.Name, mark), void})
		}
	}
}
