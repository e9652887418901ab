package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// Availability is how a workload's ready pods fared, from the first step on.
type Availability struct {
	Fewest int
	// Down is the time spent below the floor, and Ongoing says that the history ends there.
	Down    time.Duration
	Ongoing bool
	// Levels holds the number at the first step, and each change of it.
	Levels []Level

	// lowest is the event that left the fewest, and fell the one that began the last outage.
	lowest, fell *event
}

// Level is how many pods were ready from a moment on.
type Level struct {
	At    time.Duration
	Ready int
}

var availabilityKinds = []history.Kind{
	history.PodReady, history.PodNotReady, history.Evicted, history.PodDeleted, history.PodGone, history.ShutdownBegan, history.PoweredOff, history.Ready,
}

// AvailabilityOf measures a workload against a floor.
func AvailabilityOf(r *index.Run, workload string, floor int) (a Availability) {
	var changes []*event
	for _, kind := range availabilityKinds {
		for _, e := range r.ByKind[kind] {
			if e.Workload == workload || e.Pod == "" {
				changes = append(changes, e)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b *event) int { return cmp.Compare(a.At, b.At) })
	serving := map[string]bool{}
	for _, e := range changes {
		switch p := r.Pods[e.Pod]; {
		case e.Kind == history.PoweredOff, e.Kind == history.ShutdownBegan:
			for _, p := range r.Node(e.Node).Pods {
				delete(serving, p.Name())
			}
		case e.Kind == history.PodReady && p != nil && e.At < index.When(p.Removed):
			serving[e.Pod] = true
		default:
			delete(serving, e.Pod)
		}
		if e.At < r.Ready {
			continue
		}
		if a.Levels == nil || a.Levels[len(a.Levels)-1].Ready != len(serving) {
			a.Levels = append(a.Levels, Level{e.At, len(serving)})
		}
		if a.lowest == nil || len(serving) < a.Fewest {
			a.lowest, a.Fewest = e, len(serving)
		}
		switch below := len(serving) < floor; {
		case below && !a.Ongoing:
			a.fell, a.Ongoing = e, true
		case !below && a.Ongoing:
			a.Down, a.Ongoing = a.Down+e.At-a.fell.At, false
		}
	}
	if a.Ongoing {
		a.Down += r.Now - a.fell.At
	}
	return a
}

func (r *run) available(c scenario.Available) outcome {
	o := outcome{expected: fmt.Sprintf("at least %s of %s ready throughout", words.Count(c.AtLeast, "pod"), c.Workload)}
	o.exposed = []exposure{{least: history.Halts, workload: c.Workload}}
	if c.DownAtMost > 0 {
		o.expected += ", but for " + history.Short(c.DownAtMost)
	}
	if len(r.Workloads[c.Workload]) == 0 {
		o.fail(failf(NothingToJudge, "no pod of %s ever ran, so there is nothing to judge", c.Workload))
		return o
	}
	a := AvailabilityOf(r.Run, c.Workload, c.AtLeast)
	o.observed = fmt.Sprintf("%s never had fewer than %s", c.Workload, words.Count(a.Fewest, "ready pod"))
	if a.fell == nil {
		return o
	}
	o.observed = fmt.Sprintf("%s fell to %s, and was below %d for %s", c.Workload, words.Count(a.Fewest, "ready pod"), c.AtLeast, history.Short(a.Down))
	if a.Ongoing {
		o.observed += " and still at the end"
		o.exposed, o.growing = nil, true
	}
	switch f := failf("too few ready", "%s", o.observed).SeenIn(a.lowest); {
	case c.DownAtMost == 0:
		o.fail(f)
	case a.Ongoing:
		o.fail(f.Waiting(a.fell.At, r.Now-a.Down+c.DownAtMost))
	case a.Down > c.DownAtMost:
		f.Missed = &index.Deadline{From: a.fell.At, Due: a.fell.At + c.DownAtMost, Done: a.fell.At + a.Down}
		o.fail(f)
	}
	return o
}
