package cloud_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func graceful(name string) cloud.Spec {
	spec := spot(name)
	spec.GracefulShutdown = true
	return spec
}

func TestASpotNoticeEndsTheInstanceAtItsDeadline(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		w.launch(spot("a"))
		w.launch(spot("bystander"))
		w.must(w.Interrupt("a", cloud.SpotTerminate, 2*time.Minute))
		w.pass(time.Hour)
		w.wantEvents([]history.Kind{history.Notice, history.MessageSent, history.InstanceState},
			"0s notice spotInterruption terminate on a by cloud deadline in 2m0s",
			"0s messageSent spotInterruption handler on a by cloud",
			"2m0s instanceState shutting-down on a by cloud",
			"2m0s notice stateChange shutting-down on a by cloud",
			"2m0s messageSent stateChange handler on a by cloud",
			"2m0s instanceState terminated on a by cloud",
			"2m0s notice stateChange terminated on a by cloud",
			"2m0s messageSent stateChange handler on a by cloud")
		w.wantChanges(cloud.Boot, cloud.Boot, cloud.Interrupted, cloud.CutOff)
	})
}

func TestTheEarlierOfTwoSpotDeadlinesStands(t *testing.T) {
	inWorld(t, func(w *world) {
		w.launch(spot("a"))
		for _, deadline := range []time.Duration{time.Minute, 30 * time.Second, 2 * time.Minute} {
			w.must(w.Interrupt("a", cloud.SpotTerminate, deadline))
		}
		if span := w.events(history.Notice)[2].Span; span != 30*time.Second {
			t.Errorf("the last notice has the span %v", span)
		}
		w.pass(time.Hour)
		w.wantStates("30s shutting-down", "30s terminated")
	})
}

func TestAGoneInstanceGetsOnlyTheMessage(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue, Omit: []string{history.StateChange}})
		w.launch(spot("a"))
		w.must(w.ChangeState("a", cloud.Stopping, 0))
		w.must(w.Interrupt("a", cloud.SpotTerminate, time.Minute))
		w.must(w.RecommendRebalance("a"))
		w.pass(time.Hour)
		w.wantEvents([]history.Kind{history.MessageSent},
			"0s messageSent spotInterruption handler on a by cloud", "0s messageSent rebalanceRecommendation handler on a by cloud")
		w.wantStates("0s stopping", "0s stopped")
		w.wantChanges(cloud.Boot, cloud.CutOff)
	})
}

func TestAGracefulShutdownLastsUntilTheMachineHaltsOrTheLimit(t *testing.T) {
	for haltsAfter, want := range map[time.Duration]string{20 * time.Second: "20s terminated", time.Hour: "3m10s terminated"} {
		inWorld(t, func(w *world) {
			w.launch(graceful("a"))
			w.must(w.Interrupt("a", cloud.SpotTerminate, 10*time.Second))
			w.pass(haltsAfter)
			w.Halted("a")
			w.pass(time.Hour)
			w.wantStates("10s shutting-down", want)
			w.wantChanges(cloud.Boot, cloud.Interrupted, cloud.ShutDown, cloud.CutOff)
		})
	}
}

func TestAStopVoidsTheSpotNotice(t *testing.T) {
	inWorld(t, func(w *world) {
		w.launch(spot("a"))
		w.must(w.Interrupt("a", cloud.SpotStop, 2*time.Minute))
		w.must(w.ChangeState("a", cloud.Stopping, 30*time.Second))
		w.pass(time.Minute)
		w.must(w.ChangeState("a", cloud.Running, 0))
		w.pass(time.Hour)
		w.wantStates("0s stopping", "30s stopped", "1m0s running")
		w.wantChanges(cloud.Boot, cloud.Interrupted, cloud.CutOff, cloud.Boot)
		if notice := w.Fetch("a", history.SpotInterruption).Spot; !notice.Time.IsZero() || len(w.events(history.NoticeFetched)) > 0 {
			t.Errorf("the restarted instance still has %v", notice)
		}
	})
}

func TestARebootWaitsForTheMachineAndCompletesOnlyRebootEvents(t *testing.T) {
	inWorld(t, func(w *world) {
		w.launch(spot("a"))
		w.must(w.ScheduleMaintenance([]string{"a"}, "system-reboot", time.Hour))
		w.must(w.ScheduleMaintenance([]string{"a"}, "instance-stop", time.Hour))
		w.must(w.Reboot("a", 2*time.Second))
		w.pass(10 * time.Second)
		w.wantChanges(cloud.Boot, cloud.CutOff)
		w.Halted("a")
		w.pass(time.Hour)
		w.wantChanges(cloud.Boot, cloud.CutOff, cloud.Boot, cloud.MaintenanceDue)
		w.wantEvents([]history.Kind{history.NoticeWithdrawn, history.InstanceState}, "12s noticeWithdrawn scheduledMaintenance completed on a by cloud")
	})
}

