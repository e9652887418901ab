package explore

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
)

// draft is a copy of a scenario being cut. A part that goes is zeroed where it lies, so that every cut
// can go by the original's positions, whatever other cuts are made with it.
type draft struct {
	*scenario.Scenario
	// fewestNodes leaves each group only the nodes that are named.
	fewestNodes bool
}

// part is what a cut is made to.
type part int

const (
	stepPart part = iota
	waitPart
	workloadPart
	valuePart
	checkPart
	// detailPart is a field put back to its default, or a smaller number.
	detailPart
)

// cut is one way to make a scenario simpler.
type cut struct {
	part part
	// elsewhere marks a part that has nothing to do with the node that failed.
	elsewhere bool
	// trouble marks a fault or a restart.
	trouble bool
	apply   func(*draft)
}

// cutsOf lists the ways to simplify a scenario, but for those that would make its failure a matter of course.
func cutsOf(s *scenario.Scenario, failure check.Failure) []cut {
	cuts := slices.Concat(stepCuts(s, failure.Node), checkCuts(s, failure), fleetCuts(s))
	// An event that a scenario asks for is bound to be missing once the setting or the pod behind it has gone.
	if failure.Name == "happens" || failure.Name == "order" {
		return cuts
	}
	return slices.Concat(cuts, workloadCuts(s, failure.Node), valueCuts(s))
}

func stepCuts(s *scenario.Scenario, node string) []cut {
	var cuts []cut
	for i, step := range s.Steps {
		drop := cut{part: stepPart, apply: func(d *draft) { d.Steps[i] = scenario.Step{} }}
		switch target := step.Target(); {
		case step.Wait != nil:
			drop.part = waitPart
			cuts = append(cuts, cut{part: detailPart, apply: func(d *draft) {
				if wait := d.Steps[i].Wait; wait != nil {
					*wait = (*wait / 2).Truncate(100 * time.Millisecond)
				}
			}})
		case step.Fault != nil, step.KillHandler != nil:
			drop.trouble = true
		case step.Message != nil:
			drop.elsewhere = node != ""
		case step.ScaleOut != nil:
			drop.elsewhere = !strings.HasPrefix(node, step.ScaleOut.Group+"-")
		case target != nil && len(target.Named()) > 0:
			drop.elsewhere = !slices.Contains(target.Named(), node)
		}
		cuts = append(cuts, drop)
		cuts = append(cuts, resets(s, func(s *scenario.Scenario) *scenario.SpotInterruption { return s.Steps[i].SpotInterruption }, "Target")...)
		cuts = append(cuts, resets(s, func(s *scenario.Scenario) *scenario.ScheduledMaintenance { return s.Steps[i].ScheduledMaintenance }, "Target")...)
		if step.Fault != nil && step.Fault.Times > 1 {
			cuts = append(cuts, cut{part: detailPart, apply: func(d *draft) {
				if fault := d.Steps[i].Fault; fault != nil {
					fault.Times = 1
				}
			}})
		}
	}
	return cuts
}

func checkCuts(s *scenario.Scenario, failure check.Failure) []cut {
	cuts := []cut{{part: checkPart, elsewhere: true, apply: func(d *draft) {
		d.KnownDefects = slices.DeleteFunc(d.KnownDefects, func(k scenario.KnownDefect) bool {
			return !slices.Contains([]string{"", failure.Name, failure.ID}, k.Check)
		})
	}}}
	for i, c := range s.Expect {
		// noticesHandled stays, since it is what makes a run wait for the handler's last acts.
		if c.Line != failure.Line && c.NoticesHandled == nil {
			cuts = append(cuts, cut{part: checkPart, elsewhere: true, apply: func(d *draft) { d.Expect[i] = scenario.Check{} }})
		}
	}
	return cuts
}

func fleetCuts(s *scenario.Scenario) []cut {
	cuts := []cut{
		{part: detailPart, elsewhere: true, apply: func(d *draft) { d.fewestNodes = true }},
		{part: stepPart, elsewhere: true, apply: func(d *draft) { d.Churn = nil }},
		{part: stepPart, apply: func(d *draft) { d.Karpenter = nil }},
	}
	for i := range s.NodeGroups {
		cuts = append(cuts, resets(s, func(s *scenario.Scenario) *scenario.NodeGroup { return &s.NodeGroups[i] }, "Name", "Count")...)
	}
	return append(cuts, resets(s, func(s *scenario.Scenario) *scenario.Queue { return &s.Queue })...)
}

