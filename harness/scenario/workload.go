package scenario

import "time"

// Workload is a set of identical pods.
type Workload struct {
	Name          string            `yaml:"name" required:"true" doc:"Unique in the scenario."`
	Kind          string            `yaml:"kind" default:"Deployment" enum:"Deployment,StatefulSet,DaemonSet,Job,Pod" doc:"What owns the pods. Pod means nothing does."`
	Namespace     string            `yaml:"namespace" default:"default" doc:"Created if need be."`
	Replicas      int               `yaml:"replicas" default:"1" doc:"How many pods. A DaemonSet has one on each node."`
	StartOn       []string          `yaml:"startOn" doc:"Nodes or groups for the first pods, in turn. Replacements go where the scheduler puts them."`
	NodeSelector  map[string]string `yaml:"nodeSelector" doc:"Labels that a node must have."`
	Tolerations   []Toleration      `yaml:"tolerations" doc:"Taints that the pods accept."`
	OnePerNode    bool              `yaml:"onePerNode" doc:"Keeps the pods on different nodes."`
	Requests      map[string]string `yaml:"requests" doc:"Resources for each pod, such as cpu: 500m or nvidia.com/gpu: 1."`
	Annotations   map[string]string `yaml:"annotations" doc:"Annotations on each pod, such as karpenter.sh/do-not-disrupt."`
	PriorityClass string            `yaml:"priorityClass" enum:"system-cluster-critical,system-node-critical" doc:"Marks the pods as critical."`
	EmptyDir      bool              `yaml:"emptyDir" doc:"Gives each pod local data."`
	Startup       time.Duration     `yaml:"startup" doc:"From start to Ready."`
	GracePeriod   time.Duration     `yaml:"gracePeriod" default:"30s" doc:"terminationGracePeriodSeconds, in whole seconds."`
	PreStop       time.Duration     `yaml:"preStop" doc:"How long a preStop hook runs."`
	Shutdown      Shutdown          `yaml:"shutdown" doc:"From SIGTERM to exit. never ignores the signal."`
	PDB           *Budget           `yaml:"pdb" doc:"A PodDisruptionBudget over the pods."`
	RunTime       time.Duration     `yaml:"runTime" min:"1ms" hint:"leave it out for work with no end" doc:"How long each pod of a Job works before it finishes. One that is stopped sooner starts again from nothing."`
	Volume        bool              `yaml:"volume" doc:"Mounts an EBS volume: one for each pod of a StatefulSet, else one for all. Not on kind."`
	Service       *Service          `yaml:"service" doc:"Sends the pods a steady stream of requests, for requestsLost to judge."`

	// Manifest is what the workload's own object says beyond the fields above, if it has one.
	Manifest Object `yaml:"-"`
}

// Service is how requests reach a workload.
type Service struct {
	Via     string        `yaml:"via" default:"cluster" enum:"cluster,alb,nlb" doc:"From inside the cluster, or through a load balancer of that kind."`
	Targets string        `yaml:"targets" default:"ip" enum:"ip,instance" doc:"Whether the load balancer sends to pods, or to every node."`
	Lag     time.Duration `yaml:"lag" min:"1ms" doc:"How long a target still gets requests after it is withdrawn: 1s in the cluster, 120s for an NLB's IP targets, else 10s."`
	Rate    int           `yaml:"rate" default:"100" min:"1" max:"1000000" doc:"Requests each second."`
}

// The values of a Service's Via and Targets.
const (
	InCluster       = "cluster"
	ALB             = "alb"
	NLB             = "nlb"
	InstanceTargets = "instance"
)

// The lags are users' reports, since AWS documents none. docs/applications.md has the sources.
const (
	// ProxyLag is kube-proxy's minSyncPeriod.
	ProxyLag    = time.Second
	balancerLag = 10 * time.Second
	nlbLag      = 2 * time.Minute
	// HealthCheckLag is how long a load balancer's own checks take to give up on a target.
	HealthCheckLag = 30 * time.Second
)

// Lags is Lag, or its default.
func (s Service) Lags() time.Duration {
	switch {
	case s.Lag > 0:
		return s.Lag
	case s.Via == InCluster:
		return ProxyLag
	case s.Via == NLB && s.Targets != InstanceTargets:
		return nlbLag
	}
	return balancerLag
}

// PodLag is how long a withdrawn pod goes on getting requests. Behind instance targets that is kube-proxy's doing.
func (s Service) PodLag() time.Duration {
	if s.Targets == InstanceTargets {
		return ProxyLag
	}
	return s.Lags()
}

// HasVolumes reports that the pods mount an EBS volume.
func (w Workload) HasVolumes() bool {
	spec, _ := w.Manifest["spec"].(Object)
	template, _ := spec["template"].(Object)
	pod, _ := template["spec"].(Object)
	return w.Volume || spec["volumeClaimTemplates"] != nil || spec["volumes"] != nil || pod["volumes"] != nil
}

// Shutdown is a duration, or Never.
type Shutdown time.Duration

// Never is the Shutdown of a process that ignores SIGTERM.
const Never Shutdown = -1

// Budget is a PodDisruptionBudget. Exactly one field is set.
type Budget struct {
	MinAvailable   Amount `yaml:"minAvailable" doc:"A count, or a percentage such as 50%."`
	MaxUnavailable Amount `yaml:"maxUnavailable" doc:"A count, or a percentage such as 50%."`
}

// Amount is a count such as "2", a percentage such as "50%", or empty.
type Amount string

// Toleration accepts a taint.
type Toleration struct {
	Key      string `yaml:"key" blank:"ok" doc:"The taint's key. With none, every taint is accepted."`
	Operator string `yaml:"operator" enum:"Equal,Exists" doc:"Equal if there is a value, else Exists."`
	Value    string `yaml:"value" blank:"ok" doc:"The taint's value."`
	Effect   string `yaml:"effect" enum:"NoSchedule,PreferNoSchedule,NoExecute" blank:"ok" doc:"The taint's effect. With none, every effect is accepted."`
}
