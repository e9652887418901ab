package karpenter

import (
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const (
	// look covers the core's poll of 10 s and three ways to consolidate, each of which it confirms 15 s later:
	// https://github.com/kubernetes-sigs/karpenter/blob/v1.14.1/pkg/controllers/disruption/controller.go#L71
	look = time.Minute
	// rethink is how long it trusts that a cluster in which nothing has changed cannot be made cheaper:
	// https://github.com/kubernetes-sigs/karpenter/blob/v1.14.1/pkg/controllers/state/cluster.go
	rethink = 5 * time.Minute
)

// stirring lists the events after which the core may decide anew.
var stirring = []history.Kind{
	history.Ready, history.StepEnded, history.InstanceLaunched, history.NodeReady, history.NodeDeleted, history.Uncordoned,
	history.PodPlaced, history.PodReady, history.Evicted, history.PodDeleted, history.PodGone,
}

// Motions lists what the core is doing, or is due to decide.
func (k *Karpenter) Motions() (motions []history.Motion) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var patience time.Duration
	onDemand := false
	for name, launched := range k.launched {
		instance, _ := k.config.Cloud.Instance(name)
		if instance.State == cloud.Terminated {
			continue
		}
		pool := k.pools[launched.Pool]
		if after, does := pool.ConsolidatesAfter(); does && after <= history.Foresight {
			patience, onDemand = max(patience, after), onDemand || launched.CapacityType == cloud.OnDemand
		}
		motion := history.Motion{Node: name, Reach: history.Drains}
		switch at, chosen := k.firstChosen[name]; {
		case chosen:
			motion.What, motion.Overdue = "Karpenter's removal of "+name, at+k.origins[name].TerminationGrace()
		case k.origins[name].ExpiresWithin(time.Since(instance.LaunchTime) + history.Foresight):
			motion.What = "the expiry of " + name
		case !pool.Old && k.isScheduled(name):
			motion.What = "Karpenter's status check of " + name
		default:
			continue
		}
		motions = append(motions, motion)
	}
	due := k.sinceStirred() < patience+look || time.Now().Before(k.retryBy)
	for offering, until := range k.avoided {
		// Spot capacity that comes back is cheaper than what took its place.
		due = due || onDemand && time.Since(until) < rethink+look && k.config.Cloud.ShortageOf(offering) == nil
	}
	if due {
		motions = append(motions, history.Motion{What: "Karpenter's next decision", Reach: history.Drains})
	}
	return motions
}

func (k *Karpenter) sinceStirred() time.Duration {
	for _, e := range slices.Backward(k.config.Recorder.Events()) {
		if slices.Contains(stirring, e.Kind) && (e.Kind != history.StepEnded || e.Name != "wait" && e.Name != "await") {
			return k.config.Recorder.Now() - e.At
		}
	}
	return 0
}
