package nodepool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// offers holds the labels of the instance types, of the zones and of the capacity types. Any one of each can be launched together.
type offers [3][]map[string]string

// offeredTo lists all that a pool could ask for: the usual types, and those that its requirements name.
func offeredTo(requirements []Requirement, zones []string) (all offers) {
	prefix := catalogue.KarpenterPrefix
	var families, sizes []string
	for _, r := range requirements {
		if strings.HasPrefix(r.Key, catalogue.AutoModePrefix) {
			prefix = catalogue.AutoModePrefix
		}
		for _, text := range r.Values {
			switch family, size, _ := strings.Cut(text, "."); {
			case r.Operator != "In":
			case r.Key == corev1.LabelInstanceTypeStable:
				families, sizes = append(families, family), append(sizes, size)
			case r.Key == prefix+"family":
				families = append(families, text)
			case r.Key == prefix+"size":
				sizes = append(sizes, text)
			case r.Key == prefix+"cpu" && text == "1":
				sizes = append(sizes, "medium")
			case r.Key == prefix+"cpu":
				cpus, _ := strconv.Atoi(text)
				sizes = append(sizes, fmt.Sprintf("%dxlarge", cpus/8*2))
			}
		}
	}
	// No real pool names more, and the list has a type for each pair.
	const mostFamilies, mostSizes = 300, 30
	families, sizes = slices.Compact(slices.Sorted(slices.Values(families))), slices.Compact(slices.Sorted(slices.Values(sizes)))
	for _, kind := range catalogue.Types(families[:min(len(families), mostFamilies)], sizes[:min(len(sizes), mostSizes)]) {
		all[0] = append(all[0], kind.PoolLabels(prefix))
	}
	for _, zone := range zones {
		all[1] = append(all[1], catalogue.ZoneLabels(zone))
	}
	all[2] = []map[string]string{{CapacityTypeLabel: cloud.Spot}, {CapacityTypeLabel: cloud.OnDemand}}
	return all
}

// narrow keeps what meets the requirement. Karpenter makes up a label that nothing in all has.
func (o offers) narrow(r Requirement, all offers) offers {
	for i := range o {
		if slices.ContainsFunc(all[i], func(labels map[string]string) bool { return labels[r.Key] != "" }) {
			o[i] = slices.DeleteFunc(slices.Clone(o[i]), func(labels map[string]string) bool { return !r.accepts(labels) })
		}
	}
	return o
}

func (o offers) isEmpty() bool { return len(o[0])*len(o[1])*len(o[2]) == 0 }

func (o offers) hint(r Requirement) string {
	offered := map[string]bool{}
	for _, labels := range slices.Concat(o[:]...) {
		if text := labels[r.Key]; text != "" {
			offered[text] = true
		}
	}
	if r.Operator == "In" && !offered[r.Values[0]] {
		return suggest.Hint(r.Values[0], slices.Sorted(maps.Keys(offered)))
	}
	return ""
}

// Types lists the instance types that meet the pool's requirements.
func (p Pool) Types() (types []catalogue.Type) {
	all := offeredTo(p.Spec.Template.Spec.Requirements, nil)
	left := all
	for _, r := range p.Spec.Template.Spec.Requirements {
		left = left.narrow(r, all)
	}
	for _, labels := range left[0] {
		kind, _ := catalogue.Find(labels[corev1.LabelInstanceTypeStable])
		types = append(types, kind)
	}
	return types
}

// Zones lists the zones that the pool's requirements name.
func (p Pool) Zones() []string { return zonesOf(p.Spec.Template.Spec.Requirements) }

func zonesOf(requirements []Requirement) (zones []string) {
	for _, r := range requirements {
		for _, text := range r.Values {
			if zone := ZoneOf(r.Key, text); zone != "" && (r.Operator == "In" || r.Key != corev1.LabelTopologyRegion) {
				zones = append(zones, zone)
			}
		}
	}
	return zones
}

// ZoneOf gives a zone that has the label, if the label tells of one.
func ZoneOf(key, value string) string {
	zone := map[string]string{corev1.LabelTopologyZone: value, corev1.LabelTopologyRegion: value + "a", catalogue.ZoneIDLabel: cloud.ZoneOfID(value)}[key]
	if cloud.RegionOf(zone) == "" {
		return ""
	}
	return zone
}
