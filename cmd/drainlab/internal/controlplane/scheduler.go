package controlplane

import (
	"context"
	"fmt"
	"runtime"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/kubernetes/pkg/scheduler"
)

// startScheduler returns once the scheduler, with its default profile, takes pods. It stands in for Setup:
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/cmd/kube-scheduler/app/server.go#L416
func startScheduler(ctx context.Context, admin *rest.Config) error {
	hold := &bindHold{tainted: map[types.UID]bool{}}
	admin.Wrap(before(hold.hold))
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return err
	}
	informers := scheduler.NewInformerFactory(client, 0)
	if err := informers.Core().V1().Nodes().Informer().SetTransform(hold.saw); err != nil {
		return err
	}
	// Its events would be one more write for each pod, and say nothing that the pod's conditions do not.
	noEvents := func(string) events.EventRecorder { return &events.FakeRecorder{} }
	s, err := scheduler.New(ctx, client, informers, nil, noEvents, scheduler.WithKubeConfig(admin),
		scheduler.WithParallelism(int32(runtime.GOMAXPROCS(0))),
		// It always compares at least 100 nodes, so only a cluster far larger than kind's sees a difference.
		// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/scheduler/schedule_one.go#L56
		scheduler.WithPercentageOfNodesToScore(new(int32(1))))
	if err != nil {
		return fmt.Errorf("scheduler: %w", err)
	}
	if err := startInformers(ctx, informers); err != nil {
		return err
	}
	if err := s.WaitForHandlersSync(ctx); err != nil {
		return err
	}
	go s.Run(ctx)
	return nil
}
