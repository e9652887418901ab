package cloud_test

import (
	"errors"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

var hookEvents = []history.Kind{history.Heartbeat, history.HookCompleted, history.HookTimedOut}

func hook(defaultResult cloud.Result) *cloud.Hook {
	return &cloud.Hook{Timeout: time.Minute, DefaultResult: defaultResult}
}

func scalingIn(w *world) cloud.ActionRef {
	w.AddGroup(cloud.Group{Name: "spot", TerminateHook: hook(cloud.Abandon)})
	w.launch(spot("a"))
	w.must(w.ScaleIn("a"))
	return w.action()
}

func TestATerminateHookHoldsTheInstanceUntilItIsCompleted(t *testing.T) {
	inWorld(t, func(w *world) {
		ref := scalingIn(w)
		w.must(w.ScaleIn("a"))
		if notices := w.events(history.Notice); len(notices) != 1 || notices[0].Span != time.Minute || notices[0].Attrs["hook"] != ref.Hook {
			t.Errorf("notices %+v", notices)
		}
		w.pass(10 * time.Second)
		w.must(w.CompleteHook(history.EKS, ref, cloud.Continue))
		if err := w.CompleteHook(history.Handler, ref, cloud.Continue); !errors.Is(err, cloud.ErrNoAction) {
			t.Errorf("completing twice: %v", err)
		}
		w.pass(time.Hour)
		w.wantEvents(hookEvents, "10s hookCompleted termination CONTINUE on a by eks")
		w.wantStates("10s shutting-down", "10s terminated")
		w.wantChanges(cloud.Boot, cloud.HookBegan, cloud.HookEnded, cloud.CutOff)
	})
}

func TestAHookAnswersOnlyToItsOwnNames(t *testing.T) {
	inWorld(t, func(w *world) {
		ref := scalingIn(w)
		other := w.launch(spot("b"))
		for _, wrong := range []cloud.ActionRef{
			{Group: "other", Hook: ref.Hook, Token: ref.Token},
			{Group: ref.Group, Hook: "other", Token: ref.Token},
			{Group: ref.Group, Hook: ref.Hook, Token: "other", InstanceID: ref.InstanceID},
			{Group: ref.Group, Hook: ref.Hook, Token: ref.Token, InstanceID: other.ID},
			{Group: ref.Group, Hook: ref.Hook},
		} {
			if err := w.Heartbeat(history.Handler, wrong); !errors.Is(err, cloud.ErrNoAction) {
				t.Errorf("%+v: %v", wrong, err)
			}
		}
		w.must(w.Heartbeat(history.Handler, cloud.ActionRef{Group: ref.Group, Hook: ref.Hook, Token: ref.Token}))
		w.must(w.Heartbeat(history.Handler, cloud.ActionRef{Group: ref.Group, Hook: ref.Hook, InstanceID: ref.InstanceID}))
	})
}

func TestAHeartbeatRestartsTheTimeout(t *testing.T) {
	inWorld(t, func(w *world) {
		ref := scalingIn(w)
		w.pass(50 * time.Second)
		w.must(w.Heartbeat(history.Handler, ref))
		w.pass(time.Hour)
		w.wantEvents(hookEvents, "50s heartbeat termination on a by handler", "1m50s hookTimedOut termination ABANDON on a by cloud")
		w.wantStates("1m50s shutting-down", "1m50s terminated")
	})
}

func TestHeartbeatsCannotOutlastAHundredTimeouts(t *testing.T) {
	inWorld(t, func(w *world) {
		ref := scalingIn(w)
		for i := 0; i < 200 && w.Heartbeat(history.Handler, ref) == nil; i++ {
			w.pass(55 * time.Second)
		}
		w.wantStates("1h40m0s shutting-down", "1h40m0s terminated")
	})
}

func TestAHookCannotHoldBackASpotDeadline(t *testing.T) {
	inWorld(t, func(w *world) {
		ref := scalingIn(w)
		w.must(w.Interrupt("a", cloud.SpotTerminate, 20*time.Second))
		w.pass(30 * time.Second)
		w.must(w.CompleteHook(history.Handler, ref, cloud.Continue))
		w.wantStates("20s shutting-down", "20s terminated")
	})
}

func TestScaleInWithNoHookTerminatesAtOnceAndSendsNoLifecycleMessage(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue, Omit: []string{history.StateChange}})
		w.AddGroup(cloud.Group{Name: "spot"})
		w.launch(spot("a"))
		w.must(w.ScaleIn("a"))
		w.wantEvents([]history.Kind{history.Notice, history.MessageSent}, "0s notice termination on a by cloud",
			"0s notice stateChange shutting-down on a by cloud", "0s notice stateChange terminated on a by cloud")
	})
}

func TestALaunchHookThatTimesOutFollowsItsDefaultResult(t *testing.T) {
	for result, want := range map[cloud.Result][]string{
		cloud.Continue: {"0s running"},
		cloud.Abandon:  {"0s running", "2m0s shutting-down", "2m0s terminated"},
	} {
		inWorld(t, func(w *world) {
			w.AddGroup(cloud.Group{Name: "g", LaunchHook: hook(result), TerminateHook: hook(cloud.Continue)})
			if inst := w.launch(cloud.Spec{Name: "a", Group: "g"}); inst.Lifecycle != cloud.PendingWait {
				t.Errorf("launched as %s", inst.Lifecycle)
			}
			w.wantChanges(cloud.Boot, cloud.HookBegan)
			w.pass(time.Hour)
			w.wantStates(want...)
		})
	}
}
