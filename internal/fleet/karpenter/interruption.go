package karpenter

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/eventbridge"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// avoidance is how long Karpenter keeps off a spot offering that it was warned about.
const avoidance = 3 * time.Minute

// HandleInterruptions is native interruption handling, which lives in Karpenter's AWS provider and not in
// its core. Like that provider, it deletes every message that it has seen, whoever the message is for.
func (k *Karpenter) HandleInterruptions(ctx context.Context, queue *cloud.Queue) error {
	options := cloud.ReceiveOptions{Max: 10, Wait: 20 * time.Second, Visibility: 20 * time.Second}
	for ctx.Err() == nil {
		for _, message := range queue.Receive(ctx, history.Karpenter, options) {
			ids, spot := doomed(message.Body)
			for _, id := range ids {
				if err := k.interrupt(ctx, id, spot); err != nil {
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
func (k *Karpenter) interrupt(ctx context.Context, id string, spot bool) error {
	instance, _ := k.config.Cloud.InstanceByID(id)
	k.mu.Lock()
	launched, own := k.launched[instance.Name]
	if own && spot {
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
