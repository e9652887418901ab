package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/traffic"
)

func (r *run) requestsLost(c scenario.RequestsLost) outcome {
	o := outcome{expected: fmt.Sprintf("at most %s to %s lost", words.Count(c.AtMost, "request"), c.Workload), growing: true}
	if !slices.ContainsFunc(r.ByKind[history.EndpointAdded], func(e *event) bool { return e.Workload == c.Workload }) {
		o.fail(failf(NothingToJudge, "%s never had an endpoint, so there is nothing to judge", c.Workload))
		return o
	}
	o.exposed = []exposure{{workload: c.Workload}}
	if r.Workload(c.Workload).Service.Targets == scenario.InstanceTargets {
		o.exposed = append(o.exposed, exposure{least: history.Halts})
	}
	losses := traffic.Losses(r.Run, c.Workload)
	total := traffic.Total(losses)
	o.observed = fmt.Sprintf("no request to %s was lost", c.Workload)
	if total > 0 {
		var parts []string
		for _, loss := range losses {
			parts = append(parts, fmt.Sprintf("%d from %s to %s, as %s", loss.Count(), r.clock(loss.From), r.clock(loss.To), loss.Why()))
		}
		const most = 3
		if len(parts) > most {
			parts = append(parts[:most], fmt.Sprintf("and in %s", words.Count(len(parts)-most, "more period")))
		}
		o.observed = fmt.Sprintf("%s lost %s: %s", c.Workload, words.Count(total, "request"), strings.Join(parts, "; "))
	}
	switch {
	case c.AtLeast > 0:
		o.expected, o.lasting = fmt.Sprintf("at least %s to %s lost", words.Count(c.AtLeast, "request"), c.Workload), total >= c.AtLeast
		if !o.lasting {
			o.fail(failf("too few requests lost", "%s", o.observed).Waiting(r.Ready, r.Horizon))
		}
	case total > c.AtMost:
		worst := losses[0]
		f := failf("requests lost", "%s", o.observed).SeenIn(worst.Stopped)
		if worst.Cause == traffic.Stopped && len(losses) == 1 {
			// A starved controller withdraws an endpoint late.
			f.Missed = &index.Deadline{From: index.When(cmp.Or(r.Pods[worst.Stopped.Pod].Removed, worst.Stopped)), Due: worst.From, Done: worst.To}
		}
		o.fail(f)
	}
	return o
}

// trafficMotions lists the services that still send to a target which has been withdrawn or has died.
func (r *run) trafficMotions() (motions []history.Motion) {
	for _, w := range r.Scenario.Workloads {
		if w.Service != nil && traffic.Lagging(r.Run, w.Name) {
			motions = append(motions, history.Motion{What: "the lag of the service of " + w.Name, Workload: w.Name})
		}
	}
	return motions
}
