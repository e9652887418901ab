package scenario

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// group is something whose nodes are NAME-0, NAME-1 and so on.
type group struct {
	NodeGroup
	// path is where the file names it.
	path string
	// most is how many nodes it can have launched by the step that is being checked.
	most int
}

const (
	// pool is the Type of a Karpenter pool's group.
	pool = "pool"
	// unbounded is the most of a group that may launch any number of nodes.
	unbounded = math.MaxInt32
)

func (g *group) grow(by int) { g.most = min(unbounded, g.most+by) }

func (g *group) mayBeSpot() bool { return g.Type != Fargate && g.CapacityType != "on-demand" }

// choice is what some node names may stand for: the most nodes of each group. It is empty after a problem.
type choice map[*group]int

func (c choice) size() (nodes int) {
	for _, count := range c {
		nodes += count
	}
	return nodes
}

// namesKnown is false if a list of named things could not be read well enough to say that a name is not in it.
func (v *validator) namesKnown(list string, length int) bool {
	for i := 0; i < length && !v.isReadable(list); i++ {
		if entry := item(list, i); v.isInvalid(child(entry, "name")) || !v.written(child(entry, "name")) {
			return false
		}
	}
	return !v.isInvalid(list)
}

// node resolves a node's name, or one that a step gave with `as`.
func (v *validator) node(path, name string) choice {
	if picked, ok := v.picks[name]; ok || name == "" {
		return picked
	}
	groupName, number, _ := SplitNodeName(name)
	g := v.groups[groupName]
	switch {
	case g != nil && (number < g.most || v.uncounted):
		return choice{g: 1}
	case g != nil && g.most == 0:
		v.fail(path, "unknown node %q: %s has no nodes by then", name, g.Name)
	case g != nil:
		v.fail(path, "unknown node %q: the last node that %s can have by then is %s-%d", name, g.Name, g.Name, g.most-1)
	case v.groups[name] != nil:
		v.fail(path, "%q is a group, not a node; write %s-0, or use the key group", name, name)
	case groupName == HandlerGroup:
		v.fail(path, "unknown node %q: the handler has a node of its own only in queue mode, and without startOn", name)
	case v.laterPicks[name]:
		v.fail(path, "%q is used before the step that gives that name with as", name)
	case v.groupsKnown:
		v.fail(path, "unknown node %q%s", name, v.nodeHint(name, number))
	}
	return nil
}

// nodeHint chooses among the picks, and each group's node that is nearest to the number.
func (v *validator) nodeHint(name string, number int) string {
	if !v.givesHints() {
		return ""
	}
	choices := slices.Sorted(maps.Keys(v.picks))
	for _, groupName := range slices.Sorted(maps.Keys(v.groups)) {
		choices = append(choices, NodeName(groupName, max(0, min(number, v.groups[groupName].most-1))))
	}
	return suggest.Hint(name, choices)
}

// group resolves the name of a group or a pool. It returns nil after a problem.
func (v *validator) group(path, name string) *group {
	if g := v.groups[name]; g != nil || name == "" || !v.groupsKnown {
		return g
	}
	_, picked := v.picks[name]
	if groupName, _, _ := SplitNodeName(name); picked || v.groups[groupName] != nil {
		v.fail(path, "%q names a node, not a group", name)
	} else {
		amongKeys(v, path, "group", name, v.groups)
	}
	return nil
}

// named is what one name in a file may stand for, and where that name is.
type named struct {
	path string
	choice
}

// nodes resolves the keys node, nodes and group of the mapping at path.
func (v *validator) nodes(path string, n Nodes) []named {
	var all []named
	if n.Node != "" {
		v.forbid(path, "cannot be used together with node", "nodes", "group")
		all = append(all, named{child(path, "node"), v.node(child(path, "node"), n.Node)})
	} else if len(n.Nodes) > 0 {
		v.forbid(path, "cannot be used together with nodes", "group")
	}
	distinct(v, child(path, "nodes"), n.Nodes)
	for i, name := range n.Nodes {
		at := item(child(path, "nodes"), i)
		all = append(all, named{at, v.node(at, name)})
	}
	if g := v.group(child(path, "group"), n.Group); g != nil {
		all = append(all, named{child(path, "group"), choice{g: g.most}})
	}
	return all
}

// someNodes is nodes for a check that needs some.
func (v *validator) someNodes(path string, n Nodes) {
	if n.Empty() {
		v.lacks(path, "name the nodes with node, nodes or group")
	}
	v.nodes(path, n)
}

// require reports a choice that cannot hold a node of the kind that is wanted.
func (v *validator) require(path string, c choice, wanted func(*group) bool, rule string) {
	var names []string
	for g := range c {
		if wanted(g) || g.Type == "" {
			return
		}
		names = append(names, g.Name)
	}
	if len(names) > 0 {
		slices.Sort(names)
		v.fail(path, "%s, which rules out %s", rule, strings.Join(names, " and "))
	}
}

// startOn resolves a list of nodes and groups on which pods begin.
func (v *validator) startOn(path string, places []string) {
	const rule = "pods start only on instances that join this cluster"
	for i, place := range places {
		switch at, g := item(path, i), v.groups[place]; {
		case g == nil:
			v.require(at, v.node(at, place), (*group).InCluster, rule)
		case g.most == 0:
			v.fail(at, "%s has no nodes at the start", place)
		default:
			v.require(at, choice{g: g.most}, (*group).InCluster, rule)
		}
	}
}

// workloadNamed resolves a workload's name. It returns nil after a problem.
func (v *validator) workloadNamed(path, name string) *Workload {
	if v.workloadsKnown {
		amongKeys(v, path, "workload", name, v.workloads)
	}
	return v.workloads[name]
}

func (v *validator) workloadOrHandler(path, name string) {
	if v.workloadsKnown {
		amongKeys(v, path, "workload", name, v.workloads, history.HandlerWorkload)
	}
}
