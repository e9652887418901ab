package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// autoScale is what Auto Scaling, and EKS on top of it, do about a change to one of a group's instances.
func (f *Fleet) autoScale(g *group, m *machine, change cloud.Change) error {
	if g.Type == scenario.Managed {
		f.manage(g, m, change)
	}
	switch state := change.Instance.State; {
	case change.Kind == cloud.StateChanged && state != cloud.Running && state != cloud.Pending:
		if change.Instance.Lifecycle != cloud.InService || g.HealthCheckDelay == 0 {
			return f.replaceUnhealthy(g, m)
		}
		f.spawn(nil, history.Motion{What: "the health check of " + m.name, Node: m.name, Reach: history.Halts}, func() error {
			return cmp.Or(clock.Sleep(f.ctx, g.HealthCheckDelay), f.replaceUnhealthy(g, m))
		})
	case change.Kind == cloud.MaintenanceDue:
		// https://docs.aws.amazon.com/autoscaling/ec2/userguide/ec2-auto-scaling-health-checks.html
		return f.terminateAndReplace(g, m)
	case (change.Kind == cloud.Interrupted || change.Kind == cloud.RebalanceRecommended) && g.Rebalances():
		replaced, err := f.replace(g, m)
		if replaced {
			f.spawn(g, chore("the replacement of "+m.name, m.name), func() error { return f.handOver(g, m, 0) })
		}
		return err
	}
	return nil
}

// replaceUnhealthy deals with an instance that has left running.
func (f *Fleet) replaceUnhealthy(g *group, m *machine) error {
	// With no hook to hold it, terminating the instance now would cut short the time that its notice promised.
	instance, _ := f.config.Cloud.Instance(m.name)
	if asg, _ := f.config.Cloud.Group(g.Name); asg.TerminateHook != nil || instance.State == cloud.Stopped {
		return f.terminateAndReplace(g, m)
	}
	_, err := f.replace(g, m)
	return err
}

func (f *Fleet) terminateAndReplace(g *group, m *machine) error {
	// Releasing it first keeps the change of state from being taken for a second loss.
	had := f.release(m)
	if err := f.config.Cloud.ScaleIn(m.name); err != nil || !had {
		return err
	}
	return f.fill(g, m.successor)
}

// replace launches the machine's successor, in one of the zones if any are given. It reports false if there is one already, or none is wanted.
func (f *Fleet) replace(g *group, m *machine, zones ...string) (bool, error) {
	if !f.release(m) {
		return false, nil
	}
	return true, f.fill(g, m.successor, zones...)
}

// release gives up the machine's place in its group, and reports whether it still had one. If so, the caller must settle its successor.
func (f *Fleet) release(m *machine) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	had := !m.released
	if g := f.groupOf(m); had && g != nil {
		g.members = slices.DeleteFunc(g.members, func(other *machine) bool { return other == m })
		g.population[m.zone]--
	}
	m.released = true
	return had
}

func (f *Fleet) groupOf(m *machine) *group { return f.groups[m.node.Labels[cluster.GroupLabel]] }

// scaleIn removes the machine's instance through its hook, and launches none in its place.
func (f *Fleet) scaleIn(m *machine) error {
	if g := f.groupOf(m); f.release(m) && g != nil {
		f.mu.Lock()
		g.desired--
		f.mu.Unlock()
		close(m.successor.filled)
		f.balance(g)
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
		err = f.fill(g, newVacancy())
	}
	return grown, err
}

// handOver terminates a machine once a successor has been in service for the warmup. Auto Scaling does not wait for its node, but EKS does.
func (f *Fleet) handOver(g *group, old *machine, warmup time.Duration) error {
	successor, err := f.awaitInService(old.successor)
	if successor != nil && g.Type == scenario.Managed && !successor.outside {
		_, err = f.awaitReady(f.ctx, successor.name)
	}
	if err = cmp.Or(err, clock.Sleep(f.ctx, warmup)); err != nil {
		return err
	}
	return f.config.Cloud.ScaleIn(old.name)
}
