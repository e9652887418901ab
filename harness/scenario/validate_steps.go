package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
)

const (
	onlySpot       = "only spot instances get spot notices and rebalance recommendations"
	onlyAutoScaled = "only Auto Scaling groups, managed ones among them, scale in and out"
)

func (v *validator) step(entry string, step Step) {
	path := child(entry, step.Verb())
	switch {
	case v.isInvalid(path):
	case step.Await != nil:
		v.check(path, *step.Await)
	case step.ScaleOut != nil:
		if g := v.group(child(path, "group"), step.ScaleOut.Group); g != nil {
			v.require(child(path, "group"), choice{g: g.most}, (*group).AutoScaled, onlyAutoScaled)
			g.launch(step.ScaleOut.Count)
		}
	case step.UpdateGroup != nil:
		v.updateGroup(path, step.UpdateGroup)
	case step.UpdateKarpenter != nil:
		v.updateKarpenter(path, step.UpdateKarpenter)
	case step.KillHandler != nil:
		v.needsHandler(path)
		v.nodes(path, step.KillHandler.Nodes)
	case step.UpgradeHandler != nil:
		if v.needsHandler(path); len(v.s.Handler.Manifests) > 0 && len(step.UpgradeHandler.Values) > 0 {
			v.fail(child(path, "values"), "the handler is installed from manifests, so Helm values would do nothing")
		}
		if len(step.UpgradeHandler.Values) > 0 && slices.ContainsFunc(v.s.Checks(), func(c Check) bool { return c.NoticesHandled != nil }) {
			v.fail(child(path, "values"), "noticesHandled cannot judge a run whose settings change; use other checks")
		}
	case step.Rollout != nil:
		if w := v.workloadNamed(child(path, "workload"), step.Rollout.Workload); w != nil && (w.Kind == "Job" || w.Kind == "Pod") {
			v.fail(child(path, "workload"), "%s is a %s, which has no rollouts", w.Name, w.Kind)
		}
	case step.Scale != nil:
		w := v.workloadNamed(child(path, "workload"), step.Scale.Workload)
		if w != nil && slices.Contains([]string{"DaemonSet", "Job", "Pod"}, w.Kind) {
			v.fail(child(path, "workload"), "%s is a %s; only a Deployment or a StatefulSet can be scaled", w.Name, w.Kind)
		}
	}
	if target := step.Target(); target != nil {
		v.targeted(path, step, target)
	}
}

// launch adds instances. A launch hook that abandons one makes Auto Scaling launch another, without end.
func (g *group) launch(count int) {
	if g.LaunchHook != nil {
		count = unbounded
	}
	g.grow(count)
}

// targeted checks a step that acts on nodes, and counts the replacements that it may cause.
func (v *validator) targeted(path string, step Step, t *Target) {
	chosen := choice{}
	for _, one := range v.target(path, t) {
		switch {
		case step.Notice().SpotOnly:
			v.require(one.path, one.choice, (*group).mayBeSpot, onlySpot)
		case step.ScaleIn != nil:
			v.require(one.path, one.choice, (*group).AutoScaled, onlyAutoScaled)
		case cmp.Or(step.Cordon, step.Drain, step.Uncordon, step.DeleteNode) == nil:
			v.require(one.path, one.choice, func(g *group) bool { return g.Type != Fargate }, "this step needs an EC2 instance")
		}
		for g, count := range one.choice {
			chosen[g] += count
		}
	}
	if len(chosen) > 0 && !v.uncounted && t.Pick > chosen.size() {
		v.fail(child(path, "pick"), "pick is %d, but there are at most %d nodes to choose from", t.Pick, chosen.size())
	}
	for g := range chosen {
		if t.Pick > 0 {
			chosen[g] = min(chosen[g], t.Pick)
		}
		if g.Replaces(step) {
			g.launch(chosen[g])
		}
	}
	if as := child(path, "as"); t.As != "" {
		v.spelling(as, t.As, dnsLabel)
		v.unlikeNodes(as, t.As)
		if _, taken := v.picks[t.As]; taken {
			v.fail(as, "an earlier step already gave the name %q", t.As)
		}
		v.picks[t.As] = chosen
	}
}

