package fleet

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth"
)

func TestStartBootsTheFirstNodesTogether(t *testing.T) {
	s := parse(t, `
nodeGroups:
  - {name: apps, type: managed, count: 2, labels: {team: web}, instanceIds: [i-0123456789abcdef0]}
  - {name: far, joins: otherCluster}
`)
	simulate(t, Config{Scenario: s, Mode: scenario.QueueMode, HandlerNode: true}, 7*time.Second, func(w *world) {
		if took := w.recorder.Now(); took != 7*time.Second || len(w.boots) != 3 {
			t.Errorf("%d nodes booted in %s, want 3 in 7s", len(w.boots), took)
		}
		node := func(name string) cluster.Node {
			return w.boots[slices.IndexFunc(w.boots, func(n cluster.Node) bool { return n.Labels[cluster.NodeLabel] == name })]
		}
		apps := node("apps-0")
		if apps.ProviderID != "aws:///us-east-1a/i-0123456789abcdef0" || apps.Uptime != time.Hour {
			t.Errorf("apps-0 is %+v", apps)
		}
		for key, want := range map[string]string{
			"team": "web", cluster.GroupLabel: "apps", corev1.LabelHostname: apps.Name, corev1.LabelInstanceTypeStable: "t3.medium",
			"eks.amazonaws.com/nodegroup": "apps", "eks.amazonaws.com/capacityType": "SPOT",
		} {
			if apps.Labels[key] != want {
				t.Errorf("label %s is %q, want %q", key, apps.Labels[key], want)
			}
		}
		if taints := node("handler-0").Taints; len(taints) != 1 || taints[0].ToString() != "drainlab.io/group=handler:NoSchedule" {
			t.Errorf("the handler's node has the taints %v", taints)
		}
		for name, want := range map[string]bool{"apps-0": true, "far-0": true, "handler-0": false} {
			if instance, _ := w.config.Cloud.Instance(name); (instance.Tags[nth.ManagedTag] != "") != want {
				t.Errorf("%s has the tags %v", name, instance.Tags)
			}
		}
		w.wantCount(0, history.MessageSent)
	})
}

func TestReclaimedInstanceDiesAtItsDeadlineAndIsReplaced(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, joinDelay: 9s, terminateHook: {}, healthCheckDelay: 0s, gracefulShutdown: false}]
steps: [{spotInterruption: {node: a-0, deadline: 30s}}]
`, func(w *world) {
		w.wantAt(30*time.Second, history.PoweredOff, "a-0")
		w.wantAt(30*time.Second, history.Notice, "a-0", history.Termination)
		w.wantAt(39*time.Second, history.NodeJoined, "a-1")
		w.wantCount(2, history.InstanceLaunched)
	})
}

func TestGracefulMachineIsOffOnlyAfterItsShutdown(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, healthCheckDelay: 0s}]
steps: [{spotInterruption: {node: a-0, deadline: 30s}}]
`, func(w *world) {
		w.wantAt(30*time.Second, history.InstanceLaunched, "a-1")
		w.wantAt(30*time.Second+shutdownTakes, history.PoweredOff, "a-0")
		w.wantCount(1, history.PoweredOff)
	})
}

func TestGroupDoesNotCutAStoppingMachinesTimeShort(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, healthCheckDelay: 0s, gracefulShutdown: false}]
steps: [{stateChange: {node: a-0, state: stopping, takes: 40s}}]
`, func(w *world) {
		w.wantAt(0, history.InstanceLaunched, "a-1")
		w.wantAt(40*time.Second, history.PoweredOff, "a-0")
		w.wantAt(40*time.Second, history.InstanceState, "a-0", "terminated")
	})
}

func TestNothingReplacesAScaledInOrStandaloneInstance(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, terminateHook: {timeout: 50s}, gracefulShutdown: false}, {name: b, type: standalone, gracefulShutdown: false}]
steps: [{scaleIn: {node: a-0}}, {spotInterruption: {node: b-0}}]
`, func(w *world) {
		w.wantAt(50*time.Second, history.PoweredOff, "a-0")
		w.wantAt(120*time.Second, history.PoweredOff, "b-0")
		w.wantCount(2, history.InstanceLaunched)
	})
}

