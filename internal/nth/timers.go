package nth

import "time"

// The handler's timers, and those of the libraries in it.
const (
	// PollPeriod is how often each monitor polls:
	// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/cmd/node-termination-handler.go#L249
	PollPeriod = 2 * time.Second
	// DispatchPeriod is how often it acts on what the monitors found:
	// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/cmd/node-termination-handler.go#L283
	DispatchPeriod = time.Second
	// PodPollPeriod is how often a drain asks whether an evicted pod has gone, and BudgetRetry how long it waits after
	// a budget's refusal: https://github.com/kubernetes/kubectl/blob/v0.30.4/pkg/drain/drain.go#L320-L343
	PodPollPeriod = time.Second
	BudgetRetry   = 5 * time.Second
	// ConflictRetry follows a conflict over a taint:
	// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/node/node.go#L81
	ConflictRetry = 750 * time.Millisecond
	// CallGap is longer than the pause that the client's rate limit puts between two calls:
	// https://github.com/kubernetes/client-go/blob/v0.35.4/rest/config.go#L47
	CallGap = 250 * time.Millisecond
	// SQSRetry is the longest wait before the SQS client's own retry:
	// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/monitor/sqsevent/sqs-retryer.go#L43
	SQSRetry = 1200 * time.Millisecond
	// AWSRetry is the same for a throttled call to another service:
	// https://github.com/aws/aws-sdk-go/blob/v1.55.4/aws/client/default_retryer.go
	AWSRetry = 4 * time.Second
	// IMDSRetry is the same for IMDS:
	// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/ec2metadata/ec2metadata.go#L275
	IMDSRetry = 9 * time.Second

	// How long a received message stays hidden:
	// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/monitor/sqsevent/sqs-monitor.go#L301
	defaultVisibility = 20 * time.Second
	longestVisibility = 120 * time.Second
)

// BatchSize is the most messages that one poll takes.
const BatchSize = 10
