package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// sampleEvents holds, for each kind of notice, the events that the simulated cloud sends for it.
var sampleEvents = sync.OnceValue(func() map[string][]scenario.Object {
	recorder := history.NewRecorder()
	aws := cloud.New(recorder, 0)
	defer aws.Close()
	hook := &cloud.Hook{Timeout: time.Hour, DefaultResult: cloud.Continue}
	aws.AddGroup(cloud.Group{Name: "nodes", TerminateHook: hook, LaunchHook: hook})
	const name = "nodes-0"
	aws.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
	_, err := aws.Launch(cloud.Spec{Name: name, Group: "nodes", CapacityType: cloud.Spot})
	err = errors.Join(err, aws.Reclaim(name, cloud.SpotTerminate, time.Hour))
	for _, code := range []string{"instance-reboot", "system-reboot", "system-maintenance", "instance-stop", "instance-retirement"} {
		err = errors.Join(err, aws.ScheduleMaintenance([]string{name}, code, time.Hour))
	}
	if errors.Join(err, aws.ScaleIn(name), aws.ChangeState(name, cloud.Stopping, 0), aws.ChangeState(name, cloud.ShuttingDown, 0)) != nil {
		panic("the cloud refuses its own samples")
	}
	events := map[string][]scenario.Object{}
	for _, sent := range recorder.Events().Of(history.MessageSent) {
		var event scenario.Object
		if json.Unmarshal([]byte(sent.Text), &event) == nil && digText(event, "detail", "state") != string(cloud.Running) {
			events[sent.Name] = append(events[sent.Name], event)
		}
	}
	return events
})

// lets reports that an EventBridge pattern lets a kind of notice through.
func lets(pattern any, kind history.NoticeKind) bool {
	conditions, _ := pattern.(scenario.Object)
	return len(conditions) > 0 && slices.ContainsFunc(sampleEvents()[kind.Name], func(event scenario.Object) bool { return matches(conditions, event) })
}

// matches applies a pattern to an event or a part of one, which must have every field that the pattern names:
// https://docs.aws.amazon.com/eventbridge/latest/userguide/eb-create-pattern-operators.html
func matches(pattern scenario.Object, part any) bool {
	if list, isList := part.([]any); isList {
		return slices.ContainsFunc(list, func(entry any) bool { return matches(pattern, entry) })
	}
	for key, condition := range pattern {
		field, _ := dig(part, key)
		choices, _ := condition.([]any)
		met := slices.ContainsFunc(choices, func(choice any) bool {
			if alternative, _ := choice.(scenario.Object); key == "$or" {
				return matches(alternative, part)
			}
			return meets(key, choice, field)
		})
		if inner, nested := condition.(scenario.Object); !met && (!nested || !matches(inner, field)) {
			return false
		}
	}
	return true
}

// accountFields differ between accounts, so a condition on one is taken to hold wherever the event has that field.
var accountFields = []string{
	"account", "region", "id", "time", "instance-id", "EC2InstanceId", "AutoScalingGroupName", "LifecycleHookName", "entityValue", "eventArn",
}

var arnService = regexp.MustCompile(`arn:[^:]*:(\w+):`)

// meets applies one of a pattern's choices to a field, which is nil if the event lacks it.
func meets(key string, choice, field any) bool {
	if exists, asked := dig(choice, "exists"); asked {
		_, isBranch := field.(scenario.Object)
		return exists == (field != nil && !isBranch)
	}
	if list, isList := field.([]any); isList {
		return slices.ContainsFunc(list, func(entry any) bool { return meets(key, choice, entry) })
	}
	text, isText := field.(string)
	if key == "resources" {
		// Whatever the account, the name of a group is never that of an instance.
		_, negated := dig(choice, "anything-but")
		wanted := arnService.FindStringSubmatch(fmt.Sprint(choice))
		return negated || wanted == nil || strings.Contains(text, ":"+wanted[1]+":")
	}
	return isText && (slices.Contains(accountFields, key) || accepts(choice, text))
}

// accepts applies a value, an operator or a list of either to text.
func accepts(choice any, text string) bool {
	if list, isList := choice.([]any); isList {
		return slices.ContainsFunc(list, func(entry any) bool { return accepts(entry, text) })
	}
	filter, _ := choice.(scenario.Object)
	for operator, operand := range filter {
		if list, isList := operand.([]any); isList && operator != "anything-but" {
			return slices.ContainsFunc(list, func(entry any) bool { return accepts(scenario.Object{operator: entry}, text) })
		}
		wanted := digText(operand)
		if anyCase := digText(operand, "equals-ignore-case"); anyCase != "" && operator != "anything-but" {
			wanted, text = strings.ToLower(anyCase), strings.ToLower(text)
		}
		switch operator {
		case "prefix":
			return strings.HasPrefix(text, wanted)
		case "suffix":
			return strings.HasSuffix(text, wanted)
		case "equals-ignore-case":
			return strings.EqualFold(text, wanted)
		case "wildcard":
			matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(wanted), `\*`, ".*")+"$", text)
			return matched
		case "anything-but":
			return !accepts(operand, text)
		}
		return false
	}
	return choice == text
}
