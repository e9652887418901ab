package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/reports"
)

const (
	// spotNotice is how long EC2 really gives.
	spotNotice = 2 * time.Minute
	// typicalGrace is Kubernetes' default, and what the pods here ask for. They exit at once, and the
	// history shows how much of it they would have had.
	typicalGrace = 30 * time.Second
	// drainAllowance is several times what a drain of one node takes.
	drainAllowance = 9 * time.Second
)

// trial is the run that puts each group through one kind of interruption.
type trial struct {
	history.NoticeKind
	groups   []*group
	scenario *scenario.Scenario
	// skipped is the start of the spot notice that is left out, because the handler would only sit it out.
	skipped time.Duration

	result reports.Result
	events history.List
	cells  map[*group]Cell
}

func (s *subject) scenarios() (all []*scenario.Scenario) {
	for _, t := range s.trials {
		all = append(all, t.scenario)
	}
	return all
}

// runsKarpenter is false while Karpenter would only watch, in which case plain instances with a pool's
// labels, taints and tags give the same history sooner.
func (s *subject) runsKarpenter() bool {
	return s.Karpenter.Interruption != "" && s.Karpenter.Interruption != "off" &&
		slices.ContainsFunc(s.groups, func(g *group) bool { return g.Type == install.Pool })
}

func (s *subject) planTrials() error {
	for _, k := range history.NoticeKinds {
		t := &trial{NoticeKind: k, groups: slices.DeleteFunc(s.tested(), func(g *group) bool {
			return k.SpotOnly && !g.Spot || k.Name == history.Termination && g.Type == install.Pool
		})}
		if !k.Interrupts() || len(t.groups) == 0 || k.IMDS == "" && s.Mode == scenario.IMDS && !s.runsKarpenter() {
			continue
		}
		written := s.write(t)
		var err error
		if t.scenario, err = scenario.Reload(written.Name+".yaml", written); err != nil {
			return s.relocate(err)
		}
		s.trials = append(s.trials, t)
	}
	return nil
}

func (s *subject) write(t *trial) *scenario.Scenario {
	w := s.base("check-" + strings.ReplaceAll(strings.TrimSuffix(t.Title, " notice"), " ", "-"))
	w.Description = fmt.Sprintf("What the install in %s does about %s.", s.At.File, article(t.Title))
	w.Timeout = drainAllowance + time.Duration(len(t.groups))*time.Second
	s.writeFleet(w)

	// Every real node has a DaemonSet's pod, and some settings make a drain fail on one.
	agent := scenario.Default[scenario.Workload]()
	agent.Name, agent.Kind, agent.Tolerations = "node-agent", "DaemonSet", []scenario.Toleration{{Operator: "Exists"}}
	w.Workloads = append(w.Workloads, agent)

	var target scenario.Target
	for _, g := range t.groups {
		target.Nodes.Nodes = append(target.Nodes.Nodes, g.node())
		native := g.Type == scenario.Managed && slices.Contains(t.DrainedBy, history.EKS) ||
			g.Type == install.Pool && slices.Contains(t.DrainedBy, history.Karpenter) && s.runsKarpenter()
		// Only these must end in a drain. The others are for the standing rules, and for the table.
		if t.Name == history.SpotInterruption || native {
			w.Expect = append(w.Expect, drained(g, scenario.Anyone))
		}
		if t.Name == history.SpotInterruption && !s.settings.TaintsEvict() {
			w.Expect = append(w.Expect, scenario.Check{EvictedGracefully: &scenario.EvictedGracefully{Workload: podOf(g), By: scenario.Anyone}})
		}
	}
	w.Steps = []scenario.Step{s.step(t, w, target)}
	return w
}

func drained(g *group, by history.Actor) scenario.Check {
	latency := scenario.Default[scenario.Latency]()
	latency.Node, latency.By = g.node(), by
	return scenario.Check{Drained: &latency}
}

func podOf(g *group) string { return "app-on-" + g.id }

func article(title string) string {
	if title == "maintenance" {
		return "scheduled " + title
	}
	return "a " + title
}

