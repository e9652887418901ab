package cloud

import (
	"fmt"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// SpotAction is what EC2 does at a spot notice's deadline.
type SpotAction string

// The spot actions.
const (
	SpotTerminate SpotAction = "terminate"
	SpotStop      SpotAction = "stop"
)

// SpotNotice is what will happen to a spot instance, and when.
type SpotNotice struct {
	Action SpotAction
	Time   time.Time
}

// Signals is what an instance's metadata service can tell it. A zero field means no such signal.
type Signals struct {
	Spot      SpotNotice
	Rebalance time.Time
	// Maintenance holds ended events too.
	Maintenance []Maintenance
	// TargetLifecycle is where Auto Scaling is taking the instance: InService or Removed.
	TargetLifecycle Lifecycle
}

// notice is what later events repeat of a Notice event.
type notice struct {
	id, kind string
	// node is empty unless the notice is about exactly one instance.
	node string
}

func (n notice) event(kind history.Kind, by history.Actor, value string) history.Event {
	return history.Event{Kind: kind, By: by, Notice: n.id, Name: n.kind, Node: n.node, Value: value}
}

// about is the notice as one of its instances sees it.
func (n notice) about(inst *instance) notice {
	n.node = inst.Name
	return n
}

// announce records a new notice, once for each instance or else once with none.
func (c *Cloud) announce(event history.Event, instances ...*instance) notice {
	c.notices++
	event.Kind, event.By, event.Notice = history.Notice, history.Cloud, fmt.Sprintf("n%d", c.notices)
	announced := notice{id: event.Notice, kind: event.Name}
	switch len(instances) {
	case 0:
		c.recorder.Record(event)
	case 1:
		announced.node = instances[0].Name
	}
	for _, inst := range instances {
		event.Node = inst.Name
		c.recorder.Record(event)
	}
	return announced
}

// Reclaim is Interrupt as EC2 does it: with a rebalance recommendation, unless the instance has had one.
// https://docs.aws.amazon.com/autoscaling/ec2/userguide/ec2-auto-scaling-capacity-rebalancing.html
func (c *Cloud) Reclaim(name string, action SpotAction, deadline time.Duration) error {
	return c.withSpot(name, func(inst *instance) {
		if inst.Rebalance.IsZero() && !inst.gone() {
			c.recommend(inst)
		}
		c.interrupt(inst, action, deadline)
	})
}

// Interrupt gives a spot instance notice, and takes it at the deadline. Of two notices the earlier
// deadline stands. An instance that is already gone gets the message and nothing else.
func (c *Cloud) Interrupt(name string, action SpotAction, deadline time.Duration) error {
	return c.withSpot(name, func(inst *instance) { c.interrupt(inst, action, deadline) })
}

func (c *Cloud) interrupt(inst *instance, action SpotAction, deadline time.Duration) {
	event := history.Event{Name: history.SpotInterruption, Value: string(action)}
	detail := fields{"instance-action": string(action)}
	if inst.gone() {
		c.sendEC2(c.announce(event, inst), inst, detail)
		return
	}
	due := time.Now().Add(deadline)
	first := inst.Spot.Time.IsZero() || due.Before(inst.Spot.Time)
	event.Span = deadline
	if !first {
		event.Span = time.Until(inst.Spot.Time)
	}
	notice := c.announce(event, inst)
	if first {
		inst.Spot = SpotNotice{Action: action, Time: due}
		c.later(inst, deadline, inst.motion("spot deadline", history.Halts), func() { c.end(inst, action.state(), 0) })
	}
	inst.unfetched = append(inst.unfetched, notice)
	c.sendEC2(notice, inst, detail)
	c.notify(Interrupted, inst)
}

func (a SpotAction) state() State {
	if a == SpotStop {
		return Stopping
	}
	return ShuttingDown
}

// RecommendRebalance warns that a spot instance is at risk. One that is already gone gets only the message.
func (c *Cloud) RecommendRebalance(name string) error { return c.withSpot(name, c.recommend) }

func (c *Cloud) recommend(inst *instance) {
	notice := c.announce(history.Event{Name: history.RebalanceRecommendation}, inst)
	c.sendEC2(notice, inst, fields{})
	if !inst.gone() {
		inst.Rebalance = time.Now()
		inst.unfetched = append(inst.unfetched, notice)
		c.notify(RebalanceRecommended, inst)
	}
}

func (c *Cloud) withSpot(name string, do func(*instance)) error {
	return c.with(name, func(inst *instance) error {
		if inst.CapacityType != Spot {
			return fmt.Errorf("%s is not a spot instance", name)
		}
		do(inst)
		return nil
	})
}

func (i *instance) gone() bool { return i.State == Stopped || i.State == Terminated }

// SendRaw puts the body in the queues as it is. It is a notice for each instance whose id is in it.
func (c *Cloud) SendRaw(body string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var named []*instance
	for _, inst := range c.instances {
		if strings.Contains(body, inst.ID) {
			named = append(named, inst)
		}
	}
	c.send(c.announce(history.Event{Name: history.RawMessage}, named...), body)
}

// SendTestNotification sends what Auto Scaling sends when a hook is created.
func (c *Cloud) SendTestNotification(via Via) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.send(c.announce(history.Event{Name: history.TestNotification, Value: string(via)}), c.testBody(via))
}
