package history

import (
	"math"
	"slices"
	"time"
)

// List is a history or a part of one, in order.
type List []Event

// Where keeps the events that pass the test.
func (l List) Where(test func(Event) bool) (kept List) {
	for i := range l {
		if test(l[i]) {
			kept = append(kept, l[i])
		}
	}
	return kept
}

// Of keeps the events of these kinds.
func (l List) Of(kinds ...Kind) List {
	return l.Where(func(e Event) bool { return slices.Contains(kinds, e.Kind) })
}

// Named keeps the events with this Name.
func (l List) Named(name string) List { return l.Where(func(e Event) bool { return e.Name == name }) }

// On keeps the events of one node.
func (l List) On(node string) List { return l.Where(func(e Event) bool { return e.Node == node }) }

// By keeps the events that the actor caused.
func (l List) By(actor Actor) List { return l.Where(func(e Event) bool { return e.By == actor }) }

// Since keeps the events at or after a moment.
func (l List) Since(from time.Duration) List { return l.Between(from, math.MaxInt64) }

// Between keeps the events from one moment to another, both included.
func (l List) Between(from, to time.Duration) List {
	return l.Where(func(e Event) bool { return from <= e.At && e.At <= to })
}

// Whole reports that the run was watched to its end, and that the harness did not fail.
func (l List) Whole() bool { return l.Of(Ended).Any() && !l.Of(HarnessError).Any() }

// Any reports that the list is not empty.
func (l List) Any() bool { return len(l) > 0 }

// First gives the zero Event for an empty list.
func (l List) First() Event {
	if !l.Any() {
		return Event{}
	}
	return l[0]
}

// Last gives the zero Event for an empty list.
func (l List) Last() Event { return l[max(len(l)-1, 0):].First() }
