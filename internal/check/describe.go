package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

func describeNodes(selector scenario.Nodes) string {
	if selector.Group != "" {
		return "group " + selector.Group
	}
	return list(selector.Named())
}

// list joins names, and shortens a long list.
func list(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func describeActor(actor history.Actor) string {
	names := map[history.Actor]string{history.Karpenter: "Karpenter", history.EKS: "EKS", history.Kubernetes: "Kubernetes", scenario.Anyone: "anyone"}
	return cmp.Or(names[cmp.Or(actor, history.Kubernetes)], "the "+string(actor))
}

func describeOrigin(origin *event) string {
	switch origin.Kind {
	case history.Notice:
		return "its " + origin.Name + " notice"
	case history.Ready:
		return "the steps began"
	}
	return string(origin.Kind)
}

// clock gives a moment as the evidence and the page do, from the first step.
func (r *run) clock(at time.Duration) string { return fmt.Sprintf("%+.2fs", (at - r.Ready).Seconds()) }

// searched names the part of the history in which something was looked for.
func (r *run) searched(from time.Duration) string {
	if from == 0 {
		return fmt.Sprintf(" (searched from the start of the run to %s)", r.clock(r.Now))
	}
	return fmt.Sprintf(" (searched from %s to %s)", r.clock(from), r.clock(r.Now))
}

func describeLoss(loss *event) string {
	if loss.Kind == history.NodeDeleted {
		return "its Node was deleted"
	}
	return "its instance went down"
}

func describePattern(p scenario.Pattern) string {
	parts := []string{string(p.Event)}
	add := func(format, text string) {
		if text != "" {
			parts = append(parts, fmt.Sprintf(format, text))
		}
	}
	if p.Last {
		parts[0] = "last " + parts[0]
	}
	add("%s", p.Name)
	add("= %s", p.Value)
	if p.ValueAtLeast != nil {
		add(">= %s", fmt.Sprint(*p.ValueAtLeast))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Attrs)) {
		add("%s", key+"="+p.Attrs[key])
	}
	add("containing %q", p.Contains)
	if p.Status != 0 {
		add("with status %s", fmt.Sprint(p.Status))
	}
	add("of %s", p.Workload)
	add("on %s", describeNodes(p.Nodes))
	add("by %s", string(p.By))
	return strings.Join(parts, " ")
}
