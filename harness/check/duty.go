package check

import (
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// settings is the handler's environment, with its defaults filled in.
type settings map[string]string

func (s settings) on(key string) bool { return s[key] == "true" }

// imdsSwitches names, for each kind of notice that IMDS carries, the setting that makes the handler drain.
var imdsSwitches = map[string]string{
	history.SpotInterruption:        "ENABLE_SPOT_INTERRUPTION_DRAINING",
	history.RebalanceRecommendation: "ENABLE_REBALANCE_DRAINING",
	history.ScheduledMaintenance:    "ENABLE_SCHEDULED_EVENT_DRAINING",
	history.Termination:             "ENABLE_ASG_LIFECYCLE_DRAINING",
}

const rebalanceMonitoring = "ENABLE_REBALANCE_MONITORING"

// taintsEvict reports that the settings ask for the handler's usual taints to remove pods.
func (s settings) taintsEvict() bool { return s.on("TAINT_NODE") && s["TAINT_EFFECT"] == "NoExecute" }

// duty is what the handler's settings ask it to do to a node.
type duty int

const (
	nothing duty = iota
	cordon
	drain
)

// owed is what the settings ask the handler to do to the notice's node.
func (r *run) owed(n *notice) duty { return min(r.asks(n), r.ceiling()) }

// permitted is the most that the handler may do about the notice. Nobody knows what a raw message
// means, so it owes nothing, yet it justifies acting on an instance that it names.
func (r *run) permitted(n *notice) duty {
	if n.Name == history.RawMessage && r.managed(n.node) {
		return r.ceiling()
	}
	return r.owed(n)
}

func (r *run) ceiling() duty {
	switch {
	case r.settings.on("DRY_RUN"):
		return nothing
	case r.settings.on("CORDON_ONLY"):
		return cordon
	}
	return drain
}

// asks is what the notice calls for before dryRun and cordonOnly take anything away.
func (r *run) asks(n *notice) duty {
	switch {
	case r.mode == scenario.IMDS && r.settings.on(imdsSwitches[n.Name]):
		return drain
	case r.mode == scenario.IMDS && n.Name == history.RebalanceRecommendation && r.settings.on(rebalanceMonitoring):
		return cordon
	case r.mode == scenario.QueueMode && n.queued() && r.managed(n.node) && n.interrupts():
		return drain
	}
	return nothing
}

func (r *run) managed(n *node) bool {
	if n.launched == nil {
		return false
	}
	_, tagged := n.launched.Attrs[history.TagPrefix+r.settings["MANAGED_TAG"]]
	return tagged || !r.settings.on("CHECK_TAG_BEFORE_DRAINING")
}

// polls reports that the settings give the handler something to poll.
func (r *run) polls() bool {
	if r.mode != scenario.IMDS {
		return r.mode == scenario.QueueMode
	}
	for _, key := range imdsSwitches {
		if r.settings.on(key) {
			return true
		}
	}
	return r.settings.on(rebalanceMonitoring)
}

// interrupts reports that the notice is of a kind that calls for a drain.
func (n *notice) interrupts() bool {
	return n.fatal() || n.Name == history.RebalanceRecommendation || n.Name == history.ScheduledMaintenance
}

// fatal reports that the notice announces the instance's certain end.
func (n *notice) fatal() bool {
	if n.Name == history.StateChange {
		return n.Value != "running" && n.Value != "pending"
	}
	return n.Name == history.SpotInterruption || n.Name == history.Termination
}

// messages returns the events of the notice's messages in the handler's queue.
func (n *notice) messages() []*event {
	return slices.DeleteFunc(slices.Clone(n.events), func(e *event) bool { return e.Value != history.HandlerQueue })
}

func (n *notice) queued() bool { return count(n.messages(), history.MessageSent) > 0 }

// unfinished says what is left of a duty on the node at that moment, or "" if nothing is.
func (n *node) unfinished(owed duty, at time.Duration) string {
	if owed == nothing || !n.inClusterAt(at) || n.endedAt(at) {
		return ""
	}
	cordoned := n.cordonAt(at)
	if cordoned == nil {
		return n.name + " was not cordoned"
	}
	if owed == drain {
		for _, p := range n.pods {
			// A pod that lands on a cordoned node may have come after the drain listed the pods.
			if p.owed() && p.placed.At < cordoned.At && p.presentAt(at) {
				return "pod " + p.name() + " was still on " + n.name
			}
		}
	}
	return ""
}
