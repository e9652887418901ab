// Package explore searches for failures with random scenarios, and shrinks a failing scenario to its core.
package explore

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/eventbridge"
	"github.com/drainlab/drainlab/internal/nth"
)

// timeout leaves room for one failed attempt and its retry after the last step.
const timeout = 10 * time.Second

// generator writes one scenario. Several nodes each get a sequence of steps, and the sequences overlap in time.
type generator struct {
	*rand.Rand
	s *scenario.Scenario
	// timed are the steps, each with its time.
	timed []timedStep
}

type timedStep struct {
	at   time.Duration
	step scenario.Step
}

// generate writes the scenario with that number in a seed's endless series. It has one mode.
func generate(seed uint64, number int) (*scenario.Scenario, error) {
	s := scenario.Default[scenario.Scenario]()
	s.Version, s.Name, s.Timeout = scenario.FormatVersion, fmt.Sprintf("explore-%d-%d", seed, number), timeout
	s.Expect = []scenario.Check{{NoticesHandled: &scenario.NoticesHandled{}}}
	s.KnownDefects = []scenario.KnownDefect{{ID: scenario.AnyDefect}}
	// Modes take turns, so that even a short search has both.
	s.Handler.Mode = []scenario.Mode{scenario.QueueMode}
	if number%2 == 0 {
		s.Handler.Mode = []scenario.Mode{scenario.IMDS}
	}
	a := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(number))), s: &s}
	a.configure()
	for range 4 + a.IntN(3) {
		a.add()
	}
	a.addBystanders()
	a.addTrouble()
	a.schedule()
	return scenario.Reload(s.Name+".yaml", &s)
}

func (a *generator) queue() bool { return a.s.Handler.Mode[0] == scenario.QueueMode }

func (a *generator) chance(percent int) bool { return a.IntN(100) < percent }

func oneOf[T any](a *generator, choices ...T) T { return choices[a.IntN(len(choices))] }

func (a *generator) seconds(least, most int) time.Duration {
	return time.Duration(least+a.IntN(most-least+1)) * time.Second
}

// moment is a time in the range, in half seconds, so that steps meet the handler's ticks at several phases.
func (a *generator) moment(least, most int) time.Duration { return a.seconds(2*least, 2*most) / 2 }

func (a *generator) at(at time.Duration, step scenario.Step) {
	a.timed = append(a.timed, timedStep{at, step})
}

// schedule turns the cues into steps with waits between them.
func (a *generator) schedule() {
	slices.SortStableFunc(a.timed, func(x, y timedStep) int { return cmp.Compare(x.at, y.at) })
	var now time.Duration
	for _, c := range a.timed {
		if c.at > now {
			a.s.Steps = append(a.s.Steps, scenario.Step{Wait: new(c.at - now)})
			now = c.at
		}
		a.s.Steps = append(a.s.Steps, c.step)
	}
}

// configure chooses the handler's settings and the queue's.
func (a *generator) configure() {
	values := scenario.Object{}
	var env []any
	maybe := func(percent int, key string, value any) bool {
		chosen := a.chance(percent)
		if chosen {
			values[key] = value
		}
		return chosen
	}
	if maybe(55, "taintNode", true) && a.chance(25) {
		env = append(env, scenario.Object{"name": nth.TaintEffectEnv, "value": "PreferNoSchedule"})
	}
	maybe(40, "webhookURL", "https://hooks.example.com/drain")
	maybe(30, "excludeFromLoadBalancers", true)
	maybe(25, "podTerminationGracePeriod", oneOf(a, 2, 7, 45))
	maybe(25, "nodeTerminationGracePeriod", oneOf(a, 3, 116, 300))
	maybe(8, "cordonOnly", true)
	maybe(4, "dryRun", true)
	maybe(12, "deleteLocalData", false)
	maybe(3, "ignoreDaemonSets", false)
	maybe(10, "enableOutOfServiceTaint", true)
	maybe(15, "jsonLogging", true)
	if maybe(20, "emitKubernetesEvents", true) && a.chance(25) {
		env = append(env, scenario.Object{"name": nth.UseCacheEnv, "value": "true"})
	}
	if a.queue() {
		values["sqsMsgVisibilityTimeoutSec"] = 2 + a.IntN(2)
		maybe(20, "workers", 1+a.IntN(3))
		maybe(20, "useProviderId", true)
		maybe(20, "completeLifecycleActionDelaySeconds", 2)
		maybe(20, "deleteSqsMsgIfNodeNotFound", true)
		maybe(10, "checkTagBeforeDraining", false)
		maybe(10, "replicas", 2)
		if a.chance(10) {
			a.s.Queue.Duplicates = 1
		}
		if a.chance(10) {
			a.s.Queue.Delay = time.Second
		}
	} else {
		maybe(45, "enableRebalanceDraining", true)
		maybe(45, "enableRebalanceMonitoring", true)
		maybe(8, "enableSpotInterruptionDraining", false)
		maybe(8, "enableScheduledEventDraining", false)
		maybe(8, "enableASGLifecycleDraining", false)
	}
	if env != nil {
		values["extraEnv"] = env
	}
	a.s.Handler.Values = values
}

