package karpenter

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Child is the name under which a drainlab executable runs the Karpenter core. Its one argument is a folder.
const Child = "karpenter"

// What the folder holds.
const (
	KubeconfigFile = "kubeconfig"
	// SocketFile serves the methods below, by net/rpc.
	SocketFile = "socket"
)

// The calls that the child makes, with their arguments and replies.
const (
	// Started says that the CRDs are served. Nothing, Nothing.
	Started = "Cloud.Started"
	// Launch starts an instance. Order, Instance.
	Launch = "Cloud.Launch"
	// Terminate ends the instance with a provider id, and says whether it was gone already. string, bool.
	Terminate = "Cloud.Terminate"
	// List gives the instances that are not terminated. Nothing, []Instance.
	List = "Cloud.List"
	// Unavailable gives the offerings to avoid. Nothing, []Offering.
	Unavailable = "Cloud.Unavailable"
	// Disrupting says that Karpenter has chosen to remove a node. Choice, Nothing.
	Disrupting = "Cloud.Disrupting"
	// Refusing says why Karpenter launches no node for a pod. Refusal, Nothing.
	Refusing = "Cloud.Refusing"
)

// ClassHashAnnotation holds nodepool.Class.Hash: on a node class, and on each NodeClaim launched from it.
const ClassHashAnnotation = "drainlab.io/class-hash"

// Nothing is the argument or the reply of a call that has none.
type Nothing struct{}

// Offering is an instance type in a zone, as spot or on-demand.
type Offering struct {
	InstanceType, Zone, CapacityType string
}

// LaunchRequest asks for an instance.
type LaunchRequest struct {
	Offering
	Claim, Pool, Class string
	Labels             map[string]string
	Taints             []corev1.Taint
}

// Instance is a launched Order.
type Instance struct {
	LaunchRequest
	ProviderID, AMI, ClassHash string
}

// Choice is a node that Karpenter has chosen to remove, and why.
type Choice struct {
	ProviderID, Reason string
}

// Refusal is a pod that fits no pool. Why is empty once it does.
type Refusal struct {
	Pod types.UID
	Why string
}
