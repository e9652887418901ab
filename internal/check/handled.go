package check

import (
	"fmt"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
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
		exposed:  []exposure{r.toHandler(scenario.Nodes{})},
	}
	if len(r.Notices) == 0 {
		o.fail(failf(NothingToJudge, "no notice was published, so there is nothing to judge").Waiting(r.Ready, r.Horizon))
	} else if report.Met == 0 && len(o.failures) == 0 {
		o.fail(failf(NothingToJudge, "%s, so there is nothing to judge", r.whyNothingRequired(report)).SeenIn(r.Notices[0].Event).Waiting(r.Ready, r.Horizon))
	}
	for _, n := range report.AllExcused {
		o.warnings = append(o.warnings, fmt.Sprintf("noticesHandled could judge nothing about the %s notice of %s", n.Name, n.Node))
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

func (r *run) whyNothingRequired(report model.Report) string {
	first := r.Notices[0]
	switch obstacle := r.handler.ObstacleTo(first.Name, first.Host); {
	case report.Excused > 0:
		return "something excused every action that was required"
	case obstacle == nth.SwitchedOff && nth.Notices[first.Name].Value != "":
		return nth.Notices[first.Name].Value + " is off"
	case obstacle == nth.Untagged:
		return "the instance lacks the tag " + r.handler.ManagedTag
	}
	return "the settings require nothing for these notices"
}