// group returns the group of that name, which it adds, with no nodes yet, if there is none.
func (a *generator) group(name string) *scenario.NodeGroup {
	if i := slices.IndexFunc(a.s.NodeGroups, func(g scenario.NodeGroup) bool { return g.Name == name }); i >= 0 {
		return &a.s.NodeGroups[i]
	}
	g := scenario.Default[scenario.NodeGroup]()
	g.Name, g.Count = name, 0
	g.GracefulShutdown, g.JoinDelay = a.chance(50), a.seconds(0, 3)
	switch {
	case !a.queue():
		g.IMDSTokens = oneOf(a, "optional", "optional", "required", "unsupported")
	case a.s.Handler.Values["useProviderId"] != nil:
		g.NodeNames = oneOf(a, "privateDns", "instanceId", "custom")
	default:
		g.NodeNames = oneOf(a, "privateDns", "privateDns", "short")
	}
	switch name {
	case hooked:
		g.TerminateHook = a.hook()
	case slow:
		g.TerminateHook = a.hook()
		g.TerminateHook.Timeout = time.Minute
	case growing:
		g.LaunchHook = a.hook()
	case steady, idle:
		g.CapacityType = "on-demand"
	case lone:
		g.Type = scenario.Standalone
	case managed:
		g.Type = scenario.Managed
	case untagged:
		g.ManagedTag = false
	case away:
		g.Joins, g.TerminateHook = "otherCluster", a.hook()
	}
	if g.AutoScaled() {
		g.HealthCheckDelay = a.seconds(0, 3)
	}
	a.s.NodeGroups = append(a.s.NodeGroups, g)
	return &a.s.NodeGroups[len(a.s.NodeGroups)-1]
}

// The groups, each named for what sets it apart.
const (
	spot     = "spot"
	hooked   = "hooked"
	growing  = "growing"
	slow     = "slow"
	steady   = "steady"
	lone     = "lone"
	managed  = "managed"
	untagged = "untagged"
	away     = "away"
	idle     = "idle"
	churning = "churning"
)

func (a *generator) hook() *scenario.Hook {
	hook := scenario.Default[scenario.Hook]()
	hook.Via = oneOf(a, "eventBridge", "eventBridge", "direct", "sns")
	return &hook
}

// node adds a node to the group, and mostly a workload to the node.
func (a *generator) node(group string) scenario.Target {
	g := a.group(group)
	name := scenario.NodeName(group, g.Count)
	g.Count++
	if group != away && a.chance(90) {
		a.addWorkload(name)
	}
	return scenario.Target{Nodes: scenario.Nodes{Node: name}}
}

func (a *generator) addWorkload(node string) {
	w := scenario.Default[scenario.Workload]()
	w.Name, w.StartOn = "app-"+string(rune('a'+len(a.s.Workloads))), []string{node}
	w.Kind = oneOf(a, "Deployment", "Deployment", "Deployment", "StatefulSet", "Job", "Pod")
	w.Namespace = oneOf(a, "default", "default", "shop", "kube-system")
	w.GracePeriod, w.Shutdown = a.seconds(5, 40), scenario.Shutdown(a.seconds(0, 3))
	w.EmptyDir = a.chance(20)
	switch budgeted := w.Kind == "Deployment" || w.Kind == "StatefulSet"; {
	case a.chance(8):
		w.GracePeriod, w.Shutdown = a.seconds(2, 4), scenario.Never
	case a.chance(8): //nolint:gocritic // Each call is a new draw.
		w.PreStop = time.Second
	case budgeted && a.chance(15):
		w.Replicas, w.PDB = 2, &scenario.Budget{MaxUnavailable: "1"}
	case budgeted && a.chance(6):
		w.PDB = &scenario.Budget{MinAvailable: "100%"}
	}
	a.s.Workloads = append(a.s.Workloads, w)
}

// idleID is the bystander's instance, which messages to ignore may name.
const idleID = "i-0123456789abcdef0"

// addBystanders adds what the handler must leave alone. The idle node also takes the replacement pods.
func (a *generator) addBystanders() {
	g := a.group(idle)
	g.Count, g.InstanceIDs = 1, []string{idleID}
	if a.chance(40) {
		agent := scenario.Default[scenario.Workload]()
		agent.Name, agent.Kind = "agent", "DaemonSet"
		a.s.Workloads = append(a.s.Workloads, agent)
	}
	for a.queue() && a.chance(50) {
		a.at(a.moment(0, 3), scenario.Step{Message: a.junk()})
	}
}

// junk is a message that calls for nothing.
func (a *generator) junk() *scenario.Message {
	message := func(event eventbridge.Event[eventbridge.Detail]) *scenario.Message {
		event.ID = fmt.Sprint(len(a.timed))
		return &scenario.Message{Body: event.String()}
	}
	health := func(service, category string) *scenario.Message {
		return message(eventbridge.Of(history.ScheduledMaintenance, eventbridge.Detail{Service: service, Category: category, Affected: []eventbridge.Entity{{Value: idleID}}}))
	}
	launched := eventbridge.Of(history.Launch, eventbridge.Detail{GroupMember: idleID})
	launched.DetailType = "EC2 Instance Launch Successful"
	unknownID := oneOf(a, strings.Replace(idleID, "0123", "0fff", 1), "not-an-id")
	if a.chance(4) {
		return &scenario.Message{Body: "not JSON"}
	}
	return oneOf(a,
		&scenario.Message{TestNotification: oneOf(a, "eventBridge", "direct", "sns")},
		health("RDS", "scheduledChange"),
		health("EC2", "accountNotification"),
		message(eventbridge.Of(history.StateChange, eventbridge.Detail{InstanceID: idleID, State: oneOf(a, "pending", "running")})),
		message(eventbridge.Of(history.SpotInterruption, eventbridge.Detail{InstanceID: unknownID})),
		message(launched),
	)
}
