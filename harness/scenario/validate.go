package scenario

import (
	"maps"
	"net/url"
	"slices"

	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// validator checks what tags cannot say: how values fit together, and that each name refers to something.
// It passes over empty text, which is either absent or already reported.
type validator struct {
	*reader
	s *Scenario
	// groups holds node groups, Karpenter's pools and the handler's own group.
	groups    map[string]*group
	workloads map[string]*Workload
	// groupsKnown and workloadsKnown are false if a name among those could not be read.
	groupsKnown, workloadsKnown bool
	// picks holds what each `as` so far may have chosen. laterPicks holds every step's `as`.
	picks      map[string]choice
	laterPicks map[string]bool
	// checkIDs holds the ids so far.
	checkIDs map[string]bool
	// poolNames and stepVerbs hold those that the file has.
	poolNames, stepVerbs map[string]bool
	// uncounted is set once the groups' most no longer bounds their nodes.
	uncounted bool
}

// validate goes through the scenario in the order in which it runs, so that nothing can be named before it exists.
func validate(s *Scenario, r *reader) {
	v := &validator{
		reader: r, s: s,
		groups: map[string]*group{}, workloads: map[string]*Workload{},
		picks: map[string]choice{}, laterPicks: map[string]bool{}, checkIDs: map[string]bool{},
		poolNames: map[string]bool{}, stepVerbs: map[string]bool{},
	}
	v.groupsKnown = v.namesKnown("nodeGroups", len(s.NodeGroups)) && v.isReadable("karpenter")
	v.workloadsKnown = v.namesKnown("workloads", len(itemsAt(s.Source.root, "workloads"))) && v.isReadable("manifests")
	for _, step := range s.Steps {
		v.stepVerbs[step.Verb()] = true
		if target := step.Target(); target != nil {
			v.laterPicks[target.As] = true
		}
	}
	v.heading()
	v.nodeGroups()
	v.pools()
	v.groupNames()
	v.handler()
	for i := range s.Workloads {
		v.workload(item("workloads", i), &s.Workloads[i])
	}
	v.churn()
	for i, step := range s.Steps {
		v.step(item("steps", i), step)
	}
	for i, step := range s.Steps {
		// A fault may lie in wait for a node that a later step launches.
		if step.Fault != nil {
			v.fault(child(item("steps", i), "fault"), step.Fault)
		}
	}
	for i, check := range s.Expect {
		v.check(item("expect", i), check)
	}
	checks := s.checksByName()
	for i, defect := range s.KnownDefects {
		v.knownDefect(item("knownDefects", i), defect, checks)
	}
	v.size()
}

// fail reports a problem with the value at a path, unless that value could not even be read.
func (v *validator) fail(path, format string, args ...any) {
	if !v.isInvalid(path) {
		v.problems = append(v.problems, v.s.Problem(path, format, args...))
	}
}

// lacks reports something missing from a mapping, unless it may be among what could not be read.
func (v *validator) lacks(path, format string, args ...any) {
	if v.isReadable(path) {
		v.fail(path, format, args...)
	}
}

// written reports that the file has the path, even if only with its default value.
func (v *validator) written(path string) bool {
	_, found := v.s.Source.root.Locate(path)
	return found
}

// forbid reports each of the keys that the mapping at path has.
func (v *validator) forbid(path, reason string, keys ...string) {
	for _, key := range keys {
		if v.written(child(path, key)) {
			v.fail(child(path, key), "%s %s", key, reason)
		}
	}
}

// among checks that a word is one of the choices.
func (v *validator) among(path, what, word string, choices []string) {
	if word != "" && !slices.Contains(choices, word) {
		v.fail(path, "unknown %s %q%s", what, word, suggest.Hint(word, choices))
	}
}

// amongKeys checks that a word is one of the names that the file itself gives, or one of the others.
func amongKeys[T any](v *validator, path, what, word string, names map[string]T, others ...string) {
	if _, known := names[word]; known || word == "" || slices.Contains(others, word) {
		return
	}
	var choices []string
	if v.givesHints() {
		choices = append(slices.Sorted(maps.Keys(names)), others...)
	}
	v.among(path, what, word, choices)
}

// givesHints is false once there are more problems than anyone reads, since a hint goes through every name in the file.
func (v *validator) givesHints() bool { return len(v.problems) < 100 }

// distinct reports each entry of a list that repeats an earlier one.
func distinct[T ~string](v *validator, path string, entries []T) {
	seen := map[T]bool{}
	for i, entry := range entries {
		if seen[entry] {
			v.fail(item(path, i), "%q is in this list twice", entry)
		}
		seen[entry] = true
	}
}

// runsIn reports that the scenario has the mode, or may have been meant to.
func (v *validator) runsIn(mode Mode) bool {
	return slices.Contains(v.s.Handler.Mode, mode) || !v.isReadable("handler.mode")
}

func (v *validator) mode(path string, mode Mode) {
	if mode != "" && !v.runsIn(mode) {
		v.fail(path, "the scenario never runs in %s mode; handler.mode is %s", mode, v.s.Handler.Mode)
	}
}

func (v *validator) heading() {
	s := v.s
	v.spelling("name", s.Name, dnsLabel)
	for i, label := range s.Labels {
		v.spelling(item("labels", i), label, word)
	}
	if address, err := url.Parse(s.Report); s.Report != "" && (err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http") {
		v.fail("report", "report takes an address that begins with https://")
	}
	if len(s.Steps)+len(s.Expect) == 0 && v.isReadable("steps") && v.isReadable("expect") {
		v.fail("", "the scenario needs at least one step or expectation")
	}
}

func (v *validator) handler() {
	h := v.s.Handler
	distinct(v, "handler.mode", h.Mode)
	v.spelling("handler.namespace", h.Namespace, dnsLabel)
	if len(h.Manifests) > 0 && len(h.Values)+len(h.Install) > 0 {
		v.fail("handler.manifests", "manifests take the chart's place, so values and install would do nothing")
	}
	if len(h.StartOn) > 0 && !v.runsIn(QueueMode) {
		v.fail("handler.startOn", "startOn applies in queue mode only")
	}
	v.startOn("handler.startOn", h.StartOn)
	for name, data := range h.ConfigMaps {
		path := child("handler.configMaps", name)
		v.key("handler.configMaps", name, dnsSubdomain)
		for key := range data {
			v.key(path, key, configKey)
		}
	}
}

func (v *validator) size() {
	nodes := 0
	addNodes := func(path string, count int) {
		if nodes += count; nodes > MaxNodes && nodes-count <= MaxNodes {
			v.fail(path, "this makes %d nodes; the limit is %d", nodes, MaxNodes)
		}
	}
	for i, g := range v.s.NodeGroups {
		addNodes(child(item("nodeGroups", i), "count"), g.Count)
	}
	for i, step := range v.s.Steps {
		if step.ScaleOut != nil {
			addNodes(child(item("steps", i), "scaleOut.count"), step.ScaleOut.Count)
		}
	}

	pods, largest := 0, map[string]int{}
	resize := func(path, workload string, replicas int) {
		more := max(0, replicas-largest[workload])
		largest[workload] += more
		if pods += more; pods > MaxPods && pods-more <= MaxPods {
			v.fail(path, "this makes %d pods; the limit is %d", pods, MaxPods)
		}
	}
	for i, w := range v.s.Workloads {
		if w.Kind == "DaemonSet" {
			w.Replicas = min(nodes, MaxNodes)
		}
		resize(child(item("workloads", i), "replicas"), w.Name, w.Replicas)
	}
	for i, step := range v.s.Steps {
		if step.Scale != nil {
			resize(child(item("steps", i), "scale.replicas"), step.Scale.Workload, step.Scale.Replicas)
		}
	}
}
