package htmlreport

import (
	"cmp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
)

// interest ranks nodes and pods for the lanes that there is room for.
type interest int

const (
	// background is a pod that is on every node, or the handler's own.
	background interest = iota
	bystander
	joinedLate
	actedOn
	harmed
	blamed
)

// member is a node, or a pod on one.
type member struct {
	name     string
	interest interest
	// first and last bound what was done to it, so that the slowest of equals are drawn.
	first, last time.Duration
	// note says what it is: a node's capacity type, or a pod's role.
	note string
	pods []*member
}

// members holds every node and pod of a history.
type members struct {
	nodes  []*member
	byName map[string]*member
	pods   map[string]*member
}

// survey finds every node and pod, and sorts them with the most relevant first.
func survey(events []history.Event, findings []check.Result, from time.Duration) *members {
	c := &members{byName: map[string]*member{}, pods: map[string]*member{}}
	for i := range events {
		if e := &events[i]; e.Node != "" && e.Kind != history.Log && e.Kind != history.Poll && e.Kind != history.Call {
			c.see(e, e.At >= from)
		}
	}
	for _, finding := range findings {
		for _, m := range []*member{c.byName[finding.Node], c.pods[podOf(finding)]} {
			if m != nil {
				m.interest = blamed
			}
		}
	}
	rank(c.nodes)
	return c
}

func (c *members) see(e *history.Event, afterSetup bool) {
	node := c.byName[e.Node]
	if node == nil {
		node = &member{name: e.Node, interest: bystander}
		c.byName[e.Node], c.nodes = node, append(c.nodes, node)
	}
	switch {
	case e.Kind == history.InstanceLaunched && e.Attrs["capacityType"] != "":
		node.note = e.Attrs["capacityType"] + " node"
	case e.Kind == history.PodPlaced:
		pod := &member{name: e.Pod, interest: bystander, note: ordinaryPod}
		if e.Workload == history.HandlerWorkload {
			pod.interest, pod.note = background, handlerPod
		} else if e.Name == "DaemonSet" {
			pod.interest, pod.note = background, "DaemonSet pod"
		}
		c.pods[e.Pod], node.pods = pod, append(node.pods, pod)
	}
	if level := interestOf(e); afterSetup && level > background {
		node.raise(level, e.At)
		if pod := c.pods[e.Pod]; pod != nil {
			pod.raise(level, e.At)
		}
	}
}

const (
	ordinaryPod = "pod"
	handlerPod  = "handler's pod"
)

func interestOf(e *history.Event) interest {
	switch e.Kind {
	case history.Killed, history.EvictionRefused, history.HookTimedOut, history.MessageDeadLettered, history.HandlerExited:
		return harmed
	case history.Notice, history.Cordoned, history.Evicted, history.PodDeleted, history.PodGone, history.Disruption:
		return actedOn
	case history.NodeJoined, history.PodPlaced:
		return joinedLate
	}
	return background
}

func (m *member) raise(level interest, at time.Duration) {
	if level >= actedOn {
		m.first, m.last = cmp.Or(m.first, at), at
	}
	m.interest = max(m.interest, level)
}

func rank(members []*member) {
	slices.SortStableFunc(members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(b.interest, a.interest), cmp.Compare(b.last-b.first, a.last-a.first))
	})
}

// podOf names the pod that a finding is about, if its evidence has one at the moment of failure.
func podOf(finding check.Result) string {
	for _, e := range slices.Backward(finding.Evidence) {
		if e.Pod != "" && e.Kind != history.Log && e.At == finding.At {
			return e.Pod
		}
	}
	return ""
}
