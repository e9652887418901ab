package mocks_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/drainlab/drainlab/harness/history"
)

func TestAutoScalingCompletesTheHookThatAMessageNames(t *testing.T) {
	w := newWorld(t)
	w.launch("a")
	w.must(w.cloud.ScaleIn("a"))
	var event struct {
		Detail struct{ AutoScalingGroupName, LifecycleHookName, LifecycleActionToken, EC2InstanceID *string }
	}
	w.must(json.Unmarshal([]byte(*w.receiveOne().Body), &event))
	hook := event.Detail
	heartbeat := func() error {
		return errorOf(w.autoscaling.RecordLifecycleActionHeartbeat(w.ctx, &autoscaling.RecordLifecycleActionHeartbeatInput{
			AutoScalingGroupName: hook.AutoScalingGroupName, LifecycleHookName: hook.LifecycleHookName, InstanceId: hook.EC2InstanceID,
		}))
	}
	complete := func(result string) error {
		return errorOf(w.autoscaling.CompleteLifecycleAction(w.ctx, &autoscaling.CompleteLifecycleActionInput{
			AutoScalingGroupName: hook.AutoScalingGroupName, LifecycleHookName: hook.LifecycleHookName,
			LifecycleActionToken: hook.LifecycleActionToken, LifecycleActionResult: &result,
		}))
	}

	w.must(heartbeat())
	equal(t, "bad result", code(complete("MAYBE")), "ValidationError")
	w.must(complete("CONTINUE"))
	if err := complete("CONTINUE"); !strings.Contains(fmt.Sprint(err), "No active Lifecycle Action found with token "+*hook.LifecycleActionToken) {
		t.Errorf("completing twice: %v", err)
	}
	equal(t, "late heartbeat", code(heartbeat()), "ValidationError")
	w.wantEvents([]history.Kind{history.Call, history.Heartbeat, history.HookCompleted},
		"call sqs:ReceiveMessage pod handler-x by handler status 200: wait=20 visibility=600 max=10",
		"heartbeat termination on a by handler",
		"call autoscaling:RecordLifecycleActionHeartbeat on a by handler status 200",
		"call autoscaling:CompleteLifecycleAction ValidationError on a by handler status 400: MAYBE",
		"hookCompleted termination CONTINUE on a by handler",
		"call autoscaling:CompleteLifecycleAction on a by handler status 200: CONTINUE",
		"call autoscaling:CompleteLifecycleAction ValidationError on a by handler status 400: CONTINUE",
		"call autoscaling:RecordLifecycleActionHeartbeat ValidationError on a by handler status 400")
}

func (w *world) describeHooks(group string, names ...string) (string, error) {
	out, err := w.autoscaling.DescribeLifecycleHooks(w.ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &group, LifecycleHookNames: names})
	if err != nil {
		return "", err
	}
	var summary string
	for _, hook := range out.LifecycleHooks {
		summary += fmt.Sprintln(*hook.AutoScalingGroupName, *hook.LifecycleHookName, *hook.LifecycleTransition, *hook.HeartbeatTimeout, *hook.GlobalTimeout, *hook.DefaultResult)
	}
	return summary, nil
}

func TestAutoScalingDescribesHooks(t *testing.T) {
	w := newWorld(t)
	for name, want := range map[string]string{"drain": "spot drain autoscaling:EC2_INSTANCE_TERMINATING 3600 172800 ABANDON\n", "other": ""} {
		got, err := w.describeHooks("spot", name)
		w.must(err)
		equal(t, "hooks", got, want)
	}
	equal(t, "unknown group", code(errorOf(w.describeHooks("other"))), "ValidationError")
}

func TestAutoScalingAnswersTheManagedCheckOfOldHandlers(t *testing.T) {
	w := newWorld(t)
	a := w.launch("a", tagged("managed", "yes"))
	w.launch("b", tagged("managed", "yes"))
	alone := w.launch("alone", standalone, tagged("managed", "no"))
	w.must(w.cloud.ScaleIn("a"))

	for id, want := range map[string]string{a.ID: "spot Terminating:Wait", alone.ID: ""} {
		out, err := w.autoscaling.DescribeAutoScalingInstances(w.ctx, &autoscaling.DescribeAutoScalingInstancesInput{InstanceIds: []string{id}})
		w.must(err)
		var got string
		for _, inst := range out.AutoScalingInstances {
			got += *inst.AutoScalingGroupName + " " + *inst.LifecycleState
		}
		equal(t, "instances", got, want)
	}
	for group, want := range map[string]string{"spot": "managed=yes", "alone": "", "other": ""} {
		filter := types.Filter{Name: new("auto-scaling-group"), Values: []string{group}}
		out, err := w.autoscaling.DescribeTags(w.ctx, &autoscaling.DescribeTagsInput{Filters: []types.Filter{filter}})
		w.must(err)
		var got string
		for _, tag := range out.Tags {
			got += *tag.Key + "=" + *tag.Value
		}
		equal(t, "tags", got, want)
	}
	equal(t, "other action", code(errorOf(w.autoscaling.DescribePolicies(w.ctx, &autoscaling.DescribePoliciesInput{}))), "InvalidAction")
}
