package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// Validate finds the parts of a scenario that could only ever pass, or never be judged. The parser lets them through,
// so that a saved run which has them can still be opened.
func Validate(s *scenario.Scenario) (problems scenario.Problems) {
	inspect := func(path string, c scenario.Check) {
		if why := whyNeverJudged(s, c); why != "" {
			problems = append(problems, s.Problem(path, "%s, and handler.mode is %s", why, s.Handler.Mode))
		} else if c.Never != nil && whyUnmatchable(s, c.Never.Pattern) != "" {
			problems = append(problems, s.Problem(path+".never", "this could never fail: %s", whyUnmatchable(s, c.Never.Pattern)))
		}
	}
	for i, step := range s.Steps {
		if step.Await != nil {
			inspect(fmt.Sprintf("steps[%d].await", i), *step.Await)
		}
	}
	for i, c := range s.Expect {
		inspect(fmt.Sprintf("expect[%d]", i), c)
	}
	if s.Churn != nil && len(s.Steps) == 0 {
		problems = append(problems, s.Problem("churn", "churn goes on only while the steps do; add one such as wait: 5m"))
	}
	return problems
}

// whyNeverJudged says why the check, or an entry of its order, is skipped in every one of the scenario's modes.
func whyNeverJudged(s *scenario.Scenario, c scenario.Check) string {
	inEveryMode := func(ask func(*run) string) (why string) {
		for _, mode := range s.Handler.Mode {
			if c.Mode != "" && c.Mode != mode {
				continue
			}
			r := newRun(index.New(s, []event{{Kind: history.Began, Attrs: map[string]string{"mode": string(mode)}}, {Kind: history.Ready}}))
			if why = ask(r); why == "" {
				break
			}
		}
		return why
	}
	why := ""
	for _, p := range c.Order {
		why = cmp.Or(why, inEveryMode(func(r *run) string { return r.inapplicable(p) }))
	}
	return cmp.Or(why, inEveryMode(func(r *run) string {
		if found := r.evaluate(c); found.skipped {
			return c.Verb() + " would be skipped: " + found.observed
		}
		return ""
	}))
}

// whyUnmatchable says why no event can fit the pattern, whatever the handler does, or returns "".
func whyUnmatchable(s *scenario.Scenario, p scenario.Pattern) string {
	actors := p.Event.Info().By
	taints := p.Event == history.Tainted || p.Event == history.Untainted
	switch {
	case p.By != "" && p.By != scenario.Anyone && len(actors) == 0:
		return fmt.Sprintf("%s events have no actor, so leave by out", p.Event)
	case p.By != "" && p.By != scenario.Anyone && !slices.Contains(actors, p.By):
		return fmt.Sprintf("%s is never the work of %s", p.Event, describeActor(p.By))
	case taints && slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, p.Value):
		return fmt.Sprintf("%s is a taint's effect and not its value; write attrs: {effect: %[1]s}", p.Value)
	}
	if names := knownNames(s, p.Event); p.Name != "" && !slices.Contains(names, p.Name) {
		if meant := suggest.Closest(p.Name, names); meant != "" {
			return fmt.Sprintf("no %s event is named %s; did you mean %s?", p.Event, p.Name, meant)
		}
	}
	return ""
}

func knownNames(s *scenario.Scenario, kind history.Kind) []string {
	names := nth.Names(kind)
	if kind == history.Tainted || kind == history.Untainted {
		names = append(names, KarpenterTaint, "karpenter.sh/unregistered", "node.cloudprovider.kubernetes.io/shutdown")
		scenario.Walk(s, func(t *scenario.Taint) { names = append(names, t.Key) })
	}
	return names
}

// doubts says why a `never` of the pattern may have passed for nothing.
func (r *run) doubts(p scenario.Pattern) []string {
	doubt := func(format string, args ...any) []string {
		return []string{"never " + describePattern(p) + " may prove nothing: " + fmt.Sprintf(format, args...)}
	}
	off := r.handler.SwitchedOff(p.Event)
	// That the handler leaves a feature alone when told to is worth asking, if the scenario says so or the question is no narrower than that.
	narrow := p.Name != "" || p.Value != "" || p.Contains != "" || p.Attrs != nil
	if _, meant := r.Scenario.Handler.Values[off]; off != "" && !meant && r.actor(p.By) == history.Handler && (narrow || p.Event == history.Webhook || p.Event == history.Metric) {
		return doubt("%s is off", off)
	}
	if lacks := r.lacks(p); lacks != "" {
		return doubt("the scenario has no %s", lacks)
	}
	loose := p
	loose.Name, loose.Value, loose.Contains, loose.Attrs = "", "", "", nil
	alike := r.match(loose)
	for _, e := range alike {
		if !fits(p, e) && fitsLoosely(p, e) {
			return doubt("there was %s", e)
		}
	}
	names := knownNames(r.Scenario, p.Event)
	if p.Name != "" && names != nil && !slices.Contains(names, p.Name) && !slices.ContainsFunc(alike, func(e *event) bool { return e.Name == p.Name }) {
		return doubt("drainlab knows no such name")
	}
	return nil
}

