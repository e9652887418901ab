package htmlreport

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/traffic"
)

// mostApplications has room for all that drainlab check puts on one node.
const mostApplications = 60

// level is how many of an application's pods are ready, until the next level.
type level struct {
	At    moment `json:"at"`
	Ready int    `json:"ready"`
}

// loss is a period in which an application lost requests.
type loss struct {
	At     moment `json:"at"`
	To     moment `json:"to"`
	Detail string `json:"detail"`
}

func (r run) readScenario() (*scenario.Scenario, error) {
	name := path.Join(r.Folder, "scenario.yaml")
	text, err := fs.ReadFile(r.folder, name)
	if err != nil {
		return nil, err
	}
	return scenario.Parse(name, text)
}

// applicationLanes charts each workload that lost a pod or has a service, with the numbers that the checks use.
func (b *board) applicationLanes(s *scenario.Scenario, events []history.Event, most limits) (lanes []*lane, dropped int) {
	if s == nil || len(s.Workloads) == 0 {
		return nil, 0
	}
	indexed := index.New(s, events)
	hit := func(w scenario.Workload) bool {
		return slices.ContainsFunc(indexed.Workloads[w.Name], func(p *index.Pod) bool { return p.Removed != nil || p.Death() != nil })
	}
	var chosen, served []scenario.Workload
	for _, w := range s.Workloads {
		if hit(w) {
			chosen = append(chosen, w)
		} else if w.Service != nil {
			served = append(served, w)
		}
	}
	chosen = append(chosen, served...)
	for _, w := range chosen[:min(len(chosen), mostApplications)] {
		ready := check.AvailabilityOf(indexed, w.Name, 1)
		l := &lane{Kind: "application", Name: w.Name, Note: fmt.Sprintf("fewest ready %d", ready.Fewest)}
		for _, at := range ready.Levels {
			l.Levels = append(l.Levels, level{b.at(at.At), at.Ready})
		}
		if w.Service != nil {
			losses := traffic.Losses(indexed, w.Name)
			l.Note += ", " + count(traffic.Total(losses), "request") + " lost"
			if traffic.Lagging(indexed, w.Name) {
				l.Note += " so far"
			}
			for _, lost := range losses[:min(len(losses), most.marks)] {
				l.Losses = append(l.Losses, loss{b.at(lost.From), b.at(lost.To), clip(count(lost.Count(), "request")+" lost, as "+lost.Why(), detailLength)})
			}
		}
		lanes = append(lanes, l)
	}
	return lanes, len(chosen) - len(lanes)
}

// thin keeps the lowest and the last level of each slice of time, so that no dip is lost.
func thin(levels []level, near nearness) (kept []level) {
	for len(levels) > 0 {
		n := 1
		for n < len(levels) && near(levels[0].At, levels[n].At) {
			n++
		}
		lowest := slices.MinFunc(levels[:n], func(a, b level) int { return cmp.Compare(a.Ready, b.Ready) })
		kept, levels = append(kept, levels[0], lowest, levels[n-1]), levels[n:]
	}
	return slices.Compact(kept)
}
