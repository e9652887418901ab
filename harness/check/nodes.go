package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// actKinds are the ways of touching a node.
var actKinds = []history.Kind{
	history.Cordoned, history.Uncordoned, history.Tainted, history.Untainted, history.Labelled, history.Unlabelled,
	history.Evicted, history.EvictionRefused, history.PodDeleted, history.NodeDeleted,
}

// handlerActs lists what the handler did to the node and to its pods.
func (n *node) handlerActs() []*event {
	return slices.DeleteFunc(slices.Clone(n.events), func(e *event) bool {
		return e.By != history.Handler || !slices.Contains(actKinds, e.Kind)
	})
}

func (r *run) sortedNodes() []*node {
	var nodes []*node
	for _, name := range slices.Sorted(maps.Keys(r.nodes)) {
		nodes = append(nodes, r.nodes[name])
	}
	return nodes
}

func (r *run) untouched(selector scenario.Nodes) outcome {
	if r.mode == scenario.None {
		return skip(noHandler)
	}
	o := outcome{
		expected: describeNodes(selector) + " left alone by the handler",
		observed: "the handler did nothing to " + describeNodes(selector),
	}
	joined := 0
	for _, n := range r.resolve(selector) {
		if first(n.events, 0, history.NodeJoined) != nil {
			joined++
		} else if selector.Group == "" {
			o.fail(failf(NothingToJudge, "%s never joined the cluster, so there is nothing to judge", n.name).waiting(r.ready, r.horizon))
		}
		if acts := n.handlerActs(); len(acts) > 0 {
			o.fail(failf("touched", "the handler %s", describeAct(acts[0])).seenIn(acts[0]))
		}
	}
	if selector.Group != "" && joined == 0 {
		o.fail(failf(NothingToJudge, "no node of %s joined the cluster, so there is nothing to judge", selector.Group).waiting(r.ready, r.horizon))
	}
	return o
}

func (r *run) handlerRunsOn(c scenario.HandlerRunsOn) outcome {
	if r.mode != scenario.IMDS {
		return skip("applies in imds mode only")
	}
	o := outcome{lasting: true, expected: fmt.Sprintf("the handler on every node of %s and on no other", list(c.Groups))}
	var hosts, missing, stray []string
	var strayPods []*event
	for _, n := range r.sortedNodes() {
		if n.launched == nil || !n.inClusterAt(r.ready) {
			continue
		}
		i := slices.IndexFunc(n.pods, func(p *pod) bool { return p.isHandler() && p.presentAt(r.ready) })
		switch wanted := slices.Contains(c.Groups, n.launched.Name); {
		case wanted && i >= 0:
			hosts = append(hosts, n.name)
		case wanted:
			missing = append(missing, n.name)
		case i >= 0:
			stray, strayPods = append(stray, n.name), append(strayPods, n.pods[i].placed)
		}
	}
	if len(stray) > 0 {
		o.fail(failf("on the wrong node", "the handler also runs on %s, outside %s", list(stray), list(c.Groups)).seenIn(strayPods[0]))
	}
	if len(missing) > 0 {
		o.fail(failf("missing from a node", "the handler does not run on %s", list(missing)).on(r.node(missing[0])))
	}
	if len(hosts)+len(missing) == 0 {
		o.fail(failf(NothingToJudge, "%s had no node when the steps began, so there is nothing to judge", list(c.Groups)))
	}
	o.observed = "the handler runs on " + list(hosts)
	return o
}
