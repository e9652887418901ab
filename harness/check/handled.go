package check

import (
	"fmt"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// noticesHandled asks that every notice gets what the settings owe it.
func (r *run) noticesHandled() outcome {
	if r.mode == scenario.None {
		return skip(noHandler)
	}
	o := outcome{expected: "every notice gets what the handler's settings owe it"}
	if len(r.notices) == 0 {
		o.fail(failf(nothingToJudge, "no notice was published, so there is nothing to judge").waiting(r.ready, r.horizon))
	}
	for _, n := range r.notices {
		if left := r.leftUndone(n); left != "" && !r.excused(n) {
			o.fail(failf("notice not handled", "after the %s notice, %s", n.Name, left).seenIn(n.event).waiting(n.At, r.due(n)))
		}
	}
	o.observed = fmt.Sprintf("%s got what was owed", plural(len(r.notices), "notice"))
	return o
}

func (r *run) leftUndone(n *notice) string {
	if r.asks(n) == nothing {
		return ""
	}
	end := min(r.due(n), r.now, when(first(n.node.events, n.At, history.PoweredOff, history.Uncordoned))-1)
	if left := n.node.unfinished(r.owed(n), end); left != "" {
		return left
	}
	if r.mode != scenario.QueueMode {
		return ""
	}
	if n.Attrs["hook"] != "" && first(n.events, 0, history.HookCompleted) == nil {
		return "its hook was not completed"
	}
	if first(n.messages(), 0, history.MessageDeleted) == nil {
		return "its message was not deleted"
	}
	return ""
}

// excused reports that something in the history, and not the handler, kept the notice from being handled.
func (r *run) excused(n *notice) bool {
	return !n.node.inClusterAt(n.At) ||
		first(r.byKind[history.Fault], n.At, history.Fault) != nil ||
		first(n.node.events, n.At, history.NodeDeleted, history.NoticeWithdrawn) != nil ||
		slices.ContainsFunc(n.node.pods, func(p *pod) bool { return len(p.refusals) > 0 })
}
