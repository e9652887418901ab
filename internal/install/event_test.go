package install

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
)

// https://docs.aws.amazon.com/eventbridge/latest/userguide/eb-create-pattern-operators.html
func TestAPatternLetsThroughOnlyEventsThatHaveItsFields(t *testing.T) {
	const ec2 = "spotInterruption rebalanceRecommendation stateChange"
	for pattern, want := range map[string]string{
		`{"source": ["aws.ec2"]}`: ec2,
		`{"source": ["aws.ec2"], "account": ["111"], "region": ["eu-west-1"]}`:                                  ec2,
		`{"source": ["aws.ec2", "aws.autoscaling"], "detail": {"AutoScalingGroupName": ["any"]}}`:               "termination launch",
		`{"source": [{"prefix": "aws."}], "resources": ["arn:aws:autoscaling:eu-west-1:1:autoScalingGroup:x"]}`: "termination launch",
		`{"source": ["aws.ec2"], "detail": {"state": ["stopping"]}}`:                                            "stateChange",
		`{"source": ["aws.ec2"], "detail": {"state": ["running"]}}`:                                             "",
		`{"source": ["aws.ec2"], "detail": {"state": [{"exists": false}]}}`:                                     "spotInterruption rebalanceRecommendation",
		`{"source": ["aws.ec2"], "detail": {"state": [{"anything-but": "x"}]}}`:                                 "stateChange",
		`{"detail": {"$or": [{"instance-action": ["terminate"]}, {"service": ["EC2"]}]}}`:                       "spotInterruption scheduledMaintenance",
		`{"detail-type": [{"prefix": {"equals-ignore-case": "ec2 SPOT"}}]}`:                                     "spotInterruption",
		`{"source": [{"anything-but": {"suffix": ["ec2", "scaling"]}}]}`:                                        "scheduledMaintenance",
		`{"detail": {"affectedEntities": {"entityValue": [{"prefix": "i-"}]}}}`:                                 "scheduledMaintenance",
		`{"detail-type": ["EC2 Instance-launch Lifecycle Action"]}`:                                             "launch",
		`{"detail_type": ["EC2 Spot Instance Interruption Warning"]}`:                                           "",
	} {
		var conditions any
		if err := json.Unmarshal([]byte(pattern), &conditions); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(history.NoticeNames(func(k history.NoticeKind) bool { return lets(conditions, k) }), " "); got != want {
			t.Errorf("%s lets through %q, want %q", pattern, got, want)
		}
	}
}
