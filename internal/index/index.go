// Package index arranges a history by node, pod and notice, for whoever has questions about it.
package index

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

type event = history.Event

// Forever is a moment that a run never reaches.
const Forever = time.Duration(math.MaxInt64)

// Run is a history, indexed for the checks.
type Run struct {
	Scenario *scenario.Scenario
	History  history.List
	Mode     scenario.Mode

	// Now is how far the history reaches, and Horizon how long things with no deadline may take.
	Now, Horizon time.Duration
	// Ready is when the steps began.
	Ready time.Duration
	// HasLowPriority is set once a pod has a priority below zero.
	HasLowPriority bool

	ByKind    map[history.Kind][]*event
	nodes     map[string]*Node
	groups    map[string][]*Node
	specs     map[string]scenario.Workload
	aliases   map[string][]string
	Pods      map[string]*Pod
	Workloads map[string][]*Pod
	Notices   []*Notice
	// NoticesByID has several entries for an id when one message names several instances.
	NoticesByID map[string][]*Notice
}

// Notice is one notice for one node.
type Notice struct {
	*history.Event
	Host *Node
	// Events holds what became of the notice, of its messages and of its hook.
	Events []*event
}

// New indexes a history. The index points into it.
func New(s *scenario.Scenario, events []event) *Run {
	r := &Run{
		Scenario: s, Horizon: Forever, Ready: Forever,
		ByKind:      map[history.Kind][]*event{},
		nodes:       map[string]*Node{},
		groups:      map[string][]*Node{},
		aliases:     map[string][]string{},
		Pods:        map[string]*Pod{},
		Workloads:   map[string][]*Pod{},
		NoticesByID: map[string][]*Notice{},
	}
	r.specs = map[string]scenario.Workload{}
	for _, w := range s.Workloads {
		r.specs[w.Name] = w
	}
	r.Extend(events)
	return r
}

// Extend indexes what has been appended to the history, which must not have moved.
func (r *Run) Extend(events []event) {
	for i := len(r.History); i < len(events); i++ {
		r.add(&events[i])
	}
	r.History = events
}

func (r *Run) add(e *event) {
	r.Now = e.At
	r.ByKind[e.Kind] = append(r.ByKind[e.Kind], e)
	switch e.Kind {
	case history.Poll, history.Call, history.Log, history.Metric, history.Pending:
		return
	case history.Began:
		r.Mode = scenario.Mode(e.Attrs["mode"])
	case history.Ready:
		r.Ready = e.At
	case history.StepsDone:
		r.Horizon = e.At + r.Scenario.Timeout
	case history.Picked:
		r.aliases[e.Name] = append(r.aliases[e.Name], e.Node)
	case history.InstanceLaunched:
		r.Node(e.Node).Launched = e
		r.groups[e.Name] = append(r.groups[e.Name], r.Node(e.Node))
	}
	if e.Node != "" {
		n := r.Node(e.Node)
		n.Events = append(n.Events, e)
	}
	if e.Notice != "" {
		r.addToNotice(e)
	}
	if e.Pod != "" {
		r.addToPod(e)
	}
}

func (r *Run) addToNotice(e *event) {
	if e.Kind == history.Notice {
		n := &Notice{Event: e, Host: r.Node(e.Node)}
		n.Host.Notices = append(n.Host.Notices, n)
		r.Notices = append(r.Notices, n)
		r.NoticesByID[e.Notice] = append(r.NoticesByID[e.Notice], n)
		return
	}
	for _, n := range r.NoticesByID[e.Notice] {
		if e.Node == "" || e.Node == n.Node {
			n.Events = append(n.Events, e)
		}
	}
}

func (r *Run) addToPod(e *event) {
	p := r.Pods[e.Pod]
	if e.Kind == history.PodPlaced {
		p = &Pod{Host: r.Node(e.Node), Placed: e}
		r.Pods[e.Pod] = p
		r.HasLowPriority = r.HasLowPriority || strings.HasPrefix(e.Attrs["priority"], "-")
		r.Workloads[e.Workload] = append(r.Workloads[e.Workload], p)
		p.Host.Pods = append(p.Host.Pods, p)
	}
	if p == nil {
		return
	}
	once := func(slot **event) {
		if *slot == nil {
			*slot = e
		}
	}
	switch e.Kind {
	case history.PodStarted:
		once(&p.Started)
	case history.Evicted, history.PodDeleted:
		once(&p.Removed)
	case history.PodReady, history.PodNotReady:
		p.Ready = e.Kind == history.PodReady
	case history.Sigterm:
		once(&p.Sigterm)
	case history.Finished:
		once(&p.Finished)
	case history.Exited:
		once(&p.Exited)
	case history.Killed:
		once(&p.Killed)
	case history.PodGone:
		once(&p.Gone)
	case history.EvictionRefused:
		p.Refusals = append(p.Refusals, e)
	}
}

