package scenario

import (
	"slices"

	"github.com/drainlab/drainlab/harness/history"
)

// vocabulary holds the words that one kind of event can carry. Nil means any.
type vocabulary struct {
	names, values []string
	attrs         map[string][]string
}

var (
	hookKinds      = []string{history.Termination, history.Launch}
	noticeKinds    = history.NoticeNames(func(history.NoticeKind) bool { return true })
	instanceStates = []string{"pending", "running", "stopping", "stopped", "shutting-down", "terminated"}
	routes         = []string{history.RouteDelete, history.RouteTaint, history.RouteCollected, history.RouteShutdown, history.RoutePreemption}
)

// vocabularyOf gives the words that are the same in every scenario.
func vocabularyOf(kind history.Kind) vocabulary {
	switch kind {
	case history.Began:
		return vocabulary{attrs: map[string][]string{
			"mode": enumOf[Handler]("mode"), "cluster": {"local", "kind"}, "clock": {history.RealClock, history.SkippingClock},
			"handlerVersion": nil, "kubernetesVersion": nil, "seed": nil, "world": nil,
		}}
	case history.Fault:
		return vocabulary{names: history.Calls, values: enumOf[Fault]("effect")}
	case history.InstanceLaunched, history.LaunchFailed:
		return vocabulary{attrs: map[string][]string{
			"instanceType": nil, "zone": nil, "capacityType": enumOf[NodeGroup]("capacityType"),
		}}
	case history.InstanceState:
		return vocabulary{names: instanceStates}
	case history.Notice:
		values := slices.Concat(enumOf[SpotInterruption]("action"), enumOf[ScheduledMaintenance]("code"), enumOf[Message]("testNotification"), instanceStates)
		return vocabulary{names: noticeKinds, values: values, attrs: map[string][]string{"hook": nil}}
	case history.NoticeFetched:
		return vocabulary{names: history.NoticeNames(func(k history.NoticeKind) bool { return k.IMDS != "" })}
	case history.NoticeWithdrawn:
		return vocabulary{names: []string{history.ScheduledMaintenance}, values: enumOf[EndMaintenance]("state")}
	case history.MessageSent, history.MessageReceived, history.MessageDeleted, history.MessageDeadLettered, history.MessageExpired:
		return vocabulary{names: noticeKinds, values: []string{history.HandlerQueue, history.KarpenterQueue}}
	case history.HookCompleted, history.HookTimedOut, history.Heartbeat:
		return vocabulary{names: hookKinds, values: enumOf[Hook]("defaultResult")}
	case history.GroupUpdate:
		return vocabulary{values: []string{"InProgress", "Successful", "Failed"}}
	case history.Disruption:
		return vocabulary{names: []string{"Empty", "Underutilized", "Drifted", "Expired", "Interrupted"}}
	case history.Tainted, history.Untainted:
		return vocabulary{attrs: map[string][]string{"effect": enumOf[Taint]("effect")}}
	case history.PodPlaced:
		// A Deployment's pods are owned by its ReplicaSet, and a mirror pod by its Node.
		return vocabulary{names: []string{"ReplicaSet", "StatefulSet", "DaemonSet", "Job", "Pod", "Node"}, attrs: map[string][]string{
			"budgets": nil, "localData": {"true"}, "priority": nil,
		}}
	case history.PodDeleted:
		return vocabulary{names: routes}
	case history.KubernetesEvent:
		return vocabulary{values: []string{"Normal", "Warning"}}
	case history.Poll:
		return vocabulary{names: append(history.IMDSPolls(), "sqs:ReceiveMessage")}
	case history.Call:
		return vocabulary{names: history.Calls}
	case history.Webhook:
		return vocabulary{values: []string{"direct", "proxy"}}
	}
	return vocabulary{}
}

// nodelessCalls are those that the history never ties to a node.
var nodelessCalls = []string{
	"sqs:ReceiveMessage", "autoscaling:DescribeLifecycleHooks", "autoscaling:DescribeTags",
	"kubernetes:listNodes", "kubernetes:getDaemonSet", "kubernetes:writeEvent", "webhook", "webhook:post",
}
