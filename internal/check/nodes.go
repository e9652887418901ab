package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

func (r *run) untouched(selector scenario.Nodes) outcome {
	if r.Mode == scenario.None {
		return skip(noHandler)
	}
	o := outcome{
		expected: describeNodes(selector) + " left alone by the handler",
		observed: "the handler did nothing to " + describeNodes(selector),
		exposed:  []exposure{r.toHandler(selector)},
	}
	joined := 0
	for _, n := range r.Resolve(selector) {
		if index.First(n.Events, 0, history.NodeJoined) != nil {
			joined++
		} else if selector.Group == "" {
			o.fail(failf(NothingToJudge, "%s never joined the cluster, so there is nothing to judge", n.Name).Waiting(r.Ready, r.Horizon))
		}
		if acts := n.HandlerActs(); len(acts) > 0 {
			o.fail(failf("touched", "the handler %s", index.Describe(acts[0])).SeenIn(acts[0]))
		}
	}
	if selector.Group != "" && joined == 0 {
		o.fail(failf(NothingToJudge, "no node of %s joined the cluster, so there is nothing to judge", selector.Group).Waiting(r.Ready, r.Horizon))
	}
	return o
}

func (r *run) handlerRunsOn(c scenario.HandlerRunsOn) outcome {
	if r.Mode != scenario.IMDS {
		return skip("applies in imds mode only")
	}
	o := outcome{lasting: true, expected: fmt.Sprintf("the handler on every node of %s and on no other", list(c.Groups))}
	var hosts, missing, stray []string
	var strayPods []*event
	for _, n := range r.Nodes() {
		if n.Launched == nil || !n.InClusterAt(r.Ready) {
			continue
		}
		i := slices.IndexFunc(n.Pods, func(p *index.Pod) bool { return p.IsHandler() && p.PresentAt(r.Ready) })
		switch wanted := slices.Contains(c.Groups, n.Launched.Name); {
		case wanted && i >= 0:
			hosts = append(hosts, n.Name)
		case wanted:
			missing = append(missing, n.Name)
		case i >= 0:
			stray, strayPods = append(stray, n.Name), append(strayPods, n.Pods[i].Placed)
		}
	}
	if len(stray) > 0 {
		o.fail(failf("on the wrong node", "the handler also runs on %s, outside %s", list(stray), list(c.Groups)).SeenIn(strayPods[0]))
	}
	if len(missing) > 0 {
		o.fail(failf("missing from a node", "the handler does not run on %s", list(missing)).On(r.Node(missing[0])))
	}
	if len(hosts)+len(missing) == 0 {
		o.fail(failf(NothingToJudge, "%s had no node when the steps began, so there is nothing to judge", list(c.Groups)))
	}
	o.observed = "the handler runs on " + list(hosts)
	return o
}

// unfinished says what is left of an action on the node at that moment, or "" if nothing is.
func unfinished(n *index.Node, required nth.Action, at time.Duration) string {
	if required == nth.Nothing || !n.InClusterAt(at) || n.EndedAt(at) {
		return ""
	}
	cordoned := n.CordonAt(at)
	if cordoned == nil {
		return n.Name + " was not cordoned"
	}
	if required == nth.Drain {
		for _, p := range n.Pods {
			// A pod that lands on a cordoned node may have come after the drain listed the pods.
			if p.Drainable() && p.Placed.At < cordoned.At && p.PresentAt(at) {
				return "pod " + p.Name() + " was still on " + n.Name
			}
		}
	}
	return ""
}
