package scenario

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// pattern refuses what no event could match, since a `never` of it would always pass. p may be nil.
func (v *validator) pattern(path string, p *Pattern) {
	if p == nil {
		return
	}
	v.nodes(path, p.Nodes)
	v.workloadOrHandler(child(path, "workload"), p.Workload)
	info := p.Event.Info()
	if info.Kind == "" {
		v.among(child(path, "event"), "event", string(p.Event), kindNames())
		return
	}
	allowed := patternKeys(info)
	for _, key := range keysOf(fieldsOf(reflect.TypeFor[Pattern]())) {
		if key != "event" && !slices.Contains(allowed, key) && v.written(child(path, key)) {
			v.fail(child(path, key), "%s events have no %s; they can be matched by %s", p.Event, key, strings.Join(allowed, ", "))
		}
	}
	if p.Event == history.Poll || p.Event == history.Call || p.Event == history.Fault {
		v.aboutNoNode(path, p.Name)
	}
	v.ownWords(path, p)
	fixed := vocabularyOf(p.Event)
	if fixed.names != nil {
		v.among(child(path, "name"), string(p.Event)+" name", p.Name, fixed.names)
	}
	if fixed.values != nil {
		v.among(child(path, "value"), string(p.Event)+" value", p.Value, fixed.values)
	}
	for key, value := range p.Attrs {
		at := child(path, "attrs."+key)
		isTag := p.Event == history.InstanceLaunched && strings.HasPrefix(key, history.TagPrefix)
		if fixed.attrs != nil && !isTag {
			v.among(at, string(p.Event)+" attribute", key, slices.Sorted(maps.Keys(fixed.attrs)))
		}
		if choices := fixed.attrs[key]; choices != nil && value != "*" {
			v.among(at, key, value, choices)
		}
	}
}

// patternKeys lists the keys, beside event, that a pattern for the kind may have.
func patternKeys(info history.KindInfo) []string {
	return strings.Fields(strings.Replace(info.Fields, "node", "node nodes group", 1) + " by last")
}

// ownWords checks the names and values that come from the scenario itself.
func (v *validator) ownWords(path string, p *Pattern) {
	at, what := child(path, "name"), string(p.Event)+" name"
	switch {
	case p.Event == history.Picked:
		amongKeys(v, at, what, p.Name, v.picks)
	case (p.Event == history.InstanceLaunched || p.Event == history.GroupUpdate) && v.groupsKnown:
		amongKeys(v, at, what, p.Name, v.groups)
	case (p.Event == history.StepBegan || p.Event == history.StepEnded) && v.isReadable("steps"):
		amongKeys(v, at, what, p.Name, v.stepVerbs)
		if number, _ := strconv.Atoi(p.Value); p.Value != "" && (!wholeSyntax.MatchString(p.Value) || number < 1 || number > len(v.s.Steps)) {
			v.fail(child(path, "value"), "unknown %s value %q; it is a step's number, from 1, and the scenario has %s", p.Event, p.Value, words.Count(len(v.s.Steps), "step"))
		}
	}
}
