package fleet

import (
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

// startUpdate points the group at its new template, and replaces its nodes in the background.
func (f *Fleet) startUpdate(update scenario.UpdateGroup) error {
	g := f.groups[update.Group]
	if g == nil || g.Type != scenario.Managed {
		return fmt.Errorf("%s is not a managed group", update.Group)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if g.updating {
		return fmt.Errorf("EKS is still updating %s; await its groupUpdate event first", g.Name)
	}
	g.updating, g.template = true, g.template.updated(update)
	var old []cloud.Instance
	for _, instance := range f.config.Cloud.Instances() {
		if instance.Group == g.Name && !f.machines[instance.Name].released {
			old = append(old, instance)
		}
	}
	status := history.Event{Kind: history.GroupUpdate, By: history.EKS, Name: g.Name, Value: "InProgress"}
	f.config.Recorder.Record(status)

	f.spawn("the update of "+g.Name, "", func() error {
		status.Value = "Successful"
		if err := f.roll(g, old, update.Force); errors.As(err, &updateFailure{}) {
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

// roll replaces the old instances: a surge first, then so many at a time.
func (f *Fleet) roll(g *group, old []cloud.Instance, force bool) error {
	random := rand.New(rand.NewPCG(f.config.Seed, uint64(crc32.ChecksumIEEE([]byte(g.Name)))))
	random.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
	if err := f.surge(g, old); err != nil {
		return err
	}
	for _, instance := range old {
		patch := fmt.Sprintf(`{"metadata":{"labels":{%q:"true"}},"spec":{"unschedulable":true}}`, corev1.LabelNodeExcludeBalancers)
		if err := f.patchAsEKS(f.ctx, f.machine(instance.Name), patch); err != nil {
			return err
		}
	}
	retiring, ctx := errgroup.WithContext(f.ctx)
	retiring.SetLimit(maxUnavailable(g.NodeGroup, len(old)))
	for _, instance := range old {
		retiring.Go(func() error { return f.retire(ctx, g, f.machine(instance.Name), force) })
	}
	return retiring.Wait()
}

// surge launches the extra instances and waits for their nodes. They take the places of the old ones that
// go last, so the group has the extra room throughout and ends at its first size.
func (f *Fleet) surge(g *group, old []cloud.Instance) error {
	var zones []string
	for _, instance := range old {
		zones = append(zones, instance.Zone)
	}
	zones = slices.Compact(slices.Sorted(slices.Values(zones)))
	var fresh []*machine
	for i, instance := range old[len(old)-surgeSize(g.NodeGroup, len(old), len(zones)):] {
		if !f.release(f.machine(instance.Name)) {
			continue
		}
		b := f.blueprint(g)
		b.spec.Zone = zones[i%len(zones)]
		m, err := f.launch(b)
		if err != nil {
			return err
		}
		fresh = append(fresh, m)
	}
	const joinLimit = 15 * time.Minute
	ctx, cancel := context.WithTimeout(f.ctx, joinLimit)
	defer cancel()
	for _, m := range fresh {
		if ready, _ := f.awaitReady(ctx, m.name); !ready && f.ctx.Err() == nil {
			return updateFailure{"NodeCreationFailure", m.name}
		}
	}
	return f.ctx.Err()
}

// retire drains an old node and waits for its instance to end.
func (f *Fleet) retire(ctx context.Context, g *group, m *machine, force bool) error {
	err := f.drain(ctx, m, g.DrainTimeout, f.evict)
	if errors.Is(err, errPodsRemain) && force {
		err = f.drain(ctx, m, scenario.MaxDuration, f.deletePod)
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
	_, err = f.config.Recorder.Await(ctx, func(e history.Event) bool {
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
