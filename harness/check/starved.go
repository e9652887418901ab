package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// leastStall is the shortest hold-up that may explain a missed deadline.
const leastStall = 300 * time.Millisecond

// starved reports that the harness was held up for long enough to have caused the failure.
func (r *run) starved(f failure) bool {
	if f.missed == nil {
		return false
	}
	d := *f.missed
	stalled := r.stalled(d)
	if stalled < leastStall {
		return false
	}
	if d.done == forever {
		return stalled >= (d.due-d.from)/3
	}
	// A short stall can make the handler miss a tick, which costs it a whole one.
	return d.done-d.due <= stalled+dispatchTick
}

// stalled is how much of the wait the harness or its control plane spent held up.
func (r *run) stalled(d deadline) time.Duration {
	end := d.done
	if end == forever {
		end = d.due
	}
	stalls := slices.SortedFunc(slices.Values(r.byKind[history.Stall]), func(a, b *event) int {
		return cmp.Compare(a.At-a.Span, b.At-b.Span)
	})
	var total time.Duration
	counted := d.from
	for _, stall := range stalls {
		if from, to := max(stall.At-stall.Span, counted), min(stall.At, end); from < to {
			total += to - from
			counted = to
		}
	}
	return total
}
