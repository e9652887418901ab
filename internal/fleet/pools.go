package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	nodehelpers "k8s.io/cloud-provider/node/helpers"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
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
		Launch: f.launchForPool, DefaultTags: map[string]string{nth.ManagedTag: "true"}, StatusChecks: wanted.StatusChecks,
	})
	if err != nil {
		return err
	}
	f.serve("Karpenter", func() error { return f.karpenter.Run(f.ctx) })
	f.serve("Karpenter's status checks", func() error { return f.karpenter.CheckStatus(f.ctx) })
	handle := func(queue *cloud.Queue, serves func(nodepool.Pool) bool) {
		f.serve("Karpenter's interruption handling", func() error { return f.karpenter.HandleInterruptions(f.ctx, queue, serves) })
	}
	handlers, exists := f.config.Cloud.Queue(history.HandlerQueue)
	shared := exists && wanted.Interruption == "sharedQueue"
	if shared {
		handle(handlers, func(pool nodepool.Pool) bool { return !pool.AutoMode })
	}
	hasOwn := func(pool nodepool.Pool) bool { return pool.AutoMode || wanted.Interruption != "off" && !shared }
	if pools, _ := readPools(f.config.Scenario); slices.ContainsFunc(pools, hasOwn) {
		stock := cloud.QueueSpec{Name: history.KarpenterQueue, Retention: 5 * time.Minute, Omit: []string{history.Termination, history.Launch}}
		handle(f.config.Cloud.AddQueue(stock), hasOwn)
	}
	return f.applyPools(f.ctx, poolsPath, wanted.Resources)
}

func (f *Fleet) applyPools(ctx context.Context, path string, objects []scenario.Object) error {
	resources, problems := nodepool.Read(f.config.Scenario, path, objects)
	if err := problems.Err(); err != nil {
		return err
	}
	return f.karpenter.Apply(ctx, resources)
}

func (f *Fleet) launchForPool(spec cloud.Spec, labels map[string]string, taints, startupTaints []corev1.Taint) (string, error) {
	wanted := f.config.Scenario.Karpenter
	spec.GracefulShutdown = spec.GracefulShutdown && wanted.GracefulShutdown
	m, err := f.launch(blueprint{spec: spec, labels: labels, taints: slices.Concat(taints, startupTaints), joinDelay: wanted.JoinDelay})
	if err != nil {
		return "", err
	}
	if len(startupTaints) > 0 {
		f.spawn(nil, history.Motion{What: "the startup of " + m.name, Node: m.name, Reach: history.Boots}, func() error { return f.liftTaints(m, startupTaints) })
	}
	return m.name, nil
}

// liftTaints plays the agents that remove a node's startup taints. It waits for Karpenter, which would put them back.
func (f *Fleet) liftTaints(m *machine, taints []corev1.Taint) error {
	if ready, err := f.awaitReady(f.ctx, m.name); !ready {
		return err
	}
	_, err := f.config.Recorder.Await(f.ctx, func(e history.Event) bool {
		return e.Node == m.name && (e.Kind == history.Labelled && e.Name == "karpenter.sh/registered" || e.Kind == history.PoweredOff)
	})
	for _, taint := range taints {
		err = cmp.Or(err, nodehelpers.RemoveTaintOffNode(f.asCloud, m.node.Name, nil, &taint))
	}
	return cluster.IgnoreGone(err)
}

// Refusal says why Karpenter will launch no node for the pod, or returns "".
func (f *Fleet) Refusal(pod types.UID) string {
	if f.karpenter == nil {
		return ""
	}
	return f.karpenter.Refusal(pod)
}
