package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/reports"
)

// batch is the run that interrupts one node, with some of the applications on it.
type batch struct {
	trial        *trial
	group        *group
	applications []*application
	pods         int
}

// harm ranks what an interruption does to a group's node: nothing, a drain, or death with the pods still on it.
func (t *trial) harm(g *group) int {
	switch cell, tested := t.cells[g.like]; {
	case !tested:
		return 0
	case cell.drained():
		return 1
	case t.Fatal || t.Name == history.RebalanceRecommendation && g.CapacityRebalance:
		return 2
	}
	return 0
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

// planBatches puts each family on the group where each kind of interruption does most harm.
func (s *subject) planBatches() {
	first := map[string]*application{}
	families := slices.DeleteFunc(s.families(), func(family []*application) bool {
		a := family[0]
		if len(family) == 1 {
			a.like = cmp.Or(first[a.fingerprint()], a)
			first[a.fingerprint()] = a.like
		}
		return a.like != a
	})
	for _, t := range s.trials {
		open := map[*group]*batch{}
		for _, family := range families {
			var groups []*group
			pods, alone := 0, false
			for _, a := range family {
				groups, pods = append(groups, a.groups...), pods+a.together
				// Such a pod stops the whole drain, which would be held against its neighbours.
				alone = alone || a.EmptyDir && !s.settings.DeleteLocalData
			}
			worst := slices.MaxFunc(groups, func(a, b *group) int { return t.harm(a) - t.harm(b) }).like
			if t.harm(worst) == 0 {
				continue
			}
			b := open[worst]
			if b == nil || alone || b.pods+pods > podsOnANode {
				b = &batch{trial: t, group: worst}
				s.batches = append(s.batches, b)
			}
			if b.applications, b.pods = append(b.applications, family...), b.pods+pods; !alone {
				open[worst] = b
			}
		}
	}
}

const (
	// roomy is an instance type with room for several hundred pods.
	roomy     = "m5.24xlarge"
	batchZone = "us-east-1a"
	// otherNodes is the group that takes evicted pods.
	otherNodes = "other-nodes"
)

func (s *subject) writeBatch(b *batch, number int) *scenario.Scenario {
	t, g := b.trial, b.group
	w := s.base(fmt.Sprintf("%s-applications-%d", t.scenario.Name, number))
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

// runApplications needs the first table. Its runs are saved, but left out of the report: their checks only measure,
// and the findings say which results matter.
func (s *subject) runApplications(ctx context.Context, lab *suite.Lab, out *suite.Output, report *reports.Report) error {
	if s.planBatches(); s.batches == nil {
		return nil
	}
	parallel, _ := lab.Start(ctx) // Each run tells of a failure to start.
	outcomes, runs := make([]*suite.Outcome, len(s.batches)), make([]suite.Run, len(s.batches))
	for i, b := range s.batches {
		written := s.writeBatch(b, i+1)
		loaded, err := scenario.Reload(written.Name+".yaml", written)
		if err != nil {
			return s.relocate(err)
		}
		runs[i] = suite.Run{Scenario: loaded, Mode: s.Mode, Seed: suite.DefaultSeed}
	}
	var running errgroup.Group
	running.SetLimit(max(parallel, 1))
	for i := range runs {
		running.Go(func() error { outcomes[i] = lab.Run(ctx, runs[i]); return nil })
	}
	_ = running.Wait() // What goes wrong in a run is in its result.
	for i, outcome := range outcomes {
		if runs[i].Alone = true; outcome.Result.Starved() {
			outcome = lab.Run(ctx, runs[i])
		}
		whole := outcome.Events.Of(history.Ended).Any() && outcome.Events.Of(history.Ready).Any() && !outcome.Events.Of(history.HarnessError).Any() && !outcome.Result.Starved()
		if err := out.Save(outcome); err != nil {
			report.Error = cmp.Or(report.Error, err.Error())
		} else if !whole {
			report.Error = cmp.Or(report.Error, fmt.Sprintf("%s: %s", outcome.Result.Name, cmp.Or(outcome.Result.Message, "the steps never began")))
		}
		indexed := index.New(runs[i].Scenario, outcome.Events)
		for _, a := range s.batches[i].applications {
			a.results = append(a.results, measure(s.batches[i], a, indexed, whole))
		}
	}
	report.Seconds = time.Since(report.Started).Round(time.Millisecond).Seconds()
	return nil
}
