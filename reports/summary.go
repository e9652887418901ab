package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Tally counts results by verdict.
type Tally map[Verdict]int

// Count tallies the results.
func Count(results []Result) Tally {
	tally := Tally{}
	for _, result := range results {
		tally[result.Verdict]++
	}
	return tally
}

// String lists the counts, the worst first, as in "1 fail, 12 pass".
func (t Tally) String() string {
	var parts []string
	for _, verdict := range Verdicts {
		if t[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", t[verdict], verdict))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no runs")
}

// Defect is a check that a known defect names.
type Defect struct {
	Case  string `json:"case"`
	Check string `json:"check"`
	Why   string `json:"why"`
	// ID and Severity are set for the handler's listed defects.
	ID       string `json:"id,omitempty"`
	Severity string `json:"severity,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Label gives the defect's id and its standing, if it has any.
func (d Defect) Label() string {
	parts := strings.Fields(d.ID + " " + d.Severity)
	if d.Accepted {
		parts = append(parts, "accepted")
	}
	if len(parts) == 0 {
		return ""
	}
	return " [" + strings.Join(parts, ", ") + "]"
}

// KnownDefects lists the checks that failed as a known defect says they do, once for all repeats.
func KnownDefects(results []Result) []Defect { return defects(results, KnownDefect) }

// UnexpectedPasses lists the checks that passed although a known defect names them, once for all repeats.
func UnexpectedPasses(results []Result) []Defect { return defects(results, Pass) }

func defects(results []Result, verdict Verdict) []Defect {
	found, seen := []Defect{}, map[Defect]bool{}
	for _, result := range results {
		for _, c := range result.Checks {
			defect := Defect{result.Case(), cmp.Or(c.ID, c.Name), c.Defect, c.DefectID, c.Severity, c.Accepted}
			if c.Verdict == verdict && c.Defect != "" && !seen[defect] {
				found, seen[defect] = append(found, defect), true
			}
		}
	}
	return found
}

// Fact is one line of what a report says was tested.
type Fact struct{ Name, Value string }

// Facts lists what is known of the test, for people to read.
func (t Tested) Facts() []Fact {
	return slices.DeleteFunc([]Fact{
		{"handler", t.Handler.Version},
		{"handler source", t.Handler.Source},
		{"handler digest", t.Handler.Digest},
		{"handler commit", t.Handler.Commit},
		{"Go", t.Handler.Go},
		{"chart", t.Chart.Version},
		{"cluster", t.Cluster},
		{"clock", t.Clock},
		{"node image", t.NodeImage},
		{"Kubernetes", t.Kubernetes},
		{"seed", fmt.Sprint(t.Seed)},
		{"flags", strings.Join(t.Flags.Args(), " ")},
		{"drainlab", t.Drainlab},
	}, func(fact Fact) bool { return fact.Value == "" })
}

// Headline says in a word or two what the exit code means.
func (r *Report) Headline() string { return HeadlineOf(r.ExitCode()) }

// HeadlineOf is Headline for any exit code.
func HeadlineOf(exit int) string {
	return map[int]string{ExitPassed: "Passed", ExitFailed: "Failed", ExitBadInput: "Not checked", ExitNoVerdict: "No verdict"}[exit]
}
