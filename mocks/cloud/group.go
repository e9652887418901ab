package cloud

import (
	"cmp"
	"fmt"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// Group is an Auto Scaling group. It launches nothing by itself.
type Group struct {
	Name          string
	TerminateHook *Hook
	LaunchHook    *Hook
}

// Hook is a lifecycle hook.
type Hook struct {
	// Name is made from the group's if empty.
	Name string
	// Timeout is the heartbeat timeout.
	Timeout       time.Duration
	DefaultResult Result
	Via           Via
}

// GlobalTimeout is the longest that heartbeats can hold an instance.
func (h Hook) GlobalTimeout() time.Duration { return min(48*time.Hour, 100*h.Timeout) }

// Result is how a hook ends.
type Result string

// The results. Both let a termination go on; Abandon also terminates an instance that is launching.
const (
	Continue Result = "CONTINUE"
	Abandon  Result = "ABANDON"
)

// Via is the route from Auto Scaling to a queue, which decides a message's shape.
type Via string

// The routes, written as in a scenario.
const (
	ViaEventBridge Via = "eventBridge"
	ViaDirect      Via = "direct"
	ViaSNS         Via = "sns"
)

// Lifecycle is an instance's state in its Auto Scaling group.
type Lifecycle string

// The lifecycle states. Removed is AWS's Terminated: Auto Scaling has told EC2 to end the instance.
const (
	PendingWait     Lifecycle = "Pending:Wait"
	InService       Lifecycle = "InService"
	TerminatingWait Lifecycle = "Terminating:Wait"
	Removed         Lifecycle = "Terminated"
)

func (l Lifecycle) target() Lifecycle {
	switch l {
	case PendingWait:
		return InService
	case TerminatingWait:
		return Removed
	}
	return l
}

// AddGroup makes an Auto Scaling group. Call it before launching the group's instances.
func (c *Cloud) AddGroup(group Group) {
	named := func(hook *Hook, suffix string) *Hook {
		if hook == nil {
			return nil
		}
		own := *hook
		own.Name = cmp.Or(own.Name, group.Name+suffix)
		return &own
	}
	group.TerminateHook, group.LaunchHook = named(group.TerminateHook, "-terminate"), named(group.LaunchHook, "-launch")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.groups[group.Name] = group
}

// Group finds an Auto Scaling group. Callers must not change its hooks.
func (c *Cloud) Group(name string) (Group, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	group, ok := c.groups[name]
	return group, ok
}

// ScaleIn has Auto Scaling terminate the instance, after its group's terminate hook if there is one. As on
// AWS, the hook fires even for a machine that is already gone. A second call does nothing.
func (c *Cloud) ScaleIn(name string) error {
	return c.with(name, func(inst *instance) error {
		switch {
		case inst.Lifecycle == "":
			return fmt.Errorf("%s is in no Auto Scaling group", name)
		case inst.Lifecycle == PendingWait && inst.waiting != nil:
			c.endHook(inst.waiting, history.HookCompleted, history.Cloud, Abandon)
		case inst.Lifecycle.target() == InService:
			c.remove(inst)
		}
		return nil
	})
}

func (c *Cloud) remove(inst *instance) {
	if hook := c.groups[inst.Group].TerminateHook; hook != nil {
		inst.Lifecycle = TerminatingWait
		inst.unfetched = append(inst.unfetched, c.beginHook(inst, history.Termination, *hook))
		return
	}
	inst.unfetched = append(inst.unfetched, c.announce(history.Event{Name: history.Termination}, inst))
	inst.Lifecycle = Removed
	c.end(inst, ShuttingDown, 0)
}
