package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

// instance is what the history says of an instance so far.
type instance struct {
	name, group string
	// ending is set once it has left running, and doomed once a notice says that it will.
	ending, doomed bool
}

// instances lists every instance so far, in launch order.
func (w *world) instances() []*instance {
	var all []*instance
	byName := map[string]*instance{}
	for _, e := range w.recorder.Events() {
		switch known := byName[e.Node]; {
		case e.Kind == history.InstanceLaunched:
			byName[e.Node] = &instance{name: e.Node, group: e.Name}
			all = append(all, byName[e.Node])
		case known != nil && e.Kind == history.InstanceState:
			known.ending = e.Name != "running" && e.Name != "pending"
		case known != nil && e.Kind == history.Notice:
			known.doomed = known.doomed || e.Fatal() && e.Name != history.StateChange
		}
	}
	return all
}

// expand turns the name that a step gave with `as` into its nodes. Any other name stands for itself.
func (w *world) expand(name string) []string {
	var picked []string
	for _, e := range w.recorder.Events().Of(history.Picked).Named(name) {
		picked = append(picked, e.Node)
	}
	if picked == nil {
		return []string{name}
	}
	return picked
}

// named lists the nodes that the selector names, whatever their state.
func (w *world) named(selector scenario.Nodes) []string {
	var names []string
	for _, name := range selector.Named() {
		names = append(names, w.expand(name)...)
	}
	for _, i := range w.instances() {
		if selector.Group != "" && i.group == selector.Group {
			names = append(names, i.name)
		}
	}
	return names
}

// choose finds the nodes that a step acts on, waiting for any that are still to come.
func (w *world) choose(ctx context.Context, step int, target scenario.Target) ([]string, error) {
	var chosen []string
	err := w.untilNone(ctx, w.Scenario.Timeout, func() (string, error) {
		chosen = w.candidates(target)
		needed := max(target.Pick, 1)
		if target.Pick == 0 && target.Hosting == "" && len(target.Labels) == 0 && target.Group == "" {
			needed = len(slices.Compact(slices.Sorted(slices.Values(w.named(target.Nodes)))))
		}
		if len(chosen) < needed {
			return fmt.Sprintf("the step's nodes (%d of %d fit)", len(chosen), needed), nil
		}
		return "", nil
	})
	if err != nil {
		return nil, err
	}
	if target.Pick > 0 {
		random := rand.New(rand.NewPCG(w.Seed, uint64(step)))
		random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
		chosen = chosen[:target.Pick]
	}
	if target.As != "" {
		for _, name := range chosen {
			w.recorder.Record(history.Event{Kind: history.Picked, Node: name, Name: target.As})
		}
	}
	return chosen, nil
}

// candidates lists the instances that fit the target now. One that is named fits in any state, so that
// a notice can come late; one that is only described must be in service.
func (w *world) candidates(target scenario.Target) []string {
	nodes := w.observer.Nodes()
	named := map[string]bool{}
	for _, name := range w.named(target.Nodes) {
		named[name] = true
	}
	hosts := map[string]bool{}
	for _, pod := range w.observer.Pods()[target.Hosting] {
		if pod.DeletionTimestamp == nil && cluster.IsPodReady(pod) {
			hosts[pod.Spec.NodeName] = true
		}
	}
	outsiders := map[string]bool{}
	for _, group := range w.Scenario.NodeGroups {
		outsiders[group.Name] = !group.InCluster()
	}

	var found []string
	for _, i := range w.instances() {
		node := nodes[i.name]
		inService := !i.ending && (outsiders[i.group] || (node != nil && cluster.IsNodeReady(node)))
		switch {
		case !target.Empty() && !named[i.name]:
		case len(target.Named()) == 0 && (!inService || (target.Pick > 0 && i.doomed)):
		case target.Empty() && i.group == scenario.HandlerGroup && target.Hosting != history.HandlerWorkload:
		case target.Hosting != "" && (node == nil || !hosts[node.Name]):
		case len(target.Labels) > 0 && (node == nil || !labels.SelectorFromSet(target.Labels).Matches(labels.Set(node.Labels))):
		default:
			found = append(found, i.name)
		}
	}
	return found
}
