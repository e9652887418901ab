package scenario

import (
	"reflect"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// Step is one thing that happens. Exactly one verb is set. The tag `notice` names the notice that a verb publishes.
type Step struct {
	SpotInterruption        *SpotInterruption     `yaml:"spotInterruption" notice:"spotInterruption" doc:"EC2 gives notice, and takes the instance at the deadline."`
	RebalanceRecommendation *Target               `yaml:"rebalanceRecommendation" notice:"rebalanceRecommendation" doc:"EC2 warns that a spot instance is at risk."`
	ScheduledMaintenance    *ScheduledMaintenance `yaml:"scheduledMaintenance" notice:"scheduledMaintenance" doc:"EC2 schedules an event."`
	EndMaintenance          *EndMaintenance       `yaml:"endMaintenance" doc:"That event is called off or is over."`
	Reboot                  *Reboot               `yaml:"reboot" doc:"The machine really restarts."`
	StateChange             *StateChange          `yaml:"stateChange" notice:"stateChange" doc:"Someone stops, starts or terminates the instance, with no warning."`
	ScaleIn                 *Target               `yaml:"scaleIn" notice:"termination" doc:"Auto Scaling removes the instance, through its hook, and launches none in its place."`
	ScaleOut                *ScaleOut             `yaml:"scaleOut" doc:"Auto Scaling adds instances."`
	UpdateGroup             *UpdateGroup          `yaml:"updateGroup" doc:"Starts a managed group's update, a self-managed group's instance refresh, or either one's deletion."`
	UpdateKarpenter         *UpdateKarpenter      `yaml:"updateKarpenter" doc:"Applies changed NodePools or node classes, which may cause drift."`
	NoCapacity              *NoCapacity           `yaml:"noCapacity" doc:"EC2 runs out of capacity, so launches fail."`
	Message                 *Message              `yaml:"message" doc:"Something else lands in the queue."`
	Fault                   *Fault                `yaml:"fault" doc:"The handler's calls begin to go wrong."`
	ExpireTokens            *Target               `yaml:"expireTokens" doc:"IMDS stops accepting the tokens that it has issued."`
	KillHandler             *KillHandler          `yaml:"killHandler" doc:"SIGKILL for the handler's processes. The kubelet restarts them."`
	UpgradeHandler          *UpgradeHandler       `yaml:"upgradeHandler" doc:"An operator upgrades the handler, as helm upgrade does, and does not wait for the rollout. Until the first such step, the build and the chart are those of --from-handler and --from-chart."`
	Cordon                  *Target               `yaml:"cordon" doc:"An operator cordons the node."`
	Drain                   *Target               `yaml:"drain" doc:"An operator drains the nodes, as kubectl drain does, and waits up to timeout for their pods to go."`
	Uncordon                *Target               `yaml:"uncordon" doc:"An operator uncordons the node."`
	DeleteNode              *Target               `yaml:"deleteNode" doc:"An operator deletes the Node object."`
	Scale                   *Scale                `yaml:"scale" doc:"An operator resizes a Deployment or StatefulSet."`
	Rollout                 *OfWorkload           `yaml:"rollout" doc:"An operator restarts a workload, as kubectl rollout restart does, and waits up to timeout for its new pods."`
	Wait                    *time.Duration        `yaml:"wait" doc:"Lets time pass."`
	Await                   *Check                `yaml:"await" doc:"Waits until any check passes. If it cannot, it fails and the steps go on."`

	Line int `yaml:"-"`
}

// Nodes names nodes. At most one field is set.
type Nodes struct {
	Node  string   `yaml:"node" doc:"One node, or the name that a step gave with as."`
	Nodes []string `yaml:"nodes" min:"1" doc:"Several of those."`
	Group string   `yaml:"group" doc:"The nodes of a group or a Karpenter pool."`
}

// Target chooses the nodes that a step acts on. The conditions combine.
type Target struct {
	Nodes   `yaml:",inline"`
	Labels  map[string]string `yaml:"labels" doc:"Only nodes with these labels."`
	Hosting string            `yaml:"hosting" doc:"Only nodes with a pod of this workload, or of handler."`
	Pick    int               `yaml:"pick" min:"1" doc:"Only this many of them, chosen by the seed."`
	As      string            `yaml:"as" doc:"A name for the chosen nodes, for later steps and checks."`
}

// SpotInterruption is the two-minute notice.
type SpotInterruption struct {
	Target   `yaml:",inline"`
	Action   string        `yaml:"action" default:"terminate" enum:"terminate,stop" doc:"What EC2 does at the deadline."`
	Deadline time.Duration `yaml:"deadline" default:"120s" min:"1s" max:"120s" doc:"From the notice to the instance's end."`
	Alone    bool          `yaml:"alone" doc:"Leaves out the rebalance recommendation that AWS gives with every notice, to test this signal by itself."`
}

// ScheduledMaintenance is an EC2 scheduled event, which reaches a queue as an AWS Health event.
type ScheduledMaintenance struct {
	Target    `yaml:",inline"`
	Code      string        `yaml:"code" default:"system-reboot" enum:"instance-reboot,system-reboot,system-maintenance,instance-stop,instance-retirement" doc:"The event's code."`
	NotBefore time.Duration `yaml:"notBefore" default:"336h" doc:"How far ahead its window opens. Auto Scaling then replaces an instance of a group. For any other, use reboot or stateChange."`
	OneEvent  bool          `yaml:"oneEvent" doc:"One Health event names all the instances, instead of one each."`
}

// EndMaintenance withdraws a node's scheduled events.
type EndMaintenance struct {
	Target `yaml:",inline"`
	State  string `yaml:"state" default:"vanished" enum:"canceled,completed,vanished" doc:"The event vanishes from the scheduled list, as EC2's guide says, or stays there in this state, as the handler expects."`
}

// Reboot restarts a machine.
type Reboot struct {
	Target   `yaml:",inline"`
	Downtime time.Duration `yaml:"downtime" default:"2s" doc:"How long it stays off."`
}

// StateChange moves an instance to another state.
type StateChange struct {
	Target `yaml:",inline"`
	State  string        `yaml:"state" required:"true" enum:"stopping,shutting-down,running" doc:"The state that it enters now."`
	Takes  time.Duration `yaml:"takes" doc:"How long the machine stays healthy first. On AWS it begins to shut down at once."`
}

// ScaleOut grows a group.
type ScaleOut struct {
	Group string `yaml:"group" required:"true" doc:"The group."`
	Count int    `yaml:"count" default:"1" min:"1" doc:"How many instances to add."`
}

// UpdateGroup replaces or deletes all of a group's instances.
type UpdateGroup struct {
	Group          string          `yaml:"group" required:"true" doc:"A managed or self-managed group."`
	LaunchTemplate *LaunchTemplate `yaml:"launchTemplate" doc:"The new version of a managed group's template. EKS rolls it out, and respects budgets."`
	InstanceType   string          `yaml:"instanceType" doc:"The new instance type. A managed group is then replaced whole, and its old nodes deleted."`
	AMIType        string          `yaml:"amiType" doc:"A managed group's new amiType. This too replaces the whole group."`
	Force          bool            `yaml:"force" doc:"Deletes pods that outlast drainTimeout, instead of failing with PodEvictionFailure."`
	MinHealthy     int             `yaml:"minHealthy" default:"90" max:"100" doc:"The percentage of a self-managed group that stays in service during its refresh."`
	MaxHealthy     int             `yaml:"maxHealthy" default:"100" min:"100" max:"200" doc:"The percentage that it may grow to. Above 100, new instances come before old ones go."`
	Warmup         time.Duration   `yaml:"warmup" default:"300s" doc:"How long a refresh waits after each batch is in service."`
	Delete         bool            `yaml:"delete" doc:"Removes every instance at once, through its hook. EKS drains for at most 5 minutes, whatever the budgets."`
}

// NoCapacity says which launches fail. The conditions combine, and with none every launch does.
type NoCapacity struct {
	InstanceType string        `yaml:"instanceType" doc:"Only this type."`
	Zone         string        `yaml:"zone" doc:"Only in this zone."`
	CapacityType string        `yaml:"capacityType" enum:"spot,on-demand" doc:"Only this capacity type."`
	For          time.Duration `yaml:"for" min:"1ms" hint:"leave it out for a shortage with no end" doc:"Ends after this long."`
}

// UpdateKarpenter replaces some of Karpenter's resources.
type UpdateKarpenter struct {
	Resources []Object `yaml:"resources" required:"true" doc:"Whole objects; each replaces the one of its kind and name."`
}

// Message is a queue message that no change in the cloud caused. Exactly one field is set.
type Message struct {
	Body             string `yaml:"body" doc:"The body, sent as it is. The handler may act on an instance whose id is in it."`
	TestNotification string `yaml:"testNotification" enum:"eventBridge,direct,sns" doc:"Auto Scaling's test notification, in this shape."`
}

// Fault makes some of the handler's calls go wrong, for a count, a period, or the rest of the run.
type Fault struct {
	Call   string        `yaml:"call" required:"true" doc:"A call such as ec2:DescribeInstances, or a whole service: imds, sqs, ec2, autoscaling, webhook or kubernetes."`
	Effect string        `yaml:"effect" required:"true" enum:"throttle,serverError,reset,delay,notFound,denied,conflict" doc:"What the caller gets. notFound on ec2 is a lagging DescribeInstances; conflict is for kubernetes."`
	Delay  time.Duration `yaml:"delay" min:"1ms" doc:"How long the effect delay holds each call."`
	Node   string        `yaml:"node" doc:"Only calls about this node."`
	Times  int           `yaml:"times" min:"1" hint:"leave it out for a fault with no end" doc:"Ends after this many calls."`
	For    time.Duration `yaml:"for" min:"1ms" hint:"leave it out for a fault with no end" doc:"Ends after this long."`
}

// KillHandler kills handler processes.
type KillHandler struct {
	Nodes    `yaml:",inline"`
	Graceful bool `yaml:"graceful" doc:"Deletes the handler's pods instead, as a rollout does, so that they get SIGTERM."`
}

// UpgradeHandler installs the handler again over itself.
type UpgradeHandler struct {
	Values Object `yaml:"values" doc:"Helm values. Each key replaces the one before it, and the rest stay."`
}

// Scale resizes a workload.
type Scale struct {
	Workload string `yaml:"workload" required:"true" doc:"The workload."`
	Replicas int    `yaml:"replicas" required:"true" doc:"Its new size."`
}

// Verb is the key of the step's one verb.
func (s Step) Verb() string { return verb(s).Tag.Get("yaml") }

// Notice is the kind of notice that the step publishes. It is zero if there is none.
func (s Step) Notice() history.NoticeKind { return history.KindOfNotice(verb(s).Tag.Get("notice")) }

// Target is the step's choice of nodes, or nil if its verb has none.
func (s Step) Target() *Target {
	if index := verb(s).Index; index != nil {
		if holder, ok := reflect.ValueOf(s).FieldByIndex(index).Interface().(interface{ self() *Target }); ok {
			return holder.self()
		}
	}
	return nil
}

// self is inherited by every verb that embeds a Target.
func (t *Target) self() *Target { return t }

// StepFor returns the step that publishes a kind of notice for the target, with its defaults.
func StepFor(notice string, target Target) (step Step) {
	for field, value := range reflect.ValueOf(&step).Elem().Fields() {
		if field.Tag.Get("notice") == notice {
			value.Set(reflect.New(field.Type.Elem()))
			setDefaults(value.Elem())
		}
	}
	*step.Target() = target
	return step
}

// Named lists the names in Node and Nodes.
func (n Nodes) Named() []string {
	if n.Node != "" {
		return []string{n.Node}
	}
	return n.Nodes
}

// Empty reports that no node is named.
func (n Nodes) Empty() bool { return n.Node == "" && len(n.Nodes) == 0 && n.Group == "" }
