package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

// playSteps plays the steps in order, with the scenario's churn going on beside them.
func (w *world) playSteps(ctx context.Context) error {
	w.fleet.Begin()
	stopChurn := w.fleet.StartChurn()
	defer stopChurn()
	for i, step := range w.Scenario.Steps {
		mark := history.Event{Kind: history.StepBegan, Name: step.Verb(), Value: strconv.Itoa(i + 1)}
		w.recorder.Record(mark)
		if err := w.play(ctx, i, step); err != nil {
			return fmt.Errorf("%s:%d: %s: %w", w.Scenario.Source.File, step.Line, step.Verb(), err)
		}
		mark.Kind = history.StepEnded
		w.recorder.Record(mark)
	}
	done := history.Event{Kind: history.StepsDone}
	if w.Scenario.Churn != nil {
		done.Value = strconv.Itoa(stopChurn())
	}
	w.recorder.Record(done)
	return nil
}

func (w *world) play(ctx context.Context, index int, step scenario.Step) error {
	var nodes []string
	if target := step.Target(); target != nil {
		var err error
		needsNode := cmp.Or(step.Cordon, step.Drain, step.Uncordon, step.DeleteNode) != nil || step.Reboot != nil || step.ExpireTokens != nil
		if nodes, err = w.choose(ctx, index, *target, needsNode); err != nil {
			return err
		}
	}
	switch {
	case step.Wait != nil:
		w.progress("waiting " + step.Wait.String())
		return clock.Sleep(ctx, *step.Wait)
	case step.Await != nil:
		return w.until(ctx, func(events []history.Event, now time.Duration) (check.Wait, error) {
			return w.follower.Awaiting(events, now, *step.Await), nil
		})
	case step.Fault != nil:
		w.addFault(*step.Fault)
		return nil
	case step.KillHandler != nil:
		return w.killHandler(ctx, *step.KillHandler)
	case step.UpgradeHandler != nil:
		return w.upgradeHandler(ctx)
	case step.Cordon != nil, step.Uncordon != nil:
		patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, step.Cordon != nil)
		return w.eachNode(nodes, func(name string) error {
			_, err := w.operator.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		})
	case step.DeleteNode != nil:
		return w.eachNode(nodes, func(name string) error {
			return w.operator.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})
		})
	case step.Scale != nil:
		return w.patch(ctx, step.Scale.Workload, fmt.Sprintf(`{"spec":{"replicas":%d}}`, step.Scale.Replicas))
	case step.Rollout != nil:
		return w.rollout(ctx, step.Rollout.Workload, strconv.Itoa(index))
	}
	return w.fleet.Do(ctx, step, nodes)
}

func (w *world) addFault(f scenario.Fault) {
	nodes := []string{""}
	if f.Node != "" {
		nodes = w.named(scenario.Nodes{Node: f.Node})
	}
	for _, node := range nodes {
		w.faults.Add(fault.Rule{Call: f.Call, Effect: f.Effect, Node: node, Delay: f.Delay, Times: f.Times, For: f.For})
	}
}

// eachNode calls do with each node's name in the cluster.
func (w *world) eachNode(nodes []string, do func(name string) error) error {
	present := w.observer.Nodes()
	for _, short := range nodes {
		if present[short] == nil {
			return fmt.Errorf("%s is not in the cluster", short)
		}
		if err := do(present[short].Name); err != nil {
			return err
		}
	}
	return nil
}

// killHandler kills the handler's processes on the nodes, or all of them if none is named.
func (w *world) killHandler(ctx context.Context, kill scenario.KillHandler) error {
	if w.Install == nil {
		return nil
	}
	named := w.named(kill.Nodes)
	var victims []*corev1.Pod
	// One that is between restarts will be back.
	err := w.untilNone(ctx, w.Scenario.Timeout, func() (string, error) {
		victims = slices.DeleteFunc(w.observer.Pods()[history.HandlerWorkload], func(pod *corev1.Pod) bool {
			running := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil })
			return !running || (!kill.Empty() && !slices.Contains(named, w.observer.ShortName(pod.Spec.NodeName)))
		})
		if len(victims) == 0 {
			return "a handler process to kill", nil
		}
		return "", nil
	})
	for _, pod := range victims {
		if kill.Graceful {
			err = errors.Join(err, w.operator.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
			continue
		}
		ref := w.observer.Ref(pod.Namespace, pod.Name)
		w.recorder.Record(history.Event{Kind: history.HandlerKilled, By: history.Operator, Node: ref.Node, Pod: ref.Pod, Workload: ref.Workload})
		// The pod of a machine that has died still says that it runs.
		if failure := w.cluster.KillHandler(ctx, pod); failure != nil && !w.recorder.Events().Of(history.PoweredOff).On(ref.Node).Any() {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (w *world) patch(ctx context.Context, workload, patch string) error {
	wanted := w.Scenario.Workloads[slices.IndexFunc(w.Scenario.Workloads, func(w scenario.Workload) bool { return w.Name == workload })]
	return w.operator.AppsV1().RESTClient().Patch(types.MergePatchType).
		Namespace(wanted.Namespace).Resource(strings.ToLower(wanted.Kind) + "s").Name(wanted.Name).Body([]byte(patch)).Do(ctx).Error()
}

// rollout marks the workload's template, and waits until only marked pods are left. One that sticks is for the checks to report.
func (w *world) rollout(ctx context.Context, workload, mark string) error {
	const key = "drainlab.io/rollout"
	wanted := len(slices.DeleteFunc(w.observer.Pods()[workload], func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }))
	if err := w.patch(ctx, workload, fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, key, mark)); err != nil {
		return err
	}
	due := w.recorder.Now() + w.Scenario.Timeout
	return w.until(ctx, func(_ []history.Event, now time.Duration) (check.Wait, error) {
		pods := w.observer.Pods()[workload]
		behind := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Annotations[key] != mark || !cluster.IsPodReady(pod) })
		if now < due && (behind || len(pods) < wanted) {
			return check.Wait{For: "the rollout of " + workload, Until: due}, nil
		}
		return check.Wait{}, nil
	})
}