func (s *subject) step(t *trial, w *scenario.Scenario, target scenario.Target) scenario.Step {
	step := scenario.StepFor(t.Name, target)
	if step.StateChange != nil {
		step.StateChange.State = "shutting-down"
	}
	if notice := step.SpotInterruption; notice != nil {
		// In IMDS mode the handler waits until the deadline is this near. It gets the notice a little before
		// then, so the pods have just the time that they would really have.
		const toFetch, shortest = 3 * time.Second, 8 * time.Second
		lead := max(0, s.settings.DrainTimeout)
		if deadline := max(lead+toFetch, shortest); s.Mode == scenario.IMDS && deadline < spotNotice {
			notice.Deadline, t.skipped = deadline, spotNotice-deadline
			w.Timeout += deadline - lead - toFetch
			s.assume("The handler sits out the first %s of a spot notice, so the run skips them; its times include them.", t.skipped)
		}
	}
	return step
}

// writeFleet gives each group a node with one pod on it. Nothing owns the pod, so that no replacement can
// land on another node that is under test.
func (s *subject) writeFleet(w *scenario.Scenario) {
	if s.Feed != nil {
		w.Queue.Omit = s.Feed.Omit
	}
	if s.runsKarpenter() {
		// Who takes a message from a shared queue is chance, so that is a finding and not a run.
		w.Karpenter = &scenario.Karpenter{Interruption: "ownQueue"}
	}
	for _, g := range s.tested() {
		pod := scenario.Default[scenario.Workload]()
		pod.Name, pod.Kind, pod.GracePeriod, pod.StartOn = podOf(g), "Pod", typicalGrace, []string{g.id}
		for _, taint := range g.Taints {
			pod.Tolerations = append(pod.Tolerations, scenario.Toleration{Key: taint.Key, Operator: "Exists"})
		}
		w.Workloads = append(w.Workloads, pod)
		if g.Type == install.Pool && s.runsKarpenter() {
			w.Karpenter.Resources = append(w.Karpenter.Resources, s.pool(g)...)
		} else {
			w.NodeGroups = append(w.NodeGroups, s.nodeGroup(g))
		}
	}
	if s.home != nil {
		const mostNodes = 3
		home := s.nodeGroup(s.home)
		home.Count = min(max(s.replicas, 1), mostNodes)
		w.NodeGroups = append(w.NodeGroups, home)
		for i := range home.Count {
			w.Handler.StartOn = append(w.Handler.StartOn, scenario.NodeName(home.Name, i))
		}
	}
}

func (s *subject) tags(g *group) map[string]string {
	if g.tag == tagPresent || g.tag == tagAssumed {
		return map[string]string{s.settings.ManagedTag: "true"}
	}
	return nil
}

func (s *subject) nodeGroup(g *group) scenario.NodeGroup {
	n := scenario.Default[scenario.NodeGroup]()
	n.Name, n.Type, n.CapacityType, n.Labels, n.Taints = g.id, g.Type, g.capacityType(), g.Labels, g.Taints
	n.ManagedTag, n.Tags = false, s.tags(g)
	switch g.Type {
	case install.Pool:
		n.Type = scenario.Standalone
	case scenario.SelfManaged:
		n.TerminateHook = g.Hook
	}
	return n
}

// pool writes a NodePool and its class. The user's own may ask for instance types that the simulated
// cloud lacks, and would then launch nothing.
func (s *subject) pool(g *group) []scenario.Object {
	required, nodeLabels := map[string]string{nodepool.CapacityTypeLabel: g.capacityType()}, map[string]string{}
	for key, value := range s.asked(g.Labels) {
		domain, _, _ := strings.Cut(key, "/")
		if key == corev1.LabelArchStable {
			required[key] = value
		} else if !strings.HasPrefix(domain, "karpenter.") && !strings.HasSuffix(domain, "kubernetes.io") {
			nodeLabels[key] = value
		}
	}
	return nodepool.Write(g.id, required, nodeLabels, s.tags(g), cluster.Taints(g.Taints))
}
