package karpenter

import (
	"context"
	"encoding/json"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/history"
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

// doomed lists the instances that the message gives up for lost, and says whether it is a spot notice.
func doomed(body string) (ids []string, spot bool) {
	var event struct {
		Type   string `json:"detail-type"`
		Detail struct {
			Instance string `json:"instance-id"`
			State    cloud.State
			Service  string
			Category string `json:"eventTypeCategory"`
			Affected []struct {
				EntityValue string
			} `json:"affectedEntities"`
		}
	}
	if json.Unmarshal([]byte(body), &event) != nil {
		return nil, false
	}
	switch detail := event.Detail; event.Type {
	case "EC2 Spot Instance Interruption Warning":
		return []string{detail.Instance}, true
	case "EC2 Instance State-change Notification":
		switch detail.State {
		case cloud.Stopping, cloud.Stopped, cloud.ShuttingDown, cloud.Terminated:
			ids = []string{detail.Instance}
		}
	case "AWS Health Event":
		for _, entity := range detail.Affected {
			if detail.Service == "EC2" && detail.Category == "scheduledChange" {
				ids = append(ids, entity.EntityValue)
			}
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
