package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// matches reports that an EventBridge pattern lets a kind of notice through.
// It assumes that conditions on what differs between accounts, such as a group's name, hold.
func matches(pattern any, e history.NoticeKind) bool {
	conditions, _ := pattern.(scenario.Object)
	for key, condition := range conditions {
		choices, _ := condition.([]any)
		switch {
		case key == "$or" && !slices.ContainsFunc(choices, func(choice any) bool { return matches(choice, e) }),
			key == "source" && !accepts(choices, e.Source),
			key == "detail-type" && !accepts(choices, e.DetailType):
			return false
		}
	}
	for key, value := range e.Detail {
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
