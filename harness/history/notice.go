package history

import (
	"slices"
)

// The kinds of notice: the Name of a Notice event, and of the message events that follow from it.
const (
	SpotInterruption        = "spotInterruption"
	RebalanceRecommendation = "rebalanceRecommendation"
	ScheduledMaintenance    = "scheduledMaintenance"
	StateChange             = "stateChange"
	// Termination is Auto Scaling's decision to end an instance. IMDS shows it as the target lifecycle
	// state; the queue hears of it only if the group has a terminate hook.
	Termination      = "termination"
	Launch           = "launch"
	TestNotification = "testNotification"
	RawMessage       = "rawMessage"
)

// NoticeKind is what AWS says about one kind of notice. What the handler does about it is in internal/nth.
type NoticeKind struct {
	Name string
	// Title names a kind that calls for a drain. It is empty for the others.
	Title string
	// Fatal kinds announce the instance's certain end, and SpotOnly kinds go only to spot instances.
	Fatal, SpotOnly bool
	// IMDS is the call that shows it in instance metadata, if one does.
	IMDS string
	// Source and DetailType label it on EventBridge.
	Source, DetailType string
	// DrainedBy lists who drains their own nodes for it, with no handler.
	DrainedBy []Actor
}

// NoticeKinds lists every kind of notice.
var NoticeKinds = []NoticeKind{
	{
		Name: SpotInterruption, Title: "spot notice", Fatal: true, SpotOnly: true, IMDS: "imds:spot", DrainedBy: []Actor{EKS, Karpenter},
		Source: "aws.ec2", DetailType: "EC2 Spot Instance Interruption Warning",
	},
	{
		Name: RebalanceRecommendation, Title: "rebalance", SpotOnly: true, IMDS: "imds:rebalance", DrainedBy: []Actor{EKS},
		Source: "aws.ec2", DetailType: "EC2 Instance Rebalance Recommendation",
	},
	{
		Name: ScheduledMaintenance, Title: "maintenance", IMDS: "imds:maintenance", DrainedBy: []Actor{Karpenter},
		Source: "aws.health", DetailType: "AWS Health Event",
	},
	{
		Name: Termination, Title: "scale-in", Fatal: true, IMDS: "imds:lifecycle", DrainedBy: []Actor{EKS},
		Source: "aws.autoscaling", DetailType: "EC2 Instance-terminate Lifecycle Action",
	},
	{
		Name: StateChange, Title: "state change", Fatal: true,
		Source: "aws.ec2", DetailType: "EC2 Instance State-change Notification",
	},
	{Name: Launch, Source: "aws.autoscaling", DetailType: "EC2 Instance-launch Lifecycle Action"},
	{Name: TestNotification},
	{Name: RawMessage},
}

// KindOfNotice looks a kind up by its name. It is zero for a kind that does not exist.
func KindOfNotice(name string) NoticeKind {
	if i := slices.IndexFunc(NoticeKinds, func(k NoticeKind) bool { return k.Name == name }); i >= 0 {
		return NoticeKinds[i]
	}
	return NoticeKind{}
}

// NoticeNames lists the kinds that pass the test.
func NoticeNames(test func(NoticeKind) bool) (names []string) {
	for _, kind := range NoticeKinds {
		if test(kind) {
			names = append(names, kind.Name)
		}
	}
	return names
}

// Interrupts reports that the kind calls for a drain.
func (k NoticeKind) Interrupts() bool { return k.Title != "" }

// Interrupts reports that the event is a notice that calls for a drain.
func (e Event) Interrupts() bool {
	starts := e.Name == StateChange && (e.Value == "running" || e.Value == "pending")
	return e.Kind == Notice && !starts && KindOfNotice(e.Name).Interrupts()
}

// Fatal reports that the event is a notice of its instance's certain end.
func (e Event) Fatal() bool { return e.Interrupts() && KindOfNotice(e.Name).Fatal }
