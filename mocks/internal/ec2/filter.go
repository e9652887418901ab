package ec2

import (
	"maps"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/mocks/cloud"
)

// filterValues returns what reads an instance's values for the filter, or nil if there is no such filter.
func filterValues(name string) func(cloud.Instance) []string {
	if key, ok := strings.CutPrefix(name, "tag:"); ok {
		return func(inst cloud.Instance) []string {
			if value, tagged := inst.Tags[key]; tagged {
				return []string{value}
			}
			return nil
		}
	}
	return namedFilters[name]
}

var namedFilters = map[string]func(cloud.Instance) []string{
	"tag-key":             func(inst cloud.Instance) []string { return slices.Collect(maps.Keys(inst.Tags)) },
	"instance-id":         func(inst cloud.Instance) []string { return []string{inst.ID} },
	"instance-state-name": func(inst cloud.Instance) []string { return []string{string(inst.State)} },
}