func TestRebootReturnsWhenTheMachineIsBack(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, gracefulShutdown: false}]
steps: [{reboot: {node: a-0, downtime: 8s}}, {scaleOut: {group: a}}]
`, func(w *world) {
		w.wantAt(0, history.PoweredOff, "a-0")
		w.wantAt(8*time.Second, history.InstanceLaunched, "a-1")
		if again := w.boots[1]; again.Name != w.boots[0].Name || again.Uptime != 0 {
			t.Errorf("the second boot was %+v", again)
		}
	})
}

func TestRebootReturnsIfTheInstanceEndsMeanwhile(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, healthCheckDelay: 0s, gracefulShutdown: false}]
steps: [{spotInterruption: {node: a-0, deadline: 5s}}, {reboot: {node: a-0, downtime: 1h}}, {scaleOut: {group: a}}]
`, func(w *world) { w.wantAt(5*time.Second, history.InstanceLaunched, "a-2") })
}

func TestInstanceThatEndsBeforeItJoinsNeverBoots(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, joinDelay: 1m}]
steps: [{scaleOut: {group: a}}, {wait: 5s}, {scaleIn: {node: a-1}}]
`, func(w *world) { w.wantCount(0, history.NodeJoined, "a-1") })
}

func TestCapacityRebalanceLaunchesFirstAndOnlyOnce(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, capacityRebalance: true, launchHook: {timeout: 10s, defaultResult: CONTINUE}}]
steps: [{rebalanceRecommendation: {node: a-0}}, {spotInterruption: {node: a-0}}]
`, func(w *world) {
		w.wantAt(0, history.InstanceLaunched, "a-1")
		w.wantAt(30*time.Second, history.ShutdownBegan, "a-0")
		w.wantCount(2, history.InstanceLaunched)
	})
}

func TestUpdateSurgesThenRetiresSoManyAtATime(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, type: managed, count: 6, maxUnavailable: 2, joinDelay: 10s, gracefulShutdown: false, launchTemplate: {}}]
steps: [{updateGroup: {group: a, launchTemplate: {version: 2, instanceType: m6i.large}}}]
`, func(w *world) {
		var ends []time.Duration
		for _, e := range w.events(history.PoweredOff) {
			ends = append(ends, e.At.Round(time.Second)/time.Second)
		}
		if want := []time.Duration{70, 70, 130, 130, 190, 190}; !slices.Equal(ends, want) {
			t.Errorf("the old nodes ended after %d seconds, want %d", ends, want)
		}
		w.wantAt(190*time.Second, history.GroupUpdate, "Successful")
		if w.peak != 9 || len(w.running) != 6 || len(w.boots) != 12 {
			t.Errorf("%d boots, %d at once and %d at the end; want 12, 9 and 6", len(w.boots), w.peak, len(w.running))
		}
		for _, node := range w.boots[6:] {
			if node.Labels[corev1.LabelInstanceTypeStable] != "m6i.large" {
				t.Errorf("a new node has the labels %v", node.Labels)
			}
		}
	})
}

func TestUpdateFailsIfNoNewNodeJoins(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, type: managed, joinDelay: 1h}]
steps: [{updateGroup: {group: a, instanceType: m6i.large}}, {wait: 10m}]
`, func(w *world) {
		if failed := w.events(history.GroupUpdate, "Failed"); len(failed) != 1 || !strings.Contains(failed[0].Text, "NodeCreationFailure") {
			t.Errorf("got %v", failed)
		}
		w.wantCount(0, history.PoweredOff)
	})
}

func TestMessageWithNoQueueDoesNothing(t *testing.T) {
	play(t, "nodeGroups: [{name: a}]\nsteps: [{message: {body: hello}}]", func(w *world) { w.wantCount(0, history.Notice) })
}

func TestNoticeThatCannotBePublishedIsAnError(t *testing.T) {
	play(t, "nodeGroups: [{name: a, capacityType: on-demand}]", func(w *world) {
		for node, want := range map[string]string{"a-0": "not a spot instance", "a-1": "no instance"} {
			err := w.Do(w.t.Context(), scenario.Step{SpotInterruption: &scenario.SpotInterruption{}}, []string{node})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", node, err, want)
			}
		}
	})
}

func TestBackgroundFailureIsRecordedButClosingIsNot(t *testing.T) {
	s := parse(t, "nodeGroups: [{name: a, joinDelay: 0s}]\nsteps: [{scaleOut: {group: a}}]")
	for _, refusal := range []error{errors.New("no room"), nil} {
		simulate(t, Config{Scenario: s}, time.Minute, func(w *world) {
			w.refusal = refusal
			if err := w.step(s.Steps[0]); err != nil {
				t.Error(err)
			}
			time.Sleep(time.Second)
			w.Close()
			found := w.events(history.HarnessError)
			if refusal == nil && len(found) > 0 || refusal != nil && (len(found) != 1 || found[0].Text != "node a-1: no room") {
				t.Errorf("with the refusal %v, got %v", refusal, found)
			}
		})
	}
}
