// Package traffic works out from a history which requests a workload's service would have lost. It is a model:
// requests come at a steady rate, are dealt evenly to the targets in rotation, and are never retried.
package traffic

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
)

// Cause is why requests were lost.
type Cause int

// The causes.
const (
	// Stopped: a pod had its SIGTERM while it was still in rotation.
	Stopped Cause = iota
	// Died: a pod's machine went down while the pod was in rotation.
	Died
	// DeadInstance: a machine went down while it was itself a target.
	DeadInstance
	// NoTarget: nothing was in rotation.
	NoTarget
)

// Loss is the requests that one target, or the lack of any, lost in one period.
type Loss struct {
	Cause    Cause
	From, To time.Duration
	// Stopped is the event after which the target served no more. It is nil for NoTarget.
	Stopped  *history.Event
	requests float64
}

// Count rounds up, so that no loss counts as none.
func (l Loss) Count() int { return int(math.Ceil(l.requests)) }

// Why says where the requests went.
func (l Loss) Why() string {
	switch l.Cause {
	case Stopped:
		return fmt.Sprintf("pod %s on %s was still sent requests after it began to stop", l.Stopped.Pod, l.Stopped.Node)
	case Died:
		return fmt.Sprintf("a pod was still sent requests after %s went down", l.Stopped.Node)
	case DeadInstance:
		return fmt.Sprintf("%s went down while it was a target of the load balancer", l.Stopped.Node)
	}
	return "no target was ready"
}

// Total adds up the losses.
func Total(losses []Loss) (requests int) {
	for _, loss := range losses {
		requests += loss.Count()
	}
	return requests
}

// Losses lists those from the first step on, the largest first.
func Losses(r *index.Run, workload string) []Loss {
	s := serviceOf(r, workload)
	moments := []time.Duration{r.Ready, r.Now}
	for _, t := range slices.Concat(s.pods, s.instances) {
		moments = append(moments, t.from, t.until, index.When(t.stopped), t.resumed)
	}
	moments = slices.DeleteFunc(moments, func(at time.Duration) bool { return at < r.Ready || at > r.Now })
	slices.Sort(moments)
	moments = slices.Compact(moments)

	var losses []Loss
	latest := map[*history.Event]int{}
	for i := 1; i < len(moments); i++ {
		from, to := moments[i-1], moments[i]
		s.deal(from, func(cause Cause, stopped *history.Event, share float64) {
			at, seen := latest[stopped]
			if !seen || losses[at].To < from || losses[at].Cause != cause {
				at, losses = len(losses), append(losses, Loss{Cause: cause, From: from, Stopped: stopped})
			}
			latest[stopped], losses[at].To = at, to
			losses[at].requests += share * float64(s.Rate) * (to - from).Seconds()
		})
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(b.requests, a.requests) })
	return losses
}

// Lagging reports that a target is about to leave the rotation.
func Lagging(r *index.Run, workload string) bool {
	s := serviceOf(r, workload)
	return slices.ContainsFunc(slices.Concat(s.pods, s.instances), func(t target) bool { return r.Now < t.until && t.until != index.Forever })
}

// deal shares out the requests of one moment, and tells of each share that is lost.
func (s service) deal(at time.Duration, lose func(Cause, *history.Event, float64)) {
	left := 1.0
	if s.Targets == scenario.InstanceTargets {
		instances := inRotation(s.instances, at)
		if len(instances) == 0 {
			lose(NoTarget, nil, left)
			return
		}
		dead := slices.DeleteFunc(slices.Clone(instances), func(t target) bool { return t.serves(at) })
		for _, t := range dead {
			lose(DeadInstance, t.stopped, 1/float64(len(instances)))
		}
		if left -= float64(len(dead)) / float64(len(instances)); left == 0 {
			return
		}
	}
	pods := inRotation(s.pods, at)
	// With no ready endpoint, kube-proxy falls back on those that are terminating and still serve.
	fallsBack := s.proxied() && slices.ContainsFunc(s.pods, func(t target) bool { return t.terminating <= at && t.serves(at) })
	if len(pods) == 0 && !fallsBack {
		lose(NoTarget, nil, left)
	}
	for _, t := range pods {
		switch {
		case t.serves(at):
		case t.stopped.Pod == "":
			lose(Died, t.stopped, left/float64(len(pods)))
		default:
			lose(Stopped, t.stopped, left/float64(len(pods)))
		}
	}
}
