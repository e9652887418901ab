package karpenter

import (
	"cmp"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/harness/history"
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
	class := k.classes[request.Class]
	own := labels.Set{nodepool.PoolLabel: request.Pool, "karpenter.sh/nodeclaim": request.Claim}
	nodeLabels := request.Labels
	if k.pools[request.Pool].Provisioner {
		nodeLabels = labels.Merge(nodeLabels, labels.Set{nodepool.ProvisionerLabel: request.Pool})
	}
	name, err := k.config.Launch(cloud.Spec{
		Group: request.Pool, Type: request.InstanceType, Zone: request.Zone, CapacityType: request.CapacityType,
		Tags: labels.Merge(class.Tags, own), Tokens: cloud.TokensRequired,
	}, nodeLabels, request.Taints)
	if err != nil {
		return err
	}
	instance, _ := k.config.Cloud.Instance(name)
	*launched = Instance{LaunchRequest: request, ProviderID: instance.ProviderID(), AMI: class.AMI, ClassHash: class.Hash()}
	k.launched[name] = *launched
	return nil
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

func (s service) Unavailable(_ Nothing, list *[]Offering) error {
	s.k.mu.Lock()
	defer s.k.mu.Unlock()
	for offering, until := range s.k.avoided {
		if time.Now().Before(until) {
			*list = append(*list, offering)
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
