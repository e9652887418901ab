package fleet

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// Zones lists the zones of the scenario's cloud. It is in the region of those that the scenario names.
func Zones(s *scenario.Scenario) []string {
	var named []string
	eachZone(s, func(_, zone string) { named = append(named, zone) })
	return cloud.ZonesWith(named...)
}

// eachZone visits the zones that the scenario names, each with its place there.
func eachZone(s *scenario.Scenario, visit func(path, zone string)) {
	for i, g := range s.NodeGroups {
		for j, zone := range g.Zones {
			visit(fmt.Sprintf("nodeGroups[%d].zones[%d]", i, j), zone)
		}
	}
	pools, _ := readPools(s)
	for _, pool := range pools {
		for _, zone := range pool.Zones() {
			visit("karpenter", zone)
		}
	}
	for i, w := range s.Workloads {
		for _, key := range slices.Sorted(maps.Keys(w.NodeSelector)) {
			// A group may carry such a label of its own, whatever its real zone.
			labelled := slices.ContainsFunc(s.NodeGroups, func(g scenario.NodeGroup) bool { return g.Labels[key] != "" })
			if zone := nodepool.ZoneOf(key, w.NodeSelector[key]); zone != "" && !labelled {
				visit(fmt.Sprintf("workloads[%d].nodeSelector", i), zone)
			}
		}
	}
}

func (v *validator) zones() {
	zones := Zones(v.s)
	region := cloud.RegionOf(zones[0])
	eachZone(v.s, func(path, zone string) {
		if cloud.RegionOf(zone) == "" {
			v.add(path, "%q is not a zone such as eu-west-1a", zone)
		} else if cloud.RegionOf(zone) != region {
			v.add(path, "%s is not in %s, and a cluster has one region", zone, region)
		}
	})
	for i, step := range v.s.Steps {
		lack, path := step.NoCapacity, fmt.Sprintf("steps[%d].noCapacity", i)
		if lack != nil && lack.Zone != "" && !slices.Contains(zones, lack.Zone) {
			v.add(path+".zone", "no group or pool uses the zone %q%s", lack.Zone, suggest.Hint(lack.Zone, zones))
		}
		if lack != nil && lack.InstanceType != "" {
			v.instanceType(path+".instanceType", lack.InstanceType)
		}
	}
}
