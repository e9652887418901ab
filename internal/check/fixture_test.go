package check_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	h "github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
)

// timeline is a history under construction. Tests begin with a faultless one and spoil it in one way.
type timeline []h.Event

func sec(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

const managedTag = "aws-node-termination-handler/managed"

// faultless is a terminate hook for a-0 at 10 s, which a queue-mode handler deals with by 14 s.
func faultless() timeline {
	tags := map[string]string{h.TagPrefix + managedTag: ""}
	web := func(at float64, kind h.Kind, by h.Actor, span time.Duration) h.Event {
		return h.Event{At: sec(at), Kind: kind, By: by, Node: "a-0", Pod: "web-1", Workload: "web", Span: span}
	}
	message := func(at float64, kind h.Kind, by h.Actor) h.Event {
		return h.Event{At: sec(at), Kind: kind, By: by, Node: "a-0", Notice: "n1", Name: h.Termination, Value: h.HandlerQueue}
	}
	return timeline{
		{Kind: h.Began, Attrs: map[string]string{"mode": "queue", "handlerVersion": "v1.25.6"}},
		{Kind: h.Settings, Attrs: map[string]string{"CHECK_TAG_BEFORE_DRAINING": "true", "MANAGED_TAG": managedTag}},
		{Kind: h.InstanceLaunched, Node: "a-0", Name: "a", Attrs: tags},
		{Kind: h.InstanceLaunched, Node: "a-1", Name: "a", Attrs: tags},
		{At: sec(1), Kind: h.NodeJoined, Node: "a-0"},
		{At: sec(1), Kind: h.NodeJoined, Node: "a-1"},
		{At: sec(2), Kind: h.PodPlaced, Node: "a-1", Pod: "nth", Workload: h.HandlerWorkload, Name: "ReplicaSet"},
		{At: sec(2), Kind: h.HandlerStarted, Node: "a-1", Pod: "nth"},
		{At: sec(2), Kind: h.PodPlaced, Node: "a-0", Pod: "agent-1", Workload: "agent", Name: "DaemonSet"},
		web(2, h.PodPlaced, "", sec(30)),
		web(3, h.PodStarted, "", 0),
		web(3, h.PodReady, "", 0),
		{At: sec(4), Kind: h.Poll, By: h.Handler, Pod: "nth", Name: "sqs:ReceiveMessage"},
		{At: sec(9), Kind: h.Ready},
		{At: sec(10), Kind: h.Notice, Node: "a-0", Notice: "n1", Name: h.Termination, Span: sec(60), Attrs: map[string]string{"hook": "drain"}},
		message(10, h.MessageSent, h.Cloud),
		{At: sec(10), Kind: h.StepsDone},
		message(10.1, h.MessageReceived, h.Handler),
		{At: sec(11), Kind: h.Cordoned, By: h.Handler, Node: "a-0"},
		web(11.1, h.Evicted, h.Handler, sec(30)),
		web(11.2, h.Sigterm, "", 0),
		web(13, h.Exited, "", 0),
		web(13.1, h.PodGone, "", 0),
		{At: sec(14), Kind: h.HookCompleted, By: h.Handler, Node: "a-0", Notice: "n1", Name: h.Termination, Value: "CONTINUE"},
		message(14.1, h.MessageDeleted, h.Handler),
		{At: sec(200), Kind: h.Ended},
	}
}

func (s timeline) with(events ...h.Event) timeline {
	s = slices.Concat(s, events)
	slices.SortStableFunc(s, func(a, b h.Event) int { return cmp.Compare(a.At, b.At) })
	return s
}

func (s timeline) without(kinds ...h.Kind) timeline {
	return slices.DeleteFunc(slices.Clone(s), func(e h.Event) bool { return slices.Contains(kinds, e.Kind) })
}

// edit changes the last event of the kind.
func (s timeline) edit(kind h.Kind, change func(*h.Event)) timeline {
	s = slices.Clone(s)
	for i := range slices.Backward(s) {
		if s[i].Kind == kind {
			s[i].Attrs = maps.Clone(s[i].Attrs)
			change(&s[i])
			break
		}
	}
	return s.with()
}

func (s timeline) move(kind h.Kind, to float64) timeline {
	return s.edit(kind, func(e *h.Event) { e.At = sec(to) })
}

func (s timeline) by(kind h.Kind, actor h.Actor) timeline {
	return s.edit(kind, func(e *h.Event) { e.By = actor })
}

func (s timeline) set(key, value string) timeline {
	return s.edit(h.Settings, func(e *h.Event) { e.Attrs[key] = value })
}

func (s timeline) undrained() timeline {
	return s.without(h.Evicted, h.Sigterm, h.Exited, h.PodGone, h.HookCompleted, h.MessageDeleted)
}

const world = `
version: 1
name: test
nodeGroups: [{name: a, count: 2, terminateHook: {}}]
workloads:
  - {name: web, shutdown: 2s, pdb: {maxUnavailable: 1}}
  - {name: agent, kind: DaemonSet}
steps:
  - scaleIn: {node: a-0}
`

func parse(t testing.TB, rest string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte(world+rest))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expectResult(t *testing.T, got check.Result, verdict check.Verdict, says string) {
	t.Helper()
	if got.Verdict != verdict || !strings.Contains(got.Message, says) {
		t.Errorf("%s: got %s, %q; want %s, saying %q", got.Name, got.Verdict, got.Message, verdict, says)
	}
}
