package explore

import (
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
)

// sequence is what happens to one node, from a moment on. Its weights say how often each mode draws it.
type sequence struct {
	imds, queue int
	add         func(a *generator, at time.Duration)
}

var sequences = []sequence{
	{imds: 8, queue: 6, add: func(a *generator, at time.Duration) {
		a.interrupt(at, a.node(oneOf(a, spot, spot, hooked, lone, managed)))
	}},
	{imds: 4, queue: 4, add: func(a *generator, at time.Duration) {
		a.at(at, scenario.Step{RebalanceRecommendation: new(a.node(oneOf(a, spot, lone)))})
	}},
	{imds: 3, queue: 2, add: func(a *generator, at time.Duration) {
		node := a.node(spot)
		a.at(at, scenario.Step{RebalanceRecommendation: &node})
		a.interrupt(at+a.moment(0, 3), node)
	}},
	{imds: 2, queue: 4, add: func(a *generator, at time.Duration) { a.maintain(at, a.node(steady)) }},
	{imds: 4, add: func(a *generator, at time.Duration) {
		node := a.node(steady)
		a.maintain(at, node)
		a.withdraw(at+a.moment(2, 5), node)
	}},
	{imds: 1, add: func(a *generator, at time.Duration) {
		node := a.node(spot)
		a.maintain(at, node)
		a.interrupt(at+a.moment(0, 2), node)
		a.withdraw(at+a.moment(3, 5), node)
	}},
	{imds: 2, add: func(a *generator, at time.Duration) {
		node := a.node(steady)
		a.maintain(at, node).Code = oneOf(a, "system-reboot", "instance-reboot")
		a.at(at+a.moment(4, 5), scenario.Step{Reboot: &scenario.Reboot{Target: node, Downtime: time.Second}})
	}},
	{queue: 1, add: func(a *generator, at time.Duration) {
		both := scenario.Nodes{Nodes: []string{a.node(steady).Node, a.node(steady).Node}}
		a.maintain(at, scenario.Target{Nodes: both}).OneEvent = a.chance(30)
	}},
	{imds: 4, queue: 7, add: func(a *generator, at time.Duration) { a.at(at, scenario.Step{ScaleIn: new(a.node(hooked))}) }},
	{imds: 1, queue: 1, add: func(a *generator, at time.Duration) {
		node := a.node(hooked)
		a.interrupt(at, node).Deadline = 2 * time.Minute
		a.at(at+a.moment(0, 3), scenario.Step{ScaleIn: &node})
	}},
	{imds: 1, queue: 5, add: func(a *generator, at time.Duration) {
		change := scenario.StateChange{Target: a.node(oneOf(a, lone, lone, steady)), State: oneOf(a, "stopping", "shutting-down")}
		change.Takes = oneOf(a, 2*time.Second, 30*time.Second, 30*time.Second, 30*time.Second)
		a.at(at, scenario.Step{StateChange: &change})
	}},
	{imds: 1, queue: 3, add: func(a *generator, at time.Duration) {
		a.group(growing)
		a.at(at, scenario.Step{ScaleOut: &scenario.ScaleOut{Group: growing, Count: 1}})
	}},
	{imds: 1, queue: 1, add: func(a *generator, at time.Duration) {
		node := a.node(spot)
		a.at(at, scenario.Step{Cordon: &node})
		a.interrupt(at, node)
	}},
	{imds: 2, add: func(a *generator, at time.Duration) {
		node := a.node(spot)
		a.at(at, scenario.Step{ExpireTokens: &node})
		// The poll that meets the 401 is lost, so the notice comes after it.
		a.interrupt(at+2500*time.Millisecond, node)
	}},
	// The long stories: a notice after minutes of other work, and a hook that only heartbeats keep open.
	{imds: 1, queue: 1, add: func(a *generator, _ time.Duration) { a.interrupt(a.moment(60, 240), a.node(lone)) }},
	{queue: 1, add: func(a *generator, at time.Duration) {
		values, node := a.s.Handler.Values, a.node(slow)
		values["heartbeatInterval"], values["heartbeatUntil"] = 30, 600
		w := scenario.Default[scenario.Workload]()
		w.Name, w.Kind, w.StartOn = "slow-on-"+node.Node, "Pod", []string{node.Node}
		w.GracePeriod, w.Shutdown = 2*time.Minute, scenario.Shutdown(a.seconds(65, 100))
		a.s.Workloads = append(a.s.Workloads, w)
		a.at(at, scenario.Step{ScaleIn: &node})
		a.at(at+2*time.Minute, scenario.Step{Wait: new(time.Second)})
	}},
	{queue: 3, add: func(a *generator, at time.Duration) { a.interrupt(at, a.node(untagged)) }},
	{queue: 2, add: func(a *generator, at time.Duration) {
		node := a.node(away)
		a.at(at, oneOf(a, scenario.Step{RebalanceRecommendation: &node}, scenario.Step{ScaleIn: &node}))
	}},
}

