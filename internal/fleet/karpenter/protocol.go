package karpenter

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/mocks/cloud"
)

// Child is the name under which a drainlab executable runs the Karpenter core. Its one argument is a kubeconfig,
// and its standard input is a socket that serves the calls below, by net/rpc.
const Child = "karpenter"

// The calls that the child makes, with their arguments and replies.
const (
	// Started says that the CRDs are served. Nothing, Nothing.
	Started = "Cloud.Started"
	// Launch starts an instance, or gives none if there is no capacity. LaunchRequest, Instance.
	Launch = "Cloud.Launch"
	// Terminate ends the instance with a provider id, and says whether it was gone already. string, bool.
	Terminate = "Cloud.Terminate"
	// List gives the instances that are not terminated. Nothing, []Instance.
	List = "Cloud.List"
	// Offer says what the pool of that name can launch now. string, Offers.
	Offer = "Cloud.Offer"
	// Disrupting says that Karpenter has chosen to remove a node. Choice, Nothing.
	Disrupting = "Cloud.Disrupting"
	// Refusing says why Karpenter launches no node for a pod. Refusal, Nothing.
	Refusing = "Cloud.Refusing"
)

// The annotations that hold nodepool.Class's fields. Each NodeClaim has the first too.
const (
	ClassHashAnnotation = "drainlab.io/class-hash"
	ClassAMIsAnnotation = "drainlab.io/class-amis"
)

// Nothing is the argument or the reply of a call that has none.
type Nothing struct{}

// Offers is what a pool can launch: any of the types in any of the zones, but for the offerings to avoid.
type Offers struct {
	Types, Zones []string
	LabelPrefix  string
	Avoided      []cloud.Offering
}

// LaunchRequest asks for the first of the offerings that has capacity.
type LaunchRequest struct {
	Offerings             []cloud.Offering
	Claim, Pool, Class    string
	Labels                map[string]string
	Taints, StartupTaints []corev1.Taint
}

// Instance is one that Karpenter has launched.
type Instance struct {
	cloud.Offering
	Claim, Pool, ProviderID, AMI, ClassHash string
	Labels                                  map[string]string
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
