package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// Event is how EventBridge labels a kind of notice.
type Event struct {
	Source, DetailType string
	detail             map[string]string
}

// Events describes each kind of notice that calls for a drain.
var Events = map[string]Event{
	history.SpotInterruption:        {"aws.ec2", "EC2 Spot Instance Interruption Warning", map[string]string{"instance-action": "terminate"}},
	history.RebalanceRecommendation: {"aws.ec2", "EC2 Instance Rebalance Recommendation", nil},
	history.StateChange:             {"aws.ec2", "EC2 Instance State-change Notification", map[string]string{"state": "shutting-down"}},
	history.ScheduledMaintenance:    {"aws.health", "AWS Health Event", map[string]string{"service": "EC2", "eventTypeCategory": "scheduledChange"}},
	history.Termination: {"aws.autoscaling", "EC2 Instance-terminate Lifecycle Action",
		map[string]string{"LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING"}},
}

// matches takes it that conditions on what differs between accounts, such as a group's name, hold.
func (e Event) matches(pattern any) bool {
	conditions, _ := pattern.(scenario.Object)
	for key, condition := range conditions {
		choices, _ := condition.([]any)
		switch {
		case key == "$or" && !slices.ContainsFunc(choices, e.matches),
			key == "source" && !accepts(choices, e.Source),
			key == "detail-type" && !accepts(choices, e.DetailType):
			return false
		}
	}
	for key, value := range e.detail {
		condition, given := dig(pattern, "detail", key)
		if choices, _ := condition.([]any); given && !accepts(choices, value) {
			return false
		}
	}
	return len(conditions) > 0
}

// accepts applies a pattern's list of choices to a field.
func accepts(choices []any, value string) bool {
	return slices.ContainsFunc(choices, func(choice any) bool {
		filter, _ := choice.(scenario.Object)
		for operator, operand := range filter {
			wanted := digText(operand)
			switch operator {
			case "prefix":
				return strings.HasPrefix(value, wanted)
			case "suffix":
				return strings.HasSuffix(value, wanted)
			case "equals-ignore-case":
				return strings.EqualFold(value, wanted)
			case "wildcard":
				matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(wanted), `\*`, ".*")+"$", value)
				return matched
			case "exists":
				return operand == true
			case "anything-but":
				others, isList := operand.([]any)
				if !isList {
					others = []any{operand}
				}
				return !accepts(others, value)
			}
		}
		return choice == value
	})
}