// add adds one sequence, with nodes of its own.
func (a *generator) add() {
	var deck []sequence
	for _, s := range sequences {
		weight := s.imds
		if a.queue() {
			weight = s.queue
		}
		for range weight {
			deck = append(deck, s)
		}
	}
	oneOf(a, deck...).add(a, a.moment(0, 2))
}

func (a *generator) interrupt(at time.Duration, node scenario.Target) *scenario.SpotInterruption {
	notice := scenario.Default[scenario.SpotInterruption]()
	notice.Target, notice.Action = node, oneOf(a, "terminate", "terminate", "terminate", "stop")
	notice.Alone = a.chance(50)
	if a.chance(20) {
		notice.Deadline = a.seconds(5, 8)
	}
	a.at(at, scenario.Step{SpotInterruption: &notice})
	return &notice
}

func (a *generator) maintain(at time.Duration, nodes scenario.Target) *scenario.ScheduledMaintenance {
	event := scenario.Default[scenario.ScheduledMaintenance]()
	event.Target = nodes
	event.Code = oneOf(a, "system-reboot", "instance-reboot", "system-maintenance", "instance-stop", "instance-retirement")
	a.at(at, scenario.Step{ScheduledMaintenance: &event})
	return &event
}

func (a *generator) withdraw(at time.Duration, node scenario.Target) {
	state := oneOf(a, "canceled", "canceled", "completed", "completed", "vanished")
	a.at(at, scenario.Step{EndMaintenance: &scenario.EndMaintenance{Target: node, State: state}})
}

// The calls that faults hit. An outage of the whole API server is the service's name.
var (
	kubernetesCalls = []string{
		"kubernetes", "kubernetes:listNodes", "kubernetes:patchNode", "kubernetes:patchNode", "kubernetes:updateNode",
		"kubernetes:listPods", "kubernetes:evictPod", "kubernetes:getPod", "kubernetes:getNode", "kubernetes:getDaemonSet", "webhook:post",
	}
	imdsCalls  = []string{"imds:spot", "imds:maintenance", "imds:rebalance", "imds:lifecycle", "imds:token"}
	queueCalls = []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "ec2:DescribeInstances", "ec2:DescribeInstances", "autoscaling:CompleteLifecycleAction"}
)

// addTrouble adds faults, a restart or churn to some scenarios. Each excuses something, so most have none.
func (a *generator) addTrouble() {
	for a.chance(35) {
		a.at(a.moment(0, 1), scenario.Step{Fault: a.fault()})
	}
	if a.chance(20) {
		a.killHandler()
	}
	if a.chance(10) {
		g := a.group(churning)
		g.Count = 2
		churn := scenario.Default[scenario.Churn]()
		churn.Groups, churn.Deadline = []string{churning}, a.seconds(6, 9)
		churn.LaunchEvery, churn.RemoveEvery, churn.InterruptEvery = 2*time.Second, 4*time.Second, 2*time.Second
		a.s.Churn = &churn
	}
}

// killHandler sends SIGKILL or SIGTERM to the queue's handler, or to that of a node whose notice leaves it running until then.
func (a *generator) killHandler() {
	victims := []scenario.Nodes{{Group: idle}}
	for _, c := range a.timed {
		if c.step.SpotInterruption != nil && c.step.SpotInterruption.Deadline > time.Minute || c.step.ScheduledMaintenance != nil {
			victims = append(victims, c.step.Target().Nodes)
		}
	}
	if a.queue() {
		victims = []scenario.Nodes{{}}
	}
	a.at(a.moment(1, 4), scenario.Step{KillHandler: &scenario.KillHandler{Nodes: oneOf(a, victims...), Graceful: a.chance(50)}})
}

func (a *generator) fault() *scenario.Fault {
	fault := &scenario.Fault{Effect: oneOf(a, "serverError", "serverError", "throttle", "reset", "denied", "delay"), Times: oneOf(a, 1, 1, 2, 3, 4)}
	switch {
	case a.chance(55):
		fault.Call = oneOf(a, kubernetesCalls...)
	case a.queue():
		fault.Call = oneOf(a, queueCalls...)
	default:
		fault.Call = oneOf(a, imdsCalls...)
	}
	switch {
	case fault.Call == "kubernetes:updateNode" && a.chance(60):
		fault.Effect = "conflict"
	case fault.Call == "ec2:DescribeInstances" && a.chance(10):
		fault.Effect = "notFound"
	case fault.Effect == "delay":
		fault.Delay = a.moment(1, 2)
	case slices.Contains([]string{"kubernetes:updateNode", "kubernetes:listNodes", "webhook:post"}, fault.Call) && a.chance(40):
		fault.Times = 0 // No drain needs these, so they may fail for good.
	case fault.Call == "kubernetes":
		fault.Times, fault.For = 0, a.seconds(2, 4)
	}
	return fault
}
