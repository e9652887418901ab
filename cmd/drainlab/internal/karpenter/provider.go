package karpenter

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/rpc"
	"slices"
	"strings"
	"sync"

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
	// types holds each pool's latest list, since the core asks for it far more often than it changes.
	types sync.Map
}

func newProvider(kube client.Client, cloud *rpc.Client) *provider {
	p := &provider{kube: kube, cloud: cloud, typeLabels: sets.New[string]()}
	for _, kind := range catalogue.Types(nil, nil) {
		for _, prefix := range []string{catalogue.KarpenterPrefix, catalogue.AutoModePrefix} {
			p.typeLabels.Insert(slices.Collect(maps.Keys(kind.PoolLabels(prefix)))...)
		}
	}
	v1.WellKnownLabels.Insert(catalogue.ZoneIDLabel)
	v1.WellKnownLabels.Insert(p.typeLabels.UnsortedList()...)
	return p
}

func (p *provider) Name() string { return "drainlab" }

func (p *provider) RepairPolicies() []cloudprovider.RepairPolicy { return nil }

func (p *provider) GetSupportedNodeClasses() []status.Object {
	return []status.Object{&kwok.KWOKNodeClass{}}
}

func (p *provider) GetInstanceTypes(_ context.Context, pool *v1.NodePool) ([]*cloudprovider.InstanceType, error) {
	return p.typesOf(pool.Name)
}

func (p *provider) typesOf(pool string) ([]*cloudprovider.InstanceType, error) {
	var offers host.Offers
	if err := p.cloud.Call(host.Offer, pool, &offers); err != nil {
		return nil, err
	}
	type listing struct {
		size    int
		avoided sets.Set[cloud.Offering]
		types   []*cloudprovider.InstanceType
	}
	stored, _ := p.types.Load(pool)
	last, _ := stored.(listing)
	if avoided := sets.New(offers.Avoided...); last.size != len(offers.Types) || !last.avoided.Equal(avoided) {
		last = listing{len(offers.Types), avoided, p.instanceTypes(offers)}
		p.types.Store(pool, last)
	}
	return slices.Clone(last.types), nil
}

func (p *provider) instanceTypes(offers host.Offers) (all []*cloudprovider.InstanceType) {
	avoided := sets.New(offers.Avoided...)
	anywhere, places := map[string][]string{}, map[cloud.Offering]map[string]string{}
	var order []cloud.Offering
	for _, zone := range offers.Zones {
		for _, capacityType := range []string{cloud.Spot, cloud.OnDemand} {
			place := cloud.Offering{Zone: zone, CapacityType: capacityType}
			order, places[place] = append(order, place), labels.Merge(catalogue.ZoneLabels(zone), labels.Set{v1.CapacityTypeLabelKey: capacityType})
			for key, value := range places[place] {
				anywhere[key] = append(anywhere[key], value)
			}
		}
	}
	for _, name := range offers.Types {
		kind, _ := catalogue.Find(name)
		t := &cloudprovider.InstanceType{
			Name: name, Capacity: kind.Capacity(), Overhead: &cloudprovider.InstanceTypeOverhead{},
			Requirements: scheduling.NewLabelRequirements(kind.PoolLabels(offers.LabelPrefix)),
		}
		for key := range p.typeLabels.Difference(t.Requirements.Keys()) {
			t.Requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpDoesNotExist))
		}
		for key, values := range anywhere {
			t.Requirements.Add(scheduling.NewRequirement(key, corev1.NodeSelectorOpIn, slices.Clone(values)...))
		}
		for _, place := range order {
			t.Offerings = append(t.Offerings, &cloudprovider.Offering{
				Requirements: scheduling.NewLabelRequirements(places[place]), Price: kind.Price(place.CapacityType),
				Available: !avoided.Has(cloud.Offering{InstanceType: name, Zone: place.Zone, CapacityType: place.CapacityType}),
			})
		}
		all = append(all, t)
	}
	return all
}

func (p *provider) Create(_ context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	pool := claim.Labels[v1.NodePoolLabelKey]
	types, err := p.typesOf(pool)
	if err != nil {
		return nil, err
	}
	var launched host.Instance
	if err := p.cloud.Call(host.Launch, host.LaunchRequest{
		Offerings: byPrice(types, claim), Claim: claim.Name, Pool: pool, Class: claim.Spec.NodeClassRef.Name, Labels: claim.Labels,
		Taints: append(slices.Clone(claim.Spec.Taints), v1.UnregisteredNoExecuteTaint), StartupTaints: claim.Spec.StartupTaints,
	}, &launched); err != nil {
		return nil, err
	}
	if launched.ProviderID == "" {
		return nil, cloudprovider.NewInsufficientCapacityError(errors.New("no offering that fits is available"))
	}
	return claimOf(launched), nil
}

// byPrice lists the offerings that fit the claim, and keeps equal ones in order so that a run repeats. Like the real provider,
// it asks for one capacity type at a time, and for spot if it can.
func byPrice(types []*cloudprovider.InstanceType, claim *v1.NodeClaim) []cloud.Offering {
	wanted := scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...)
	prices, fitting := map[cloud.Offering]float64{}, map[string][]cloud.Offering{}
	for _, t := range types {
		if !wanted.IsCompatible(t.Requirements, scheduling.AllowUndefinedWellKnownLabels) || !resources.Fits(claim.Spec.Resources.Requests, t.Allocatable()) {
			continue
		}
		for _, o := range t.Offerings.Available().Compatible(wanted) {
			offering := cloud.Offering{InstanceType: t.Name, Zone: o.Zone(), CapacityType: o.CapacityType()}
			prices[offering], fitting[o.CapacityType()] = o.Price, append(fitting[o.CapacityType()], offering)
		}
	}
	chosen := fitting[cloud.Spot]
	if chosen == nil {
		chosen = fitting[cloud.OnDemand]
	}
	slices.SortStableFunc(chosen, func(a, b cloud.Offering) int { return cmp.Compare(prices[a], prices[b]) })
	return chosen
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
	if image := claim.Status.ImageID; image != "" && !slices.Contains(strings.Fields(class.Annotations[host.ClassAMIsAnnotation]), image) {
		return "AMIDrift", nil
	}
	return "", nil
}