// Node never returns nil: a node that the history does not know is one to which nothing has happened.
func (r *Run) Node(name string) *Node {
	n := r.nodes[name]
	if n == nil {
		n = &Node{Name: name}
		r.nodes[name] = n
	}
	return n
}

// Resolve turns names, aliases and a group into nodes.
func (r *Run) Resolve(selector scenario.Nodes) []*Node {
	nodes := slices.Clone(r.groups[selector.Group])
	for _, name := range selector.Named() {
		names, isAlias := r.aliases[name]
		if !isAlias {
			names = []string{name}
		}
		for _, name := range names {
			nodes = append(nodes, r.Node(name))
		}
	}
	return nodes
}

// First finds the earliest event of one of the kinds at or after a moment.
func First(events []*event, from time.Duration, kinds ...history.Kind) *event {
	for _, e := range events {
		if e.At >= from && slices.Contains(kinds, e.Kind) {
			return e
		}
	}
	return nil
}

// Last finds the latest event of one of the kinds at or before a moment.
func Last(events []*event, until time.Duration, kinds ...history.Kind) *event {
	for _, e := range slices.Backward(events) {
		if e.At <= until && slices.Contains(kinds, e.Kind) {
			return e
		}
	}
	return nil
}

func Count(events []*event, kinds ...history.Kind) int {
	n := 0
	for _, e := range events {
		if slices.Contains(kinds, e.Kind) {
			n++
		}
	}
	return n
}

// When is the time of an event, and forever for one that has not happened.
func When(e *event) time.Duration {
	if e == nil {
		return Forever
	}
	return e.At
}

// Messages returns the events of the notice's messages in the handler's queue.
func (n *Notice) Messages() []*event {
	return slices.DeleteFunc(slices.Clone(n.Events), func(e *event) bool { return e.Value != history.HandlerQueue })
}

func (n *Notice) Queued() bool { return Count(n.Messages(), history.MessageSent) > 0 }

func (r *Run) Nodes() []*Node {
	var nodes []*Node
	for _, name := range slices.Sorted(maps.Keys(r.nodes)) {
		nodes = append(nodes, r.nodes[name])
	}
	return nodes
}

// Workload returns the scenario's workload of that name, or an empty one.
func (r *Run) Workload(name string) scenario.Workload { return r.specs[name] }

// After adds to a moment that may be forever.
func After(at, wait time.Duration) time.Duration { return min(at, Forever-wait) + wait }

// Describe words something that was done to a node or a pod, with no subject.
func Describe(e *event) string {
	switch e.Kind {
	case history.Evicted:
		return fmt.Sprintf("evicted pod %s from %s", e.Pod, e.Node)
	case history.EvictionRefused:
		return fmt.Sprintf("tried to evict pod %s from %s", e.Pod, e.Node)
	case history.PodDeleted:
		if e.Name == history.RouteTaint {
			return fmt.Sprintf("removed pod %s from %s with a NoExecute taint", e.Pod, e.Node)
		}
		return fmt.Sprintf("removed pod %s from %s (%s)", e.Pod, e.Node, e.Name)
	case history.NodeDeleted:
		return "deleted " + e.Node
	case history.Cordoned, history.Uncordoned:
		return fmt.Sprintf("%s %s", e.Kind, e.Node)
	}
	return fmt.Sprintf("%s %s (%s)", e.Kind, e.Node, e.Name)
}

// HasBudget reports that a budget covers the pod. A history need not say so of the scenario's own.
func (r *Run) HasBudget(p *Pod) bool {
	return p.Placed.Attrs["budgets"] != "" || r.Workload(p.Placed.Workload).PDB != nil
}

// HasLocalData reports that the pod has an emptyDir.
func (r *Run) HasLocalData(p *Pod) bool {
	return p.Placed.Attrs["localData"] != "" || r.Workload(p.Placed.Workload).EmptyDir
}
