package htmlreport

import (
	"slices"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/reports"
)

// everyCheck holds of both histories in testdata, which real runs wrote in format 1.
const everyCheck = `version: 1
name: every-check
nodeGroups: [{name: pool, count: 3}]
workloads: [{name: web}]
steps: [scaleIn: {node: pool-0}]
expect:
  - handlerRunsOn: {groups: [pool]}
  - cordoned: {node: pool-0, within: 5s}
  - drained: {node: pool-0, within: 15s}
  - evictedGracefully: {workload: web}
  - happens: {event: podGone, since: {event: cordoned}, within: 10s}
  - never: {event: killed}
  - order: [{event: evicted}, {event: podGone, last: true}]
  - noticesHandled: {}
`

// FuzzJudgeAndDraw damages a history in ways that still parse, as someone who edits one might.
func FuzzJudgeAndDraw(f *testing.F) {
	s := must(scenario.Parse("every-check.yaml", []byte(everyCheck)))
	saved := map[bool][]history.Event{true: must(history.ReadFile("testdata/imds.jsonl")), false: must(history.ReadFile("testdata/queue.jsonl"))}
	for imds, events := range saved {
		if judged := check.Judge(s, events); judged.Verdict != check.Pass {
			f.Fatalf("undamaged, a history gives %+v", judged)
		}
		f.Add(imds, []byte{0, 9, 0, 1, 40, 20, 2, 50, 3, 3, 60, 12, 4, 70, 0})
	}
	f.Fuzz(func(t *testing.T, imds bool, edits []byte) {
		events := damaged(saved[imds], edits)
		judged := check.Judge(s, events)
		ended := slices.ContainsFunc(events, func(e history.Event) bool { return e.Kind == history.Ended })
		if judged.Verdict == check.Pass && !ended {
			t.Error("a history with no end passes")
		}
		report := &reports.Report{Results: []reports.Result{{Name: s.Name, Folder: "run", Verdict: judged.Verdict, Checks: judged.Checks}}}
		pageOf(t, report, folderOf(t, report, events))
	})
}

// damaged takes three bytes for each edit: what to do, to which event, and from which other.
func damaged(whole []history.Event, edits []byte) []history.Event {
	events := slices.Clone(whole)
	for ; len(edits) >= 3 && len(events) > 0; edits = edits[3:] {
		i, other := int(edits[1])%len(events), whole[int(edits[2])%len(whole)]
		switch e := &events[i]; edits[0] % 7 {
		case 0:
			events = slices.Delete(events, i, i+1)
		case 1:
			e.Kind = history.Kinds[int(edits[2])%len(history.Kinds)].Kind
		case 2:
			e.Node = other.Node
		case 3:
			e.Pod, e.Workload = other.Pod, other.Workload
		case 4:
			e.Notice, e.Name, e.Attrs = other.Notice, other.Name, other.Attrs
		case 5:
			e.At, e.Span = other.At, -e.Span
		case 6:
			events = slices.DeleteFunc(events, func(e history.Event) bool { return e.Kind == other.Kind })
		}
	}
	return inOrder(events)
}
