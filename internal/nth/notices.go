package nth

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/traffic"
)

// The marks that the handler puts on a node:
// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/node/node.go#L40
const (
	Prefix            = "aws-node-termination-handler/"
	ActionLabel       = Prefix + "action"
	OutOfServiceTaint = "node.kubernetes.io/out-of-service"
	LoadBalancerLabel = traffic.Excluded
)

// Notice is how the handler treats one kind of notice that IMDS carries. In queue mode it has no switches.
type Notice struct {
	// Value is the Helm value that makes it drain, and Env, Default and Since describe that value's variable.
	Value, Env, Default, Since string
	// Taint is the key of the taint that taintNode adds.
	Taint string
}

// Notices is by the name of the kind.
var Notices = map[string]Notice{
	history.SpotInterruption:        {"enableSpotInterruptionDraining", "ENABLE_SPOT_INTERRUPTION_DRAINING", "true", "", Prefix + "spot-itn"},
	history.RebalanceRecommendation: {"enableRebalanceDraining", "ENABLE_REBALANCE_DRAINING", "false", "", Prefix + "rebalance-recommendation"},
	history.ScheduledMaintenance:    {"enableScheduledEventDraining", "ENABLE_SCHEDULED_EVENT_DRAINING", "true", "", Prefix + "scheduled-maintenance"},
	history.Termination:             {"enableASGLifecycleDraining", "ENABLE_ASG_LIFECYCLE_DRAINING", "false", "v1.23.0", Prefix + "asg-lifecycle-termination"},
}

// Action is what the handler does to a node. Each includes the one before it.
type Action int

// The actions.
const (
	Nothing Action = iota
	Cordon
	Drain
)

// Handler is the handler of one run.
type Handler struct {
	Settings
	Version string
	mode    scenario.Mode
	// replaced holds the settings that upgrades have ended, the oldest first.
	replaced []period
}

type period struct {
	Settings
	until time.Duration
}

// Of reads the handler's release and settings from a history.
func Of(run *index.Run) Handler {
	attrs := func(kind history.Kind) map[string]string {
		return cmp.Or(index.Last(run.ByKind[kind], index.Forever, kind), &history.Event{}).Attrs
	}
	h := Handler{Settings: ParseSettings(attrs(history.Settings)), Version: attrs(history.Began)["handlerVersion"], mode: run.Mode}
	for all, i := run.ByKind[history.Settings], 1; i < len(all); i++ {
		h.replaced = append(h.replaced, period{ParseSettings(all[i-1].Attrs), all[i].At})
	}
	return h
}

// during gives the handler with each of the settings that could have met a notice. Old pods outlive an upgrade for a while.
func (h Handler) during(n *index.Notice) []Handler {
	const rollout = 2 * time.Minute
	all := []Handler{h}
	for _, p := range h.replaced {
		if n.At < p.until+rollout {
			all = append(all, Handler{Settings: p.Settings, mode: h.mode})
		}
	}
	return all
}

// CallsFor is the action that the notice calls for, before dryRun and cordonOnly take anything away.
func (h Handler) CallsFor(n *index.Notice) Action {
	switch {
	case h.mode == scenario.IMDS && h.Drains[n.Name]:
		return Drain
	case h.mode == scenario.IMDS && n.Name == history.RebalanceRecommendation && h.MonitorRebalance:
		return Cordon
	case h.mode == scenario.QueueMode && n.Queued() && h.Manages(n.Host) && n.Interrupts():
		return Drain
	}
	return Nothing
}

// Required is what the handler must do to the notice's node.
func (h Handler) Required(n *index.Notice) Action {
	least := Drain
	for _, then := range h.during(n) {
		least = min(least, then.CallsFor(n), then.limit())
	}
	return least
}

// Permitted is the most that it may do. A raw message could mean anything, so it requires nothing, but it
// justifies acting on an instance that it names.
func (h Handler) Permitted(n *index.Notice) (most Action) {
	for _, then := range h.during(n) {
		if most = max(most, min(then.CallsFor(n), then.limit())); n.Name == history.RawMessage && then.Manages(n.Host) {
			most = max(most, then.limit())
		}
	}
	return most
}

func (h Handler) limit() Action {
	switch {
	case h.DryRun:
		return Nothing
	case h.CordonOnly:
		return Cordon
	}
	return Drain
}

// Manages reports that the node's instance passes the handler's tag check.
func (h Handler) Manages(n *index.Node) bool {
	if n.Launched == nil {
		return false
	}
	_, tagged := n.Launched.Attrs[history.TagPrefix+h.ManagedTag]
	return tagged || !h.CheckTag
}

// Polls reports that the settings give the handler something to poll.
func (h Handler) Polls() bool {
	monitors := h.MonitorRebalance || slices.Contains(slices.Collect(maps.Values(h.Drains)), true)
	return h.mode == scenario.QueueMode || h.mode == scenario.IMDS && monitors
}

// Obstacle is what keeps a notice from leading to a drain.
type Obstacle int

// The obstacles, in the order in which a notice meets them.
const (
	NoObstacle Obstacle = iota
	Untagged
	SwitchedOff
	DryRunOn
	CordonOnlyOn
)

// ObstacleTo names the first setting that keeps the handler from draining the node for a kind of notice.
func (h Handler) ObstacleTo(notice string, n *index.Node) Obstacle {
	switch {
	case h.mode == scenario.QueueMode && !h.Manages(n):
		return Untagged
	case h.mode == scenario.IMDS && !h.Drains[notice]:
		return SwitchedOff
	case h.DryRun:
		return DryRunOn
	case h.CordonOnly:
		return CordonOnlyOn
	}
	return NoObstacle
}