// fitsLoosely is fits, less case and small slips in the names of attributes.
func fitsLoosely(p scenario.Pattern, e *event) bool {
	for key, want := range p.Attrs {
		got, has := e.Attrs[cmp.Or(suggest.Closest(key, slices.Sorted(maps.Keys(e.Attrs))), key)]
		if !has || want != "*" && suggest.Closest(want, []string{got}) == "" {
			return false
		}
	}
	same := func(want, got string) bool { return want == "" || strings.EqualFold(want, got) }
	return same(p.Name, e.Name) && same(p.Value, e.Value) && strings.Contains(strings.ToLower(e.Text), strings.ToLower(p.Contains))
}

// lacks names the part of a world without which the pattern cannot match.
func (r *run) lacks(p scenario.Pattern) string {
	s := r.Scenario
	groups := func(test func(scenario.NodeGroup) bool) bool { return slices.ContainsFunc(s.NodeGroups, test) }
	steps := func(test func(scenario.Step) bool) bool { return slices.ContainsFunc(s.Steps, test) }
	workloads := func(test func(scenario.Workload) bool) bool {
		return slices.ContainsFunc(s.Workloads, func(w scenario.Workload) bool { return cmp.Or(p.Workload, w.Name) == w.Name && test(w) })
	}
	faults := steps(func(step scenario.Step) bool { return step.Fault != nil })
	hooks := slices.Contains([]history.Kind{history.HookCompleted, history.HookTimedOut, history.Heartbeat}, p.Event)
	switch {
	case (p.By == history.Karpenter || p.Event == history.Disruption || p.Value == history.KarpenterQueue) && s.Karpenter == nil:
		return "Karpenter"
	case p.By == history.EKS && !groups(func(g scenario.NodeGroup) bool { return g.Type == scenario.Managed || g.IsFargate() }):
		return "managed group"
	case p.By == history.Handler && r.Mode == scenario.None:
		return "handler in this mode"
	case hooks && !groups(func(g scenario.NodeGroup) bool {
		return g.Type == scenario.Managed || g.TerminateHook != nil || g.LaunchHook != nil
	}):
		return "lifecycle hook"
	case p.Event == history.GroupUpdate && !steps(func(step scenario.Step) bool { return step.UpdateGroup != nil }):
		return "update"
	case (p.Event == history.EndpointAdded || p.Event == history.EndpointRemoved) && !workloads(func(w scenario.Workload) bool { return w.Service != nil }):
		return "such workload with a service"
	case (p.Event == history.VolumeAttached || p.Event == history.VolumeDetached) && !workloads(scenario.Workload.HasVolumes):
		return "such workload with a volume"
	case p.Event == history.Finished && !workloads(func(w scenario.Workload) bool { return w.RunTime > 0 }):
		return "such Job with a runTime"
	case p.Event == history.MessageDeadLettered && s.Queue.MaxReceives == 0:
		return "queue.maxReceives"
	case p.Event == history.Fault && !faults:
		return "fault"
	}
	return ""
}

// warnings gathers the checks' own, and adds the steps that did nothing.
func (r *run) warnings(results []Result) (warnings []Warning) {
	for _, result := range results {
		for _, text := range result.warnings {
			warnings = append(warnings, Warning{result.Line, text})
		}
	}
	if len(r.ByKind[history.Ended]) == 0 {
		return warnings
	}
	// A scenario may set a fault as a trap.
	forbidsFaults := slices.ContainsFunc(r.Scenario.Expect, func(c scenario.Check) bool { return c.Never != nil && c.Never.Event == history.Fault })
	for i, began := range r.ByKind[history.StepBegan] {
		if i >= len(r.Scenario.Steps) {
			break
		}
		step := r.Scenario.Steps[i]
		hit := func(e *event) bool {
			onItsNode := step.Fault.Node == "" || slices.Contains(r.Resolve(scenario.Nodes{Node: step.Fault.Node}), r.Node(e.Node))
			return e.At >= began.At && strings.HasPrefix(e.Name, step.Fault.Call) && e.Value == step.Fault.Effect && onItsNode
		}
		if step.Fault != nil && !slices.ContainsFunc(r.ByKind[history.Fault], hit) && !forbidsFaults {
			warnings = append(warnings, Warning{step.Line, "the fault on " + step.Fault.Call + " hit no call, so it tested nothing"})
		}
	}
	if done := r.ByKind[history.StepsDone]; len(done) > 0 && done[0].Value == "0" && r.Scenario.Churn.Paced() {
		warnings = append(warnings, Warning{r.Scenario.Problem("churn", "").Line, "churn changed nothing before the steps were over; give it time with a wait"})
	}
	return warnings
}
