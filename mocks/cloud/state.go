package cloud

import (
	"fmt"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// State is an instance's EC2 state.
type State string

// The states.
const (
	Pending      State = "pending"
	Running      State = "running"
	Stopping     State = "stopping"
	Stopped      State = "stopped"
	ShuttingDown State = "shutting-down"
	Terminated   State = "terminated"
)

// ShutdownLimit is how long EC2 waits for a graceful shutdown before it cuts the power.
const ShutdownLimit = 3 * time.Minute

type power int

const (
	powerOff power = iota
	powerOn
	powerGoingDown
)

// machine is the model's view of the computer behind an instance.
type machine struct {
	power power
	// rebooting lasts from a reboot's start until Halted, when downtime begins to count.
	rebooting bool
	downtime  time.Duration
	// limit ends a graceful shutdown.
	limit *time.Timer
	// pending holds timers that are cancelled once the instance is stopped or terminated.
	pending []*time.Timer
}

// ChangeState stops (Stopping), terminates (ShuttingDown) or starts (Running) an instance, with no hook.
// A machine that is to end runs on for takes, and then halts as it does at a spot deadline. Of two ends
// the earlier stands, and terminating outranks stopping.
func (c *Cloud) ChangeState(name string, state State, takes time.Duration) error {
	return c.with(name, func(inst *instance) error {
		switch {
		case state == Stopping || state == ShuttingDown:
			c.end(inst, state, takes)
		case state == Running && inst.State == Stopped:
			inst.forgetSpotSignals()
			c.enter(inst, Running, 0)
			c.boot(inst)
		case state != inst.State && inst.State != Pending:
			return fmt.Errorf("%s cannot go from %s to %s", name, inst.State, state)
		}
		return nil
	})
}

// Reboot halts the machine and boots it again, downtime after Halted. The instance stays Running.
// Its scheduled reboots are complete when it boots.
func (c *Cloud) Reboot(name string, downtime time.Duration) error {
	return c.with(name, func(inst *instance) error {
		if inst.State != Running {
			return fmt.Errorf("%s cannot reboot: it is %s", name, inst.State)
		}
		if inst.power == powerOn {
			inst.rebooting, inst.downtime = true, downtime
			c.halt(inst)
		}
		return nil
	})
}

// Halted says that nothing runs on the machine any more. That ends a graceful shutdown, and begins a
// reboot's downtime.
func (c *Cloud) Halted(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inst := c.byName[name]
	if inst == nil || inst.power == powerOn {
		return
	}
	c.cutOff(inst)
	if inst.rebooting {
		inst.rebooting = false
		c.later(inst, inst.downtime, inst.motion("reboot", history.Alerts), func() {
			c.completeReboots(inst)
			c.boot(inst)
		})
	}
}

// end moves the instance to Stopping or ShuttingDown, unless it is further on, and halts it after takes.
func (c *Cloud) end(inst *instance, state State, takes time.Duration) {
	if inst.power == powerOff {
		takes = 0
	}
	if inst.State == Running || inst.State == Pending || state == ShuttingDown && (inst.State == Stopping || inst.State == Stopped) {
		c.enter(inst, state, takes)
	}
	if takes > 0 {
		c.later(inst, takes, inst.motion("end", history.Halts), func() { c.halt(inst) })
	} else {
		c.halt(inst)
	}
}

func (c *Cloud) boot(inst *instance) {
	inst.power = powerOn
	c.notify(Boot, inst)
}

// halt presses the power button.
func (c *Cloud) halt(inst *instance) {
	if inst.State == ShuttingDown {
		inst.PrivateDNS = ""
	}
	switch {
	case !inst.GracefulShutdown || inst.power == powerOff:
		c.cutOff(inst)
	case inst.power == powerOn:
		inst.power = powerGoingDown
		c.recorder.Record(history.Event{Kind: history.ShutdownBegan, By: history.Cloud, Node: inst.Name})
		inst.limit = c.after(ShutdownLimit, inst.motion("shutdown", history.Halts), func() { c.cutOff(inst) })
		c.notify(ShutDown, inst)
	}
}

func (c *Cloud) cutOff(inst *instance) {
	hadPower := inst.power != powerOff
	inst.power = powerOff
	c.cancel(inst.limit)
	if final, ending := finalStates[inst.State]; ending {
		for _, timer := range inst.pending {
			c.cancel(timer)
		}
		inst.pending, inst.rebooting = nil, false
		c.enter(inst, final, 0)
	}
	if hadPower {
		c.notify(CutOff, inst)
	}
}

var finalStates = map[State]State{Stopping: Stopped, ShuttingDown: Terminated}

func (c *Cloud) later(inst *instance, delay time.Duration, motion history.Motion, do func()) *time.Timer {
	timer := c.after(delay, motion, do)
	inst.pending = append(inst.pending, timer)
	return timer
}

// enter changes the state and announces it. left is how long the machine has to run.
func (c *Cloud) enter(inst *instance, state State, left time.Duration) {
	inst.State = state
	c.recorder.Record(history.Event{Kind: history.InstanceState, By: history.Cloud, Node: inst.Name, Name: string(state)})
	notice := c.announce(history.Event{Name: history.StateChange, Value: string(state), Span: left}, inst)
	c.sendEC2(notice, inst, fields{"state": string(state)})
	c.notify(StateChanged, inst)
}
