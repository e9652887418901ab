package karpenter

import (
	"context"
	"errors"
	"maps"
	"net/rpc"
	"slices"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kwok "sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	host "github.com/drainlab/drainlab/internal/fleet/karpenter"
	"github.com/drainlab/drainlab/mocks/cloud"
)

var errGone = cloudprovider.NewNodeClaimNotFoundError(errors.New("the instance is terminated"))

// provider is the core's CloudProvider. The instances are the harness's.
type provider struct {
	kube  client.Client
	cloud *rpc.Client
	// typeLabels holds every label that describes some instance type.
	typeLabels sets.Set[string]
}

func newProvider(kube client.Client, cloud *rpc.Client) *provider {
	p := &provider{kube: kube, cloud: cloud, typeLabels: sets.New[string]()}
	for _, kind := range catalogue.Types {
		p.typeLabels.Insert(slices.Collect(maps.Keys(kind.KarpenterLabels()))...)
	}
	v1.WellKnownLabels.Insert(p.typeLabels.UnsortedList()...)
	return p
}

func (p *provider) Name() string { return "drainlab" }

func (p *provider) RepairPolicies() []cloudprovider.RepairPolicy { return nil }

func (p *provider) GetSupportedNodeClasses() []status.Object {
	return []status.Object{&kwok.KWOKNodeClass{}}
}

func (p *provider) GetInstanceTypes(context.Context, *v1.NodePool) ([]*cloudprovider.InstanceType, error) {
	var unavailable []host.Offering
	if err := p.cloud.Call(host.Unavailable, host.Nothing{}, &unavailable); err != nil {
		return nil, err
	}
	var all []*cloudprovider.InstanceType
	for _, kind := range catalogue.Types {
		all = append(all, p.instanceType(kind, unavailable))
	}
	return all, nil
}

func (p *provider) instanceType(kind catalogue.Type, unavailable []host.Offering) *cloudprovider.InstanceType {
	capacityTypes := []string{cloud.Spot, cloud.OnDemand}
	t := &cloudprovider.InstanceType{
		Name: kind.Name, Capacity: kind.Capacity(), Overhead: &cloudprovider.InstanceTypeOverhead{},
		Requirements: scheduling.NewLabelRequirements(kind.KarpenterLabels()),
	}
	for key := range p.typeLabels.Difference(t.Requirements.Keys()) {
		t.Requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist))
	}
	t.Requirements.Add(
		scheduling.NewRequirement(corev1.LabelTopologyZone, corev1.NodeSelectorOpIn, cloud.Zones...),
		scheduling.NewRequirement(v1.CapacityTypeLabelKey, corev1.NodeSelectorOpIn, capacityTypes...))
	for _, zone := range cloud.Zones {
		for _, capacityType := range capacityTypes {
			offering := host.Offering{InstanceType: kind.Name, Zone: zone, CapacityType: capacityType}
			t.Offerings = append(t.Offerings, &cloudprovider.Offering{
				Requirements: scheduling.NewLabelRequirements(placeLabels(offering)),
				Price:        kind.Price(capacityType), Available: !slices.Contains(unavailable, offering),
			})
		}
	}
	return t
}

func placeLabels(o host.Offering) map[string]string {
	return map[string]string{corev1.LabelTopologyZone: o.Zone, v1.CapacityTypeLabelKey: o.CapacityType}
}

func (p *provider) Create(ctx context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	types, err := p.GetInstanceTypes(ctx, nil)
	if err != nil {
		return nil, err
	}
	offering, found := cheapest(types, claim)
	if !found {
		return nil, cloudprovider.NewInsufficientCapacityError(errors.New("no offering that fits is available"))
	}
	kind, _ := catalogue.Find(offering.InstanceType)
	var launched host.Instance
	if err := p.cloud.Call(host.Launch, host.LaunchRequest{
		Offering: offering, Claim: claim.Name, Pool: claim.Labels[v1.NodePoolLabelKey], Class: claim.Spec.NodeClassRef.Name,
		Labels: labels.Merge(labels.Merge(kind.KarpenterLabels(), placeLabels(offering)), claim.Labels),
		Taints: append(slices.Clone(claim.Spec.Taints), v1.UnregisteredNoExecuteTaint),
	}, &launched); err != nil {
		return nil, err
	}
	return claimOf(launched), nil
}

// cheapest takes the first of equal offerings, so that a run repeats.
func cheapest(types []*cloudprovider.InstanceType, claim *v1.NodeClaim) (best host.Offering, found bool) {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	var price float64
	for _, t := range types {
		if !wanted.IsCompatible(t.Requirements, scheduling.AllowUndefinedWellKnownLabels) || !resources.Fits(claim.Spec.Resources.Requests, t.Allocatable()) {
			continue
		}
		for _, o := range t.Offerings.Available().Compatible(wanted) {
			if !found || o.Price < price {
				best, price, found = host.Offering{InstanceType: t.Name, Zone: o.Zone(), CapacityType: o.CapacityType()}, o.Price, true
			}
		}
	}
	return best, found
}

func claimOf(instance host.Instance) *v1.NodeClaim {
	kind, _ := catalogue.Find(instance.InstanceType)
	return &v1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Name: instance.Claim, Labels: instance.Labels, Annotations: map[string]string{host.ClassHashAnnotation: instance.ClassHash},
		},
		Status: v1.NodeClaimStatus{ProviderID: instance.ProviderID, ImageID: instance.AMI, Capacity: kind.Capacity(), Allocatable: kind.Capacity()},
	}
}

func (p *provider) Delete(_ context.Context, claim *v1.NodeClaim) error {
	var gone bool
	if err := p.cloud.Call(host.Terminate, claim.Status.ProviderID, &gone); err != nil || !gone {
		return err
	}
	return errGone
}

func (p *provider) List(context.Context) ([]*v1.NodeClaim, error) {
	var instances []host.Instance
	err := p.cloud.Call(host.List, host.Nothing{}, &instances)
	var claims []*v1.NodeClaim
	for _, instance := range instances {
		claims = append(claims, claimOf(instance))
	}
	return claims, err
}

func (p *provider) Get(ctx context.Context, providerID string) (*v1.NodeClaim, error) {
	claims, err := p.List(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(claims, func(c *v1.NodeClaim) bool { return c.Status.ProviderID == providerID }); i >= 0 {
		return claims[i], nil
	}
	return nil, errGone
}

func (p *provider) IsDrifted(ctx context.Context, claim *v1.NodeClaim) (cloudprovider.DriftReason, error) {
	var class kwok.KWOKNodeClass
	if err := p.kube.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, &class); err != nil {
		return "", err
	}
	// The core stores a new claim's annotations and its status apart.
	if hash := claim.Annotations[host.ClassHashAnnotation]; hash != "" && hash != class.Annotations[host.ClassHashAnnotation] {
		return "NodeClassDrift", nil
	}
	return "", nil
}
