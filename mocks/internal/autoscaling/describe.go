package autoscaling

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"

	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

type hook struct {
	LifecycleHookName    string
	AutoScalingGroupName string
	LifecycleTransition  string
	HeartbeatTimeout     int
	GlobalTimeout        int
	DefaultResult        cloud.Result
}

func (a API) describeHooks(form url.Values) wire.Reply {
	name := form.Get("AutoScalingGroupName")
	group, ok := a.Cloud.Group(name)
	if !ok {
		return invalid("Group %s not found", name)
	}
	var result struct {
		Hooks []hook `xml:"LifecycleHooks>member"`
	}
	wanted := wire.List(form, "LifecycleHookNames.member")
	add := func(h *cloud.Hook, transition string) {
		if h != nil && (len(wanted) == 0 || slices.Contains(wanted, h.Name)) {
			result.Hooks = append(result.Hooks, hook{
				LifecycleHookName: h.Name, AutoScalingGroupName: name, LifecycleTransition: transition, DefaultResult: h.DefaultResult,
				HeartbeatTimeout: int(math.Ceil(h.Timeout.Seconds())), GlobalTimeout: int(h.GlobalTimeout().Seconds()),
			})
		}
	}
	add(group.LaunchHook, cloud.Launching)
	add(group.TerminateHook, cloud.Terminating)
	return success(form, result)
}

type instance struct {
	InstanceID           string `xml:"InstanceId"`
	InstanceType         string
	AutoScalingGroupName string
	AvailabilityZone     string
	LifecycleState       cloud.Lifecycle
}

func instanceIDs(form url.Values) []string { return wire.List(form, "InstanceIds.member") }

func (a API) describeInstances(form url.Values) wire.Reply {
	var result struct {
		Instances []instance `xml:"AutoScalingInstances>member"`
	}
	ids := instanceIDs(form)
	for _, inst := range a.Cloud.Instances() {
		left := inst.Lifecycle == cloud.Removed && inst.State == cloud.Terminated
		if inst.Lifecycle != "" && !left && (len(ids) == 0 || slices.Contains(ids, inst.ID)) {
			result.Instances = append(result.Instances, instance{inst.ID, inst.Type, inst.Group, inst.Zone, inst.Lifecycle})
		}
	}
	return success(form, result)
}

type tag struct {
	ResourceID        string `xml:"ResourceId"`
	ResourceType      string
	Key, Value        string
	PropagateAtLaunch bool
}

var tagFilters = map[string]func(tag) string{
	"auto-scaling-group": func(t tag) string { return t.ResourceID },
	"key":                func(t tag) string { return t.Key },
	"value":              func(t tag) string { return t.Value },
}

func (a API) describeTags(form url.Values) wire.Reply {
	var result struct {
		Tags []tag `xml:"Tags>member"`
	}
	result.Tags = a.groupTags()
	for _, filter := range wire.Filters(form, "Filters.member", "Values.member") {
		field := tagFilters[filter.Name]
		if field == nil {
			return invalid("drainlab does not simulate the filter %q", filter.Name)
		}
		result.Tags = slices.DeleteFunc(result.Tags, func(t tag) bool { return !filter.Accepts(field(t)) })
	}
	return success(form, result)
}

// groupTags gives each group the tags of its instances, as if they had come from it. Releases that ask
// the group whether an instance is managed then get the same answer as those that ask EC2.
func (a API) groupTags() []tag {
	tags := map[tag]bool{}
	for _, inst := range a.Cloud.Instances() {
		for key, value := range inst.Tags {
			if inst.Lifecycle != "" && key != cloud.GroupTag {
				tags[tag{inst.Group, "auto-scaling-group", key, value, true}] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(tags), func(a, b tag) int {
		return cmp.Or(cmp.Compare(a.ResourceID, b.ResourceID), cmp.Compare(a.Key, b.Key))
	})
}
