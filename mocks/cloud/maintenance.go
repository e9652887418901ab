package cloud

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// MaintenanceState is how a scheduled event stands.
type MaintenanceState string

// The states. Vanished is ours, for an event that is canceled and moves to the history.
const (
	Active    MaintenanceState = "active"
	Canceled  MaintenanceState = "canceled"
	Completed MaintenanceState = "completed"
	Vanished  MaintenanceState = "vanished"
)

// Maintenance is a scheduled event of one instance.
type Maintenance struct {
	ID          string
	Code        string
	Description string
	State       MaintenanceState
	NotBefore   time.Time
	// NotAfter is zero for an instance-stop: https://github.com/aws/aws-node-termination-handler/issues/147
	NotAfter time.Time
	// Moved is set once an ended event has left the scheduled list for the history.
	Moved bool

	notice notice
	due    *time.Timer
}

const maintenanceWindow = 2 * time.Hour

// maintenanceKind holds what goes with an event's code.
type maintenanceKind struct {
	description, healthCode string
	reboot                  bool
}

var maintenanceKinds = map[string]maintenanceKind{
	"instance-reboot":     {"The instance is scheduled for a reboot", "AWS_EC2_INSTANCE_REBOOT_MAINTENANCE_SCHEDULED", true},
	"system-reboot":       {"The host is scheduled for a reboot", "AWS_EC2_SYSTEM_REBOOT_MAINTENANCE_SCHEDULED", true},
	"system-maintenance":  {"The host is scheduled for maintenance", "AWS_EC2_MAINTENANCE_SCHEDULED", false},
	"instance-stop":       {"The instance is scheduled to stop", "AWS_EC2_INSTANCE_STOP_SCHEDULED", false},
	"instance-retirement": {"The instance is scheduled for retirement", "AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED", false},
}

// ScheduleMaintenance gives each instance a scheduled event whose window opens after notBefore. It is one
// notice and one Health event, however many instances there are.
func (c *Cloud) ScheduleMaintenance(names []string, code string, notBefore time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	kind, ok := maintenanceKinds[code]
	if !ok {
		return fmt.Errorf("EC2 has no scheduled event %q", code)
	}
	var instances []*instance
	var ids []string
	for _, name := range names {
		inst, err := c.find(name)
		if err != nil {
			return err
		}
		instances, ids = append(instances, inst), append(ids, inst.ID)
	}
	notice := c.announce(history.Event{Name: history.ScheduledMaintenance, Value: code}, instances...)
	opens := time.Now().Add(notBefore)
	var closes time.Time
	if code != "instance-stop" {
		closes = opens.Add(maintenanceWindow)
	}
	for _, inst := range instances {
		var motion history.Motion
		if inst.Lifecycle != "" && notBefore <= history.Foresight {
			motion = inst.motion("maintenance window", history.Alerts)
		}
		due := c.later(inst, notBefore, motion, func() { c.notify(MaintenanceDue, inst) })
		inst.Maintenance = append(inst.Maintenance, Maintenance{
			ID: fmt.Sprintf("instance-event-0%016x", rand.Uint64()), Code: code, Description: kind.description, State: Active,
			NotBefore: opens, NotAfter: closes, notice: notice.about(inst), due: due,
		})
		inst.unfetched = append(inst.unfetched, notice.about(inst))
	}
	c.send(notice, c.healthBody(ids, kind, opens, closes))
	return nil
}

// EndMaintenance moves the instance's active events, if it has any, to the state. No queue hears of it.
func (c *Cloud) EndMaintenance(name string, state MaintenanceState) error {
	return c.with(name, func(inst *instance) error {
		for i := range inst.Maintenance {
			// An event that has moved to the history comes back to the list, if the caller wants it there in that state.
			inst.Maintenance[i].Moved = inst.Maintenance[i].Moved && inst.Maintenance[i].State != state
			c.withdraw(inst, &inst.Maintenance[i], state)
		}
		return nil
	})
}

func (c *Cloud) completeReboots(inst *instance) {
	for i, event := range inst.Maintenance {
		if maintenanceKinds[event.Code].reboot {
			inst.Maintenance[i].Moved = event.Moved || event.State == Active
			c.withdraw(inst, &inst.Maintenance[i], Completed)
		}
	}
}

func (c *Cloud) withdraw(inst *instance, event *Maintenance, state MaintenanceState) {
	if event.State == Active {
		c.recorder.Record(event.notice.event(history.NoticeWithdrawn, history.Cloud, string(state)))
		c.cancel(event.due)
		if event.State = state; state == Vanished {
			event.State, event.Moved = Canceled, true
		}
		inst.dropUnfetched(func(n notice) bool { return n == event.notice })
	}
}
