package fleet

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// churner plays a scenario's background changes.
type churner struct {
	*Fleet
	scenario.Churn
	// going ends when the churn is stopped.
	going   context.Context
	acts    sync.WaitGroup
	changes atomic.Int64
}

// StartChurn begins the scenario's background changes, if it has any. None begins after stop returns how many there were.
func (f *Fleet) StartChurn() (stop func() (changes int)) {
	if f.config.Scenario.Churn == nil {
		return func() int { return 0 }
	}
	going, cancel := context.WithCancel(f.ctx)
	c := &churner{Fleet: f, Churn: *f.config.Scenario.Churn, going: going}
	c.start(c.followPlan)
	if c.RebalanceNewAfter > 0 {
		since := f.config.Recorder.Now()
		c.start(func() error { return c.rebalanceNewcomers(since) })
	}
	return func() int {
		cancel()
		c.acts.Wait()
		return int(c.changes.Load())
	}
}

func (c *churner) start(act func() error) {
	c.acts.Go(func() {
		if err := act(); c.going.Err() == nil {
			c.check("churn", err)
		}
	})
}

func (c *churner) followPlan() error {
	began := time.Now()
	for act := range planChurn(c.config.Scenario, c.config.Seed) {
		if err := clock.Sleep(c.going, act.at-time.Since(began)); err != nil {
			return err
		}
		if act.group != "" {
			c.start(func() error { return c.play(act) })
		}
	}
	return nil
}

func (c *churner) play(act churnAct) error {
	if act.kind == churnLaunch {
		return c.growWhenRoom(c.groups[act.group])
	}
	if act.node == "" {
		victims := slices.DeleteFunc(c.config.Cloud.Instances(), func(i cloud.Instance) bool {
			return i.Group != act.group || i.CapacityType != cloud.Spot || c.leaving(i.Name)
		})
		if len(victims) == 0 {
			return nil
		}
		act.node = victims[act.draw%len(victims)].Name
	}
	if err := c.awaitVictim(act); err != nil || c.leaving(act.node) {
		return err
	}
	c.changes.Add(1)
	if act.kind == churnRemove {
		return c.scaleIn(c.machine(act.node))
	}
	return c.interrupt(act.node, cloud.SpotTerminate, c.Deadline, c.Alone)
}

// growWhenRoom holds a launch back while a removal that the plan counted on is late.
func (c *churner) growWhenRoom(g *group) error {
	for c.going.Err() == nil {
		_, news := c.config.Recorder.Watch()
		if grown, err := c.grow(g, churnCeiling(g.NodeGroup)); grown {
			c.changes.Add(1)
			return err
		}
		select {
		case <-news:
		case <-c.going.Done():
		}
	}
	return nil
}

// awaitVictim lets a new instance become a node first, so that a slow boot changes no choice.
func (c *churner) awaitVictim(act churnAct) (err error) {
	if g := c.groups[act.group]; g != nil && !g.InCluster() {
		_, err = c.config.Recorder.Await(c.going, func(e history.Event) bool { return e.Kind == history.InstanceLaunched && e.Node == act.node })
	} else {
		_, err = c.awaitReady(c.going, act.node)
	}
	return err
}

// leaving reports that something has already begun the instance's end.
func (c *churner) leaving(name string) bool {
	instance, _ := c.config.Cloud.Instance(name)
	return instance.State != cloud.Running || slices.ContainsFunc(c.config.Recorder.Events(), func(e history.Event) bool {
		return e.Node == name && e.Fatal() && e.Name != history.StateChange
	})
}

func (c *churner) rebalanceNewcomers(since time.Duration) error {
	_, err := c.config.Recorder.Await(c.going, func(e history.Event) bool {
		if e.Kind != history.NodeJoined || e.At < since {
			return false
		}
		if instance, _ := c.config.Cloud.Instance(e.Node); instance.CapacityType == cloud.Spot && slices.Contains(c.Groups, instance.Group) {
			c.start(func() error {
				if err := clock.Sleep(c.going, c.RebalanceNewAfter); err != nil || c.leaving(e.Node) {
					return err
				}
				c.changes.Add(1)
				return c.config.Cloud.RecommendRebalance(e.Node)
			})
		}
		return false
	})
	return err
}
