package scenario

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
)

// pattern refuses what no event could match, since a `never` of it would always pass. p may be nil.
func (v *validator) pattern(path string, p *Pattern) {
	if p == nil {
		return
	}
	v.nodes(path, p.Nodes)
	v.workloadOrHandler(child(path, "workload"), p.Workload)
	info := p.Event.Info()
	if info.Kind == "" {
		v.among(child(path, "event"), "event", string(p.Event), kindNames())
		return
	}
	allowed := patternKeys(info)
	for _, key := range keysOf(fieldsOf(reflect.TypeFor[Pattern]())) {
		if key != "event" && !slices.Contains(allowed, key) && v.written(child(path, key)) {
			v.fail(child(path, key), "%s events have no %s; they can be matched by %s", p.Event, key, strings.Join(allowed, ", "))
		}
	}
	if p.Event == history.Poll || p.Event == history.Call || p.Event == history.Fault {
		v.aboutNoNode(path, p.Name)
	}
	words := v.vocabularyOf(p)
	if words.names != nil {
		v.among(child(path, "name"), string(p.Event)+" name", p.Name, words.names)
	}
	if words.values != nil {
		v.among(child(path, "value"), string(p.Event)+" value", p.Value, words.values)
	}
	for key, value := range p.Attrs {
		at := child(path, "attrs."+key)
		isTag := p.Event == history.InstanceLaunched && strings.HasPrefix(key, history.TagPrefix)
		if words.attrs != nil && !isTag {
			v.among(at, string(p.Event)+" attribute", key, slices.Sorted(maps.Keys(words.attrs)))
		}
		if choices := words.attrs[key]; choices != nil && value != "*" {
			v.among(at, key, value, choices)
		}
	}
}

// patternKeys lists the keys, beside event, that a pattern for the kind may have.
func patternKeys(info history.KindInfo) []string {
	return strings.Fields(strings.Replace(info.Fields, "node", "node nodes group", 1) + " by last")
}

// vocabulary holds the words that one kind of event can carry. Nil means any.
type vocabulary struct {
	names, values []string
	attrs         map[string][]string
}

var (
	hookKinds   = []string{history.Termination, history.Launch}
	noticeKinds = []string{
		history.SpotInterruption, history.RebalanceRecommendation, history.ScheduledMaintenance, history.StateChange,
		history.Termination, history.Launch, history.TestNotification, history.RawMessage,
	}
	instanceStates = []string{"running", "stopping", "stopped", "shutting-down", "terminated"}
	routes         = []string{history.RouteDelete, history.RouteTaint, history.RouteCollected, history.RouteShutdown, history.RoutePreemption}
)

func (v *validator) vocabularyOf(p *Pattern) vocabulary {
	switch p.Event {
	case history.Began:
		return vocabulary{attrs: map[string][]string{
			"mode": enumOf[Handler]("mode"), "cluster": {"local", "kind"}, "handlerVersion": nil, "kubernetesVersion": nil, "seed": nil,
		}}
	case history.StepBegan, history.StepEnded:
		return v.stepVocabulary()
	case history.Picked:
		return vocabulary{names: append([]string{}, slices.Sorted(maps.Keys(v.picks))...)}
	case history.Fault:
		return vocabulary{names: history.Calls, values: enumOf[Fault]("effect")}
	case history.InstanceLaunched:
		return vocabulary{names: v.groupNamesIfKnown(), attrs: map[string][]string{
			"instanceType": nil, "zone": nil, "capacityType": enumOf[NodeGroup]("capacityType"),
		}}
	case history.InstanceState:
		return vocabulary{names: instanceStates}
	case history.Notice:
		values := slices.Concat(enumOf[SpotInterruption]("action"), enumOf[ScheduledMaintenance]("code"), enumOf[Message]("testNotification"), instanceStates)
		return vocabulary{names: noticeKinds, values: values, attrs: map[string][]string{"hook": nil}}
	case history.NoticeFetched:
		return vocabulary{names: []string{history.SpotInterruption, history.RebalanceRecommendation, history.ScheduledMaintenance, history.Termination}}
	case history.NoticeWithdrawn:
		return vocabulary{names: []string{history.ScheduledMaintenance}, values: enumOf[EndMaintenance]("state")}
	case history.MessageSent, history.MessageReceived, history.MessageDeleted, history.MessageDeadLettered, history.MessageExpired:
		return vocabulary{names: noticeKinds, values: []string{history.HandlerQueue, history.KarpenterQueue}}
	case history.HookCompleted, history.HookTimedOut, history.Heartbeat:
		return vocabulary{names: hookKinds, values: enumOf[Hook]("defaultResult")}
	case history.GroupUpdate:
		return vocabulary{names: v.groupNamesIfKnown(), values: []string{"InProgress", "Successful", "Failed"}}
	case history.Disruption:
		return vocabulary{names: []string{"Empty", "Underutilized", "Drifted", "Expired", "Interrupted"}}
	case history.Tainted, history.Untainted:
		return vocabulary{attrs: map[string][]string{"effect": enumOf[Taint]("effect")}}
	case history.PodPlaced:
		// A Deployment's pods are owned by its ReplicaSet, and a mirror pod by its Node.
		return vocabulary{names: []string{"ReplicaSet", "StatefulSet", "DaemonSet", "Job", "Pod", "Node"}}
	case history.PodDeleted:
		return vocabulary{names: routes}
	case history.KubernetesEvent:
		return vocabulary{values: []string{"Normal", "Warning"}}
	case history.Poll:
		return vocabulary{names: []string{"imds:spot", "imds:rebalance", "imds:maintenance", "imds:lifecycle", "sqs:ReceiveMessage"}}
	case history.Call:
		return vocabulary{names: history.Calls}
	case history.Webhook:
		return vocabulary{values: []string{"direct", "proxy"}}
	}
	return vocabulary{}
}

func (v *validator) stepVocabulary() vocabulary {
	if !v.isIntact("steps") {
		return vocabulary{}
	}
	words := vocabulary{names: []string{}, values: []string{}}
	for i, step := range v.s.Steps {
		words.names, words.values = append(words.names, step.Verb()), append(words.values, strconv.Itoa(i+1))
	}
	slices.Sort(words.names)
	words.names = slices.Compact(words.names)
	return words
}

func (v *validator) groupNamesIfKnown() []string {
	if !v.groupsKnown {
		return nil
	}
	return append([]string{}, slices.Sorted(maps.Keys(v.groups))...)
}
