package history

// Calls lists the names that Call, Poll and Fault events use. A scenario may name no other, so that a
// misspelt call cannot make a `never` check or a fault do nothing.
var Calls = append(IMDSPolls(),
	"imds:token", "imds:other",
	"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", "sqs:other",
	"ec2:DescribeInstances", "ec2:other",
	"autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat",
	"autoscaling:DescribeLifecycleHooks", "autoscaling:DescribeAutoScalingInstances",
	"autoscaling:DescribeTags", "autoscaling:other",
	"webhook:post",
	"kubernetes:getNode", "kubernetes:listNodes", "kubernetes:patchNode", "kubernetes:updateNode",
	"kubernetes:deleteNode", "kubernetes:getPod", "kubernetes:listPods", "kubernetes:evictPod",
	"kubernetes:deletePod", "kubernetes:getDaemonSet", "kubernetes:writeEvent", "kubernetes:other",
)

// IMDSPolls lists the calls that show a notice in instance metadata.
func IMDSPolls() (calls []string) {
	for _, kind := range NoticeKinds {
		if kind.IMDS != "" {
			calls = append(calls, kind.IMDS)
		}
	}
	return calls
}
