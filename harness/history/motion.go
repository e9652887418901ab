package history

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Motion is something under way that will change the world with no further step: a deadline, a hook, a drain, a boot.
// A run goes on while one could still fail a check. Those that are left at its end become Pending events.
type Motion struct {
	// What names it, as in "the deadline of spot-0".
	What  string
	Reach Reach
	// Node is empty if it can touch any node. Workload is set if it touches only pods of that workload.
	Node, Workload string
	// Overdue is zero if it is sure to end. Otherwise it is the moment from which it may last for ever.
	Overdue time.Duration
}

// Foresight is how far off a date may be and still count as in motion. Every node expires or is retired some day.
const Foresight = time.Hour

// Reach is the most that a motion can lead to. Each includes those before it.
type Reach int

// The reaches.
const (
	// Settles: pods start or stop, and dead nodes are cleared away.
	Settles Reach = iota
	// Boots: a node comes up, and in IMDS mode a handler with it.
	Boots
	// Halts: a machine stops, and the cloud tells its queues.
	Halts
	// Drains: EKS or Karpenter acts on a node.
	Drains
	// Alerts: the handler hears of something while the machine still runs.
	Alerts
)

// Reaches holds the name of each reach, which is the Name of a Pending event.
var Reaches = []string{Settles: "settles", Boots: "boots", Halts: "halts", Drains: "drains", Alerts: "alerts"}

// Endless is the Value of a Pending event that the run gave up on.
const Endless = "endless"

// Begin notes a motion until end is called.
func (r *Recorder) Begin(m Motion) (end func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.motions[&m] = true
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.motions, &m)
	}
}

// Motions lists those that have begun and not ended.
func (r *Recorder) Motions() (motions []Motion) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for m := range maps.Keys(r.motions) {
		motions = append(motions, *m)
	}
	slices.SortFunc(motions, func(a, b Motion) int { return cmp.Compare(a.What, b.What) })
	return motions
}
