package fleet

import (
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// churnKind is a sort of background change.
type churnKind int

const (
	churnLaunch churnKind = iota
	churnRemove
	churnInterrupt
)

// churnAct is one background change.
type churnAct struct {
	at   time.Duration
	kind churnKind
	// group is empty if the chosen group was too large or too small for the act, which then does nothing.
	group string
	// node is the victim in a group. In a pool only Karpenter knows the nodes, and draw picks among them.
	node string
	draw int
}

// churnGroup follows a group through the plan. Names go in launch order, so counting launches tells them all.
type churnGroup struct {
	scenario.NodeGroup
	pool bool
	// live holds the nodes that churn has not yet chosen, and due when replacements will come.
	live     []string
	due      []time.Duration
	launches int
}

// churnCeiling is the size beyond which churn does not grow a group.
func churnCeiling(g scenario.NodeGroup) int { return max(2*g.Count, 1) }

// planChurn yields the background changes in order, without end. They depend on the scenario and the seed
// alone, and not on how fast the run goes.
func planChurn(s *scenario.Scenario, seed uint64) iter.Seq[churnAct] {
	return func(yield func(churnAct) bool) {
		const stream = 0xc4a2 // apart from the seed's other uses
		random := rand.New(rand.NewPCG(seed, stream))
		groups := churnGroups(s)
		means := []time.Duration{churnLaunch: s.Churn.LaunchEvery, churnRemove: s.Churn.RemoveEvery, churnInterrupt: s.Churn.InterruptEvery}
		// Independent random arrivals add up to one such series, whose rate is the sum of theirs.
		var kinds []churnKind
		var rates []float64
		total := 0.0
		for kind, mean := range means {
			if mean > 0 && slices.ContainsFunc(groups, churnKind(kind).suits) {
				total += 1 / float64(mean)
				kinds, rates = append(kinds, churnKind(kind)), append(rates, total)
			}
		}
		for at := time.Duration(0); total > 0 && at < scenario.MaxDuration; {
			at += time.Duration(random.ExpFloat64() / total)
			i, _ := slices.BinarySearch(rates, random.Float64()*total)
			suited := slices.DeleteFunc(slices.Clone(groups), func(g *churnGroup) bool { return !kinds[i].suits(g) })
			g := suited[random.IntN(len(suited))]
			act := churnAct{at: at, kind: kinds[i], group: g.Name, draw: random.Int()}
			if !g.apply(&act, s.Churn.Deadline) {
				act.group = ""
			}
			if !yield(act) {
				return
			}
		}
	}
}

func churnGroups(s *scenario.Scenario) []*churnGroup {
	var groups []*churnGroup
	for _, name := range s.Churn.Groups {
		i := slices.IndexFunc(s.NodeGroups, func(g scenario.NodeGroup) bool { return g.Name == name })
		if i < 0 {
			groups = append(groups, &churnGroup{NodeGroup: scenario.NodeGroup{Name: name}, pool: true})
			continue
		}
		g := &churnGroup{NodeGroup: s.NodeGroups[i]}
		for range g.Count {
			g.launch()
		}
		groups = append(groups, g)
	}
	return groups
}

func (k churnKind) suits(g *churnGroup) bool {
	if k == churnInterrupt {
		return g.pool || g.CapacityType == cloud.Spot && !g.IsFargate()
	}
	return g.AutoScaled()
}

func (g *churnGroup) launch() {
	g.live = append(g.live, scenario.NodeName(g.Name, g.launches))
	g.launches++
}

// apply names the act's victim and notes its effect. It reports false if the group's size forbids the act.
func (g *churnGroup) apply(act *churnAct, deadline time.Duration) bool {
	for ; len(g.due) > 0 && g.due[0] <= act.at; g.due = g.due[1:] {
		g.launch()
	}
	switch {
	case g.pool:
		return true
	case act.kind == churnLaunch:
		room := len(g.live)+len(g.due) < churnCeiling(g.NodeGroup)
		if room {
			g.launch()
		}
		return room
	case len(g.live) == 0, len(g.live) == 1 && act.kind == churnRemove:
		return false
	}
	i := act.draw % len(g.live)
	act.node = g.live[i]
	g.live = slices.Delete(g.live, i, i+1)
	if act.kind == churnInterrupt && g.AutoScaled() {
		if deadline += g.HealthCheckDelay; g.Rebalances() {
			deadline = 0
		}
		g.due = append(g.due, act.at+deadline)
	}
	return true
}
