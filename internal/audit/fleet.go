package audit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// What the table says of a group's tag.
const (
	tagPresent    = "yes"
	tagMissing    = "no"
	tagAssumed    = "assumed"
	tagNotChecked = "not checked"
)

// group is a row of the table.
type group struct {
	install.Group
	// id is its name in the scenarios.
	id     string
	tag    string
	madeUp bool
	// implied holds labels that its nodes have, and that no file gives.
	implied map[string]string
	// deaf says that the handler never starts, or cannot reach IMDS on its nodes.
	deaf bool
	// like is the group that runs in its place, because the handler cannot tell them apart. It may be itself.
	like *group
}

func (g *group) node() string { return g.id + "-0" }

// tested lists the groups that get a node.
func (s *subject) tested() []*group {
	return slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return g.like != g })
}

func (s *subject) planFleet() error {
	if s.groups == nil {
		s.describeFleet()
	}
	if len(s.groups) == 0 {
		s.makeUpFleet()
	}
	var problems scenario.Problems
	first, taken := map[string]*group{}, map[string]bool{scenario.HandlerGroup: true, otherNodes: true}
	for _, g := range s.groups {
		g.Labels, g.tag, g.id = s.labelsOf(g), s.tagOf(g), uniqueID(g.Name, taken)
		if s.Mode == scenario.IMDS && g.LabelsUnknown && !s.selects(g.Labels) {
			problems = append(problems, g.At.Problem("the labels of %s are not known from these files, and the handler selects its nodes by label; "+
				"pass files that hold its user data, such as terraform show -json after an apply, or the handler's values alone", g.Name))
		}
		g.deaf = s.Mode == scenario.IMDS && s.selects(g.Labels) && (g.Metadata.Off || g.Metadata.OneHop && !s.pod.HostNetwork) || s.neverStarts()
		fingerprint := s.fingerprint(g)
		g.like = cmp.Or(first[fingerprint], g)
		first[fingerprint] = g.like
	}
	if s.Mode == scenario.QueueMode {
		s.planHome(taken)
	}
	s.assumeFleet()
	return problems.Err()
}

// describeFleet takes the groups of the files. Those that share a name get their file's too.
func (s *subject) describeFleet() {
	count := map[string]int{}
	for _, described := range s.Groups {
		count[described.Name]++
	}
	for _, described := range s.Groups {
		g := &group{Group: described}
		if g.implied = g.setByEKS(); count[g.Name] > 1 {
			g.Name += " in " + g.At.String()
		}
		s.groups = append(s.groups, g)
	}
}

// setByEKS gives the labels that EKS adds to a managed group's nodes.
func (g *group) setByEKS() map[string]string {
	if g.Type != scenario.Managed {
		return nil
	}
	return map[string]string{"eks.amazonaws.com/nodegroup": g.Name, eksCapacityType: g.eksCapacityType()}
}

const eksCapacityType = "eks.amazonaws.com/capacityType"

func (g *group) eksCapacityType() string {
	return strings.ToUpper(strings.ReplaceAll(g.CapacityType(), "-", "_"))
}

// fingerprint holds all that can make one group's results differ from another's.
func (s *subject) fingerprint(g *group) string {
	fingerprint := fmt.Sprintln(g.Type, g.Spot, g.tag, g.CapacityRebalance && g.Spot, g.Old, g.Auto, g.deaf)
	if g.Hook != nil {
		fingerprint += fmt.Sprintln(g.Hook.Via, g.Hook.Timeout > typicalGrace)
	}
	if s.Mode == scenario.IMDS {
		fingerprint += fmt.Sprintln(s.selects(g.Labels), len(s.untolerated(g.Taints)) == 0)
	}
	return fingerprint
}

// makeUpFleet makes nodes that the install selects, and bystanders.
func (s *subject) makeUpFleet() {
	add := func(name string, spot bool, nodeLabels map[string]string) {
		hook := scenario.Default[scenario.Hook]()
		s.groups = append(s.groups, &group{madeUp: true, Group: install.Group{
			Name: name, At: s.At, TagsAt: s.At, Type: scenario.SelfManaged, Spot: spot, Labels: nodeLabels, TagsUnknown: true, Hook: &hook,
		}})
	}
	spot, onDemand := s.excludedLabels(saysSpot), s.excludedLabels(saysOnDemand)
	chosen, where := s.matching(), "spot"
	switch {
	case s.Mode == scenario.QueueMode:
		spot, onDemand, chosen = nil, nil, nil
	case slices.ContainsFunc(slices.Collect(maps.Values(chosen)), saysOnDemand):
		onDemand, where = labels.Merge(onDemand, chosen), "on-demand"
	default:
		spot = labels.Merge(spot, chosen)
	}
	add("spot", true, spot)
	add("on-demand", false, onDemand)
	s.assume("The files describe no nodes, so there is a spot and an on-demand Auto Scaling group, each with a terminate hook.")
	if len(chosen) > 0 {
		s.assume("The %s nodes have the labels that the install selects: %s.", where, describeLabels(chosen))
	}
}

var graviton = regexp.MustCompile(`^(a1|[a-z]+\d+g[a-z]*)\.`)