func workloadCuts(s *scenario.Scenario, node string) []cut {
	var cuts []cut
	for i, w := range s.Workloads {
		here := len(w.StartOn) == 0 || slices.ContainsFunc(w.StartOn, func(on string) bool { return on == node || strings.HasPrefix(node, on+"-") })
		cuts = append(cuts, cut{part: workloadPart, elsewhere: !here, apply: func(d *draft) { d.Workloads[i].Name = "" }})
		cuts = append(cuts, resets(s, func(s *scenario.Scenario) *scenario.Workload { return &s.Workloads[i] }, "Name", "StartOn")...)
	}
	return cuts
}

func valueCuts(s *scenario.Scenario) []cut {
	var cuts []cut
	for _, key := range slices.Sorted(maps.Keys(s.Handler.Values)) {
		cuts = append(cuts, cut{part: valuePart, apply: func(d *draft) { delete(d.Handler.Values, key) }})
	}
	return cuts
}

// resets gives a cut for each field of a part that is not at its default, but for those to keep.
func resets[T any](s *scenario.Scenario, find func(*scenario.Scenario) *T, keep ...string) []cut {
	if find(s) == nil {
		return nil
	}
	var cuts []cut
	given, defaults := reflect.ValueOf(*find(s)), reflect.ValueOf(scenario.Default[T]())
	for i := range given.NumField() {
		if slices.Contains(keep, given.Type().Field(i).Name) || reflect.DeepEqual(given.Field(i).Interface(), defaults.Field(i).Interface()) {
			continue
		}
		cuts = append(cuts, cut{part: detailPart, apply: func(d *draft) {
			if holder := find(d.Scenario); holder != nil {
				reflect.ValueOf(holder).Elem().Field(i).Set(defaults.Field(i))
			}
		}})
	}
	return cuts
}

// cutDown returns the scenario with the cuts made, or an error if what is left is not valid.
func cutDown(s *scenario.Scenario, cuts []cut) (*scenario.Scenario, error) {
	copied, err := scenario.Reload(s.Name+".yaml", s)
	if err != nil {
		return nil, err
	}
	d := &draft{Scenario: copied}
	for _, c := range cuts {
		c.apply(d)
	}
	d.Workloads = slices.DeleteFunc(d.Workloads, func(w scenario.Workload) bool { return w.Name == "" })
	d.Expect = slices.DeleteFunc(d.Expect, func(c scenario.Check) bool { return c.Verb() == "" })
	d.Steps = joinWaits(slices.DeleteFunc(d.Steps, func(step scenario.Step) bool { return step.Verb() == "" }))
	if d.fewestNodes {
		d.dropUnnamedNodes()
	}
	return scenario.Reload(d.Name+".yaml", d.Scenario)
}

func joinWaits(steps []scenario.Step) []scenario.Step {
	var joined []scenario.Step
	for _, step := range steps {
		switch end := len(joined) - 1; {
		case step.Wait != nil && *step.Wait == 0:
		case step.Wait != nil && end >= 0 && joined[end].Wait != nil:
			*joined[end].Wait += *step.Wait
		default:
			joined = append(joined, step)
		}
	}
	return joined
}

// dropUnnamedNodes drops the nodes and groups that nothing names, and renumbers the rest.
func (d *draft) dropUnnamedNodes() {
	users := scenario.Scenario{Handler: d.Handler, Churn: d.Churn, Workloads: d.Workloads, Steps: d.Steps, Expect: d.Expect}
	var texts []string
	scenario.Walk(&users, func(text *string) { texts = append(texts, *text) })
	renamed := map[string]string{}
	var groups []scenario.NodeGroup
	for _, g := range d.NodeGroups {
		kept, later := 0, false
		for i := range g.Count {
			hasID := func(text string) bool { return i < len(g.InstanceIDs) && strings.Contains(text, g.InstanceIDs[i]) }
			if name := scenario.NodeName(g.Name, i); slices.Contains(texts, name) || slices.ContainsFunc(texts, hasID) {
				renamed[name] = scenario.NodeName(g.Name, kept)
				kept++
			}
		}
		for _, name := range texts {
			if group, i, _ := scenario.SplitNodeName(name); group == g.Name && i >= g.Count {
				renamed[name], later = scenario.NodeName(g.Name, i-g.Count+max(kept, 1)), true
			}
		}
		if kept > 0 || later || slices.Contains(texts, g.Name) {
			g.Count = min(g.Count, max(kept, 1))
			groups = append(groups, g)
		}
	}
	if groups == nil && len(d.NodeGroups) > 0 {
		groups = d.NodeGroups[:1]
		groups[0].Count = 1
	}
	d.NodeGroups = groups
	scenario.Walk(&users, func(text *string) { *text = cmp.Or(renamed[*text], *text) })
}
