package check

import (
	"fmt"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth/model"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// noticesHandled asks the model of the handler.
func (r *run) noticesHandled() outcome {
	if r.Mode == scenario.None {
		return skip(noHandler)
	}
	report := model.Judge(r.Run, r.handler)
	o := outcome{
		expected: "every notice gets what the handler's settings require",
		observed: fmt.Sprintf("%s got what was required: %s in time, %d excused", words.Count(len(r.Notices), "notice"), words.Count(report.Met, "action"), report.Excused),
		failures: report.Failures,
	}
	if len(r.Notices) == 0 {
		o.fail(failf(NothingToJudge, "no notice was published, so there is nothing to judge").Waiting(r.Ready, r.Horizon))
	}
	// A live run goes on while any action may yet come, so that one failure hides no other.
	next := index.Forever
	for _, f := range o.failures {
		if f.Until > r.Now {
			next = min(next, f.Until)
		}
	}
	for i := range o.failures {
		if next != index.Forever && len(r.ByKind[history.Ended]) == 0 {
			o.failures[i].Until = max(o.failures[i].Until, next)
		}
	}
	return o
}
