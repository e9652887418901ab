package install

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
)

// eksctl reads the node groups of a ClusterConfig.
type eksctl struct{}

func (eksctl) recognises(doc *node) bool { return isObject(doc, "eksctl.io", "ClusterConfig") }

func (eksctl) read(r *reading, doc *node) {
	for _, key := range []string{"nodeGroups", "managedNodeGroups"} {
		for _, spec := range items(doc, key) {
			r.addGroups(map[string]*Group{"": r.readEksctlGroup(doc, spec, key == "managedNodeGroups")})
		}
	}
	if auto := get(doc, "autoModeConfig"); isTrue(text(auto, "enabled")) {
		pools := []string{"general-purpose", "system"}
		if given := get(auto, "nodePools"); given != nil {
			pools = texts(given.Items)
		}
		for _, name := range pools {
			g := &Group{Type: Pool, Auto: true, Name: name, At: placeOf(auto), TagsUnknown: true, Labels: map[string]string{nodepool.PoolLabel: name}}
			if name == "system" {
				g.taint("CriticalAddonsOnly", "", "NoSchedule")
			}
			r.addGroups(map[string]*Group{"": g})
		}
	}
	if spec := get(doc, "karpenter"); spec != nil {
		var queue string
		if isTrue(text(spec, "withSpotInterruptionQueue")) {
			queue = text(doc, "metadata", "name")
		}
		r.noteKarpenter(placeOf(spec), queue, "Set karpenter.withSpotInterruptionQueue to true.")
	}
}

func (r *reading) readEksctlGroup(cluster, spec *node, managed bool) *Group {
	g := &Group{Type: scenario.SelfManaged, Name: Fill(text(spec, "name")), At: placeOf(spec), Labels: map[string]string{}}
	mixed := get(spec, "instancesDistribution")
	g.InstanceType = cmp.Or(append(texts(slices.Concat(items(spec, "instanceTypes"), items(mixed, "instanceTypes"))), text(spec, "instanceType"))...)
	g.windows = strings.HasPrefix(text(spec, "amiFamily"), "Windows")
	g.image(strings.Replace(text(spec, "amiFamily"), "AmazonLinux", "AL", 1))
	if managed {
		g.Type, g.Spot = scenario.Managed, valueOf(get(spec, "spot")) == true || isUnresolved(text(spec, "spot"))
	} else {
		g.mix(text(mixed, "onDemandPercentageAboveBaseCapacity"), "")
		g.CapacityRebalance = isTrue(text(mixed, "capacityRebalance"))
		g.label("node-lifecycle", g.CapacityType())
	}
	g.label("alpha.eksctl.io/cluster-name", Fill(text(cluster, "metadata", "name")))
	g.label("alpha.eksctl.io/nodegroup-name", g.Name)
	for key, value := range textMap(spec, "labels") {
		g.label(key, value)
	}
	for _, taint := range items(spec, "taints") {
		g.taint(text(taint, "key"), text(taint, "value"), text(taint, "effect"))
	}
	for _, taint := range fields(spec, "taints") {
		g.taintText(taint.Key.Text + "=" + taint.Value.Text)
	}
	g.tag("alpha.eksctl.io/nodegroup-name", "kubernetes.io/cluster/"+text(cluster, "metadata", "name"))
	for _, tag := range slices.Concat(fields(cluster, "metadata", "tags"), fields(spec, "tags")) {
		g.tag(tag.Key.Text)
	}
	g.TagsUnknown = g.TagsUnknown || get(spec, "launchTemplate") != nil
	if script := text(spec, "overrideBootstrapCommand"); script != "" {
		g.readUserData(script)
		g.foreign = false
	}
	if off := get(spec, "disablePodIMDS"); isTrue(text(off)) {
		g.Metadata = Metadata{At: placeOf(off), OneHop: true, Fix: "Set disablePodIMDS to false."}
	}
	return g
}
