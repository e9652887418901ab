package install_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/install"
)

const managedTag = "aws-node-termination-handler/managed"

func describeGroups(found *install.Install) string {
	var lines []string
	for _, g := range found.Groups {
		line := fmt.Sprint(g.Name, " ", g.Type, " ", g.Labels, " ", g.Taints)
		for word, holds := range map[string]bool{
			"spot": g.Spot, "tagged": slices.Contains(g.TagKeys, managedTag), "labels?": g.LabelsUnknown, "tags?": g.TagsUnknown,
		} {
			if holds {
				line += "\x00" + word
			}
		}
		words := strings.Split(line, "\x00")
		slices.Sort(words[1:])
		if g.Hook != nil {
			words = append(words, g.Hook.Via, g.Hook.Timeout.String())
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func TestFleetsAndFeeds(t *testing.T) {
	for paths, want := range map[string]string{
		"fleet/plan.json": `system managed map[role:system] [{CriticalAddonsOnly true NoSchedule}]
steady selfManaged map[lifecycle:OnDemand] [] tagged
workers selfManaged map[lifecycle:Ec2Spot] [{spot true NoSchedule}] spot tagged eventBridge 5m0s
omits [launch stateChange]`,
		"bad/plan.json": `system managed map[role:system] [{CriticalAddonsOnly true NoSchedule}]
steady selfManaged map[lifecycle:OnDemand] [] tagged
workers selfManaged map[lifecycle:Ec2Spot] [{spot true NoSchedule}] spot eventBridge 5m0s
omits [launch rebalanceRecommendation stateChange termination]`,
		"fleet/cdk.out": `jobs managed map[team:jobs] [{jobs true NoExecute}] spot
Workers selfManaged map[team:web] [{dedicated web NoSchedule}] spot tagged direct 5m0s
omits [launch rebalanceRecommendation scheduledMaintenance stateChange]`,
		"bad/stack.template.json": `Base selfManaged map[lifecycle:OnDemand] []
Batch selfManaged map[lifecycle:Ec2Spot] [{spotInstance true PreferNoSchedule}] spot`,
		"fleet/nodepools.yaml fleet/provisioner.yaml fleet/queue-values.yaml": `general karpenter map[karpenter.sh/capacity-type:spot karpenter.sh/nodepool:general team:web] [] spot tagged
batch karpenter map[karpenter.sh/capacity-type:spot karpenter.sh/provisioner-name:batch] [{batch  NoSchedule}] spot`,
	} {
		found := mustRead(t, strings.Fields("testdata/"+strings.ReplaceAll(paths, " ", " testdata/"))...)
		got := describeGroups(found)
		if found.Feed != nil {
			got += fmt.Sprint("\nomits ", found.Feed.Omit)
		}
		if got != want {
			t.Errorf("%s gives\n%s\nand not\n%s", paths, got, want)
		}
	}
}

func TestUserData(t *testing.T) {
	for userData, want := range map[string]string{
		"kind: NodeConfig\nspec:\n  kubelet:\n    flags:\n    - \"--node-labels=a=b,c=d\"\n    - --register-with-taints=gpu:NoSchedule\n": "g selfManaged map[a:b c:d] [{gpu  NoSchedule}]",
		"# --node-labels=old=1\n/etc/eks/bootstrap.sh c --kubelet-extra-args \"--node-labels=a=b,life=$(curl -s x)\"":                     "g selfManaged map[a:b] [] labels?",
		"/etc/eks/bootstrap.sh c --kubelet-extra-args \"$ARGS\"":                                                                          "g selfManaged map[] [] labels?",
		"\x1f\x8b\x08\x00":                      "g selfManaged map[] [] labels?",
		"#!/bin/sh\nyum install -y nginx":       "",
		"<powershell>EKSBootstrap</powershell>": "",
	} {
		files := plan(`"name": "nth"`,
			resource("aws_launch_template", "t", fmt.Sprintf(`"id": "lt-1", "user_data": %q`, base64.StdEncoding.EncodeToString([]byte(userData)))),
			resource("aws_launch_template", "other", `"id": "lt-2", "instance_market_options": [{"market_type": "spot"}]`),
			resource("aws_autoscaling_group", "g", `"launch_template": [{"id": "lt-1"}]`))
		if got := describeGroups(mustRead(t, unpack(t, files)...)); got != want {
			t.Errorf("%q gives %q, not %q", userData, got, want)
		}
	}
}

func TestRulesThatSendSpotNotices(t *testing.T) {
	const ours, spot = "arn:aws:sqs:eu-west-1:1:nth", `{"source": ["aws.ec2"]}`
	for _, c := range []struct {
		pattern, extra, target string
		want                   bool
	}{
		{spot, "", ours, true},
		{spot, "", "arn:aws:sqs:eu-west-1:1:karpenter", false},
		{spot, `, "state": "DISABLED"`, ours, false},
		{spot, `, "event_bus_name": "custom"`, ours, false},
		{`{"source": ["aws.ec2"], "detail-type": ["EC2 Spot Instance Interruption warning"]}`, `, "event_bus_name": "default"`, ours, false},
		{`{"detail-type": [{"wildcard": "EC2 Spot * Warning"}], "account": ["1"]}`, "", ours, true},
		{`{"source": ["aws.ec2"], "detail-type": [{"anything-but": {"suffix": "Warning"}}]}`, "", ours, false},
		{`{"$or": [{"source": ["aws.health"]}, {"source": [{"prefix": "aws.e"}]}]}`, "", ours, true},
		{`{"source": ["aws.ec2"], "detail": {"instance-action": ["hibernate"]}}`, "", ours, false},
	} {
		files := plan(`"values": ["{enableSqsTerminationDraining: true, queueURL: 'https://sqs.eu-west-1.amazonaws.com/1/nth'}"]`,
			resource("aws_sqs_queue", "q", `"name": "nth"`),
			resource("aws_cloudwatch_event_rule", "health", `"name": "health", "event_pattern": "{\"source\": [\"aws.health\"]}"`),
			resource("aws_cloudwatch_event_rule", "r", fmt.Sprintf(`"name": "r", "event_pattern": %q%s`, c.pattern, c.extra)),
			resource("aws_cloudwatch_event_target", "t", fmt.Sprintf(`"rule": "r", "arn": %q`, c.target)))
		if feed := mustRead(t, unpack(t, files)...).Feed; feed == nil || slices.Contains(feed.Omit, "spotInterruption") == c.want {
			t.Errorf("%+v gives %+v", c, feed)
		}
	}
}

func TestKarpentersOwnQueue(t *testing.T) {
	const handler = "-- nth.yaml --\n{enableSqsTerminationDraining: true, queueURL: 'https://sqs.eu-west-1.amazonaws.com/1/nth'}\n"
	for settings, want := range map[string]string{
		"{clusterName: c}": "off", "{interruptionQueue: other}": "ownQueue", "{aws: {interruptionQueueName: nth}}": "sharedQueue",
	} {
		if got := mustRead(t, unpack(t, handler+"-- k.yaml --\nsettings: "+settings+"\n")...).Karpenter.Interruption; got != want {
			t.Errorf("%s gives %q, not %s", settings, got, want)
		}
	}
}
