package audit

import (
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/htmlreport"
	"github.com/drainlab/drainlab/internal/install"
)

// Outcome is what became of a node.
type Outcome string

// The outcomes.
const (
	Drained     Outcome = "drained"
	Cordoned    Outcome = "cordoned only"
	ByEKS       Outcome = "handled by EKS"
	ByKarpenter Outcome = "handled by Karpenter"
	NotHandled  Outcome = "not handled"
	TooLate     Outcome = "too late to drain"
	NoVerdict   Outcome = "no verdict"
)

// Cell is what one kind of interruption did to one group's node.
type Cell struct {
	Outcome Outcome `json:"outcome"`
	// Seconds is from the notice until the last pod was gone.
	Seconds float64 `json:"seconds,omitempty"`
	// Run is the anchor of its timeline on the page.
	Run string `json:"run"`
}

const autoMode = "autoMode"

// Row is a node group.
type Row struct {
	Name string `json:"name"`
	// Type is selfManaged, managed, karpenter or autoMode.
	Type         string `json:"type"`
	CapacityType string `json:"capacityType"`
	// Assumed says that the files describe no such group.
	Assumed bool `json:"assumed,omitempty"`
	// SameAs names the group whose node stood for this one's.
	SameAs string `json:"sameAs,omitempty"`
	// Tag and Feed say, in queue mode, whether its instances have the managed tag, and whether the queue's
	// rules are from the files or assumed.
	Tag  string `json:"tag,omitempty"`
	Feed string `json:"feed,omitempty"`
	// Cells holds the kinds of notice that the group can get.
	Cells map[string]Cell `json:"interruptions"`
}

// Landing is a node that ran a handler pod when the interruptions began.
type Landing struct {
	Node         string `json:"node"`
	Group        string `json:"group,omitempty"`
	CapacityType string `json:"capacityType"`
}

func ofHandler(e history.Event) bool { return e.Workload == history.HandlerWorkload }

// tried reports that the actor set about draining the node, whether or not another had been quicker.
func (t *trial) tried(actor history.Actor, node string) bool {
	return slices.ContainsFunc(t.events, func(e history.Event) bool {
		acts := e.Kind == history.Cordoned || e.Kind == history.Evicted || e.Kind == history.Tainted && e.Name == check.KarpenterTaint
		return e.By == actor && e.Node == node && (acts || actor == history.Handler && e.Kind == history.Call && e.Name == "kubernetes:listPods")
	})
}

// judge asks the history a question that the scenario did not.
func (t *trial) judge(question scenario.Check) check.Result {
	asking := *t.scenario
	asking.Expect = []scenario.Check{question}
	return check.Judge(&asking, t.events).Checks[0]
}

func (t *trial) cell(g *group) Cell {
	result := t.judge(drained(g, scenario.Anyone))
	cordon := drained(g, history.Handler)
	cordon.Cordoned, cordon.Drained = cordon.Drained, nil
	switch {
	case result.Verdict != check.Pass && (!t.result.Judged() || result.Starved || !t.events.Of(history.Ended).Any()):
		return Cell{Outcome: NoVerdict}
	case result.Verdict != check.Pass && t.Name == history.StateChange:
		return Cell{Outcome: TooLate}
	case result.Verdict != check.Pass && t.judge(cordon).Verdict == check.Pass:
		return Cell{Outcome: Cordoned}
	case result.Verdict != check.Pass:
		return Cell{Outcome: NotHandled}
	}
	took := time.Duration(result.Latencies[0] * float64(time.Second)).Round(100 * time.Millisecond)
	switch {
	case t.tried(history.EKS, g.node()):
		return Cell{Outcome: ByEKS, Seconds: took.Seconds()}
	case t.tried(history.Karpenter, g.node()):
		return Cell{Outcome: ByKarpenter, Seconds: took.Seconds()}
	}
	return Cell{Outcome: Drained, Seconds: took.Seconds()}
}

func (s *subject) fillCells() {
	for _, t := range s.trials {
		t.cells = map[*group]Cell{}
		for _, g := range t.groups {
			cell := t.cell(g)
			cell.Run = htmlreport.Anchor(t.result)
			t.cells[g] = cell
		}
	}
}

func (s *subject) table() []Row {
	var rows []Row
	for _, g := range s.groups {
		row := Row{Name: g.Name, Type: g.Type, CapacityType: g.CapacityType(), Assumed: g.madeUp, Tag: g.tag, Cells: map[string]Cell{}}
		if g.Auto {
			row.Type = autoMode
		}
		if g.like != g {
			row.SameAs = g.like.Name
		}
		if s.Mode == scenario.QueueMode {
			if row.Feed = "from files"; s.Feed == nil {
				row.Feed = "assumed"
			}
		}
		for _, t := range s.trials {
			if cell, tested := t.cells[g.like]; tested {
				row.Cells[t.Name] = cell
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// landings reads the first run that got as far as its step. Every run begins with the same fleet.
func (s *subject) landings() []Landing {
	landings := []Landing{}
	for _, t := range s.trials {
		ready := t.events.Of(history.Ready)
		if !ready.Any() || t.mode == scenario.None {
			continue
		}
		for _, e := range t.events.Of(history.PodPlaced).Where(ofHandler).Between(0, ready.First().At) {
			launched := t.events.Of(history.InstanceLaunched).On(e.Node).First()
			landings = append(landings, Landing{e.Node, s.groupCalled(launched.Name).Name, launched.Attrs["capacityType"]})
		}
		break
	}
	slices.SortFunc(landings, func(a, b Landing) int { return strings.Compare(a.Node, b.Node) })
	return landings
}

// groupCalled finds the user's group behind a scenario's. It is empty for nodes of our own.
func (s *subject) groupCalled(id string) install.Group {
	for _, g := range s.groups {
		if g.id == id || s.home != nil && s.home.id == id && s.home.Name == g.Name {
			return g.Group
		}
	}
	return install.Group{}
}
