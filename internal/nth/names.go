package nth

import (
	"maps"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
)

// Names lists the names that the handler gives to events of a kind. It is nil for the kinds that it does not name.
func Names(kind history.Kind) (names []string) {
	switch kind {
	case history.Tainted, history.Untainted:
		for _, notice := range slices.Sorted(maps.Keys(Notices)) {
			names = append(names, Notices[notice].Taint)
		}
		return append(names, OutOfServiceTaint)
	case history.Labelled, history.Unlabelled:
		return []string{ActionLabel, ActionLabel + "-time", Prefix + "event-id", LoadBalancerLabel}
	case history.KubernetesEvent:
		// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/observability/k8s-events.go#L37
		for _, act := range []string{"Uncordon", "PreDrain", "Cordon", "CordonAndDrain", "PostDrain", "CancelDrain"} {
			names = append(names, act, act+"Error")
		}
		return append(names, "MonitorError", "ScheduledEvent", "SpotInterruption", "SQSTermination", "RebalanceRecommendation",
			"StateChange", "ASGLifecycle", "UnknownInterruption")
	case history.Metric:
		// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/observability/opentelemetry.go#L175
		return []string{"actions_total", "actions_node_total", "events_error_total", "nth_tagged_nodes", "nth_tagged_instances"}
	}
	return nil
}

// SwitchedOff names the Helm value without which the handler causes no event of the kind, if that value is off.
func (s Settings) SwitchedOff(kind history.Kind) string {
	switch {
	case kind == history.Webhook && !s.Webhook:
		return "webhookURL"
	case kind == history.Metric && !s.Metrics:
		return "enablePrometheusServer"
	case kind == history.KubernetesEvent && !s.EmitEvents:
		return "emitKubernetesEvents"
	case kind == history.Heartbeat && s.HeartbeatInterval <= 0:
		return "heartbeatInterval"
	case (kind == history.Tainted || kind == history.Untainted) && !s.TaintNode && !s.OutOfServiceTaint:
		return "taintNode"
	}
	return ""
}
