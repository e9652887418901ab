package check

import (
	"cmp"
	"fmt"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

func (r *run) noWorkLost(workload string) outcome {
	o := outcome{expected: fmt.Sprintf("every pod of %s that begins its work finishes it", workload), exposed: []exposure{{workload: workload}}}
	w, finished := r.Workload(workload), 0
	for _, p := range r.Workloads[workload] {
		end := cmp.Or(p.Death(), p.Killed, p.Exited, p.Gone)
		switch {
		case index.When(p.Finished) < index.When(p.Death()):
			finished++
		case p.Started != nil && end != nil:
			why := "its machine went down"
			if index.When(p.Removed) < index.When(p.Death()) {
				why = describeActor(p.Removed.By) + " " + index.Describe(p.Removed)
			}
			o.fail(failf("work lost", "pod %s lost %s of its %s of work: %s", p.Name(), history.Short(end.At-p.Started.At), history.Short(w.RunTime), why).SeenIn(p.Removed, end))
		}
	}
	o.observed = fmt.Sprintf("%s of %s finished, and none was cut short", words.Count(finished, "pod"), workload)
	if len(o.failures) == 0 && finished < max(w.Replicas, 1) {
		o.fail(failf("work unfinished", "%d of %s of %s finished", finished, words.Count(w.Replicas, "pod"), workload).Waiting(r.Ready, r.Horizon))
	}
	return o
}

// jobMotions lists the work that will finish by itself.
func (r *run) jobMotions() (motions []history.Motion) {
	for _, w := range r.Scenario.Workloads {
		for _, p := range r.Workloads[w.Name] {
			if w.RunTime == 0 || p.Started == nil || cmp.Or(p.Exited, p.Killed, p.Gone, p.Death()) != nil {
				continue
			}
			m := history.Motion{What: "the work of pod " + p.Name(), Node: p.Host.Name, Workload: w.Name, Overdue: p.Started.At + w.RunTime + killMargin}
			if r.Scenario.Karpenter != nil {
				// Its end may leave a node empty, or free to be disrupted.
				m.Node, m.Workload, m.Reach = "", "", history.Drains
			}
			motions = append(motions, m)
		}
	}
	return motions
}