// labelsOf adds to a group's labels those that the handler asks about and that AWS would set.
func (s *subject) labelsOf(g *group) map[string]string {
	implied := labels.Merge(g.implied, nil)
	if g.InstanceType != "" {
		implied[corev1.LabelInstanceTypeStable] = install.Fill(g.InstanceType)
	}
	if graviton.MatchString(g.InstanceType) {
		implied[corev1.LabelArchStable], implied["beta.kubernetes.io/arch"] = "arm64", "arm64"
	}
	for key, value := range s.matching() {
		// The files do not settle these, so they get the benefit of the doubt.
		if strings.HasPrefix(key, "topology.") || g.Type == install.Pool && strings.HasPrefix(key, "karpenter.k8s.aws/") {
			implied[key] = value
		}
	}
	for key, values := range g.Choices {
		implied[key] = values[0]
	}
	all := labels.Merge(s.asked(implied), g.Labels)
	// A pool may launch any of its choices, so it is as bad as the worst of them.
	for _, key := range slices.Sorted(maps.Keys(s.asked(implied))) {
		for _, value := range g.Choices[key] {
			if other := labels.Merge(all, labels.Set{key: value}); s.Mode == scenario.IMDS && s.selects(all) && !s.selects(other) {
				all = other
			}
		}
	}
	return all
}

// ownTags holds the beginnings of the tags that AWS and Karpenter add by themselves.
var ownTags = map[string][]string{
	scenario.SelfManaged: {"aws:autoscaling:groupName"},
	scenario.Managed:     {"aws:autoscaling:groupName", "aws:eks:cluster-name", "eks:cluster-name", "eks:nodegroup-name", "kubernetes.io/cluster/", "k8s.io/cluster-autoscaler/"},
	install.Pool:         {nodepool.PoolLabel, nodepool.ProvisionerLabel, "karpenter.sh/nodeclaim", "karpenter.sh/managed-by", "karpenter.k8s.aws/ec2nodeclass", "eks:eks-cluster-name", "kubernetes.io/cluster/"},
}

func (s *subject) tagOf(g *group) string {
	tag := s.settings.ManagedTag
	switch {
	case s.Mode != scenario.QueueMode:
		return ""
	case !s.settings.CheckTag:
		return tagNotChecked
	case slices.Contains(g.TagKeys, tag):
		return tagPresent
	case g.TagsUnknown && !g.Auto || slices.ContainsFunc(ownTags[g.Type], func(start string) bool { return strings.HasPrefix(tag, start) }):
		return tagAssumed
	}
	return tagMissing
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	likeANode = regexp.MustCompile(`-(\d+)$`)
)

// uniqueID makes a name that a scenario takes.
func uniqueID(name string, taken map[string]bool) string {
	const maxIDBytes = 36
	id := words.Slug(wordStart.ReplaceAllString(name, "$1-$2"))
	id = cmp.Or(strings.Trim(id[:min(len(id), maxIDBytes)], "-"), "group")
	for likeANode.MatchString(id) {
		id = likeANode.ReplaceAllString(id, "$1")
	}
	unique := id
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprintf("%s-x%d", id, n)
	}
	taken[unique] = true
	return unique
}

// planHome gives a queue-mode handler nodes that no step interrupts, so that one cell cannot affect another.
func (s *subject) planHome(taken map[string]bool) {
	if s.Output.OwnNode {
		s.assume("The handler runs on a node that is not interrupted.")
		return
	}
	spare := func(name string, nodeLabels map[string]string) {
		s.home = &group{id: uniqueID(name+"-spare", taken), Group: install.Group{Name: name, Type: scenario.Standalone, Labels: nodeLabels}}
	}
	for _, spot := range []bool{false, true} {
		for _, g := range s.groups {
			if !g.madeUp && g.Spot == spot && s.selects(g.Labels) && len(s.untolerated(g.Taints)) == 0 {
				spare(g.Name, g.Labels)
				s.home.Spot = g.Spot
				s.assume("The handler runs on a node of %s that is not interrupted.", g.Name)
				return
			}
		}
	}
	// Files that describe Auto Scaling groups describe them all. Karpenter's pools are never all that there is.
	complete := slices.ContainsFunc(s.groups, func(g *group) bool { return !g.madeUp && g.Type != install.Pool }) &&
		!slices.ContainsFunc(s.groups, func(g *group) bool { return g.LabelsUnknown })
	if chosen := s.matching(); !complete || chosen["eks.amazonaws.com/compute-type"] == "fargate" {
		spare("selected", chosen)
		s.assume("The handler runs on a node that is not interrupted and has the labels that it selects: %s.", cmp.Or(describeLabels(chosen), "none"))
	}
}

func (s *subject) assumeFleet() {
	var assumedTag, pools []string
	for _, g := range s.groups {
		if g.tag == tagAssumed {
			assumedTag = append(assumedTag, g.Name)
		}
		if g.Type == install.Pool && !g.Auto {
			pools = append(pools, g.Name)
		}
	}
	if len(s.Groups) > 0 {
		s.assume("Each group runs one node, which is spot if any of the group's can be.")
	}
	if len(s.tested()) < len(s.groups) {
		s.assume("Groups that the handler cannot tell apart share one node's results.")
	}
	if assumedTag != nil {
		s.assume("The instances of %s have the tag %s.", words.List(assumedTag), s.settings.ManagedTag)
	}
	if s.Mode == scenario.QueueMode && s.Feed == nil {
		s.assume("EventBridge rules send every kind of notice to the queue.")
	}
	if pools != nil && s.Karpenter.Interruption == "" {
		s.assume("Karpenter's own interruption handling is off. If it is on, pass Karpenter's Helm values too.")
	}
}
