package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// retryPeriod is how long a group waits after a launch that failed. AWS does not say.
const retryPeriod = time.Minute

// vacancy is a place in a group. Once filled is closed it has a machine, unless the group has shrunk instead.
type vacancy struct {
	filled  chan struct{}
	machine *machine
}

func newVacancy() *vacancy { return &vacancy{filled: make(chan struct{})} }

// fill launches an instance for the vacancy, in one of the zones if any are given. If there is no capacity, it goes on trying in the background.
func (f *Fleet) fill(g *group, v *vacancy, zones ...string) error {
	done, err := f.tryFill(g, v, zones)
	if !done && err == nil {
		f.spawn(g, chore("the wait of "+g.Name+" for capacity", ""), func() (err error) {
			for done := false; !done && err == nil; {
				if err = clock.Sleep(f.ctx, retryPeriod); err == nil {
					done, err = f.tryFill(g, v, zones)
				}
			}
			return err
		})
	}
	return err
}

func (f *Fleet) tryFill(g *group, v *vacancy, zones []string) (done bool, err error) {
	f.mu.Lock()
	wanted := g.desired > 0
	f.mu.Unlock()
	if wanted {
		if zones == nil {
			zones = f.zonesByNeed(g)
		}
		b := f.blueprint(g)
		if b.spec.Zone = f.withCapacity(g, zones); b.spec.Zone == "" {
			return false, nil
		}
		v.machine, err = f.launch(b)
		f.balance(g)
	}
	close(v.filled)
	return true, err
}

// withCapacity gives the first of the zones in which the group can launch, or "".
func (f *Fleet) withCapacity(g *group, zones []string) (found string) {
	spec, lasting := f.blueprint(g).spec, true
	for i, zone := range zones {
		offering := cloud.Offering{InstanceType: spec.Type, Zone: zone, CapacityType: spec.CapacityType}
		shortage := f.config.Cloud.ShortageOf(offering)
		if lasting = lasting && shortage != nil && shortage.Until.IsZero(); shortage == nil {
			found = zone
			break
		}
		if i == 0 {
			f.config.Cloud.RefuseLaunch(g.Name, offering)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if g.starved = cmp.Or(g.starved, f.config.Recorder.Now()+1); !lasting {
		g.starved = 0
	}
	return found
}

// zonesByNeed lists the group's zones, the emptiest first.
func (f *Fleet) zonesByNeed(g *group) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	zones := g.Zones
	if len(zones) == 0 {
		zones = f.config.Cloud.Zones()
	}
	return slices.SortedStableFunc(slices.Values(zones), func(a, b string) int { return g.population[a] - g.population[b] })
}

// awaitInService waits until Auto Scaling finds the vacancy's instance healthy, or one that came in its place. It gives nil if none will come.
func (f *Fleet) awaitInService(v *vacancy) (*machine, error) {
	for ; ; v = v.machine.successor {
		if err := f.wait(v.filled); err != nil || v.machine == nil {
			return nil, err
		}
		// It takes about half as long as the node: https://github.com/aws/containers-roadmap/issues/1453
		err := clock.Sleep(f.ctx, max(5*time.Second, v.machine.joinDelay/2))
		for err == nil {
			_, news := f.config.Recorder.Watch()
			instance, _ := f.config.Cloud.Instance(v.machine.name)
			if instance.Lifecycle == cloud.InService && instance.State == cloud.Running {
				return v.machine, nil
			}
			if instance.Lifecycle != cloud.PendingWait || instance.State != cloud.Running {
				break
			}
			err = f.wait(news)
		}
	}
}

// balance has a group that names its zones move instances, one at a time, until no zone has two more than another.
// https://docs.aws.amazon.com/autoscaling/ec2/userguide/auto-scaling-benefits.html#AutoScalingBehavior.InstanceUsage
func (f *Fleet) balance(g *group) {
	if len(g.Zones) < 2 || !g.AutoScaled() || f.surplus(g, false) == nil {
		return
	}
	f.spawn(g, chore("the balancing of the zones of "+g.Name, ""), func() error {
		for clock.Sleep(f.ctx, max(g.HealthCheckDelay, time.Second)) == nil {
			old := f.surplus(g, true)
			if old == nil {
				break
			}
			zones := slices.DeleteFunc(f.zonesByNeed(g), func(zone string) bool {
				f.mu.Lock()
				defer f.mu.Unlock()
				return g.population[zone] > g.population[old.zone]-2
			})
			if zone := f.withCapacity(g, zones); zone != "" {
				if _, err := f.replace(g, old, zone); err != nil {
					return err
				}
				if err := f.handOver(g, old, 0); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// surplus finds the oldest machine of a zone that has too many. Only one task balances a group, and others get nil while it does.
func (f *Fleet) surplus(g *group, balancing bool) *machine {
	zones := f.zonesByNeed(g)
	emptiest, fullest := zones[0], zones[len(zones)-1]
	f.mu.Lock()
	defer f.mu.Unlock()
	if g.balancing != balancing {
		return nil
	}
	if g.balancing = !g.updating && g.population[fullest]-g.population[emptiest] > 1; !g.balancing {
		return nil
	}
	return g.members[slices.IndexFunc(g.members, func(m *machine) bool { return m.zone == fullest })]
}
