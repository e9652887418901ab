package nodepool

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/robfig/cron/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// The consolidation policies of v1.
const (
	whenEmpty         = "WhenEmpty"
	whenUnderutilized = "WhenEmptyOrUnderutilized"
)

func readNodePool(spec value, beta bool) Spec {
	spec.only("template", "disruption", "limits", "weight", "replicas")
	if replicas := spec.get("replicas"); replicas.present() {
		replicas.fail("replicas needs Karpenter's StaticCapacity gate, which is off here as it is by default")
	}
	template := spec.get("template").only("metadata", "spec")
	node, disruption := template.get("spec"), spec.get("disruption")
	out := Spec{
		Template: Template{Metadata: readMetadata(template.get("metadata").only("labels", "annotations")), Spec: readNode(node)},
		Limits:   readLimits(spec.get("limits")), Weight: spec.get("weight").integer(1, 100),
	}
	node.get("requirements").required()
	out.Template.Spec.Class.Name = objectName(node.get("nodeClassRef").only("apiVersion", "group", "kind", "name").get("name"))
	if beta {
		node.only("nodeClassRef", "requirements", "taints", "startupTaints", "kubelet", "resources")
		out.Template.Spec.ExpireAfter = disruption.get("expireAfter").durationOrNever()
		out.Disruption = readBetaDisruption(disruption)
		return out
	}
	node.only("nodeClassRef", "requirements", "taints", "startupTaints", "expireAfter", "terminationGracePeriod")
	out.Template.Spec.ExpireAfter = node.get("expireAfter").durationOrNever()
	out.Template.Spec.TerminationGracePeriod = node.get("terminationGracePeriod").duration()
	if disruption.only("consolidationPolicy", "consolidateAfter", "budgets").present() {
		out.Disruption = &Disruption{
			ConsolidationPolicy: disruption.get("consolidationPolicy").oneOf(whenEmpty, whenUnderutilized, "Balanced"),
			ConsolidateAfter:    disruption.get("consolidateAfter").required().durationOrNever(),
			Budgets:             readBudgets(disruption.get("budgets")),
		}
	}
	return out
}

func readBetaDisruption(v value) *Disruption {
	v.only("consolidationPolicy", "consolidateAfter", "expireAfter", "budgets")
	after := v.get("consolidateAfter")
	out := &Disruption{ConsolidationPolicy: whenUnderutilized, ConsolidateAfter: cmp.Or(after.durationOrNever(), "0s"), Budgets: readBudgets(v.get("budgets"))}
	if v.get("consolidationPolicy").oneOf(whenEmpty, "WhenUnderutilized") == whenEmpty {
		out.ConsolidationPolicy = whenEmpty
		after.required()
	} else if after.present() && out.ConsolidateAfter != never {
		after.fail("in v1beta1, a consolidateAfter duration needs consolidationPolicy: WhenEmpty")
	}
	return out
}

func (r *Resources) addProvisioner(name string, spec value) {
	spec.only("annotations", "consolidation", "kubeletConfiguration", "labels", "limits", "provider", "providerRef",
		"requirements", "startupTaints", "taints", "ttlSecondsAfterEmpty", "ttlSecondsUntilExpired", "weight")
	node := readNode(spec)
	node.ExpireAfter = seconds(spec.get("ttlSecondsUntilExpired"))
	node.Requirements = withProvisionerDefaults(node.Requirements)

	// The suffix keeps a Provisioner's own class apart from the classes that users name.
	node.Class.Name = name + ".provisioner"
	inline, ref := spec.get("provider"), spec.get("providerRef")
	switch {
	case inline.present() && ref.present():
		ref.fail("give provider or providerRef, not both")
	case inline.present():
		r.Classes = append(r.Classes, readClass(node.Class.Name, inline))
	case ref.present():
		node.Class.Name = objectName(ref.get("name"))
	}

	// That generation had no budgets, and drift was behind a gate that was off.
	disruption := &Disruption{
		ConsolidationPolicy: whenEmpty, ConsolidateAfter: seconds(spec.get("ttlSecondsAfterEmpty")),
		Budgets: []Budget{{Nodes: "100%"}, {Nodes: "0", Reasons: []string{"Drifted"}}},
	}
	if as[bool](spec.get("consolidation").only("enabled").get("enabled"), "true or false") {
		disruption.ConsolidationPolicy, disruption.ConsolidateAfter = whenUnderutilized, "0s"
	}
	r.Pools = append(r.Pools, Pool{Name: name, Provisioner: true, Old: true, Spec: Spec{
		Template: Template{Metadata: readMetadata(spec), Spec: node}, Disruption: disruption,
		Limits: readLimits(spec.get("limits").only("resources").get("resources")), Weight: spec.get("weight").integer(1, 100),
	}})
}

// seconds reads a time to live, without which nothing ever happens.
func seconds(v value) string {
	if !v.present() {
		return never
	}
	return fmt.Sprintf("%ds", v.integer(0, math.MaxInt32))
}

