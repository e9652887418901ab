package fleet

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/karpenter"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const poolsPath = "karpenter.resources"

// readPools reads every version of every pool that the scenario holds, at the start or in a step.
func readPools(s *scenario.Scenario) (pools []nodepool.Pool, problems scenario.Problems) {
	read := func(path string, objects []scenario.Object) {
		resources, found := nodepool.Read(s, path, objects)
		pools, problems = append(pools, resources.Pools...), append(problems, found...)
	}
	if s.Karpenter != nil {
		read(poolsPath, s.Karpenter.Resources)
	}
	for i, step := range s.Steps {
		if step.UpdateKarpenter != nil {
			read(fmt.Sprintf("steps[%d].updateKarpenter.resources", i), step.UpdateKarpenter.Resources)
		}
	}
	return pools, problems
}

// startKarpenter returns once the scenario's pools, if it has any, can launch nodes.
func (f *Fleet) startKarpenter() (err error) {
	wanted := f.config.Scenario.Karpenter
	if wanted == nil {
		return nil
	}
	f.karpenter, err = karpenter.New(karpenter.Config{
		Cloud: f.config.Cloud, Recorder: f.config.Recorder, Scope: f.config.Scope, Kube: f.config.KubeAs(history.Karpenter),
		Launch: f.launchForPool, DefaultTags: map[string]string{nth.ManagedTag: "true"},
	})
	if err != nil {
		return err
	}
	f.serve("Karpenter", func() error { return f.karpenter.Run(f.ctx) })
	if wanted.Interruption != "off" {
		queue := f.interruptionQueue(wanted.Interruption == "sharedQueue")
		f.serve("Karpenter's interruption handling", func() error { return f.karpenter.HandleInterruptions(f.ctx, queue) })
	}
	return f.applyPools(f.ctx, poolsPath, wanted.Resources)
}

// interruptionQueue is the handler's if that exists and is shared, and otherwise Karpenter's stock queue.
func (f *Fleet) interruptionQueue(shared bool) *cloud.Queue {
	if queue, exists := f.config.Cloud.Queue(history.HandlerQueue); shared && exists {
		return queue
	}
	return f.config.Cloud.AddQueue(cloud.QueueSpec{
		Name: history.KarpenterQueue, Retention: 5 * time.Minute, Omit: []string{history.Termination, history.Launch},
	})
}

func (f *Fleet) applyPools(ctx context.Context, path string, objects []scenario.Object) error {
	resources, problems := nodepool.Read(f.config.Scenario, path, objects)
	if err := problems.Err(); err != nil {
		return err
	}
	return f.karpenter.Apply(ctx, resources)
}

func (f *Fleet) launchForPool(spec cloud.Spec, labels map[string]string, taints []corev1.Taint) (string, error) {
	m, err := f.launch(blueprint{spec: spec, labels: labels, taints: taints})
	if err != nil {
		return "", err
	}
	return m.name, nil
}

// Refusal says why Karpenter will launch no node for the pod, or returns "".
func (f *Fleet) Refusal(pod types.UID) string {
	if f.karpenter == nil {
		return ""
	}
	return f.karpenter.Refusal(pod)
}