func TestCloseStopsTheTimers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue, Retention: time.Minute})
		w.AddGroup(cloud.Group{Name: "spot", TerminateHook: hook(cloud.Continue)})
		w.launch(spot("a"))
		w.must(w.Interrupt("a", cloud.SpotTerminate, time.Minute))
		w.Close()
		w.must(w.ScaleIn("a"))
		w.pass(time.Hour)
		w.wantEvents([]history.Kind{history.InstanceState, history.MessageExpired, history.HookTimedOut})
	})
}

// Whatever happens in whatever order, the subscriber's view of a machine stays coherent.
func TestRandomOperationsKeepTheMachineCoherent(t *testing.T) {
	for seed := range uint64(300) {
		inWorld(t, func(w *world) {
			random := rand.New(rand.NewPCG(seed, 0))
			span := func() time.Duration { return time.Duration(random.IntN(4)) * 40 * time.Second }
			w.AddGroup(cloud.Group{Name: "spot", TerminateHook: hook(cloud.Continue), LaunchHook: hook(cloud.Continue)})
			w.launch(cloud.Spec{Name: "a", Group: "spot", CapacityType: cloud.Spot, GracefulShutdown: seed%2 == 0})
			// Some of these are refused in some states, which is part of what is tried.
			operations := []func() error{
				func() error { return w.Interrupt("a", cloud.SpotStop, span()) },
				func() error { return w.ChangeState("a", cloud.Stopping, span()) },
				func() error { return w.ChangeState("a", cloud.Running, 0) },
				func() error { return w.Reboot("a", span()) },
				func() error { w.Halted("a"); return nil },
				func() error { w.pass(span()); return nil },
			}
			for step := range 30 {
				if step == 22 {
					operations = append(operations, func() error { return w.Interrupt("a", cloud.SpotTerminate, span()) })
					w.must(w.ScaleIn("a"))
				}
				_ = operations[random.IntN(len(operations))]()
			}
			w.pass(time.Hour)
			if err := coherent(w.changes, seed%2 == 0); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		})
	}
}

func coherent(changes []cloud.Change, graceful bool) error {
	nextPower := map[cloud.ChangeKind]cloud.ChangeKind{cloud.CutOff: cloud.Boot, cloud.Boot: cloud.CutOff}
	if graceful {
		nextPower[cloud.Boot], nextPower[cloud.ShutDown] = cloud.ShutDown, cloud.CutOff
	}
	nextStates := map[cloud.State][]cloud.State{
		"":                 {cloud.Running},
		cloud.Running:      {cloud.Stopping, cloud.ShuttingDown},
		cloud.Stopping:     {cloud.Stopped, cloud.ShuttingDown},
		cloud.Stopped:      {cloud.Running, cloud.ShuttingDown},
		cloud.ShuttingDown: {cloud.Terminated},
	}
	power, state := cloud.CutOff, cloud.State("")
	for _, change := range changes {
		switch change.Kind {
		case cloud.Boot, cloud.ShutDown, cloud.CutOff:
			if change.Kind != nextPower[power] || change.Kind == cloud.Boot && state != cloud.Running {
				return fmt.Errorf("%s after %s while %s", change.Kind, power, state)
			}
			power = change.Kind
		case cloud.StateChanged:
			if !slices.Contains(nextStates[state], change.Instance.State) {
				return fmt.Errorf("%s after %s", change.Instance.State, state)
			}
			state = change.Instance.State
		}
	}
	if power != cloud.CutOff || state != cloud.Terminated {
		return fmt.Errorf("long after a scale-in it is %s, after %s", state, power)
	}
	return nil
}

// https://github.com/aws/aws-node-termination-handler/issues/147, and for the history
// https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/ec2-instance-metadata.html
func TestAStopHasNoEndAndACancelledEventMovesToTheHistory(t *testing.T) {
	inWorld(t, func(w *world) {
		w.launch(spot("a"))
		w.must(w.ScheduleMaintenance([]string{"a"}, "instance-stop", time.Hour))
		w.must(w.EndMaintenance("a", cloud.Vanished))
		w.must(w.ScheduleMaintenance([]string{"a"}, "system-reboot", time.Hour))
		w.must(w.EndMaintenance("a", cloud.Completed))
		events := w.Fetch("a", "").Maintenance
		if stop, reboot := events[0], events[1]; !stop.NotAfter.IsZero() || !stop.Moved || stop.State != cloud.Canceled || reboot.NotAfter.IsZero() || reboot.Moved {
			t.Errorf("got %+v", events)
		}
	})
}
