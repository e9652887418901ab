package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const defaultInstanceType = "m5.large"

// group is a node group of instances.
type group struct {
	scenario.NodeGroup

	// Fleet.mu guards what follows. template is what the group launches now, and desired its desired capacity.
	template template
	desired  int
	// members holds the machines that have a place in it, the oldest first, and population their number in each zone.
	members    []*machine
	population map[string]int
	// starved is when it began to wait for capacity that will never come.
	starved time.Duration

	updating, balancing bool
}

// instanceGroups lists the groups that have instances, the handler's own among them.
func instanceGroups(s *scenario.Scenario, handlerNode bool) []scenario.NodeGroup {
	groups := slices.DeleteFunc(slices.Clone(s.NodeGroups), scenario.NodeGroup.IsFargate)
	if handlerNode && !handlerOnFargate(s) {
		own := scenario.Default[scenario.NodeGroup]()
		own.Name, own.Type, own.CapacityType, own.ManagedTag = scenario.HandlerGroup, scenario.Standalone, cloud.OnDemand, false
		own.GracefulShutdown = false
		own.Taints = []scenario.Taint{{Key: cluster.GroupLabel, Value: scenario.HandlerGroup, Effect: string(corev1.TaintEffectNoSchedule)}}
		groups = append(groups, own)
	}
	return groups
}

// addGroups makes the groups and returns their first machines.
func (f *Fleet) addGroups() ([]*machine, error) {
	var initial []*machine
	for _, wanted := range instanceGroups(f.config.Scenario, f.config.HandlerNode) {
		g := &group{NodeGroup: wanted, template: templateOf(wanted), desired: wanted.Count, population: map[string]int{}}
		f.groups[g.Name] = g
		switch g.Type {
		case scenario.SelfManaged:
			f.config.Cloud.AddGroup(cloud.Group{Name: g.Name, TerminateHook: cloudHook(g.TerminateHook), LaunchHook: cloudHook(g.LaunchHook)})
		case scenario.Managed:
			f.config.Cloud.AddGroup(cloud.Group{Name: g.Name, TerminateHook: eksHook("Terminate-LC-Hook"), LaunchHook: eksHook("Launch-LC-Hook")})
		}
		for i := range g.Count {
			b := f.blueprint(g)
			b.spec.Initial, b.spec.Zone = true, f.zonesByNeed(g)[0]
			if i < len(g.InstanceIDs) {
				b.spec.ID = g.InstanceIDs[i]
			}
			m, err := f.launch(b)
			if err != nil {
				return nil, err
			}
			initial = append(initial, m)
		}
	}
	return initial, nil
}

func cloudHook(hook *scenario.Hook) *cloud.Hook {
	if hook == nil {
		return nil
	}
	return &cloud.Hook{Timeout: hook.Timeout, DefaultResult: cloud.Result(hook.DefaultResult), Via: cloud.Via(hook.Via)}
}

// blueprint describes the group's next instance.
func (f *Fleet) blueprint(g *group) blueprint {
	f.mu.Lock()
	defer f.mu.Unlock()
	b := blueprint{
		spec: cloud.Spec{
			Group: g.Name, Type: cmp.Or(g.template.instanceType, defaultInstanceType), CapacityType: g.CapacityType, Tags: map[string]string{},
			Naming: cloud.Naming(g.NodeNames), Tokens: cloud.TokenMode(g.IMDSTokens), GracefulShutdown: g.GracefulShutdown,
		},
		labels: map[string]string{}, outside: !g.InCluster(), joinDelay: g.JoinDelay, taints: cluster.Taints(g.Taints),
	}
	if g.ManagedTag {
		b.spec.Tags[nth.ManagedTag] = "true"
	}
	if g.Type == scenario.Managed {
		g.addEKSFields(&b)
	}
	maps.Copy(b.spec.Tags, g.Tags)
	maps.Copy(b.labels, g.Labels)
	return b
}