// target resolves a step's nodes. With only labels or hosting, they may be of any group.
func (v *validator) target(path string, t *Target) []named {
	v.labels(child(path, "labels"), t.Labels)
	v.workloadOrHandler(child(path, "hosting"), t.Hosting)
	if !t.Empty() {
		return v.nodes(path, t.Nodes)
	}
	if len(t.Labels) == 0 && t.Hosting == "" {
		v.lacks(path, "choose the nodes with node, nodes, group, labels or hosting")
		return nil
	}
	// Following every group through every such step would take the product of their numbers.
	const mostFollowed = 100
	if len(v.groups) > mostFollowed {
		v.uncounted = true
		return nil
	}
	everything := choice{}
	for _, g := range v.groups {
		everything[g] = g.most
	}
	return []named{{path, everything}}
}

func (v *validator) updateGroup(path string, update *UpdateGroup) {
	g := v.group(child(path, "group"), update.Group)
	if g == nil {
		return
	}
	v.require(child(path, "group"), choice{g: g.most}, (*group).AutoScaled, "only managed and self-managed groups are updated")
	g.grow(unbounded)
	switch {
	case update.Delete:
		v.forbid(path, "cannot be used together with delete", "launchTemplate", "instanceType", "amiType", "force", "minHealthy", "maxHealthy", "warmup")
	case g.Type == Managed:
		v.forbid(path, "applies only to the refresh of a self-managed group", "minHealthy", "maxHealthy", "warmup")
	case g.Type == SelfManaged:
		v.forbid(path, "applies only to a group of type managed", "launchTemplate", "amiType", "force")
	}
}

func (v *validator) updateKarpenter(path string, update *UpdateKarpenter) {
	if v.s.Karpenter == nil {
		v.fail(path, "the scenario has no karpenter section to update")
		return
	}
	for i, object := range update.Resources {
		if name, isPool := poolName(object); isPool && v.groupsKnown {
			amongKeys(v, child(item(child(path, "resources"), i), "metadata.name"), "Karpenter pool", name, v.poolNames)
		}
	}
}

func (v *validator) needsHandler(path string) {
	if !v.runsIn(IMDS) && !v.runsIn(QueueMode) {
		v.fail(path, "this step acts on the handler, and mode none installs no handler")
	}
}

// services lists what a fault may name in place of one call.
func services() []string {
	var names []string
	for _, call := range history.Calls {
		service, _, _ := strings.Cut(call, ":")
		names = append(names, service)
	}
	return slices.Compact(names)
}

func (v *validator) fault(path string, f *Fault) {
	v.needsHandler(path)
	v.among(child(path, "call"), "call or service", f.Call, append(services(), history.Calls...))
	service, _, _ := strings.Cut(f.Call, ":")
	if slices.Contains([]string{"sqs", "ec2", "autoscaling"}, service) && !v.runsIn(QueueMode) {
		v.fail(child(path, "call"), "the handler calls %s in queue mode only, so this fault would do nothing", service)
	}
	if f.Effect == "conflict" && service != "kubernetes" && slices.Contains(services(), service) {
		v.fail(child(path, "effect"), "only kubernetes answers with a conflict")
	}
	if f.Effect == "delay" && f.Delay == 0 {
		v.lacks(path, "the effect delay needs the key delay")
	} else if f.Effect != "delay" && v.isReadable(child(path, "effect")) {
		v.forbid(path, "applies only to the effect delay", "delay")
	}
	v.node(child(path, "node"), f.Node)
	v.aboutNoNode(path, f.Call)
}

func (v *validator) aboutNoNode(path, call string) {
	if slices.Contains(nodelessCalls, call) {
		v.forbid(path, "would match nothing, since "+call+" is never about one node", "node", "nodes", "group")
	}
}
