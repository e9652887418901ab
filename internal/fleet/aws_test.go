package fleet

import (
	"strings"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// https://github.com/aws/karpenter-provider-aws/issues/6165
func TestANewNodeTakesAMinute(t *testing.T) {
	play(t, "nodeGroups: [{name: a, launchHook: {defaultResult: CONTINUE}}]\nsteps: [{scaleOut: {group: a}}]", func(w *world) {
		w.wantAt(0, history.InstanceState, "a-1", "pending")
		w.wantAt(10*time.Second, history.InstanceState, "a-1", "running")
		w.wantAt(10*time.Second, history.Notice, "a-1", history.Launch)
		w.wantAt(time.Minute, history.NodeReady, "a-1")
	})
}

// https://docs.aws.amazon.com/autoscaling/ec2/userguide/ec2-auto-scaling-capacity-rebalancing.html
func TestASpotNoticeBringsOneRecommendationAndTheHook(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, count: 2, capacityRebalance: true, terminateHook: {}}, {name: b}]
steps: [{spotInterruption: {node: a-0}}, {spotInterruption: {node: a-1, alone: true}}, {rebalanceRecommendation: {node: b-0}}, {spotInterruption: {node: b-0}}]
`, func(w *world) {
		for node, want := range map[string]int{"a-0": 1, "a-1": 0, "b-0": 1} {
			w.wantCount(want, history.Notice, node, history.RebalanceRecommendation)
		}
		w.wantAt(30*time.Second, history.Notice, "a-0", history.Termination)
		w.wantAt(30*time.Second, history.Notice, "a-1", history.Termination)
	})
}

func TestCapacityRebalanceKeepsAnInstanceWhoseSuccessorsAreAbandoned(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, capacityRebalance: true, launchHook: {timeout: 40s}}]
steps: [{rebalanceRecommendation: {node: a-0}}]
`, func(w *world) {
		w.wantCount(1, history.HookTimedOut, "a-2")
		w.wantCount(0, history.Notice, "a-0", history.Termination)
	})
}

// https://github.com/aws/aws-node-termination-handler/issues/874, and for the graceful shutdown
// https://github.com/awslabs/amazon-eks-ami/blob/main/nodeadm/internal/kubelet/config.go
func TestATerminatedInstanceShutsDownAtOnceAndItsGroupNoticesLater(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, terminateHook: {}}, {name: b, type: managed, amiType: AL2_x86_64}]
steps: [{stateChange: {nodes: [a-0, b-0], state: shutting-down}}]
`, func(w *world) {
		w.wantAt(0, history.ShutdownBegan, "a-0")
		w.wantAt(0, history.PoweredOff, "b-0")
		w.wantAt(time.Minute, history.Notice, "a-0", history.Termination)
		w.wantAt(time.Minute, history.InstanceLaunched, "a-1")
	})
}

// https://docs.aws.amazon.com/autoscaling/ec2/userguide/ec2-auto-scaling-health-checks.html
func TestAGroupReplacesAnInstanceWhenItsMaintenanceIsDue(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, count: 2, terminateHook: {}}]
steps: [{scheduledMaintenance: {nodes: [a-0, a-1], notBefore: 2m}}, {endMaintenance: {node: a-1}}]
`, func(w *world) {
		w.wantAt(2*time.Minute, history.Notice, "a-0", history.Termination)
		w.wantAt(2*time.Minute, history.InstanceLaunched, "a-2")
		w.wantCount(3, history.InstanceLaunched)
	})
}

// https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-eks-nodegroup.html
func TestANewInstanceTypeReplacesTheWholeGroup(t *testing.T) {
	play(t, "nodeGroups: [{name: a, type: managed, count: 5}]\nsteps: [{updateGroup: {group: a, instanceType: m6i.large}}]", func(w *world) {
		for i := range 5 {
			w.wantAt(0, history.InstanceLaunched, scenario.NodeName("a", 5+i))
			w.wantAt(time.Minute, history.ShutdownBegan, scenario.NodeName("a", i))
		}
		w.wantCount(10, history.InstanceLaunched)
	})
}

// https://docs.aws.amazon.com/autoscaling/ec2/userguide/asg-instance-refresh.html
func TestARefreshKeepsWithinItsHealthyPercentages(t *testing.T) {
	for percentages, want := range map[string][2]int{
		"minHealthy: 90": {9, 10}, "minHealthy: 100": {9, 10}, "minHealthy: 50": {5, 10}, "minHealthy: 0": {0, 10},
		"minHealthy: 100, maxHealthy: 120": {10, 12}, "minHealthy: 80, maxHealthy: 110": {8, 11},
	} {
		play(t, "nodeGroups: [{name: a, count: 10, joinDelay: 10s, gracefulShutdown: false}]\nsteps: [{updateGroup: {group: a, warmup: 9s, "+percentages+"}}]", func(w *world) {
			healthy, alive, got := 0, 0, [2]int{10, 10}
			for _, e := range w.recorder.Events() {
				switch {
				case e.Kind == history.NodeReady:
					healthy++
				case e.Kind == history.InstanceLaunched:
					alive++
				case e.Kind == history.Notice && e.Name == history.Termination:
					healthy, alive = healthy-1, alive-1
					got[0] = min(got[0], healthy)
				}
				got[1] = max(got[1], alive)
			}
			if w.wantCount(1, history.GroupUpdate, "Successful"); got != want || healthy != 10 {
				t.Errorf("%s: the least healthy and the most alive were %v, want %v; %d at the end", percentages, got, want, healthy)
			}
		})
	}
}

func TestAGroupTriesOtherZonesAndThenTriesAgain(t *testing.T) {
	play(t, `
nodeGroups: [{name: a, zones: [ca-central-1a, ca-central-1d]}, {name: b, capacityType: on-demand}]
steps: [{noCapacity: {zone: ca-central-1d, for: 150s}}, {noCapacity: {capacityType: on-demand}}, {scaleOut: {group: a}}, {scaleOut: {group: b}}]
`, func(w *world) {
		w.wantAt(0, history.InstanceLaunched, "a-1")
		w.wantAt(3*time.Minute, history.InstanceLaunched, "a-2")
		w.wantAt(210*time.Second, history.ShutdownBegan, "a-0")
		if moved, _ := w.config.Cloud.Instance("a-2"); moved.Zone != "ca-central-1d" || !strings.HasSuffix(moved.NodeName, ".ca-central-1.compute.internal") {
			t.Errorf("the group balanced itself with %+v", moved)
		}
		w.wantCount(1, history.InstanceLaunched, "b")
		if motions := w.Motions(); len(motions) != 1 || motions[0].What != "the wait of b for capacity" || motions[0].Overdue == 0 {
			t.Errorf("only an endless wait should be left, but got %+v", motions)
		}
	})
}
