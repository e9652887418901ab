// Package cluster is the seam between the engine and the two kinds of cluster, local and kind.
package cluster

import (
	"context"
	"errors"
	"runtime"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Provider hands out clusters. It is safe for concurrent use.
type Provider interface {
	// Name is "local" or "kind".
	Name() string
	// Parallel is how many of its clusters this machine can hold at once.
	Parallel() int
	// Open returns an empty cluster: a running control plane with no node that a pod could land on.
	Open(ctx context.Context, needs Needs) (Cluster, error)
	// Close ends whatever the provider keeps between runs.
	Close() error
}

// ErrTooLarge means that the provider cannot hold the scenario on this machine, so the run is skipped.
var ErrTooLarge = errors.New("too large for this cluster")

// ErrUnsupported means that the provider lacks something that the scenario needs, so the run is skipped.
var ErrUnsupported = errors.New("not on this cluster")

// CannotHold reports that the error is one of those two.
func CannotHold(err error) bool { return errors.Is(err, ErrTooLarge) || errors.Is(err, ErrUnsupported) }

// VolumeDriver is the CSI driver of every volume. A volume's handle is the name of its PersistentVolume.
const VolumeDriver = "ebs.csi.aws.com"

// Needs is what a run asks of its cluster.
type Needs struct {
	// Nodes is the most nodes that run at one time.
	Nodes int
	// Handlers is how many of the handler's processes run at the start, if it has one on each node.
	Handlers int
	// Services and Volumes ask for the controllers behind those, which cost time to start.
	Services, Volumes bool
	// Reporter hears what the cluster's processes do.
	Reporter   Reporter
	HandlerEnv HandlerEnv
}

// HandlerEnv names the variables of the handler's container that a cluster has to know of.
type HandlerEnv struct {
	// URLs and APIServerHost must lead to the run's own mocks and proxy. Unset, they would mean the real ones.
	URLs          []string
	APIServerHost string
	// Paths hold the paths of files in the container.
	Paths []string
	// MetricsPort holds the port of the metrics page, which is DefaultMetricsPort if it is unset.
	MetricsPort, DefaultMetricsPort string
}

// Cluster is one run's Kubernetes.
type Cluster interface {
	// Config has an administrator's credentials.
	Config() *rest.Config
	// HostIP is the address on which the run's mocks listen, and at which pods reach them.
	HostIP() (listen, dial string)
	// Isolated reports that pods have a network of their own, so the handler's servers are harmless.
	Isolated() bool
	// StartNode boots a machine and returns once its Node exists; it turns Ready soon afterwards.
	// Starting a stopped node again is a reboot: its pods restart.
	StartNode(ctx context.Context, node Node) error
	// StopNode halts a machine and returns once everything on it is dead. With graceful, the kubelet
	// first stops the pods, as graceful node shutdown does; cancelling ctx cuts that short. The Node
	// object stays.
	StopNode(ctx context.Context, name string, graceful bool) error
	// KillHandler sends SIGKILL to the pod's process.
	KillHandler(ctx context.Context, pod *corev1.Pod) error
	// Metrics fetches the pod's metrics page.
	Metrics(ctx context.Context, pod *corev1.Pod) ([]byte, error)
	// Failed delivers an error if the cluster itself breaks, as when a control plane process dies.
	Failed() <-chan error
	// Close ends the run's use of the cluster.
	Close() error
}

// Seeder is a Cluster that can write a large starting state at once, sparing each pod the scheduler.
type Seeder interface {
	// Seed creates the Deployments, each with its ReplicaSet and a running, ready pod in each of its places.
	// No start is reported for those pods.
	Seed(ctx context.Context, seeds []Seed) error
}

// Seed is a Deployment, and where its first pods are.
type Seed struct {
	Deployment *appsv1.Deployment
	Places     []Place
}

// Place is a pod to seed, and its node.
type Place struct {
	Pod  types.UID
	Node *corev1.Node
	// Selector is added to the pod's node selector.
	Selector map[string]string
}

// Node is a machine to boot.
type Node struct {
	Name       string
	ProviderID string
	Labels     map[string]string
	Taints     []corev1.Taint
	// Capacity is the instance type's, and is what the scheduler sees on both clusters.
	Capacity corev1.ResourceList
	// Uptime is what UptimeFile reads at first.
	Uptime time.Duration
}

// Object is the Node to register, which is not yet Ready.
func (n Node) Object() *corev1.Node {
	own := labels.Set{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH}
	own = labels.Merge(own, n.Labels)
	own["beta.kubernetes.io/os"], own["beta.kubernetes.io/arch"] = own[corev1.LabelOSStable], own[corev1.LabelArchStable]
	// A kubelet hurries to report Ready only if it finds the condition there.
	notReady := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady", LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: own, Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}},
		Spec:       corev1.NodeSpec{ProviderID: n.ProviderID, Taints: n.Taints},
		Status:     corev1.NodeStatus{Capacity: n.Capacity, Allocatable: n.Capacity, Conditions: []corev1.NodeCondition{notReady}},
	}
}

// Reporter hears what the API server cannot tell. Calls for one pod come in order.
type Reporter interface {
	// Process reports what a workload's process did.
	Process(pod types.UID, what ProcessEvent)
	// HandlerLog reports a line of the handler's output.
	HandlerLog(pod types.UID, line string)
}

// ProcessEvent is a moment in the life of a workload's process.
type ProcessEvent string

// A process that is killed reports nothing; its pod's status shows exit code 137.
const (
	Started  ProcessEvent = "started"
	Sigterm  ProcessEvent = "sigterm"
	Exited   ProcessEvent = "exited"
	Finished ProcessEvent = "finished"
)

// Labels that drainlab puts on nodes and pods, holding the scenario's names for them.
const (
	NodeLabel     = "drainlab.io/node"
	GroupLabel    = "drainlab.io/group"
	WorkloadLabel = "drainlab.io/workload"
)

// The only two images that a cluster runs. Neither is ever pulled. Pods leave their command empty.
const (
	HandlerImage = "drainlab.invalid/handler:run"
	// EarlierImage is the build that a run is upgraded from. Only the local cluster has it.
	EarlierImage  = "drainlab.invalid/handler:earlier"
	WorkloadImage = "drainlab.invalid/workload:run"
)

// The workload image's program and its settings. It reports Started, turns ready after StartupEnv, and
// on SIGTERM reports Sigterm, waits for ShutdownEnv (a Go duration, or "never"), reports Exited and exits 0.
// With RunTimeEnv it reports Finished and Exited after that long, and exits 143 if SIGTERM ends it sooner.
// A preStop hook runs [WorkloadProgram, "sleep", DURATION], and a readiness probe [WorkloadProgram, "ready"].
const (
	WorkloadProgram = "/workload"
	StartupEnv      = "STARTUP"
	ShutdownEnv     = "SHUTDOWN"
	RunTimeEnv      = "RUN_TIME"
	// PodUIDEnv comes from the downward API.
	PodUIDEnv = "POD_UID"
)

// UptimeFile stands in for /proc/uptime on every node, so that a reboot can reset it. It is the only
// host path that a pod may mount.
const UptimeFile = "/run/drainlab/uptime"

// CoverEnv names the folder in which a handler that was built to count its statements leaves the counts.
const CoverEnv = "GOCOVERDIR"
