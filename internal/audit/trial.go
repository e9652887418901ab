package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/install"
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
	groups []*group
	// mode is None for the groups on which the handler hears nothing, since it might as well not be there.
	mode scenario.Mode
	*run
	cells map[*group]Cell
}

func (s *subject) hasTrial(r *run) bool {
	return slices.ContainsFunc(s.trials, func(t *trial) bool { return t.run == r })
}

// runsKarpenter is false while Karpenter would only watch the group, in which case a plain instance with a pool's
// labels, taints and tags gives the same history sooner.
func (s *subject) runsKarpenter(t *trial, g *group) bool {
	return g.Type == install.Pool && (g.Auto || s.karpenterHasQueue() || t.Name == history.ScheduledMaintenance && !g.Old)
}

func (s *subject) karpenterHasQueue() bool {
	return s.Karpenter.Interruption != "" && s.Karpenter.Interruption != "off"
}

func (s *subject) planTrials() (err error) {
	for _, k := range history.NoticeKinds {
		for _, deaf := range []bool{false, true} {
			t := &trial{NoticeKind: k, mode: s.Mode}
			if deaf {
				t.mode = scenario.None
			}
			t.groups = slices.DeleteFunc(s.tested(), func(g *group) bool {
				return g.deaf != deaf || k.SpotOnly && !g.Spot || k.Name == history.Termination && g.Type == install.Pool
			})
			if !k.Interrupts() || len(t.groups) == 0 || k.IMDS == "" && s.Mode != scenario.QueueMode {
				continue
			}
			if t.run, err = s.bench.add(s.lab, s.write(t)); err != nil {
				return s.relocate(err)
			}
			s.trials = append(s.trials, t)
		}
	}
	return nil
}

func (s *subject) write(t *trial) *scenario.Scenario {
	w := s.base("check-"+strings.ReplaceAll(strings.TrimSuffix(t.Title, " notice"), " ", "-"), t.mode)
	w.Description = fmt.Sprintf("What the install in %s does about %s.", s.At.File, article(t.Title))
	w.Timeout = drainAllowance + time.Duration(len(t.groups))*time.Second
	s.writeFleet(t, w, s.tested(), nil)
	// Nothing owns a group's pod, so that no replacement can land on another node that is under test.
	for _, g := range s.tested() {
		pod := scenario.Default[scenario.Workload]()
		pod.Name, pod.Kind, pod.GracePeriod, pod.StartOn, pod.Tolerations = podOf(g), "Pod", typicalGrace, []string{g.id}, g.tolerations()
		w.Workloads = append(w.Workloads, pod)
	}

	// Every real node has a DaemonSet's pod, and some settings make a drain fail on one.
	agent := scenario.Default[scenario.Workload]()
	agent.Name, agent.Kind, agent.Tolerations = "node-agent", "DaemonSet", []scenario.Toleration{{Operator: "Exists"}}
	w.Workloads = append(w.Workloads, agent)

	var target scenario.Target
	for _, g := range t.groups {
		target.Nodes.Nodes = append(target.Nodes.Nodes, g.node())
		native := g.Type == scenario.Managed && slices.Contains(t.DrainedBy, history.EKS) ||
			slices.Contains(t.DrainedBy, history.Karpenter) && s.runsKarpenter(t, g)
		native = native || t.Name == history.RebalanceRecommendation && g.CapacityRebalance && g.Hook != nil && t.mode != scenario.None && s.hearsHooks(g)
		// Only these must end in a drain. The others are for the standing rules, and for the table.
		if t.Name == history.SpotInterruption || native {
			w.Expect = append(w.Expect, drained(g, scenario.Anyone))
		}
		if t.Name == history.SpotInterruption && !s.settings.TaintsEvict() {
			w.Expect = append(w.Expect, scenario.Check{EvictedGracefully: &scenario.EvictedGracefully{Workload: podOf(g), By: scenario.Anyone}})
		}
	}
	w.Steps = []scenario.Step{interruption(t, target)}
	if t.mode == scenario.None {
		// No standing rule is there to keep the run going, or to judge it by.
		w.Steps = append(w.Steps, scenario.Step{Wait: new(drainAllowance)})
		w.Expect = append(w.Expect, scenario.Check{Happens: &scenario.Happens{Pattern: scenario.Pattern{Event: history.Notice, Name: t.Name}}})
	}
	return w
}

func interruption(t *trial, target scenario.Target) scenario.Step {
	step := scenario.StepFor(t.Name, target)
	if step.StateChange != nil {
		step.StateChange.State = "shutting-down"
	}
	return step
}

// hearsHooks reports that the handler would drain the group's nodes for their terminate hook.
func (s *subject) hearsHooks(g *group) bool {
	if s.Mode == scenario.IMDS {
		return s.settings.Drains[history.Termination]
	}
	return g.tag != tagMissing && (s.Feed == nil || !slices.Contains(s.Feed.Omit, history.Termination))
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

func (g *group) tolerations() (all []scenario.Toleration) {
	for _, taint := range g.Taints {
		all = append(all, scenario.Toleration{Key: taint.Key, Operator: "Exists"})
	}
	return all
}

// writeFleet gives each group a node. A pool's node has the required labels.
func (s *subject) writeFleet(t *trial, w *scenario.Scenario, groups []*group, required map[string]string) {
	if s.Feed != nil && t.mode != scenario.None {
		w.Queue.Omit = s.Feed.Omit
	}
	if slices.ContainsFunc(groups, func(g *group) bool { return s.runsKarpenter(t, g) }) {
		w.Karpenter = new(scenario.Default[scenario.Karpenter]())
		// Who takes a message from a shared queue is chance, so that is a finding and not a run.
		if s.karpenterHasQueue() {
			w.Karpenter.Interruption = "ownQueue"
		}
	}
	for _, g := range groups {
		if s.runsKarpenter(t, g) {
			w.Karpenter.Resources = append(w.Karpenter.Resources, s.pool(g, required)...)
		} else {
			w.NodeGroups = append(w.NodeGroups, s.nodeGroup(g))
		}
	}
	if s.home != nil && t.mode != scenario.None {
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
	n.Name, n.Type, n.CapacityType, n.Labels, n.Taints = g.id, g.Type, g.CapacityType(), g.Labels, g.Taints
	n.ManagedTag, n.Tags, n.GracefulShutdown = false, s.tags(g), !g.Abrupt
	switch g.Type {
	case install.Pool:
		n.Type = scenario.Standalone
	case scenario.SelfManaged:
		n.TerminateHook, n.CapacityRebalance = g.Hook, g.CapacityRebalance && g.Spot
	}
	return n
}

// pool writes a NodePool and its class. The user's own may ask for instance types that the simulated
// cloud lacks, and would then launch nothing.
func (s *subject) pool(g *group, required map[string]string) []scenario.Object {
	required, nodeLabels := labels.Merge(required, labels.Set{nodepool.CapacityTypeLabel: g.CapacityType()}), map[string]string{}
	for key, value := range s.asked(g.Labels) {
		domain, _, _ := strings.Cut(key, "/")
		if key == corev1.LabelArchStable {
			if value == "arm64" && required[corev1.LabelInstanceTypeStable] == roomy {
				required[corev1.LabelInstanceTypeStable] = "m6g.16xlarge"
			}
			required[key] = value
		} else if !strings.HasPrefix(domain, "karpenter.") && !strings.HasSuffix(domain, "kubernetes.io") && domain != "eks.amazonaws.com" {
			nodeLabels[key] = value
		}
	}
	return nodepool.Write(g.id, g.Auto, required, nodeLabels, s.tags(g), cluster.Taints(g.Taints))
}