// withProvisionerDefaults adds what the AWS provider's webhook gave a Provisioner that did not say.
func withProvisionerDefaults(requirements []Requirement) []Requirement {
	says := func(keys ...string) bool {
		return slices.ContainsFunc(requirements, func(r Requirement) bool { return slices.Contains(keys, r.Key) })
	}
	if !says(corev1.LabelArchStable) {
		requirements = append(requirements, Requirement{Key: corev1.LabelArchStable, Operator: "In", Values: []string{catalogue.X86}})
	}
	if !says(CapacityTypeLabel) {
		requirements = append(requirements, Requirement{Key: CapacityTypeLabel, Operator: "In", Values: []string{cloud.OnDemand}})
	}
	const category = catalogue.KarpenterPrefix + "category"
	if !says(corev1.LabelInstanceTypeStable, category, catalogue.KarpenterPrefix+"family", catalogue.KarpenterPrefix+"generation") {
		requirements = append(requirements, Requirement{Key: category, Operator: "In", Values: []string{"c", "m", "r"}})
	}
	return requirements
}

func readMetadata(v value) Metadata {
	labels, annotations := v.get("labels"), v.get("annotations")
	for _, key := range labels.keys() {
		label := labels.get(key)
		label.labelKey(key)
		label.validText(label.text(), validation.IsValidLabelValue)
	}
	for _, key := range annotations.keys() {
		annotations.get(key).validText(key, validation.IsQualifiedName)
	}
	return Metadata{Labels: labels.textMap(), Annotations: annotations.textMap()}
}

// readNode reads what every generation spells alike.
func readNode(v value) NodeSpec {
	return NodeSpec{Requirements: readRequirements(v.get("requirements")), Taints: readTaints(v.get("taints")), StartupTaints: readTaints(v.get("startupTaints"))}
}

func readTaints(list value) []corev1.Taint {
	var taints []corev1.Taint
	seen := map[corev1.Taint]bool{}
	for _, v := range list.items() {
		v.only("key", "value", "effect", "timeAdded")
		key, text := v.get("key"), v.get("value")
		taint := corev1.Taint{
			Key: key.validText(key.text(), validation.IsQualifiedName), Value: text.validText(text.text(), validation.IsValidLabelValue),
			Effect: corev1.TaintEffect(v.get("effect").required().oneOf("NoSchedule", "PreferNoSchedule", "NoExecute")),
		}
		valueless := corev1.Taint{Key: taint.Key, Effect: taint.Effect}
		if seen[valueless] {
			v.fail("another taint already has the key %s and the effect %s", taint.Key, taint.Effect)
		}
		taints, seen[valueless] = append(taints, taint), true
	}
	return taints
}

// quantityPattern keeps out exponents such as 1e999999999, on which the parser spends minutes.
var quantityPattern = regexp.MustCompile(`^[0-9]{1,15}(\.[0-9]{1,9})?([KMGTP]i|[mkMGTP])?$`)

func readLimits(v value) corev1.ResourceList {
	limits := corev1.ResourceList{}
	for _, name := range v.keys() {
		if text := v.get(name).required().matching(quantityPattern, "100 or 64Gi"); quantityPattern.MatchString(text) {
			limits[corev1.ResourceName(name)] = resource.MustParse(text)
		}
	}
	return limits
}

var (
	budgetNodes    = regexp.MustCompile(`^([0-9]{1,9}|[0-9]{1,2}%|100%)$`)
	budgetDuration = regexp.MustCompile(`^([0-9]{1,6}[hm]|[0-9]{1,6}h[0-9]{1,6}m)(0s)?$`)
)

func readBudgets(list value) []Budget {
	const most = 50
	if len(list.items()) > most {
		list.fail("Karpenter takes at most %d budgets", most)
	}
	var budgets []Budget
	for _, v := range list.items() {
		v.only("nodes", "reasons", "schedule", "duration")
		budget := Budget{
			Nodes:    cmp.Or(v.get("nodes").matching(budgetNodes, "2 or 10%"), "10%"),
			Schedule: v.get("schedule").text(), Duration: v.get("duration").matching(budgetDuration, "8h or 1h30m"),
		}
		for _, reason := range v.get("reasons").items() {
			if text := reason.oneOf("Empty", "Drifted", "Underutilized"); !slices.Contains(budget.Reasons, text) {
				budget.Reasons = append(budget.Reasons, text)
			}
		}
		if (budget.Schedule == "") != (budget.Duration == "") {
			v.fail("schedule and duration go together")
		} else if _, err := cron.ParseStandard("TZ=UTC " + budget.Schedule); err != nil && budget.Schedule != "" {
			v.get("schedule").fail("%q is not a cron schedule: %v", budget.Schedule, err)
		}
		budgets = append(budgets, budget)
	}
	return budgets
}
