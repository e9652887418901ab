// Package fleet adds and removes nodes: Auto Scaling groups, EKS managed groups, Fargate and Karpenter.
//
// The cloud model decides when an instance lives and dies. The fleet launches instances, runs their
// machines in the cluster, and plays the AWS controllers that react to them.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/karpenter"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// Config is what a fleet needs.
type Config struct {
	Scenario *scenario.Scenario
	Mode     scenario.Mode
	// HandlerNode asks for a node of scenario.HandlerGroup.
	HandlerNode bool
	Seed        uint64
	Cloud       *cloud.Cloud
	Cluster     cluster.Cluster
	// Recorder must also hear from the observer: the fleet reads there when a node turns Ready.
	Recorder *history.Recorder
	Scope    proc.Scope
	// KubeAs gives credentials whose acts are charged to the actor.
	KubeAs func(history.Actor) *rest.Config
}

// Fleet is one run's machines and the controllers that manage them.
type Fleet struct {
	config Config
	// ctx ends with the run, or with the fleet's first failure.
	ctx    context.Context
	cancel context.CancelCauseFunc
	tasks  sync.WaitGroup
	// The clients, the groups and Karpenter do not change after Start.
	asCloud, asEKS, asOperator kubernetes.Interface
	groups                     map[string]*group
	karpenter                  *karpenter.Karpenter
	// starting holds a place for each machine that is starting.
	starting chan struct{}

	// begun is set once the steps have. Until then new nodes come at once, since they stand for ones that were there before.
	begun atomic.Bool

	// mu guards what follows, and the changing fields of groups and machines.
	mu       sync.Mutex
	machines map[string]*machine
	launches map[string]int
	// fargateNodes counts those so far, to give each an address.
	fargateNodes int
	// dying holds the sessions whose power is cut and that have not yet halted.
	dying map[*session]bool
	// chores holds the motion of each task that spawn has begun, and its group.
	chores map[*history.Motion]*group
}

// New returns a fleet that has no machines yet.
func New(config Config) *Fleet {
	const concurrentBoots = 32
	f := &Fleet{
		config: config, groups: map[string]*group{}, starting: make(chan struct{}, concurrentBoots),
		machines: map[string]*machine{}, launches: map[string]int{}, dying: map[*session]bool{}, chores: map[*history.Motion]*group{},
	}
	f.ctx, f.cancel = context.WithCancelCause(context.Background())
	return f
}

// Start makes the queues, the groups and their instances, and returns once the nodes exist. The fleet
// then works in the background until ctx ends or Close is called.
func (f *Fleet) Start(ctx context.Context) (err error) {
	context.AfterFunc(ctx, func() { f.cancel(context.Cause(ctx)) })
	if f.asCloud, err = cluster.NewClient(f.config.KubeAs(history.Cloud)); err != nil {
		return err
	}
	if f.asEKS, err = cluster.NewClient(f.config.KubeAs(history.EKS)); err != nil {
		return err
	}
	if f.asOperator, err = cluster.NewClient(f.config.KubeAs(history.Operator)); err != nil {
		return err
	}
	if queue := f.config.Scenario.Queue; f.config.Mode == scenario.QueueMode {
		f.config.Cloud.AddQueue(cloud.QueueSpec{
			Name: history.HandlerQueue, Delay: queue.Delay, Retention: queue.Retention,
			MaxReceives: queue.MaxReceives, Duplicates: queue.Duplicates, Omit: queue.Omit,
		})
	}
	initial, err := f.addGroups()
	if err != nil {
		return err
	}
	f.tasks.Go(f.followCloud)
	f.serve("the cloud controller", f.controlNodes)
	if slices.ContainsFunc(f.config.Scenario.NodeGroups, scenario.NodeGroup.IsFargate) {
		f.serve("Fargate", f.runFargate)
	}
	if err := f.startKarpenter(); err != nil {
		return err
	}
	for _, m := range initial {
		if err := f.wait(m.first.up); err != nil {
			return err
		}
	}
	return nil
}

// Close stops the controllers. The machines end with their cluster.
func (f *Fleet) Close() {
	f.cancel(nil)
	f.tasks.Wait()
}

// followCloud hands each change to the instance's machine and to its group. Neither may block.
func (f *Fleet) followCloud() {
	for change := range f.config.Cloud.Changes(f.ctx) {
		m := f.machine(change.Instance.Name)
		f.power(m, change)
		if g := f.groups[change.Instance.Group]; g != nil && g.AutoScaled() {
			f.check("Auto Scaling group "+g.Name, f.autoScale(g, m, change))
		}
	}
}

// serve runs a controller in the background, for as long as the run lasts. Its failure ends the run.
func (f *Fleet) serve(what string, task func() error) { f.tasks.Go(func() { f.check(what, task()) }) }

// spawn is serve for a task that ends by itself, and that the run may therefore wait for. g is the group whose launches it waits for, or nil.
func (f *Fleet) spawn(g *group, motion history.Motion, task func() error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.chores[&motion] = g
	f.serve(motion.What, func() error {
		err := task()
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.chores, &motion)
		return err
	})
}

// chore is the motion of a task that can lead to anything, on one node or with "" on any.
func chore(what, node string) history.Motion {
	return history.Motion{What: what, Node: node, Reach: history.Alerts}
}

// Begin says that the steps are about to.
func (f *Fleet) Begin() { f.begun.Store(true) }

// Motions lists all that is under way in the cloud, the fleet and Karpenter.
func (f *Fleet) Motions() []history.Motion {
	var motions []history.Motion
	f.mu.Lock()
	for motion, g := range f.chores {
		if motions = append(motions, *motion); g != nil {
			motions[len(motions)-1].Overdue = g.starved
		}
	}
	f.mu.Unlock()
	slices.SortFunc(motions, func(a, b history.Motion) int { return cmp.Compare(a.What, b.What) })
	motions = append(motions, f.config.Recorder.Motions()...)
	if f.karpenter != nil {
		motions = append(motions, f.karpenter.Motions()...)
	}
	for i, m := range motions {
		// A successor that must pass a launch hook can be ended in its turn.
		if name, _, _ := scenario.SplitNodeName(m.Node); m.Reach >= history.Halts && f.groups[name] != nil && f.groups[name].LaunchHook != nil {
			motions[i].Node, motions[i].Reach = "", history.Alerts
		}
	}
	return motions
}

// check records a background failure, unless the fleet is being stopped, which fails whatever is under way.
func (f *Fleet) check(what string, err error) {
	if err == nil || f.ctx.Err() != nil {
		return
	}
	err = fmt.Errorf("%s: %w", what, err)
	f.config.Recorder.Record(history.Event{Kind: history.HarnessError, Text: err.Error()})
	f.cancel(err)
}

func (f *Fleet) wait(done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	}
}

// awaitReady waits until the node has turned Ready, and reports false if its machine stopped first.
func (f *Fleet) awaitReady(ctx context.Context, name string) (bool, error) {
	event, err := f.config.Recorder.Await(ctx, func(e history.Event) bool {
		return e.Node == name && (e.Kind == history.NodeReady || e.Kind == history.PoweredOff)
	})
	return event.Kind == history.NodeReady, err
}
