package karpenter

import (
	"context"
	corev1 "k8s.io/api/core/v1"
	"net/rpc"
	"sigs.k8s.io/karpenter/pkg/events"

	"sigs.k8s.io/controller-runtime/pkg/client"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/operator/injection"

	host "github.com/drainlab/drainlab/internal/fleet/karpenter"
)

// reportingClient tells the harness when the core chooses a node. It does so before the write that acts on
// the choice, so in the history the choice comes before the evictions; a watch could be late.
type reportingClient struct {
	client.Client
	cloud *rpc.Client
}

func (c reportingClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if claim, ok := object.(*v1.NodeClaim); ok && injection.GetControllerName(ctx) == "nodeclaim.expiration" {
		if err := report(c.cloud, claim, "Expired"); err != nil {
			return err
		}
	}
	return c.Client.Delete(ctx, object, options...)
}

func (c reportingClient) Status() client.SubResourceWriter {
	return reportingStatus{c.Client.Status(), c.cloud}
}

type reportingStatus struct {
	client.SubResourceWriter
	cloud *rpc.Client
}

func (s reportingStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if claim, ok := object.(*v1.NodeClaim); ok {
		for _, condition := range claim.Status.Conditions {
			if condition.Type != v1.ConditionTypeDisruptionReason {
				continue
			}
			if err := report(s.cloud, claim, condition.Reason); err != nil {
				return err
			}
		}
	}
	return s.SubResourceWriter.Patch(ctx, object, patch, options...)
}

func report(cloud *rpc.Client, claim *v1.NodeClaim, reason string) error {
	return cloud.Call(host.Disrupting, host.Choice{ProviderID: claim.Status.ProviderID, Reason: reason}, nil)
}

// refusals passes on the core's reasons for launching no node, and drops its other Kubernetes events, which nothing reads.
type refusals struct{ cloud *rpc.Client }

func (r refusals) Publish(published ...events.Event) {
	for _, event := range published {
		if pod, ok := event.InvolvedObject.(*corev1.Pod); ok && (event.Reason == events.FailedScheduling || event.Reason == events.Nominated) {
			refusal := host.Refusal{Pod: pod.UID}
			if event.Reason == events.FailedScheduling {
				refusal.Why = event.Message
			}
			_ = r.cloud.Call(host.Refusing, refusal, nil) // It fails only when the run is over.
		}
	}
}
