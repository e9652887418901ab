package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const (
	defaultInstanceType = "m5.large"
	// healthCheck is how long Auto Scaling takes to find a new instance healthy.
	healthCheck = 5 * time.Second
)

// group is a node group of instances.
type group struct {
	scenario.NodeGroup

	// Fleet.mu guards what follows. template is what the group launches now, and desired its desired capacity.
	template template
	desired  int
	updating bool
}

// instanceGroups lists the groups that have instances, the handler's own among them.
func instanceGroups(s *scenario.Scenario, handlerNode bool) []scenario.NodeGroup {
	groups := slices.DeleteFunc(slices.Clone(s.NodeGroups), scenario.NodeGroup.IsFargate)
	if handlerNode && !handlerOnFargate(s) {
		own := scenario.Default[scenario.NodeGroup]()
		own.Name, own.Type, own.CapacityType, own.ManagedTag = scenario.HandlerGroup, scenario.Standalone, cloud.OnDemand, false
		own.Taints = []scenario.Taint{{Key: cluster.GroupLabel, Value: scenario.HandlerGroup, Effect: string(corev1.TaintEffectNoSchedule)}}
		groups = append(groups, own)
	}
	return groups
}

// addGroups makes the groups and returns their first machines.
func (f *Fleet) addGroups() ([]*machine, error) {
	var initial []*machine
	for _, wanted := range instanceGroups(f.config.Scenario, f.config.HandlerNode) {
		g := &group{NodeGroup: wanted, template: templateOf(wanted), desired: wanted.Count}
		f.groups[g.Name] = g
		switch g.Type {
		case scenario.SelfManaged:
			f.config.Cloud.AddGroup(cloud.Group{Name: g.Name, TerminateHook: cloudHook(g.TerminateHook), LaunchHook: cloudHook(g.LaunchHook)})
		case scenario.Managed:
			f.config.Cloud.AddGroup(cloud.Group{Name: g.Name, TerminateHook: eksHook("Terminate-LC-Hook"), LaunchHook: eksHook("Launch-LC-Hook")})
		}
		for i := range g.Count {
			b := f.blueprint(g)
			b.spec.Initial = true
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
			Group: g.Name, Type: cmp.Or(g.InstanceType, defaultInstanceType), CapacityType: g.CapacityType, Tags: map[string]string{},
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

// autoScale is what Auto Scaling, and EKS on top of it, do about a change to one of a group's instances.
func (f *Fleet) autoScale(g *group, m *machine, change cloud.Change) error {
	if g.Type == scenario.Managed {
		f.manage(g, m, change)
	}
	switch {
	case change.Kind == cloud.StateChanged && change.Instance.State != cloud.Running:
		return f.replaceUnhealthy(g, m, change.Instance.State)
	case change.Kind == cloud.Interrupted && g.Rebalances():
		_, err := f.replace(g, m)
		return err
	case change.Kind == cloud.RebalanceRecommended && g.Rebalances():
		successor, err := f.replace(g, m)
		if successor != nil {
			f.spawn("the replacement of "+m.name, m.name, func() error { return f.handOver(g, m, successor) })
		}
		return err
	}
	return nil
}

// replaceUnhealthy deals with an instance that has left running.
func (f *Fleet) replaceUnhealthy(g *group, m *machine, state cloud.State) error {
	// With no hook to hold it, terminating the instance now would cut short the time that its notice promised.
	if asg, _ := f.config.Cloud.Group(g.Name); asg.TerminateHook != nil || state == cloud.Stopped {
		if err := f.config.Cloud.ScaleIn(m.name); err != nil {
			return err
		}
	}
	_, err := f.replace(g, m)
	return err
}

// replace launches the machine's successor. It returns nil if there is one already, or none is wanted.
func (f *Fleet) replace(g *group, m *machine) (*machine, error) {
	if !f.release(m) {
		return nil, nil
	}
	return f.launch(f.blueprint(g))
}

// release gives up the machine's place in its group, and reports whether it still had one.
func (f *Fleet) release(m *machine) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	had := !m.released
	m.released = true
	return had
}

// scaleIn removes the machine's instance through its hook, and launches none in its place.
func (f *Fleet) scaleIn(m *machine) error {
	if g := f.groups[m.node.Labels[cluster.GroupLabel]]; f.release(m) && g != nil {
		f.mu.Lock()
		g.desired--
		f.mu.Unlock()
	}
	return f.config.Cloud.ScaleIn(m.name)
}

// grow adds an instance to the group, unless it has reached the size given.
func (f *Fleet) grow(g *group, largest int) (grown bool, err error) {
	f.mu.Lock()
	if grown = g.desired < largest; grown {
		g.desired++
	}
	f.mu.Unlock()
	if grown {
		_, err = f.launch(f.blueprint(g))
	}
	return grown, err
}

// handOver is capacity rebalance: the old instance goes once its successor is there.
func (f *Fleet) handOver(g *group, old, successor *machine) error {
	if g.Type == scenario.Managed {
		return f.handOverManaged(old, successor)
	}
	if g.LaunchHook != nil {
		_, err := f.config.Recorder.Await(f.ctx, func(e history.Event) bool {
			return e.Node == successor.name && (e.Kind == history.HookCompleted || e.Kind == history.HookTimedOut)
		})
		if err != nil {
			return err
		}
	}
	if err := clock.Sleep(f.ctx, healthCheck); err != nil {
		return err
	}
	return f.scaleIn(old)
}
