package explore

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
)

func failureOn(node string) check.Failure {
	return check.Failure{Result: check.Result{Name: "noticesHandled", Node: node}}
}

// taintedHook is a made-up defect: it needs taintNode, and a scale-in of a node that has a pod.
func taintedHook(s *scenario.Scenario) (node string) {
	for _, step := range s.Steps {
		if step.ScaleIn != nil && s.Handler.Values["taintNode"] != nil &&
			slices.ContainsFunc(s.Workloads, func(w scenario.Workload) bool { return slices.Contains(w.StartOn, step.ScaleIn.Node) }) {
			return step.ScaleIn.Node
		}
	}
	return ""
}

func TestShrinkingLeavesOnlyWhatTheFailureNeeds(t *testing.T) {
	shrunk := 0
	for number := 0; shrunk < 6; number++ {
		s := mustGenerate(t, 3, number)
		node := taintedHook(s)
		if node == "" {
			continue
		}
		shrunk++
		var runs atomic.Int64
		best, finished := shrink(t.Context(), s, failureOn(node), 8, func(_ context.Context, candidate *scenario.Scenario) (bool, bool) {
			runs.Add(1)
			return taintedHook(candidate) != "", true
		})
		sizes := []int{len(best.Steps), len(best.Workloads), len(best.Handler.Values), len(best.NodeGroups), best.NodeGroups[0].Count}
		if !finished || taintedHook(best) == "" || slices.Max(sizes) != 1 || best.Churn != nil || runs.Load() > 80 {
			t.Errorf("after %d runs (finished: %t):\n%s", runs.Load(), finished, best.Source.Text)
		}
	}
}

func TestAStarvedCandidateGetsAnotherTurn(t *testing.T) {
	var runs atomic.Int64
	best, _ := shrink(t.Context(), mustGenerate(t, 1, 1), failureOn(""), 1, func(context.Context, *scenario.Scenario) (bool, bool) {
		judged := runs.Add(1) > 100
		return judged, judged
	})
	if len(best.Workloads) > 0 || len(best.Handler.Values) > 0 {
		t.Errorf("got\n%s", best.Source.Text)
	}
}

func TestShrinkingKeepsItsBestWhenTimeIsUp(t *testing.T) {
	s := mustGenerate(t, 1, 1)
	ctx, stop := context.WithCancel(t.Context())
	best, finished := shrink(ctx, s, failureOn("spot-0"), 4, func(context.Context, *scenario.Scenario) (bool, bool) {
		stop()
		return true, true
	})
	if finished || len(best.Steps) >= len(s.Steps) {
		t.Errorf("got %d of %d steps (finished: %t)", len(best.Steps), len(s.Steps), finished)
	}
}

func TestRenumberingKeepsWhoIsWho(t *testing.T) {
	s, err := scenario.Parse("test.yaml", []byte(`
version: 1
name: test
nodeGroups: [{name: a, count: 12}, {name: a-b, count: 2}, {name: unused}]
workloads: [{name: web, startOn: [a-11]}]
steps:
  - spotInterruption: {node: a-1}
  - scaleOut: {group: a}
  - rebalanceRecommendation: {nodes: [a-12, a-b-1]}
`))
	if err != nil {
		t.Fatal(err)
	}
	got, err := cutDown(s, fleetCuts(s)[:1])
	if err != nil {
		t.Fatal(err)
	}
	names := slices.Concat(got.Steps[0].Target().Named(), got.Workloads[0].StartOn, got.Steps[2].Target().Named())
	if strings.Join(names, " ") != "a-0 a-1 a-2 a-b-0" || len(got.NodeGroups) != 2 || got.NodeGroups[0].Count != 2 {
		t.Errorf("got\n%s", got.Source.Text)
	}
}
