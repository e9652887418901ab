package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// actor fills in a missing `by`, so that no check credits the handler with another's work by accident.
func (r *run) actor(by history.Actor) history.Actor {
	if r.Mode == scenario.None {
		return cmp.Or(by, scenario.Anyone)
	}
	return cmp.Or(by, history.Handler)
}

func isBy(e *event, by history.Actor) bool { return by == scenario.Anyone || e.By == by }

// inapplicable says why the run's mode rules the pattern out, or "".
func (r *run) inapplicable(p scenario.Pattern) string {
	only := scenario.Mode(p.Event.Info().Mode)
	aboutAnother := r.actor(p.By) != history.Handler || p.Value == history.KarpenterQueue
	if only == "" || only == r.Mode || (only == scenario.QueueMode && aboutAnother) {
		return ""
	}
	return fmt.Sprintf("%s applies in %s mode only", p.Event, only)
}

// match lists the events that fit the pattern.
func (r *run) match(p scenario.Pattern) []*event {
	by := cmp.Or(p.By, scenario.Anyone)
	if p.Event.Info().Act {
		by = r.actor(p.By)
	}
	wanted := map[string]bool{}
	for _, n := range r.Resolve(p.Nodes) {
		wanted[n.Name] = true
	}
	var found []*event
	for _, e := range r.ByKind[p.Event] {
		if isBy(e, by) && fits(p, e) && (p.Empty() || slices.ContainsFunc(r.nodesOf(e), func(name string) bool { return wanted[name] })) {
			found = append(found, e)
		}
	}
	if len(found) > 0 && (p.Event == history.Call || p.Event == history.Log || p.Event == history.KubernetesEvent) {
		return r.withoutExitRaces(found)
	}
	return found
}

// nodesOf names the nodes that an event is about: a message can be about several.
func (r *run) nodesOf(e *event) []string {
	if e.Node != "" {
		return []string{e.Node}
	}
	var names []string
	for _, n := range r.NoticesByID[e.Notice] {
		names = append(names, n.Node)
	}
	return names
}

func fits(p scenario.Pattern, e *event) bool {
	for key, want := range p.Attrs {
		if got, has := e.Attrs[key]; !has || (want == "*" && got == "") || (want != "*" && got != want) {
			return false
		}
	}
	if p.ValueAtLeast != nil {
		if value, err := strconv.ParseFloat(e.Value, 64); err != nil || value < *p.ValueAtLeast {
			return false
		}
	}
	return (p.Workload == "" || p.Workload == e.Workload) && (p.Name == "" || p.Name == e.Name) &&
		(p.Value == "" || p.Value == e.Value) && (p.Status == 0 || p.Status == e.Status) && strings.Contains(e.Text, p.Contains)
}

// anchor finds the event that a `since`, an `until` or an entry of `order` refers to. With no pattern
// both results are nil.
func (r *run) anchor(p *scenario.Pattern) (*event, *failure) {
	if p == nil {
		return nil, nil
	}
	found := r.match(*p)
	switch {
	case len(found) == 0:
		f := failf("missing "+string(p.Event), "%s never happened%s", describePattern(*p), r.searched(0)).SeenIn(r.nearMisses(*p)...).Waiting(r.Ready, r.Horizon)
		f.Unknowable = r.cut(*p)
		return nil, &f
	case p.Last:
		return found[len(found)-1], nil
	}
	return found[0], nil
}

// cut reports that events of the pattern's kind are missing from the history.
func (r *run) cut(p scenario.Pattern) bool {
	return p.Event == history.Log && len(r.ByKind[history.LogCut]) > 0
}
