package nodepool

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drainlab/drainlab/mocks/cloud"
)

// CapacityTypeLabel holds spot or on-demand.
const CapacityTypeLabel = "karpenter.sh/capacity-type"

// Requirement narrows the nodes that a pool may launch.
type Requirement struct {
	Key       string   `json:"key"`
	Operator  string   `json:"operator"`
	Values    []string `json:"values,omitempty"`
	MinValues int      `json:"minValues,omitempty"`
}

var comparisons = []string{"Gt", "Lt", "Gte", "Lte"}

// currentKeys gives the labels that have replaced older ones.
var currentKeys = map[string]string{
	"beta.kubernetes.io/arch":           corev1.LabelArchStable,
	"beta.kubernetes.io/os":             corev1.LabelOSStable,
	corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

func readRequirements(list value) []Requirement {
	const most = 100
	if len(list.items()) > most {
		list.fail("Karpenter takes at most %d requirements", most)
		return nil
	}
	requirements := []Requirement{}
	var written []value
	for _, v := range list.items() {
		sound := true
		v.report = func(path, message string) {
			sound = false
			list.report(path, message)
		}
		if r := readRequirement(v); sound {
			requirements, written = append(requirements, r), append(written, v)
		}
	}
	all := offeredTo(requirements, cloud.ZonesWith(zonesOf(requirements)...))
	left := all
	for i, r := range requirements {
		// Such a pool would launch nothing, and the run would only time out.
		if narrowed := left.narrow(r, all); narrowed.isEmpty() {
			written[i].get("key").fail("no instance type or zone that drainlab knows is left by this requirement%s", all.hint(r))
		} else {
			left = narrowed
		}
	}
	return requirements
}

func readRequirement(v value) Requirement {
	v.only("key", "operator", "values", "minValues")
	key, values := v.get("key"), v.get("values")
	r := Requirement{
		Key:       key.labelKey(cmp.Or(currentKeys[key.text()], key.text())),
		Operator:  v.get("operator").required().oneOf(append([]string{"In", "NotIn", "Exists", "DoesNotExist"}, comparisons...)...),
		MinValues: v.get("minValues").integer(1, 50),
	}
	for _, item := range values.items() {
		r.Values = append(r.Values, item.validText(item.text(), validation.IsValidLabelValue))
	}
	switch _, isBound := r.bound(); {
	case r.Operator == "In" && len(r.Values) < max(1, r.MinValues):
		values.fail("the operator In needs at least %d of values", max(1, r.MinValues))
	case slices.Contains(comparisons, r.Operator) && !isBound:
		values.fail("the operator %s takes one whole number that is not negative", r.Operator)
	}
	return r
}

func (v value) labelKey(key string) string {
	domain, _, _ := strings.Cut(key, "/")
	if key == corev1.LabelHostname || strings.HasSuffix(domain, "karpenter.sh") && key != CapacityTypeLabel {
		v.fail("Karpenter keeps the label %s for itself", key)
	}
	return v.validText(key, validation.IsQualifiedName)
}

// bound is the number that a comparison compares with.
func (r Requirement) bound() (int, bool) {
	if len(r.Values) != 1 {
		return 0, false
	}
	bound, err := strconv.Atoi(r.Values[0])
	return bound, err == nil && bound >= 0
}

func (r Requirement) accepts(labels map[string]string) bool {
	text, has := labels[r.Key]
	number, err := strconv.Atoi(text)
	bound, _ := r.bound()
	switch r.Operator {
	case "In":
		return has && slices.Contains(r.Values, text)
	case "NotIn":
		return !has || !slices.Contains(r.Values, text)
	case "Exists":
		return has
	case "DoesNotExist":
		return !has
	case "Gt":
		return err == nil && number > bound
	case "Gte":
		return err == nil && number >= bound
	case "Lt":
		return err == nil && number < bound
	}
	return err == nil && number <= bound
}
