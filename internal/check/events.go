package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

const logWasCut = "the handler logged more than a run keeps, so later lines are unknown"

func (r *run) happens(c scenario.Happens) outcome {
	if why := r.inapplicable(c.Pattern); why != "" {
		return skip(why)
	}
	least, most := max(c.Times, c.AtLeast, 1), cmp.Or(c.Times, c.AtMost)
	o := outcome{lasting: most == 0 && !moves(c.Since), expected: describePattern(c.Pattern) + " " + describeCount(least, most)}
	o.exposed = append(r.toAnchors(c.Since), r.toPattern(c.Pattern))
	if c.Within > 0 {
		o.expected += " within " + c.Within.String()
	}
	if c.Since != nil {
		o.expected += " after " + describePattern(*c.Since)
	}
	since, missing := r.anchor(c.Since)
	if missing != nil {
		o.fail(*missing)
		return o
	}

	found := r.match(c.Pattern)
	if len(c.Named()) == 0 {
		o.observed = r.tally(&o, c, found, cmp.Or(since, r.firstNotice(r.Notices)))
		return o
	}
	byNode := map[string][]*event{}
	for _, e := range found {
		for _, name := range r.nodesOf(e) {
			byNode[name] = append(byNode[name], e)
		}
	}
	nodes := r.Resolve(c.Nodes)
	for _, n := range nodes {
		c.Nodes = scenario.Nodes{Node: n.Name}
		o.observed = r.tally(&o, c, byNode[n.Name], cmp.Or(since, r.firstNotice(n.Notices)))
	}
	if len(nodes) > 1 {
		o.observed = fmt.Sprintf("%s happened on each of %d nodes", c.Event, len(nodes))
	}
	return o
}

// firstNotice is what `within` counts from: the first notice that a step caused, else the start of the steps.
func (r *run) firstNotice(notices []*index.Notice) *event {
	for _, n := range notices {
		if n.At >= r.Ready && (n.Name != history.StateChange || n.Fatal()) {
			return n.Event
		}
	}
	return r.ByKind[history.Ready][0]
}

// tally holds one list of matching events against the check's count and deadline, and describes it.
func (r *run) tally(o *outcome, c scenario.Happens, found []*event, origin *event) string {
	all := found
	if c.Since != nil || c.Within > 0 {
		found = slices.DeleteFunc(slices.Clone(found), func(e *event) bool { return e.At < origin.At || (c.Since != nil && e == origin) })
	}
	least, most := max(c.Times, c.AtLeast, 1), cmp.Or(c.Times, c.AtMost)
	what := describePattern(c.Pattern)
	observed := fmt.Sprintf("%s happened %s", what, words.Count(len(found), "time"))
	due := r.Horizon
	if c.Within > 0 {
		due = origin.At + c.Within
	}
	switch {
	case len(found) < least:
		if len(found) == 0 {
			observed = what + " never happened"
		}
		from, shown := time.Duration(0), r.nearMisses(c.Pattern)
		if c.Since != nil || c.Within > 0 {
			from, shown = origin.At, append(shown, origin)
			observed += " after " + describeOrigin(origin)
		}
		observed += r.searched(from)
		if earlier := len(all) - len(found); earlier > 0 {
			observed += fmt.Sprintf("; it happened %s before that", words.Count(earlier, "time"))
		}
		f := failf("missing "+string(c.Event), "%s", observed).SeenIn(shown...).Waiting(origin.At, due)
		f.Node, f.Unknowable = cmp.Or(c.Node, origin.Node), r.cut(c.Pattern)
		o.fail(f)
	case most > 0 && len(found) > most:
		o.fail(failf("too many "+string(c.Event), "%s", observed).SeenIn(found[0], found[most]))
	case most > 0 && r.cut(c.Pattern):
		o.fail(failure{Message: logWasCut, Unknowable: true})
	case c.Within > 0:
		enough := found[least-1]
		o.took(enough.Node, enough.At-origin.At)
		observed = fmt.Sprintf("%s happened %s after %s", what, history.Short(enough.At-origin.At), describeOrigin(origin))
		if enough.At > due {
			f := failf("late", "%s, which is %s late", observed, history.Short(enough.At-due)).SeenIn(enough)
			f.Missed = &index.Deadline{From: origin.At, Due: due, Done: enough.At}
			o.fail(f)
		}
	}
	return observed
}

