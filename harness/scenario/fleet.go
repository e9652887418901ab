package scenario

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// HandlerGroup is the group of the node that a queue-mode handler gets for itself.
const HandlerGroup = "handler"

// The types of node group.
const (
	SelfManaged = "selfManaged"
	Managed     = "managed"
	Standalone  = "standalone"
	Fargate     = "fargate"
)

// NodeGroup is a set of like instances. Its nodes are NAME-0, NAME-1 and so on, in launch order.
type NodeGroup struct {
	Name              string            `yaml:"name" required:"true" doc:"Its nodes are NAME-0, NAME-1 and so on, in launch order."`
	Type              string            `yaml:"type" default:"selfManaged" enum:"selfManaged,managed,standalone,fargate" doc:"An Auto Scaling group, an EKS managed group, instances in no group, or a Fargate profile."`
	Count             int               `yaml:"count" default:"1" doc:"Instances at the start. Fargate makes a node for each pod instead."`
	CapacityType      string            `yaml:"capacityType" default:"spot" enum:"spot,on-demand" doc:"Only spot instances get spot notices and rebalance recommendations."`
	InstanceType      string            `yaml:"instanceType" doc:"Such as m5.large, which a group that names none gets; a managed group gets t3.medium."`
	Zones             []string          `yaml:"zones" doc:"Its zones, in any region. Auto Scaling keeps a group that names several in balance. The default is zones a, b and c, with no balancing."`
	InstanceIDs       []string          `yaml:"instanceIds" doc:"Fixed ids for the first instances, so that a raw message can name them."`
	Labels            map[string]string `yaml:"labels" doc:"Node labels, beside those that EKS sets."`
	Taints            []Taint           `yaml:"taints" doc:"Node taints."`
	Tags              map[string]string `yaml:"tags" doc:"Instance tags."`
	ManagedTag        bool              `yaml:"managedTag" default:"true" doc:"Whether instances carry the tag aws-node-termination-handler/managed."`
	NodeNames         string            `yaml:"nodeNames" default:"privateDns" enum:"privateDns,short,instanceId,custom" doc:"What a node and its hostname label are called: ip-10-0-0-1.ec2.internal, ip-10-0-0-1, the instance id, or a name unrelated to either."`
	Joins             string            `yaml:"joins" default:"thisCluster" enum:"thisCluster,otherCluster,never" doc:"Whether the instances have nodes here."`
	JoinDelay         time.Duration     `yaml:"joinDelay" default:"60s" doc:"From launch to Ready, for nodes that come after the steps begin."`
	IMDSTokens        string            `yaml:"imdsTokens" default:"optional" enum:"optional,required,unsupported" doc:"IMDSv1 and v2, v2 alone, or v1 alone."`
	GracefulShutdown  bool              `yaml:"gracefulShutdown" default:"true" doc:"The kubelet stops its pods before the machine halts, as on AL2023 from Kubernetes 1.34. A managed group with another amiType never does."`
	TerminateHook     *Hook             `yaml:"terminateHook" doc:"Holds an instance that Auto Scaling is removing."`
	LaunchHook        *Hook             `yaml:"launchHook" doc:"Holds an instance that Auto Scaling launches after the start."`
	HealthCheckDelay  time.Duration     `yaml:"healthCheckDelay" default:"60s" doc:"How long Auto Scaling takes to notice an instance that has left running, or zones that are out of balance."`
	CapacityRebalance bool              `yaml:"capacityRebalance" doc:"Auto Scaling replaces an instance on a rebalance recommendation or a spot notice. Always on for a managed spot group."`
	AMIType           string            `yaml:"amiType" doc:"A managed group's amiType."`
	LaunchTemplate    *LaunchTemplate   `yaml:"launchTemplate" doc:"A managed group's own launch template."`
	MaxUnavailable    Amount            `yaml:"maxUnavailable" default:"1" doc:"Nodes that a managed group's update drains at once."`
	DrainTimeout      time.Duration     `yaml:"drainTimeout" default:"15m" min:"1s" doc:"How long EKS tries to evict a node's pods."`
	TerminateDelay    time.Duration     `yaml:"terminateDelay" default:"60s" doc:"How long EKS waits, in an update, between draining a node and terminating it."`
	Namespaces        []string          `yaml:"namespaces" doc:"The namespaces whose pods a Fargate profile takes."`
}

// AutoScaled reports that the group is an Auto Scaling group, as a managed one is too.
func (g NodeGroup) AutoScaled() bool { return g.Type == SelfManaged || g.Type == Managed }

// Rebalances reports that the group launches a replacement as soon as a spot instance is at risk.
func (g NodeGroup) Rebalances() bool { return g.CapacityRebalance || g.Type == Managed }

// InCluster reports that the group's instances become nodes of this cluster.
func (g NodeGroup) InCluster() bool { return g.Joins != "otherCluster" && g.Joins != "never" }

