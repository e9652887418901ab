// Package history holds what happened in a run: one list of events on one monotonic clock.
package history

import "time"

// Event is one thing that happened. Its Kind says which of the other fields it uses.
type Event struct {
	// At is the time since the run began.
	At   time.Duration `json:"at"`
	Kind Kind          `json:"kind"`
	By   Actor         `json:"by,omitempty"`
	// Node is the scenario's short name for the node and its instance, such as spot-0.
	Node string `json:"node,omitempty"`
	// Pod names one pod for the whole run. A later pod of the same name gets #2, #3 and so on.
	Pod      string `json:"pod,omitempty"`
	Workload string `json:"workload,omitempty"`
	// Notice ties a notice to its messages and its hook.
	Notice string            `json:"notice,omitempty"`
	Name   string            `json:"name,omitempty"`
	Value  string            `json:"value,omitempty"`
	Text   string            `json:"text,omitempty"`
	Status int               `json:"status,omitempty"`
	Span   time.Duration     `json:"span,omitempty"`
	Attrs  map[string]string `json:"attrs,omitempty"`
}

// Actor is whoever caused an event.
type Actor string

// The actors.
const (
	Handler    Actor = "handler"
	Karpenter  Actor = "karpenter"
	EKS        Actor = "eks"
	Cloud      Actor = "cloud"
	Kubernetes Actor = "kubernetes"
	// Operator is the scenario itself, acting as a person with kubectl or the AWS console would.
	Operator Actor = "operator"
)

// HandlerWorkload is the Workload of the handler's own pods.
const HandlerWorkload = "handler"

// The routes by which a pod leaves other than eviction: the Name of a PodDeleted event.
const (
	RouteDelete     = "delete"
	RouteTaint      = "taint"
	RouteCollected  = "nodeGone"
	RouteShutdown   = "nodeShutdown"
	RoutePreemption = "preemption"
)

// The queues: the Value of message events.
const (
	HandlerQueue   = "handler"
	KarpenterQueue = "karpenter"
)

// The clocks: the attribute `clock` of the Began event.
const (
	RealClock     = "real"
	SkippingClock = "skipping"
)

// TagPrefix marks the Attrs of an InstanceLaunched event that are the instance's tags.
const TagPrefix = "tag:"
