package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/engine/kubeproxy"
	"github.com/drainlab/drainlab/internal/engine/observe"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/internal/fleet"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/internal/timeskip"
	"github.com/drainlab/drainlab/mocks"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// world is everything that one run brings up.
type world struct {
	Spec
	recorder *history.Recorder
	follower check.Follower
	observer *observe.Observer
	faults   *fault.Set
	cloud    *cloud.Cloud
	cluster  cluster.Cluster
	// client is the harness's own; operator's acts are recorded as the scenario's.
	client, operator kubernetes.Interface
	creator          *resources.Resources
	mocks            *mocks.Server
	proxy            *kubeproxy.Proxy
	fleet            *fleet.Fleet
	// installed holds the handler's objects and those of the workloads, so far.
	installed []runtime.Object
	workloads []scenario.Workload
	// release holds the objects of the handler's latest install.
	release []runtime.Object
	// budgets holds those of the manifests.
	budgets []*policyv1.PodDisruptionBudget

	phase   string
	cancel  context.CancelFunc
	closers []func()
}

// newWorld returns a context that ends early if any part of the harness records a failure.
func newWorld(ctx context.Context, spec Spec) (context.Context, *world) {
	recorder := history.NewRecorder()
	w := &world{Spec: spec, recorder: recorder, observer: observe.New(recorder), faults: fault.NewSet(recorder)}
	w.follower.Scenario = spec.Scenario
	ctx, w.cancel = context.WithCancel(ctx)
	go func() {
		_, _ = recorder.Await(ctx, func(e history.Event) bool { return e.Kind == history.HarnessError })
		w.cancel()
	}()
	return ctx, w
}

func (w *world) progress(phase string) {
	if w.Progress != nil && phase != w.phase {
		w.phase = phase
		w.Progress(phase)
	}
}

// fail records a failure of the harness, unless the run was already being stopped.
func (w *world) fail(ctx context.Context, doing string, err error) {
	if ctx.Err() != nil {
		return
	}
	// A dying control plane fails calls a moment before its exit is noticed, and the exit says more.
	const noticeDeath = 500 * time.Millisecond
	if w.cluster == nil || clock.Sleep(ctx, noticeDeath) == nil {
		w.recorder.Record(history.Event{Kind: history.HarnessError, Text: fmt.Sprintf("%s: %v", doing, err)})
	}
}

func (w *world) finish() []history.Event {
	w.recorder.Close()
	timeskip.Stop()
	return w.recorder.Events()
}

func (w *world) onClose(closer func()) { w.closers = append(w.closers, closer) }

func (w *world) close() {
	w.cancel()
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
}

func (s Spec) ownNode() bool { return s.Install != nil && s.Install.OwnNode }

// Needs is what the run asks of a cluster.
func (s Spec) Needs() cluster.Needs {
	needs := cluster.Needs{Nodes: fleet.Peak(s.Scenario, s.ownNode()), HandlerEnv: render.ClusterEnv}
	for _, group := range s.Scenario.NodeGroups {
		if s.Mode == scenario.IMDS && !group.IsFargate() && group.InCluster() {
			needs.Handlers += group.Count
		}
	}
	for _, w := range s.Scenario.Workloads {
		needs.Services, needs.Volumes = needs.Services || w.Service != nil, needs.Volumes || w.HasVolumes()
	}
	return needs
}

func (w *world) openCluster(ctx context.Context) error {
	began := history.Event{Kind: history.Began, Attrs: map[string]string{
		"mode": string(w.Mode), "cluster": w.Provider.Name(), "handlerVersion": w.HandlerVersion, "seed": strconv.FormatUint(w.Seed, 10),
		"world": w.World, "clock": history.RealClock,
	}}
	if timeskip.On() {
		began.Attrs["clock"] = history.SkippingClock
	}
	defer w.recorder.Record(began)

	needs := w.Needs()
	needs.Reporter = w.observer
	opened, err := w.Provider.Open(ctx, needs)
	if err != nil {
		return err
	}
	w.cluster = opened
	// The janitor removes whatever a failed Close leaves, and the verdict does not depend on it.
	w.onClose(func() { _ = opened.Close() })
	go func() {
		select {
		case err := <-opened.Failed():
			w.recorder.Record(history.Event{Kind: history.HarnessError, Text: fmt.Sprint(err)})
		case <-ctx.Done():
		}
	}()
	go w.watchOwnPace(ctx)

	if w.client, err = cluster.NewClient(opened.Config()); err != nil {
		return err
	}
	version, err := w.client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	began.Attrs["kubernetesVersion"] = version.GitVersion
	return nil
}

// watchOwnPace records when this process gets no CPU, so that no handler is blamed for the delay.
func (w *world) watchOwnPace(ctx context.Context) {
	const beat = 50 * time.Millisecond
	for ctx.Err() == nil {
		before := timeskip.RealNow()
		timeskip.RealSleep(beat)
		w.recorder.RecordStall("harness", timeskip.RealNow()-before-beat)
	}
}

func (w *world) startMocks(ctx context.Context) (err error) {
	w.cloud = cloud.New(w.recorder, w.Seed, fleet.Zones(w.Scenario)...)
	w.onClose(w.cloud.Close)
	listen, dial := w.cluster.HostIP()
	if w.mocks, err = mocks.Serve(mocks.Config{Listen: listen, Dial: dial, Cloud: w.cloud, Recorder: w.recorder, Faults: w.faults}); err != nil {
		return err
	}
	w.proxy, err = kubeproxy.Start(kubeproxy.Config{
		Upstream: w.cluster.Config(), Listen: listen, Dial: dial, Recorder: w.recorder, Observer: w.observer, Faults: w.faults,
	})
	// The mocks and the proxy outlive the cluster: a freed port could go to another run while our handler still calls it.
	w.closers = slices.Insert(w.closers, 0, func() {
		_ = w.mocks.Close()
		if w.proxy != nil {
			_ = w.proxy.Close()
		}
	})
	if err != nil {
		return err
	}
	w.operator, err = cluster.NewClient(w.proxy.As(history.Operator))
	return errors.Join(err, w.observer.Watch(ctx, w.client))
}

func (w *world) startNodes(ctx context.Context) error {
	w.fleet = fleet.New(fleet.Config{
		Scenario: w.Scenario, Mode: w.Mode, HandlerNode: w.ownNode(), Seed: w.Seed,
		Cloud: w.cloud, Cluster: w.cluster, Recorder: w.recorder, Scope: w.Scope, KubeAs: w.proxy.As,
	})
	w.follower.Motions = w.fleet.Motions
	w.onClose(w.fleet.Close)
	defer time.AfterFunc(setupTimeout, func() { w.fail(ctx, "starting the nodes", fmt.Errorf("gave up after %s", setupTimeout)) }).Stop()
	if err := w.fleet.Start(ctx); err != nil {
		return err
	}
	return w.awaitNodes(ctx)
}

func (w *world) addresses() map[string]string {
	return map[string]string{
		"imds": w.mocks.IMDSURL(nth.NodeNameEnv), "aws": w.mocks.AWSURL("you"), "queue": w.mocks.QueueURL(), "webhook": w.mocks.WebhookURL(),
	}
}
