package workload

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/scenario"
)

func TestSpreadKeepsToTheSchedulersRules(t *testing.T) {
	nodes := map[string]*corev1.Node{}
	for _, name := range []string{"a", "busy", "tainted", "cordoned"} {
		nodes[name] = &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}},
			Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{"cpu": resource.MustParse("2"), "pods": resource.MustParse("5")}},
		}
	}
	nodes["tainted"].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	nodes["cordoned"].Spec.Unschedulable = true
	earlier, _ := Pod(scenario.Workload{Requests: map[string]string{"cpu": "1500m"}})
	earlier.Spec.NodeName = "busy"
	pods := map[string][]*corev1.Pod{"earlier": {{Spec: earlier.Spec}}}

	half := map[string]string{"cpu": "500m"}
	for name, c := range map[string]struct {
		workload scenario.Workload
		want     map[string]int
	}{
		"in turn":              {scenario.Workload{Replicas: 4}, map[string]int{"a": 2, "busy": 2}},
		"up to the pod limit":  {scenario.Workload{Replicas: 9}, map[string]int{"a": 5, "busy": 4}},
		"over the pod limit":   {scenario.Workload{Replicas: 10}, nil},
		"requests":             {scenario.Workload{Replicas: 5, Requests: half}, map[string]int{"a": 4, "busy": 1}},
		"too many requests":    {scenario.Workload{Replicas: 6, Requests: half}, nil},
		"a missing resource":   {scenario.Workload{Replicas: 1, Requests: map[string]string{"nvidia.com/gpu": "1"}}, nil},
		"a toleration":         {scenario.Workload{Replicas: 3, Tolerations: []scenario.Toleration{{Key: "gpu"}}}, map[string]int{"a": 1, "busy": 1, "tainted": 1}},
		"one on each":          {scenario.Workload{Replicas: 2, OnePerNode: true}, map[string]int{"a": 1, "busy": 1}},
		"too few for one each": {scenario.Workload{Replicas: 3, OnePerNode: true}, nil},
		"a selector":           {scenario.Workload{Replicas: 2, NodeSelector: map[string]string{"name": "busy"}}, map[string]int{"busy": 2}},
		"startOn":              {scenario.Workload{Replicas: 3, StartOn: []string{"busy", "a"}}, map[string]int{"a": 1, "busy": 2}},
		"startOn a full node":  {scenario.Workload{Replicas: 2, StartOn: []string{"busy"}, Requests: half}, nil},
		"startOn against rule": {scenario.Workload{Replicas: 2, StartOn: []string{"a", "tainted"}}, nil},
	} {
		template, err := Pod(c.workload)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]int{}
		places, fits := NewRoom(nodes, pods).Spread(&scenario.Scenario{}, c.workload, &template.Spec)
		for _, place := range places {
			got[place.Node.Name]++
		}
		if fits != (c.want != nil) || fits && !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}

	room, one := NewRoom(nodes, pods), scenario.Workload{Replicas: 1, Requests: half}
	template, _ := Pod(one)
	var turns []string
	for range 6 {
		if places, fits := room.Spread(&scenario.Scenario{}, one, &template.Spec); fits {
			turns = append(turns, places[0].Node.Name)
		}
	}
	if want := []string{"a", "busy", "a", "a", "a"}; !slices.Equal(turns, want) {
		t.Errorf("workloads that share the room went to %v, want %v", turns, want)
	}
}

func TestPodsAreSeededOnlyWhereTheSchedulerHasNoSay(t *testing.T) {
	manifest := func(name, rule string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + "}, spec: {replicas: 30, selector: {matchLabels: {a: " + name + "}}, " +
			"template: {metadata: {labels: {a: " + name + "}}, spec: {" + rule + " containers: [{name: a}]}}}}"
	}
	const spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}],"
	const pinned = "workloads: [{name: web, startOn: [a]}], "
	for rest, want := range map[string]int{
		"workloads: [{name: web, replicas: 30, startOn: [a]}]":                                              1,
		"workloads: [{name: web, replicas: 29, startOn: [a]}]":                                              0,
		"workloads: [{name: web, replicas: 30, startOn: [a]}, {name: free}]":                                0,
		"workloads: [{name: web, replicas: 500}]":                                                           1,
		pinned + "manifests: {resources: [" + manifest("web", "") + "]}":                                    1,
		pinned + "manifests: {resources: [" + manifest("web", spread) + "]}":                                0,
		pinned + "manifests: {resources: [" + manifest("web", "") + ", " + manifest("other", spread) + "]}": 0,
	} {
		s, err := scenario.Parse("test.yaml", []byte("{version: 1, name: a, nodeGroups: [{name: a}], expect: [untouched: {node: a-0}], "+rest+"}"))
		if err != nil {
			t.Fatal(err)
		}
		if seedable, _ := Seedable(s); len(seedable) != want {
			t.Errorf("%s: %d workloads are seeded, want %d", rest, len(seedable), want)
		}
	}
}
