package observe

import (
	"context"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

// WatchEndpoints follows the EndpointSlices of the workloads' services until ctx ends.
func (o *Observer) WatchEndpoints(ctx context.Context, client kubernetes.Interface) {
	cluster.FollowIn(ctx, client.DiscoveryV1().RESTClient(), "endpointslices", func(slice *discoveryv1.EndpointSlice, gone bool) {
		o.update(func() { o.sawEndpoints(slice, gone) })
	})
}

func (o *Observer) sawEndpoints(slice *discoveryv1.EndpointSlice, gone bool) {
	if slice.Labels[cluster.WorkloadLabel] == "" {
		return
	}
	var ready []types.UID
	for _, endpoint := range slice.Endpoints {
		if !gone && endpoint.TargetRef != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
			ready = append(ready, endpoint.TargetRef.UID)
		}
	}
	before := o.endpoints[slice.UID]
	o.endpoints[slice.UID] = ready
	change := func(in, notIn []types.UID, by, decisive int, kind history.Kind) {
		for _, uid := range in {
			if slices.Contains(notIn, uid) {
				continue
			}
			if pod := o.placed(uid); pod != nil {
				if pod.listings += by; pod.listings == decisive {
					o.recordPod(pod, history.Event{Kind: kind})
				}
			}
		}
	}
	change(ready, before, +1, 1, history.EndpointAdded)
	change(before, ready, -1, 0, history.EndpointRemoved)
}

// Listed reports that the pod is a ready endpoint.
func (o *Observer) Listed(pod types.UID) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.pods[pod] != nil && o.pods[pod].listings > 0
}
