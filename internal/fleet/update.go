package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// updateFailure is an update's own verdict, as opposed to a failure of the harness.
type updateFailure struct{ code, node string }

func (e updateFailure) Error() string { return e.code + " on " + e.node }

// startUpdate points the group at its new template, and replaces or deletes its nodes in the background.
func (f *Fleet) startUpdate(update scenario.UpdateGroup) error {
	g := f.groups[update.Group]
	f.mu.Lock()
	before, busy, old := g.template, g.updating, slices.Clone(g.members)
	g.updating, g.template = true, before.updated(update)
	whole := g.template.replaces(before)
	f.mu.Unlock()
	if busy {
		return fmt.Errorf("%s is still being updated; await its groupUpdate event first", g.Name)
	}
	status := history.Event{Kind: history.GroupUpdate, By: history.Cloud, Name: g.Name, Value: "InProgress"}
	if g.Type == scenario.Managed {
		status.By = history.EKS
	}
	f.config.Recorder.Record(status)
	f.spawn(g, chore("the update of "+g.Name, ""), func() (err error) {
		switch {
		case update.Delete:
			err = f.deleteAll(old)
		case g.Type != scenario.Managed:
			err = f.refresh(g, old, update)
		case whole:
			err = f.replaceGroup(g, old)
		default:
			err = f.roll(g, old, update.Force)
		}
		if status.Value = "Successful"; errors.As(err, &updateFailure{}) {
			status.Value, status.Text = "Failed", err.Error()
		} else if err != nil {
			return err
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		g.updating = false
		f.config.Recorder.Record(status)
		return nil
	})
	return nil
}

// deleteAll terminates the machines at once, and waits for their end.
func (f *Fleet) deleteAll(machines []*machine) (err error) {
	for _, m := range machines {
		f.mu.Lock()
		m.doomed = true
		f.mu.Unlock()
		err = cmp.Or(err, f.scaleIn(m))
	}
	for _, m := range machines {
		err = cmp.Or(err, f.awaitEnd(f.ctx, m))
	}
	return err
}

// replaceGroup makes a new managed group and then deletes the old one, as CloudFormation does.
func (f *Fleet) replaceGroup(g *group, old []*machine) error {
	if err := f.surge(g, old, nil); err != nil {
		return err
	}
	return f.deleteAll(old)
}

// refresh is an instance refresh: https://docs.aws.amazon.com/autoscaling/ec2/userguide/asg-instance-refresh.html
func (f *Fleet) refresh(g *group, old []*machine, update scenario.UpdateGroup) error {
	first, extra := refreshBatch(len(old), update)
	for batch := range slices.Chunk(old, first+extra) {
		var replacing errgroup.Group
		for i, m := range batch {
			var err error
			if i < len(batch)-extra {
				err = f.terminateAndReplace(g, m)
			} else {
				_, err = f.replace(g, m)
			}
			replacing.Go(func() error { return cmp.Or(err, f.handOver(g, m, update.Warmup), f.awaitEnd(f.ctx, m)) })
		}
		if err := replacing.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// refreshBatch is how many instances at a time go before their successors come, and how many after.
func refreshBatch(size int, update scenario.UpdateGroup) (first, extra int) {
	share := func(percent int) int { return (size*percent + 99) / 100 }
	first, extra = size-share(update.MinHealthy), share(update.MaxHealthy)-size
	if extra == 0 {
		first = max(first, 1)
	}
	return first, extra
}

// roll replaces a managed group's instances: a surge first, then so many at a time.
func (f *Fleet) roll(g *group, old []*machine, force bool) error {
	random := rand.New(rand.NewPCG(f.config.Seed, uint64(crc32.ChecksumIEEE([]byte(g.Name)))))
	random.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
	var zones []string
	for _, m := range old {
		zones = append(zones, m.zone)
	}
	zones = slices.Compact(slices.Sorted(slices.Values(zones)))
	// The extra instances take the places of the old ones that go last, so the group has the room throughout and ends at its first size.
	if err := f.surge(g, old[len(old)-surgeSize(g.NodeGroup, len(old), len(zones)):], zones); err != nil {
		return err
	}
	for _, m := range old {
		patch := fmt.Sprintf(`{"metadata":{"labels":{%q:"true"}},"spec":{"unschedulable":true}}`, corev1.LabelNodeExcludeBalancers)
		if err := patchNode(f.ctx, f.asEKS, m, patch); err != nil {
			return err
		}
	}
	retiring, ctx := errgroup.WithContext(f.ctx)
	retiring.SetLimit(maxUnavailable(g.NodeGroup, len(old)))
	for _, m := range old {
		retiring.Go(func() error { return f.retire(ctx, g, m, force) })
	}
	return retiring.Wait()
}

// surge launches the machines' successors, in the zones in turn if any are given, and waits for their nodes.
func (f *Fleet) surge(g *group, old []*machine, zones []string) error {
	var replaced []*machine
	for i, m := range old {
		var zone []string
		if zones != nil {
			zone = []string{zones[i%len(zones)]}
		}
		if fresh, err := f.replace(g, m, zone...); err != nil {
			return err
		} else if fresh {
			replaced = append(replaced, m)
		}
	}
	const joinLimit = 15 * time.Minute
	ctx, cancel := context.WithTimeout(f.ctx, joinLimit)
	defer cancel()
	for _, m := range replaced {
		name, ready := "the successor of "+m.name, false
		select {
		case <-m.successor.filled:
			if fresh := m.successor.machine; fresh != nil {
				name = fresh.name
				ready, _ = f.awaitReady(ctx, name)
			}
		case <-ctx.Done():
		}
		if !ready && f.ctx.Err() == nil {
			return updateFailure{"NodeCreationFailure", name}
		}
	}
	return f.ctx.Err()
}

// retire drains an old node and waits for its instance to end.
func (f *Fleet) retire(ctx context.Context, g *group, m *machine, force bool) error {
	err := f.drain(ctx, f.asEKS, m, g.DrainTimeout, evict)
	if errors.Is(err, errPodsRemain) && force {
		err = f.drain(ctx, f.asEKS, m, scenario.MaxDuration, deletePod)
	}
	if errors.Is(err, errPodsRemain) {
		return updateFailure{"PodEvictionFailure", m.name}
	}
	if err != nil {
		return err
	}
	if err := clock.Sleep(ctx, g.TerminateDelay); err != nil {
		return err
	}
	if err := f.config.Cloud.ScaleIn(m.name); err != nil {
		return err
	}
	return f.awaitEnd(ctx, m)
}

func (f *Fleet) awaitEnd(ctx context.Context, m *machine) error {
	_, err := f.config.Recorder.Await(ctx, func(e history.Event) bool {
		return e.Kind == history.InstanceState && e.Node == m.name && e.Name == string(cloud.Terminated)
	})
	return err
}

// maxUnavailable is how many of so many nodes an update drains at once.
func maxUnavailable(g scenario.NodeGroup, nodes int) int {
	amount := intstr.Parse(string(g.MaxUnavailable))
	count, _ := intstr.GetScaledValueFromIntOrPercent(&amount, nodes, true) // The parser took only counts and percentages.
	return max(count, 1)
}

// surgeSize gives each zone in use a new node, and each of the first drains somewhere to go.
func surgeSize(g scenario.NodeGroup, nodes, zones int) int {
	return min(nodes, max(zones, maxUnavailable(g, nodes)))
}
