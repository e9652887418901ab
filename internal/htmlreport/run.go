package htmlreport

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/reports"
)

// limits bounds one timeline: nodes and log lines in all, pods for each node, marks and ticks for each lane.
type limits struct{ nodes, pods, marks, ticks, logLines int }

// The worst runs come first and get the most room, so that a page of any number of runs stays light.
var (
	roomy = limits{nodes: 20, pods: 10, marks: 24, ticks: 160, logLines: 300}
	tight = limits{nodes: 6, pods: 4, marks: 14, ticks: 50, logLines: 80}
)

const (
	roomyRuns = 25
	drawnRuns = 400
)

type run struct {
	reports.Result
	Open bool

	position int
	folder   fs.FS
}

// ID is the run's anchor. Mode and repeat come last, so no two runs share one.
func (r run) ID() string { return fmt.Sprintf("%s.%s.%d", r.Name, r.Mode, r.Ordinal()) }

// Ordinal counts repeats from 1.
func (r run) Ordinal() int { return r.Repeat + 1 }

// Words is what the search box looks in. It leaves out standing rules that passed, since every run has those.
func (r run) Words() string {
	words := append([]string{r.Title(), r.Description, r.Message}, r.Labels...)
	for _, c := range r.Checks {
		if c.Line > 0 && c.Verdict != check.Skipped {
			words = append(words, c.Name, c.ID, c.Expected)
		}
	}
	for _, c := range r.Findings() {
		words = append(words, c.Name, c.Message, c.DefectID)
	}
	return strings.ToLower(plain(strings.Join(words, " ")))
}

// Lead is the finding that stands for the run in the list of failures. It is zero if there is none.
func (r run) Lead() check.Result {
	if findings := r.Findings(); len(findings) > 0 {
		return findings[0]
	}
	return check.Result{}
}

// Pod names the pod that the lead is about, if it is about one.
func (r run) Pod() string { return podOf(r.Lead()) }

// Findings lists the checks to explain: those that decide the verdict, then known defects.
func (r run) Findings() []check.Result {
	findings := r.Culprits()
	if r.Undecided() {
		// Checks that have no cause of their own only repeat the run's message.
		findings = slices.DeleteFunc(findings, func(c check.Result) bool { return c.Cause == "" })
	}
	for _, c := range r.Checks {
		if c.Verdict == check.KnownDefect && r.Verdict != check.KnownDefect {
			findings = append(findings, c)
		}
	}
	return findings
}

// Excerpt is the scenario's text for a check.
func (r run) Excerpt(c check.Result) string { return strings.Join(r.Excerpts[c.Line], "\n") }

// Draw reads the run's history and condenses it. The template calls it, so no history outlives its run's markup.
func (r run) Draw() timeline {
	if r.position >= drawnRuns {
		return timeline{LeftOut: []string{fmt.Sprintf("the timeline, since a page draws %d; drainlab judge on this run's folder draws it", drawnRuns)}}
	}
	events, err := r.readHistory()
	if err != nil {
		return timeline{LeftOut: []string{"the timeline, since the history cannot be read: " + plain(err.Error())}}
	}
	s, err := r.readScenario()
	t := condense(s, events, r, r.limits())
	if err != nil && t.Groups != nil {
		t.LeftOut = append(t.LeftOut, "the applications, since the scenario cannot be read")
	}
	return t
}

func (r run) limits() limits {
	if r.position < roomyRuns {
		return roomy
	}
	return tight
}

func (r run) readHistory() ([]history.Event, error) {
	name := path.Join(r.Folder, history.FileName)
	file, err := r.folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return history.Read(name, file)
}