// nearMisses finds the latest events of the right kind that differ in their details.
func (r *run) nearMisses(p scenario.Pattern) []*event {
	if p.Event == history.Log {
		return nil
	}
	loose := scenario.Pattern{Event: p.Event, Nodes: p.Nodes, By: scenario.Anyone}
	if p.Event == history.Call || p.Event == history.Metric {
		loose.Name = p.Name
	}
	found := r.match(loose)
	return found[max(0, len(found)-3):]
}

func describeCount(least, most int) string {
	switch most {
	case 0:
		return "at least " + words.Count(least, "time")
	case least:
		return "exactly " + words.Count(least, "time")
	}
	return fmt.Sprintf("%d to %d times", least, most)
}

func (r *run) never(c scenario.Absent) outcome {
	if why := r.inapplicable(c.Pattern); why != "" {
		return skip(why)
	}
	what := describePattern(c.Pattern)
	o := outcome{expected: "no " + what}
	if c.Since != nil {
		o.expected += " after " + describePattern(*c.Since)
	}
	if c.Until != nil {
		o.expected += " before " + describePattern(*c.Until)
	}
	o.observed = "there was " + o.expected

	since, noStart := r.anchor(c.Since)
	until, noEnd := r.anchor(c.Until)
	o.lasting = until != nil && !moves(c.Since) && !moves(c.Until)
	o.exposed, o.warnings = append(r.toAnchors(c.Since, c.Until), r.toPattern(c.Pattern)), r.doubts(c.Pattern)
	if noStart != nil {
		o.fail(*noStart)
		return o
	}
	found := slices.DeleteFunc(r.match(c.Pattern), func(e *event) bool {
		return (since != nil && e.At <= since.At) || e.At >= index.When(until)
	})
	unborn := slices.IndexFunc(r.Resolve(c.Nodes), func(n *index.Node) bool { return n.Launched == nil })
	switch {
	case len(found) > 0:
		o.fail(failf("forbidden "+string(c.Event), "%s happened %s", what, words.Count(len(found), "time")).SeenIn(found[0]))
	case noEnd != nil:
		o.fail(*noEnd)
	case since != nil && index.When(until) < since.At:
		o.fail(failf(NothingToJudge, "until came before since, so there is nothing to judge").SeenIn(until, since))
	case unborn >= 0 && c.Event != history.InstanceLaunched && c.Event != history.NodeJoined:
		o.fail(failf(NothingToJudge, "%s never existed, so there is nothing to judge", r.Resolve(c.Nodes)[unborn].Name).Waiting(r.Ready, r.Horizon))
	case c.Event == history.Metric && r.handler.Metrics && len(r.ByKind[history.Metric]) == 0:
		o.fail(failf(NothingToJudge, "the metrics page never answered, so there is nothing to judge").Waiting(r.Ready, r.Horizon))
	case r.cut(c.Pattern):
		o.fail(failure{Message: logWasCut, Unknowable: true})
	case whyUnmatchable(r.Scenario, c.Pattern) != "":
		o.fail(failf(NothingToJudge, "%s, so there is nothing to judge", whyUnmatchable(r.Scenario, c.Pattern)))
	}
	return o
}

func (r *run) order(patterns []scenario.Pattern) outcome {
	patterns = slices.DeleteFunc(slices.Clone(patterns), func(p scenario.Pattern) bool { return r.inapplicable(p) != "" })
	if len(patterns) < 2 {
		return skip("fewer than two of the events apply in this mode")
	}
	var names []string
	for _, p := range patterns {
		names = append(names, describePattern(p))
	}
	o := outcome{lasting: true, expected: strings.Join(names, ", then ")}
	for i := range patterns {
		o.lasting, o.exposed = o.lasting && !moves(&patterns[i]), append(o.exposed, r.toAnchors(&patterns[i])...)
	}
	o.observed = o.expected

	events := make([]*event, len(patterns))
	for i := range patterns {
		var missing *failure
		if events[i], missing = r.anchor(&patterns[i]); missing != nil {
			o.fail(*missing)
			return o
		}
		if i > 0 && events[i].At < events[i-1].At {
			f := failf("out of order", "%s came %s before %s", names[i], history.Short(events[i-1].At-events[i].At), names[i-1])
			if patterns[i].Last {
				f.Until = r.Horizon
			}
			o.fail(f.SeenIn(events[i-1], events[i]))
		}
	}
	return o
}
