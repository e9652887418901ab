package cloud

import (
	"context"
	"iter"
)

// Change is something that whoever runs the machines must hear of.
type Change struct {
	Kind ChangeKind
	// Instance is as it was just after the change.
	Instance Instance
	// Action is set for HookBegan and HookEnded.
	Action Action
}

// ChangeKind says what a Change is.
type ChangeKind string

// The kinds of change. Each Boot is followed by one CutOff before the next Boot, with a ShutDown between
// them if the instance has GracefulShutdown. Answer ShutDown and CutOff with Halted.
const (
	// Boot: the machine must start, after a launch (an initial one too), a start or a reboot.
	Boot ChangeKind = "boot"
	// ShutDown: the machine must stop its pods and then halt.
	ShutDown ChangeKind = "shutDown"
	// CutOff: the power is off, so whatever still runs must die now. In a reboot, State is still Running.
	CutOff ChangeKind = "cutOff"
	// StateChanged: the instance entered Instance.State.
	StateChanged ChangeKind = "stateChanged"
	// HookBegan: a lifecycle hook holds the instance.
	HookBegan ChangeKind = "hookBegan"
	// HookEnded: that hook was completed or timed out, with Action.Result.
	HookEnded ChangeKind = "hookEnded"
	// Interrupted: the instance got a spot notice.
	Interrupted ChangeKind = "interrupted"
	// RebalanceRecommended: the instance got a rebalance recommendation.
	RebalanceRecommended ChangeKind = "rebalanceRecommended"
	// MaintenanceDue: the window of one of the instance's scheduled events has opened.
	MaintenanceDue ChangeKind = "maintenanceDue"
)

// Changes yields every change since New, in order, and waits for more until ctx ends or the cloud closes.
// The loop's body may call the cloud, and a slow one does not hold the cloud up.
func (c *Cloud) Changes(ctx context.Context) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for seen := 0; ; {
			c.mu.Lock()
			fresh, changed, closed := c.changes[seen:], c.changed, c.closed
			c.mu.Unlock()
			if closed {
				return
			}
			for _, change := range fresh {
				if ctx.Err() != nil || !yield(change) {
					return
				}
			}
			seen += len(fresh)
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (c *Cloud) notify(kind ChangeKind, inst *instance) {
	c.notifyChange(Change{Kind: kind, Instance: inst.Instance})
}

func (c *Cloud) notifyChange(change Change) {
	c.changes = append(c.changes, change)
	c.changed.wake()
}
