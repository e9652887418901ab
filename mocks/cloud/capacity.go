package cloud

import (
	"cmp"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// Offering is an instance type in a zone, as spot or on-demand.
type Offering struct {
	InstanceType, Zone, CapacityType string
}

// Shortage is a lack of capacity for the offerings that fit. An empty field fits all.
type Shortage struct {
	Offering
	// Until is zero if it has no end.
	Until time.Time
}

// AddShortage makes capacity run out.
func (c *Cloud) AddShortage(s Shortage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shortages = append(c.shortages, s)
}

// ShortageOf finds what keeps the offering from being launched now. It is nil if nothing does.
func (c *Cloud) ShortageOf(o Offering) (longest *Shortage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.shortages {
		fits := o == Offering{cmp.Or(s.InstanceType, o.InstanceType), cmp.Or(s.Zone, o.Zone), cmp.Or(s.CapacityType, o.CapacityType)}
		if fits && s.Until.IsZero() {
			return &s
		}
		if fits && time.Now().Before(s.Until) && (longest == nil || s.Until.After(longest.Until)) {
			longest = &s
		}
	}
	return longest
}

// RefuseLaunch records that a group or a pool could not have what it asked for.
func (c *Cloud) RefuseLaunch(group string, o Offering) {
	c.recorder.Record(history.Event{Kind: history.LaunchFailed, By: history.Cloud, Name: group, Attrs: o.attrs()})
}

func (o Offering) attrs() map[string]string {
	return map[string]string{"instanceType": o.InstanceType, "zone": o.Zone, "capacityType": o.CapacityType}
}
