package scenario

import (
	"reflect"
	"slices"
)

// StandingRules lists the rules that are judged in every run, unless the scenario waives them.
func StandingRules() []string { return slices.Clone(enumOf[Scenario]("waive")) }

func (v *validator) check(entry string, c Check) {
	v.mode(child(entry, "mode"), c.Mode)
	v.checkID(child(entry, "id"), c.ID)
	path := child(entry, c.Verb())
	switch {
	case c.HandlerRunsOn != nil:
		groups := child(path, "groups")
		distinct(v, groups, c.HandlerRunsOn.Groups)
		for i, name := range c.HandlerRunsOn.Groups {
			v.group(item(groups, i), name)
		}
	case c.Cordoned != nil:
		v.latency(path, c.Cordoned)
	case c.Drained != nil:
		v.latency(path, c.Drained)
	case c.EvictedGracefully != nil:
		v.workloadNamed(child(path, "workload"), c.EvictedGracefully.Workload)
		v.nodes(path, c.EvictedGracefully.Nodes)
	case c.NotEvicted != nil:
		v.workloadOrHandler(child(path, "workload"), c.NotEvicted.Workload)
	case c.NoPodLost != nil:
		v.workloadNamed(child(path, "workload"), c.NoPodLost.Workload)
	case c.Untouched != nil:
		v.someNodes(path, *c.Untouched)
	case c.Available != nil:
		v.workloadNamed(child(path, "workload"), c.Available.Workload)
	case c.RequestsLost != nil:
		if w := v.workloadNamed(child(path, "workload"), c.RequestsLost.Workload); w != nil && w.Service == nil {
			v.fail(child(path, "workload"), "%s gets no requests; give it a service", w.Name)
		}
		if c.RequestsLost.AtLeast > 0 {
			v.forbid(path, "cannot be used together with atLeast", "atMost")
		}
	case c.NoWorkLost != nil:
		if w := v.workloadNamed(child(path, "workload"), c.NoWorkLost.Workload); w != nil && w.RunTime == 0 {
			v.fail(child(path, "workload"), "%s has no work that ends; make it a Job with a runTime", w.Name)
		}
	case c.Happens != nil:
		v.happens(path, c.Happens)
	case c.Never != nil:
		v.pattern(path, &c.Never.Pattern)
		v.pattern(child(path, "since"), c.Never.Since)
		v.pattern(child(path, "until"), c.Never.Until)
	}
	for i := range c.Order {
		v.pattern(item(child(entry, "order"), i), &c.Order[i])
	}
}

// checkID keeps ids apart from everything else that a known defect can name.
func (v *validator) checkID(path, id string) {
	v.spelling(path, id, word)
	switch {
	case id == "":
	case v.checkIDs[id]:
		v.fail(path, "another check already has the id %q", id)
	case slices.Contains(StandingRules(), id) || slices.Contains(exactlyOneOf(reflect.TypeFor[Check]()), id):
		v.fail(path, "%q is the name of a verb or a standing rule; choose another id", id)
	}
	v.checkIDs[id] = true
}

func (v *validator) latency(path string, l *Latency) {
	v.someNodes(path, l.Nodes)
	v.pattern(child(path, "since"), l.Since)
	if l.Within == 0 && v.isReadable(path) {
		v.forbid(path, "does nothing without within", "percentile")
	}
}

func (v *validator) happens(path string, h *Happens) {
	v.pattern(path, &h.Pattern)
	v.pattern(child(path, "since"), h.Since)
	if h.Times > 0 {
		v.forbid(path, "cannot be used together with times", "atLeast", "atMost")
	} else if h.AtMost > 0 && h.AtLeast > h.AtMost {
		v.fail(child(path, "atMost"), "atMost is less than atLeast, so the check could never pass")
	}
}

// checksByName holds what a known defect can name: each verb and id with its checks, and the standing rules with none.
func (s *Scenario) checksByName() map[string][]Check {
	byName := map[string][]Check{}
	for _, rule := range StandingRules() {
		byName[rule] = nil
	}
	for _, c := range s.Checks() {
		for _, name := range slices.Compact([]string{c.Verb(), c.ID}) {
			byName[name] = append(byName[name], c)
		}
	}
	delete(byName, "")
	return byName
}

func (v *validator) knownDefect(path string, d KnownDefect, checks map[string][]Check) {
	v.mode(child(path, "mode"), d.Mode)
	v.spelling(child(path, "fixedIn"), d.FixedIn, release)
	for _, key := range []string{"check", "why"} {
		if d.ID == "" && !v.written(child(path, key)) {
			v.lacks(path, "an entry of knownDefects needs the key %s, or an id", key)
		}
	}
	named := checks[d.Check]
	switch at := child(path, "check"); {
	case slices.Contains(v.s.Waive, d.Check):
		v.fail(at, "%s is waived, so it cannot fail", d.Check)
	case len(named) > 1:
		v.fail(at, "%d checks are named %s; give the one that fails an id, and name that", len(named), d.Check)
	case len(named) == 1 && d.Mode != "" && named[0].Mode != "" && d.Mode != named[0].Mode:
		v.fail(child(path, "mode"), "that check applies in %s mode only", named[0].Mode)
	case v.isReadable("expect") && v.isReadable("steps"):
		amongKeys(v, at, "check", d.Check, checks)
	}
}
