package install

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// kops reads a Cluster, which installs the handler as an add-on, and its InstanceGroups.
// https://github.com/kubernetes/kops/blob/master/pkg/model/components/nodeterminationhandler.go
type kops struct{}

func (kops) recognises(doc *node) bool {
	return isObject(doc, "kops.k8s.io", "Cluster", "InstanceGroup") || isObject(doc, "kops", "Cluster", "InstanceGroup")
}

// kopsValues gives the chart's names for the add-on's settings.
var kopsValues = map[string]string{
	"enableSQSTerminationDraining": nth.ModeValue, "managedASGTag": "managedTag", "deleteSQSMsgIfNodeNotFound": "deleteSqsMsgIfNodeNotFound",
}

var (
	kopsQueueKeys = strings.Fields("enableSQSTerminationDraining excludeFromLoadBalancers podTerminationGracePeriod taintNode managedASGTag deleteSQSMsgIfNodeNotFound")
	kopsIMDSKeys  = strings.Fields(`enableSQSTerminationDraining excludeFromLoadBalancers podTerminationGracePeriod taintNode
		enableSpotInterruptionDraining enableScheduledEventDraining enableRebalanceMonitoring enableRebalanceDraining`)
)

func (k kops) read(r *reading, doc *node) {
	name, spec := text(doc, "metadata", "name"), get(doc, "spec")
	if text(doc, "kind") == "InstanceGroup" {
		if owner := text(doc, "metadata", "labels", "kops.k8s.io/cluster"); !r.repo.hasKopsCluster(owner) {
			r.problem(placeOf(doc), "this group's Cluster says how the handler is installed; pass what kops get --name NAME -o yaml writes%s", orExclude)
		}
		return
	}
	if provider := get(spec, "cloudProvider"); spec == nil || provider != nil && provider.Text != "aws" && get(provider, "aws") == nil {
		return
	}
	if at := get(spec, "karpenter", "enabled"); isTrue(text(at)) {
		r.problem(placeOf(at), "how kOps sets Karpenter up depends on its release; pass Karpenter's Deployment and NodePools from the cluster%s", orExclude)
	}
	addon := cmp.Or(get(spec, "nodeTerminationHandler"), get(spec, "cloudProvider", "aws", "nodeTerminationHandler"))
	queueMode := valueOf(get(addon, "enableSQSTerminationDraining")) != false
	r.offer(chartName, func() *release {
		found := k.release(r, name, cmp.Or(addon, doc), queueMode)
		for _, group := range r.docs {
			if k.recognises(group) && text(group, "kind") == "InstanceGroup" && cmp.Or(text(group, "metadata", "labels", "kops.k8s.io/cluster"), name) == name &&
				r.isNearest(group, doc) && text(group, "spec", "role") != "Bastion" {
				found.groups = append(found.groups, k.group(doc, group, queueMode && found.absent == nil, cmp.Or(text(addon, "managedASGTag"), nth.ManagedTag)))
			}
		}
		return found
	})
}

// isNearest reports that a group belongs to this Cluster, and not to another copy of it.
func (r *reading) isNearest(group, cluster *node) bool {
	copies := r.named[objectName{"Cluster", text(cluster, "metadata", "name")}]
	return slices.Contains(nearest(copies, r.unitOf[group], func(doc *node) *unit { return r.unitOf[doc] }), cluster)
}

func (repo *repository) hasKopsCluster(name string) bool {
	return slices.ContainsFunc(repo.units, func(u *unit) bool {
		return slices.ContainsFunc(u.docs, func(doc *node) bool {
			return text(doc, "kind") == "Cluster" && kops{}.recognises(doc) && cmp.Or(name, text(doc, "metadata", "name")) == text(doc, "metadata", "name")
		})
	})
}

func (kops) release(r *reading, cluster string, addon *node, queueMode bool) *release {
	found := &release{format: "kOps", at: placeOf(addon), prefix: "nodeTerminationHandler."}
	if enabled := get(addon, "enabled"); valueOf(enabled) == false {
		found.absent = &Absence{placeOf(enabled), "the add-on is turned off", "Set nodeTerminationHandler.enabled to true."}
		return found
	} else if enabled == nil {
		r.assume("kOps is of a release that installs the handler by default.")
	}
	r.assume("The handler's own chart stands in for kOps's manifest, with the same settings.")
	defaults, keys := scenario.Object{nth.ModeValue: queueMode, "excludeFromLoadBalancers": true, "emitKubernetesEvents": true}, kopsIMDSKeys
	if queueMode {
		defaults["queueURL"], keys = cluster, kopsQueueKeys
		rebalance := isTrue(text(addon, "enableRebalanceDraining"))
		r.rules = append(r.rules, rule{at: found.at, targets: queueNames(cluster), kinds: history.NoticeNames(func(k history.NoticeKind) bool {
			return k.Interrupts() && (k.Name != history.RebalanceRecommendation || rebalance)
		})})
	}
	given := addon.Make(scenario.Object{})
	for _, field := range addon.Fields {
		if key := field.Key.Text; slices.Contains(keys, key) {
			given.Fields = append(given.Fields, yamlfile.Field{Key: field.Key.Make(cmp.Or(kopsValues[key], key)), Value: field.Value})
		} else if key == "version" {
			r.merge(found, field.Key.Make(scenario.Object{"image": scenario.Object{"tag": field.Value.Text}}))
		}
	}
	r.merge(found, addon.Make(defaults))
	r.merge(found, given)
	return found
}

func (kops) group(cluster, doc *node, queueMode bool, managedTag string) Group {
	spec := get(doc, "spec")
	g := Group{Type: scenario.SelfManaged, Name: Fill(text(doc, "metadata", "name")), At: placeOf(doc), TagsAt: placeOf(doc), Labels: map[string]string{}}
	g.InstanceType, _, _ = strings.Cut(text(spec, "machineType"), ",")
	g.mix(text(spec, "mixedInstancesPolicy", "onDemandAboveBase"), "")
	g.Spot, g.CapacityRebalance = g.Spot || get(spec, "maxPrice") != nil, isTrue(text(spec, "capacityRebalance"))
	g.label("kops.k8s.io/instancegroup", g.Name)
	for key, value := range textMap(spec, "nodeLabels") {
		g.label(key, value)
	}
	for _, taint := range texts(items(spec, "taints")) {
		g.taintText(taint)
	}
	if text(spec, "role") != "Node" {
		g.label("node-role.kubernetes.io/control-plane", "")
		g.taint("node-role.kubernetes.io/control-plane", "", "NoSchedule")
	}
	for _, tag := range slices.Concat(fields(cluster, "spec", "cloudLabels"), fields(spec, "cloudLabels")) {
		g.tag(tag.Key.Text)
	}
	if queueMode {
		g.tag(managedTag)
		g.hook(terminating, "300", nil, false)
	}
	return g
}
