package suite

import (
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
)

// Rough costs. Only the order that they put scenarios in matters.
const (
	nodeCost      = 20 * time.Millisecond
	podCost       = 5 * time.Millisecond
	awaitCost     = 3 * time.Second
	karpenterCost = 20 * time.Second
)

// estimate guesses how much longer than a bare run the scenario takes.
func estimate(s *scenario.Scenario) time.Duration {
	var total, slowestPod, shortDeadline time.Duration
	for _, group := range s.NodeGroups {
		total += time.Duration(group.Count) * nodeCost
	}
	if s.Karpenter != nil {
		total += karpenterCost
	}
	for _, w := range s.Workloads {
		total += time.Duration(w.Replicas) * podCost
		leaving := w.GracePeriod
		if w.Shutdown != scenario.Never {
			leaving = min(leaving, w.PreStop+time.Duration(w.Shutdown))
		}
		slowestPod = max(slowestPod, w.Startup+leaving)
	}
	usualDeadline := scenario.Default[scenario.SpotInterruption]().Deadline
	for _, step := range s.Steps {
		switch {
		case step.Wait != nil:
			total += *step.Wait
		case step.Await != nil:
			total += awaitCost
		case step.Reboot != nil:
			total += step.Reboot.Downtime
		case step.Fault != nil:
			total += step.Fault.For + step.Fault.Delay
		case step.SpotInterruption != nil && step.SpotInterruption.Deadline < usualDeadline:
			// A scenario shortens a deadline in order to reach it.
			shortDeadline = max(shortDeadline, step.SpotInterruption.Deadline)
		}
	}
	total += max(slowestPod, shortDeadline)
	if s.Timeout != scenario.Default[scenario.Scenario]().Timeout {
		// Only its timeout tells of a wait for one of the handler's slow timers. Writers leave some room.
		total = max(total, s.Timeout*2/3)
	}
	return total
}
