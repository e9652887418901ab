package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// leastStall is the shortest hold-up that may explain a missed deadline.
const leastStall = 300 * time.Millisecond

// starved reports that the harness was held up for long enough to have caused the failure.
func (r *run) starved(f failure) bool {
	if r.staleTaint(f) != nil {
		return true
	}
	if f.Missed == nil {
		return false
	}
	d := *f.Missed
	stalled := r.stalled(d)
	if stalled < leastStall {
		return false
	}
	if d.Done == index.Forever {
		return stalled >= (d.Due-d.From)/3
	}
	// A short stall can make the handler miss a tick, which costs it a whole one.
	return d.Done-d.Due <= stalled+nth.DispatchPeriod
}

// staleTaint finds, among the events that show the failure, a pod's removal over a NoExecute taint that had just been lifted,
// as Karpenter's is from each new node. Only a starved taint controller does that.
func (r *run) staleTaint(f failure) *event {
	const longestLag = 30 * time.Second
	for _, e := range f.Events {
		if e.Kind != history.PodDeleted || e.Name != history.RouteTaint || e.By != history.Kubernetes {
			continue
		}
		lifted := index.Last(r.Node(e.Node).Events, e.At, history.Untainted)
		if lifted != nil && lifted.Attrs["effect"] == "NoExecute" && lifted.By != history.Handler && e.At < lifted.At+longestLag {
			return e
		}
	}
	return nil
}

// whyStarved completes the message of a failure that starved accounts for.
func (r *run) whyStarved(f failure) string {
	if removal := r.staleTaint(f); removal != nil {
		return fmt.Sprintf(", but a starved control plane had removed pod %s over a taint that was gone", removal.Pod)
	}
	return fmt.Sprintf(", but the harness was starved for %s meanwhile", history.Short(r.stalled(*f.Missed)))
}

// stalled is how much of the wait the harness or its control plane spent held up.
func (r *run) stalled(d index.Deadline) time.Duration {
	end := d.Done
	if end == index.Forever {
		end = d.Due
	}
	stalls := slices.SortedFunc(slices.Values(r.ByKind[history.Stall]), func(a, b *event) int {
		return cmp.Compare(a.At-a.Span, b.At-b.Span)
	})
	var total time.Duration
	counted := d.From
	for _, stall := range stalls {
		if from, to := max(stall.At-stall.Span, counted), min(stall.At, end); from < to {
			total += to - from
			counted = to
		}
	}
	return total
}