// IsFargate reports that the group is a Fargate profile.
func (g NodeGroup) IsFargate() bool { return g.Type == Fargate }

// Replaces reports that the step makes the group launch an instance for each one that it acts on.
func (g NodeGroup) Replaces(step Step) bool {
	ends := step.Notice().Fatal && step.ScaleIn == nil || step.ScheduledMaintenance != nil && step.ScheduledMaintenance.NotBefore < Default[ScheduledMaintenance]().NotBefore
	return g.AutoScaled() && (ends || step.RebalanceRecommendation != nil && g.Rebalances())
}

// NodeName is what a scenario calls the node that a group launches at that position, from 0.
func NodeName(group string, position int) string { return fmt.Sprintf("%s-%d", group, position) }

// SplitNodeName undoes NodeName.
func SplitNodeName(name string) (group string, position int, ok bool) {
	dash := strings.LastIndex(name, "-")
	if dash < 0 || !wholeSyntax.MatchString(name[dash+1:]) {
		return "", 0, false
	}
	position, err := strconv.Atoi(name[dash+1:])
	return name[:dash], position, err == nil
}

// Taint is a node taint.
type Taint struct {
	Key    string `yaml:"key" required:"true" doc:"The key."`
	Value  string `yaml:"value" blank:"ok" doc:"The value."`
	Effect string `yaml:"effect" default:"NoSchedule" enum:"NoSchedule,PreferNoSchedule,NoExecute" doc:"The effect."`
}

// Hook is an Auto Scaling lifecycle hook.
type Hook struct {
	Timeout       time.Duration `yaml:"timeout" default:"300s" min:"1s" doc:"The heartbeat timeout. AWS wants at least 30s; drainlab takes less, to keep runs short."`
	DefaultResult string        `yaml:"defaultResult" default:"ABANDON" enum:"ABANDON,CONTINUE" doc:"What a timeout means."`
	Via           string        `yaml:"via" default:"eventBridge" enum:"eventBridge,direct,sns" doc:"The route to the queue, which decides the message's shape."`
}

// LaunchTemplate is the part of a launch template that EKS looks at.
type LaunchTemplate struct {
	Version      int    `yaml:"version" default:"1" min:"1" doc:"A new version replaces every node."`
	InstanceType string `yaml:"instanceType" doc:"Not together with the group's."`
	ImageID      string `yaml:"imageId" doc:"Not together with the group's amiType."`
}

// Karpenter holds what Karpenter is given.
type Karpenter struct {
	Resources        []Object      `yaml:"resources" doc:"NodePools (v1, v1beta1), Provisioners and node classes, as you would apply them. A pool's nodes are POOL-0, POOL-1 and so on."`
	Files            []string      `yaml:"files" doc:"Files with more of the same, relative to the scenario."`
	Interruption     string        `yaml:"interruption" default:"off" enum:"off,ownQueue,sharedQueue" doc:"Karpenter's native interruption handling, and the queue that it reads. Auto Mode's pools always have their own."`
	StatusChecks     bool          `yaml:"statusChecks" default:"true" doc:"Karpenter asks EC2 for scheduled events each minute, as it does from v1.12, and replaces those nodes of v1 pools."`
	JoinDelay        time.Duration `yaml:"joinDelay" default:"60s" doc:"From launch to Ready, for nodes that come after the steps begin."`
	GracefulShutdown bool          `yaml:"gracefulShutdown" default:"true" doc:"As for a group. A node class of another family than AL2023 never has it."`
}

// Churn is a steady background of changes. Each rate is a mean interval; the moments are seeded.
type Churn struct {
	Groups            []string      `yaml:"groups" required:"true" doc:"The groups and pools that it affects."`
	LaunchEvery       time.Duration `yaml:"launchEvery" min:"1ms" doc:"Mean time between scale-outs."`
	RemoveEvery       time.Duration `yaml:"removeEvery" min:"1ms" doc:"Mean time between scale-ins."`
	InterruptEvery    time.Duration `yaml:"interruptEvery" min:"1ms" doc:"Mean time between spot notices."`
	Deadline          time.Duration `yaml:"deadline" default:"120s" min:"1s" max:"120s" doc:"From each such notice to its instance's end."`
	Alone             bool          `yaml:"alone" doc:"Those notices come with no rebalance recommendation."`
	RebalanceNewAfter time.Duration `yaml:"rebalanceNewAfter" min:"1ms" doc:"Each spot node that joins gets a rebalance recommendation this long afterwards, as in a pool at risk."`
}

// Paced reports that some of the churn comes with time alone, and not in answer to a new node.
func (c *Churn) Paced() bool {
	return c != nil && c.LaunchEvery+c.RemoveEvery+c.InterruptEvery > 0
}
