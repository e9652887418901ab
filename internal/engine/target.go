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
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

func (w *world) index() *index.Run { return w.follower.Index(w.recorder.Events()) }

// named lists the nodes that the selector names, whatever their state.
func (w *world) named(selector scenario.Nodes) (names []string) {
	for _, n := range w.index().Resolve(selector) {
		names = append(names, n.Name)
	}
	return names
}

// choose finds the nodes that a step acts on, waiting for any that are still to come. With needsNode, it also waits for them to boot.
func (w *world) choose(ctx context.Context, step int, target scenario.Target, needsNode bool) ([]string, error) {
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
		booting := func(m history.Motion) bool { return m.Reach == history.Boots && slices.Contains(chosen, m.Node) }
		if needsNode && slices.ContainsFunc(w.fleet.Motions(), booting) {
			return "the step's nodes to boot", nil
		}
		return "", nil
	})
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, w.whyNoNode(target))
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
	run := w.index()
	for _, launch := range run.ByKind[history.InstanceLaunched] {
		instance, node := run.Node(launch.Node), nodes[launch.Node]
		state := index.Last(instance.Events, index.Forever, history.InstanceState)
		doomed := slices.ContainsFunc(instance.Notices, func(n *index.Notice) bool { return n.Fatal() && n.Name != history.StateChange })
		inService := (state == nil || state.Name == "running") && (outsiders[launch.Name] || (node != nil && cluster.IsNodeReady(node)))
		switch {
		case !target.Empty() && !named[launch.Node]:
		case len(target.Named()) == 0 && (!inService || (target.Pick > 0 && doomed)):
		case target.Empty() && launch.Name == scenario.HandlerGroup && target.Hosting != history.HandlerWorkload:
		case target.Hosting != "" && (node == nil || !hosts[node.Name]):
		case len(target.Labels) > 0 && (node == nil || !labels.SelectorFromSet(target.Labels).Matches(labels.Set(node.Labels))):
		default:
			found = append(found, launch.Node)
		}
	}
	return found
}

// whyNoNode ends the message about a step that found no node, if it asked for one of a pool that has none.
func (w *world) whyNoNode(target scenario.Target) string {
	pool := target.Group
	if named := target.Named(); len(named) > 0 {
		pool, _, _ = scenario.SplitNodeName(named[0])
	}
	if !w.Scenario.Karpenter.HasPool(pool) {
		return ""
	}
	return fmt.Sprintf(": pool %s has launched %s, since Karpenter launches one only for a pod that needs it, within the pool's limits",
		pool, words.Count(len(w.index().Resolve(scenario.Nodes{Group: pool})), "node"))
}
