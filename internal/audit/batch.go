package audit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
)

// batch is the run that interrupts one node, with some of the applications on it.
type batch struct {
	trial        *trial
	group        *group
	applications []*application
	pods         int
	*run
}

// harms reports that the interruption drains the group's node, or ends it with the pods still on it.
func (t *trial) harms(g *group) bool {
	cell, tested := t.cells[g.like]
	return tested && (cell.drained() || t.Fatal || t.Name == history.RebalanceRecommendation && g.CapacityRebalance)
}

func (c Cell) drained() bool {
	return c.Outcome == Drained || c.Outcome == ByEKS || c.Outcome == ByKarpenter
}

// families sorts the applications into those that must run together, since a budget counts them all.
func (s *subject) families() (families [][]*application) {
	for _, a := range s.applications {
		family := []*application{a}
		families = slices.DeleteFunc(families, func(others []*application) bool {
			related := slices.ContainsFunc(others, func(other *application) bool {
				return slices.ContainsFunc(a.budgets, func(b *budget) bool { return slices.Contains(other.budgets, b) })
			})
			if related {
				family = slices.Concat(others, family)
			}
			return related
		})
		families = append(families, family)
	}
	return families
}

// planBatches tries each family on a group for each way in which an interruption can end, since each drainer has faults of its own.
func (s *subject) planBatches() (err error) {
	first := map[string]*application{}
	families := slices.DeleteFunc(s.families(), func(family []*application) bool {
		a := family[0]
		if fingerprint := a.fingerprint(); len(family) == 1 {
			a.like = cmp.Or(first[fingerprint], a)
			first[fingerprint] = a.like
		}
		return a.like != a
	})
	for _, t := range s.trials {
		open := map[*group]*batch{}
		for _, family := range families {
			pods, alone := 0, false
			for _, a := range family {
				pods += a.together
				// Such a pod stops the whole drain, which would be held against its neighbours.
				alone = alone || a.EmptyDir && t.mode != scenario.None && !s.settings.DeleteLocalData
			}
			for _, g := range t.victims(family) {
				b := open[g]
				if b == nil || alone || b.pods+pods > podsOnANode {
					b = &batch{trial: t, group: g}
					s.batches = append(s.batches, b)
				}
				if b.applications, b.pods = append(b.applications, family...), b.pods+pods; !alone {
					open[g] = b
				}
			}
		}
	}
	for _, b := range s.batches {
		if b.run, err = s.bench.add(s.lab, s.writeBatch(b)); err != nil {
			return s.relocate(err)
		}
	}
	return nil
}

// victims gives, of the groups that a family can run on, one for each outcome that does any harm.
func (t *trial) victims(family []*application) (groups []*group) {
	tried := map[Outcome]bool{}
	for _, a := range family {
		for _, g := range a.groups {
			if cell := t.cells[g.like]; !tried[cell.Outcome] && t.harms(g) {
				groups, tried[cell.Outcome] = append(groups, g.like), true
			}
		}
	}
	return groups
}

const (
	// roomy is an instance type with room for several hundred pods.
	roomy     = "m5.24xlarge"
	batchZone = "us-east-1a"
	// otherNodes is the group that takes evicted pods.
	otherNodes = "other-nodes"
)

func (s *subject) writeBatch(b *batch) *scenario.Scenario {
	t, g := b.trial, b.group
	w := s.base(t.scenario.Name+"-applications", t.mode)
	w.Description = fmt.Sprintf("What %s on %s does to the applications.", article(b.trial.Title), g.Name)
	s.writeFleet(t, w, []*group{g}, map[string]string{corev1.LabelInstanceTypeStable: roomy, corev1.LabelTopologyZone: batchZone})
	spare := scenario.Default[scenario.NodeGroup]()
	spare.Name, spare.Type, spare.CapacityType, spare.InstanceType = otherNodes, scenario.Standalone, "on-demand", roomy
	w.Manifests = &scenario.Manifests{}
	var budgets []*budget
	pods := 0
	for _, a := range b.applications {
		placed := a.placed(g, spare.Name)
		w.Workloads, w.Manifests.Resources = append(w.Workloads, placed), append(w.Manifests.Resources, placed.Manifest)
		pods += a.Replicas
		for _, budget := range a.budgets {
			if !slices.Contains(budgets, budget) {
				budgets, w.Manifests.Resources = append(budgets, budget), append(w.Manifests.Resources, budget.Object)
			}
		}
		// These keep the run going until each story has ended.
		w.Expect = append(w.Expect, scenario.Check{NoPodLost: &scenario.NoPodLost{Workload: a.Name}}, scenario.Check{Available: &scenario.Available{Workload: a.Name, AtLeast: 1}})
		if a.Service != nil {
			w.Expect = append(w.Expect, scenario.Check{RequestsLost: &scenario.RequestsLost{Workload: a.Name}})
		}
	}
	spare.Count = domains - 1 + pods/200
	w.NodeGroups = append(w.NodeGroups, spare)
	for i := range w.NodeGroups {
		// One zone, so that a volume can follow its pod.
		if n := &w.NodeGroups[i]; n.Name == g.id || n.Name == spare.Name {
			n.InstanceType, n.Zones = roomy, []string{batchZone}
		}
	}
	w.Steps = []scenario.Step{interruption(t, scenario.Target{Nodes: scenario.Nodes{Node: g.node()}})}
	return w
}

func (s *subject) measureApplications() {
	for _, b := range s.batches {
		indexed := index.New(b.scenario, b.events)
		for _, a := range b.applications {
			a.results = append(a.results, measure(b, a, indexed))
		}
	}
}
