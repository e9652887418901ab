package karpenter

import (
	"cmp"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// service answers the calls that protocol.go describes.
type service struct{ k *Karpenter }

func (s service) Started(Nothing, *Nothing) error {
	s.k.markStarted()
	return nil
}

func (s service) Launch(request LaunchRequest, launched *Instance) error {
	k := s.k
	k.mu.Lock()
	defer k.mu.Unlock()
	offering, found := k.firstWithCapacity(request)
	if !found {
		return nil
	}
	pool, class := k.pools[request.Pool], k.classes[request.Class]
	kind, _ := catalogue.Find(offering.InstanceType)
	nodeLabels := labels.Merge(kind.PoolLabels(pool.LabelPrefix()), catalogue.ZoneLabels(offering.Zone))
	nodeLabels[nodepool.CapacityTypeLabel] = offering.CapacityType
	// https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/pkg/utils/utils.go
	tags := labels.Set{
		nodepool.PoolLabel: pool.Name, "karpenter.sh/nodeclaim": request.Claim, "kubernetes.io/cluster/drainlab": "owned", "eks:eks-cluster-name": "drainlab",
	}
	const classLabel = "karpenter.k8s.aws/ec2nodeclass"
	switch {
	case pool.Provisioner:
		nodeLabels[nodepool.ProvisionerLabel] = pool.Name
	case pool.AutoMode:
		nodeLabels["eks.amazonaws.com/nodeclass"] = class.Name
	default:
		nodeLabels[classLabel], tags[classLabel] = class.Name, class.Name
	}
	nodeLabels = labels.Merge(nodeLabels, request.Labels)
	name, err := k.config.Launch(cloud.Spec{
		Group: pool.Name, Type: offering.InstanceType, Zone: offering.Zone, CapacityType: offering.CapacityType,
		Tags: labels.Merge(class.Tags, tags), Tokens: cloud.TokensRequired, GracefulShutdown: class.AL2023 && !pool.Old && !pool.AutoMode,
	}, nodeLabels, request.Taints, request.StartupTaints)
	if err != nil {
		return err
	}
	instance, _ := k.config.Cloud.Instance(name)
	*launched = Instance{
		Offering: offering, Claim: request.Claim, Pool: pool.Name, Labels: nodeLabels, ProviderID: instance.ProviderID(), AMI: class.AMIs[0], ClassHash: class.Hash,
	}
	k.launched[name], k.origins[name] = *launched, pool
	return nil
}

// firstWithCapacity is EC2's CreateFleet. Karpenter then avoids the offerings that had none.
func (k *Karpenter) firstWithCapacity(request LaunchRequest) (cloud.Offering, bool) {
	for i, offering := range request.Offerings {
		shortage := k.config.Cloud.ShortageOf(offering)
		if shortage == nil {
			return offering, true
		}
		if i == 0 {
			k.config.Cloud.RefuseLaunch(request.Pool, offering)
		}
		k.avoided[offering] = time.Now().Add(avoidance)
		if !shortage.Until.IsZero() {
			k.retryBy = k.avoided[offering].Add(look)
		}
	}
	return cloud.Offering{}, false
}

func (s service) Terminate(providerID string, gone *bool) error {
	instance, exists := s.k.config.Cloud.InstanceByID(path.Base(providerID))
	if *gone = !exists || instance.State == cloud.Terminated; *gone || instance.State == cloud.ShuttingDown {
		return nil
	}
	return s.k.config.Cloud.ChangeState(instance.Name, cloud.ShuttingDown, 0)
}

func (s service) List(_ Nothing, list *[]Instance) error {
	s.k.mu.Lock()
	defer s.k.mu.Unlock()
	for name, launched := range s.k.launched {
		if instance, _ := s.k.config.Cloud.Instance(name); instance.State != cloud.Terminated {
			*list = append(*list, launched)
		}
	}
	return nil
}

func (s service) Offer(pool string, offers *Offers) error {
	s.k.mu.Lock()
	defer s.k.mu.Unlock()
	*offers = Offers{Types: s.k.types[pool], Zones: s.k.config.Cloud.Zones(), LabelPrefix: s.k.pools[pool].LabelPrefix()}
	for offering, until := range s.k.avoided {
		if time.Now().Before(until) {
			offers.Avoided = append(offers.Avoided, offering)
		}
	}
	return nil
}

func (s service) Disrupting(choice Choice, _ *Nothing) error {
	s.k.recordChoice(choice)
	return nil
}

// recordChoice records each choice once, although the core may retry it.
func (k *Karpenter) recordChoice(choice Choice) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if instance, exists := k.config.Cloud.InstanceByID(path.Base(choice.ProviderID)); exists && !k.chosen[choice] {
		k.chosen[choice], k.firstChosen[instance.Name] = true, cmp.Or(k.firstChosen[instance.Name], k.config.Recorder.Now())
		k.config.Recorder.Record(history.Event{Kind: history.Disruption, By: history.Karpenter, Node: instance.Name, Name: choice.Reason})
	}
}

func (s service) Refusing(refusal Refusal, _ *Nothing) error {
	s.k.mu.Lock()
	defer s.k.mu.Unlock()
	s.k.refusals[refusal.Pod] = refusal.Why
	return nil
}

// Refusal says why the core will launch no node for the pod, or returns "".
func (k *Karpenter) Refusal(pod types.UID) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.refusals[pod]
}
