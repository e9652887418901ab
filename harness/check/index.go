package check

import (
	"math"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

type event = history.Event

// forever is a moment that a run never reaches.
const forever = time.Duration(math.MaxInt64)

// run is a history, indexed for the checks.
type run struct {
	scenario *scenario.Scenario
	mode     scenario.Mode
	version  string
	settings settings

	// now is how far the history reaches, and horizon how long things with no deadline may take.
	now, horizon time.Duration
	// ready is when the steps began.
	ready time.Duration

	byKind    map[history.Kind][]*event
	nodes     map[string]*node
	groups    map[string][]*node
	aliases   map[string][]string
	pods      map[string]*pod
	workloads map[string][]*pod
	notices   []*notice
	// noticesByID has several entries for an id when one message names several instances.
	noticesByID map[string][]*notice
}

type node struct {
	name     string
	launched *event
	notices  []*notice
	pods     []*pod
	// events leaves out polls, calls, metrics and log lines.
	events []*event
}

type pod struct {
	node                                    *node
	placed, started, removed, sigterm, gone *event
	exited, killed                          *event
	refusals                                []*event
}

type notice struct {
	*event
	node *node
	// events holds what became of the notice, of its messages and of its hook.
	events []*event
}

func index(s *scenario.Scenario, events []event) *run {
	r := &run{
		scenario: s, horizon: forever, ready: forever,
		byKind:      map[history.Kind][]*event{},
		nodes:       map[string]*node{},
		groups:      map[string][]*node{},
		aliases:     map[string][]string{},
		pods:        map[string]*pod{},
		workloads:   map[string][]*pod{},
		noticesByID: map[string][]*notice{},
	}
	for i := range events {
		r.add(&events[i])
	}
	return r
}

func (r *run) add(e *event) {
	r.now = e.At
	r.byKind[e.Kind] = append(r.byKind[e.Kind], e)
	switch e.Kind {
	case history.Poll, history.Call, history.Log, history.Metric:
		return
	case history.Began:
		r.mode, r.version = scenario.Mode(e.Attrs["mode"]), e.Attrs["handlerVersion"]
	case history.Settings:
		r.settings = e.Attrs
	case history.Ready:
		r.ready = e.At
	case history.StepsDone:
		r.horizon = e.At + r.scenario.Timeout
	case history.Picked:
		r.aliases[e.Name] = append(r.aliases[e.Name], e.Node)
	case history.InstanceLaunched:
		r.node(e.Node).launched = e
		r.groups[e.Name] = append(r.groups[e.Name], r.node(e.Node))
	}
	if e.Node != "" {
		n := r.node(e.Node)
		n.events = append(n.events, e)
	}
	if e.Notice != "" {
		r.addToNotice(e)
	}
	if e.Pod != "" {
		r.addToPod(e)
	}
}

func (r *run) addToNotice(e *event) {
	if e.Kind == history.Notice {
		n := &notice{event: e, node: r.node(e.Node)}
		n.node.notices = append(n.node.notices, n)
		r.notices = append(r.notices, n)
		r.noticesByID[e.Notice] = append(r.noticesByID[e.Notice], n)
		return
	}
	for _, n := range r.noticesByID[e.Notice] {
		if e.Node == "" || e.Node == n.Node {
			n.events = append(n.events, e)
		}
	}
}

func (r *run) addToPod(e *event) {
	p := r.pods[e.Pod]
	if e.Kind == history.PodPlaced {
		p = &pod{node: r.node(e.Node), placed: e}
		r.pods[e.Pod] = p
		r.workloads[e.Workload] = append(r.workloads[e.Workload], p)
		p.node.pods = append(p.node.pods, p)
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
		once(&p.started)
	case history.Evicted, history.PodDeleted:
		once(&p.removed)
	case history.Sigterm:
		once(&p.sigterm)
	case history.Exited:
		once(&p.exited)
	case history.Killed:
		once(&p.killed)
	case history.PodGone:
		once(&p.gone)
	case history.EvictionRefused:
		p.refusals = append(p.refusals, e)
	}
}

// node never returns nil: a node that the history does not know is one to which nothing has happened.
func (r *run) node(name string) *node {
	n := r.nodes[name]
	if n == nil {
		n = &node{name: name}
		r.nodes[name] = n
	}
	return n
}

// resolve turns names, aliases and a group into nodes.
func (r *run) resolve(selector scenario.Nodes) []*node {
	nodes := slices.Clone(r.groups[selector.Group])
	for _, name := range selector.Named() {
		names, isAlias := r.aliases[name]
		if !isAlias {
			names = []string{name}
		}
		for _, name := range names {
			nodes = append(nodes, r.node(name))
		}
	}
	return nodes
}

// first finds the earliest event of one of the kinds at or after a moment.
func first(events []*event, from time.Duration, kinds ...history.Kind) *event {
	for _, e := range events {
		if e.At >= from && slices.Contains(kinds, e.Kind) {
			return e
		}
	}
	return nil
}

// last finds the latest event of one of the kinds at or before a moment.
func last(events []*event, until time.Duration, kinds ...history.Kind) *event {
	for _, e := range slices.Backward(events) {
		if e.At <= until && slices.Contains(kinds, e.Kind) {
			return e
		}
	}
	return nil
}

func count(events []*event, kinds ...history.Kind) int {
	n := 0
	for _, e := range events {
		if slices.Contains(kinds, e.Kind) {
			n++
		}
	}
	return n
}

// when is the time of an event, and forever for one that has not happened.
func when(e *event) time.Duration {
	if e == nil {
		return forever
	}
	return e.At
}

func (p *pod) name() string { return p.placed.Pod }

func (p *pod) isHandler() bool { return p.placed.Workload == history.HandlerWorkload }

// daemonSet is the Name of the PodPlaced event of a DaemonSet's pod.
const daemonSet = "DaemonSet"

func (p *pod) isDaemon() bool { return p.placed.Name == daemonSet }

// owed reports that a drain must remove the pod. A mirror pod's owner is its Node.
func (p *pod) owed() bool { return !p.isHandler() && !p.isDaemon() && p.placed.Name != "Node" }

func (p *pod) presentAt(at time.Duration) bool { return p.placed.At <= at && at < when(p.gone) }

// inClusterAt reports that the node has a Node object at that moment.
func (n *node) inClusterAt(at time.Duration) bool {
	e := last(n.events, at, history.NodeJoined, history.NodeDeleted)
	return e != nil && e.Kind == history.NodeJoined
}

// cordonAt returns the cordon in force at that moment, if there is one.
func (n *node) cordonAt(at time.Duration) *event {
	if e := last(n.events, at, history.Cordoned, history.Uncordoned); e != nil && e.Kind == history.Cordoned {
		return e
	}
	return nil
}

// endedAt reports that the instance is stopped or terminated at that moment.
func (n *node) endedAt(at time.Duration) bool {
	e := last(n.events, at, history.InstanceState)
	return e != nil && (e.Name == "stopped" || e.Name == "terminated")
}
