package karpenter

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/eventbridge"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// avoidance is how long Karpenter keeps off a spot offering that it was warned about.
const avoidance = 3 * time.Minute

// HandleInterruptions is native interruption handling, which lives in Karpenter's AWS provider and not in
// its core. Like that provider, it deletes every message that it has seen, whoever the message is for.
// It acts only for the pools that it serves.
func (k *Karpenter) HandleInterruptions(ctx context.Context, queue *cloud.Queue, serves func(nodepool.Pool) bool) error {
	options := cloud.ReceiveOptions{Max: 10, Wait: 20 * time.Second, Visibility: 20 * time.Second}
	for ctx.Err() == nil {
		for _, message := range queue.Receive(ctx, history.Karpenter, options) {
			ids, spot := doomed(message.Body)
			for _, id := range ids {
				if err := k.interrupt(ctx, id, spot, serves); err != nil {
					return err
				}
			}
			if err := queue.Delete(history.Karpenter, message.Receipt); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckStatus replaces nodes that have a scheduled event, with a queue or without one:
// https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/pkg/controllers/interruption/instancestatus_controller.go
func (k *Karpenter) CheckStatus(ctx context.Context) error {
	for clock.Sleep(ctx, time.Minute) == nil {
		for _, instance := range k.config.Cloud.Instances() {
			if !k.isScheduled(instance.Name) {
				continue
			}
			if err := k.interrupt(ctx, instance.ID, false, func(pool nodepool.Pool) bool { return !pool.Old }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *Karpenter) isScheduled(name string) bool {
	return k.config.StatusChecks && slices.ContainsFunc(k.config.Cloud.Fetch(name, "").Maintenance, func(m cloud.Maintenance) bool { return m.State == cloud.Active })
}

// doomed lists the instances that the message says are ending, and says whether it is a spot notice.
func doomed(body string) (ids []string, spot bool) {
	event, ok := eventbridge.Read(body)
	ending := []cloud.State{cloud.Stopping, cloud.Stopped, cloud.ShuttingDown, cloud.Terminated}
	switch detail := event.Detail; {
	case !ok:
	case event.Is(history.SpotInterruption):
		return []string{detail.InstanceID}, true
	case event.Is(history.StateChange) && slices.Contains(ending, cloud.State(detail.State)):
		ids = []string{detail.InstanceID}
	case event.Is(history.ScheduledMaintenance) && detail.SchedulesEC2():
		for _, entity := range detail.Affected {
			ids = append(ids, entity.Value)
		}
	}
	return ids, false
}

// interrupt deletes the instance's NodeClaim, if it has one that is not already going.
func (k *Karpenter) interrupt(ctx context.Context, id string, spot bool, serves func(nodepool.Pool) bool) error {
	instance, _ := k.config.Cloud.InstanceByID(id)
	k.mu.Lock()
	launched, own := k.launched[instance.Name]
	if own = own && serves(k.pools[launched.Pool]); own && spot {
		k.avoided[launched.Offering] = time.Now().Add(avoidance)
	}
	k.mu.Unlock()
	if !own {
		return nil
	}
	claim, err := k.objects.Resource(claims).Get(ctx, launched.Claim, metav1.GetOptions{})
	if err == nil && claim.GetDeletionTimestamp() == nil {
		k.recordChoice(Choice{ProviderID: launched.ProviderID, Reason: "Interrupted"})
		err = k.objects.Resource(claims).Delete(ctx, launched.Claim, metav1.DeleteOptions{})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
