package fleet

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// Do plays a step that concerns the cloud, on the nodes with these short names. It returns once the step's
// notices are published, or after a reboot once the machines are back.
func (f *Fleet) Do(ctx context.Context, step scenario.Step, nodes []string) error {
	aws := f.config.Cloud
	each := func(do func(name string) error) error {
		for _, name := range nodes {
			if err := do(name); err != nil {
				return err
			}
		}
		return nil
	}
	if i := slices.IndexFunc(nodes, func(name string) bool { return f.machine(name) == nil }); i >= 0 {
		return fmt.Errorf("there is no instance %s", nodes[i])
	}
	switch {
	case step.SpotInterruption != nil:
		notice := step.SpotInterruption
		return each(func(name string) error {
			return f.interrupt(name, cloud.SpotAction(notice.Action), notice.Deadline, notice.Alone)
		})
	case step.RebalanceRecommendation != nil:
		return each(aws.RecommendRebalance)
	case step.ScheduledMaintenance != nil:
		event := step.ScheduledMaintenance
		if event.OneEvent {
			return aws.ScheduleMaintenance(nodes, event.Code, event.NotBefore)
		}
		return each(func(name string) error { return aws.ScheduleMaintenance([]string{name}, event.Code, event.NotBefore) })
	case step.EndMaintenance != nil:
		return each(func(name string) error {
			return aws.EndMaintenance(name, cloud.MaintenanceState(step.EndMaintenance.State))
		})
	case step.Reboot != nil:
		return f.reboot(ctx, *step.Reboot, nodes)
	case step.StateChange != nil:
		change := step.StateChange
		return each(func(name string) error { return aws.ChangeState(name, cloud.State(change.State), change.Takes) })
	case step.ScaleIn != nil:
		return each(func(name string) error { return f.scaleIn(f.machine(name)) })
	case step.ScaleOut != nil:
		return f.scaleOut(*step.ScaleOut)
	case step.UpdateGroup != nil:
		return f.startUpdate(*step.UpdateGroup)
	case step.UpdateKarpenter != nil && f.karpenter != nil:
		return f.applyPools(ctx, "steps", step.UpdateKarpenter.Resources)
	case step.Drain != nil:
		return f.drainAsOperator(ctx, nodes)
	case step.NoCapacity != nil:
		lack := step.NoCapacity
		shortage := cloud.Shortage{Offering: cloud.Offering{InstanceType: lack.InstanceType, Zone: lack.Zone, CapacityType: lack.CapacityType}}
		if lack.For > 0 {
			shortage.Until = time.Now().Add(lack.For)
		}
		aws.AddShortage(shortage)
		return nil
	case step.Message != nil:
		f.send(*step.Message)
		return nil
	case step.ExpireTokens != nil:
		return each(aws.ExpireTokens)
	}
	return fmt.Errorf("the fleet cannot play %s", step.Verb())
}

func (f *Fleet) interrupt(name string, action cloud.SpotAction, deadline time.Duration, alone bool) error {
	if alone {
		return f.config.Cloud.Interrupt(name, action, deadline)
	}
	return f.config.Cloud.Reclaim(name, action, deadline)
}

func (f *Fleet) reboot(ctx context.Context, reboot scenario.Reboot, nodes []string) error {
	var comebacks []*session
	for _, name := range nodes {
		m := f.machine(name)
		f.mu.Lock()
		comebacks = append(comebacks, m.next)
		f.mu.Unlock()
		if err := f.config.Cloud.Reboot(name, reboot.Downtime); err != nil {
			return err
		}
	}
	for i, s := range comebacks {
		if err := f.awaitComeback(ctx, nodes[i], s); err != nil {
			return err
		}
	}
	return nil
}

// awaitComeback waits for the session to be up, unless the instance ends instead.
func (f *Fleet) awaitComeback(ctx context.Context, name string, s *session) error {
	for {
		_, news := f.config.Recorder.Watch()
		if instance, _ := f.config.Cloud.Instance(name); instance.State != cloud.Running {
			return nil
		}
		select {
		case <-s.up:
			return nil
		case <-news:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-f.ctx.Done():
			return context.Cause(f.ctx)
		}
	}
}

func (f *Fleet) scaleOut(out scenario.ScaleOut) error {
	g := f.groups[out.Group]
	if g == nil {
		return fmt.Errorf("%s is not a group of instances", out.Group)
	}
	for range out.Count {
		if _, err := f.grow(g, math.MaxInt); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) send(message scenario.Message) {
	_, handlers := f.config.Cloud.Queue(history.HandlerQueue)
	_, karpenters := f.config.Cloud.Queue(history.KarpenterQueue)
	switch {
	case !handlers && !karpenters:
	case message.TestNotification != "":
		f.config.Cloud.SendTestNotification(cloud.Via(message.TestNotification))
	default:
		f.config.Cloud.SendRaw(message.Body)
	}
}
