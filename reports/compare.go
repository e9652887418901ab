package reports

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// Comparison is how a candidate differs from a base.
type Comparison struct {
	Base, Candidate Tested
	// Cases counts the scenarios and modes that both judged.
	Cases int
	// Regressions are verdicts that got worse, Changes the other differences in verdict, and Gaps the
	// cases that could hide a regression because one side has no verdict.
	Regressions, Changes, Gaps []string
	Latency                    LatencyComparison
}

// Compare matches the two reports' runs by scenario and mode.
func Compare(base, candidate *Report) Comparison {
	c := Comparison{Base: base.Tested, Candidate: candidate.Tested}
	before, after := byCase(base.Results), byCase(candidate.Results)
	var timings []series
	for _, name := range slices.Sorted(maps.Keys(byCase(slices.Concat(base.Results, candidate.Results)))) {
		was, is := before[name], after[name]
		change := fmt.Sprintf("%s: %s -> %s", name, describe(was), describe(is))
		if !slices.ContainsFunc(was, Result.Judged) || !slices.ContainsFunc(is, Result.Judged) {
			c.noteUnjudged(change, was, is)
			continue
		}
		c.Cases++
		if was[0].Digest != is[0].Digest {
			change += "; the scenario itself changed"
		} else if base.Cluster == candidate.Cluster {
			timings = append(timings, seriesOf(name, was, is)...)
		}
		switch worse := worsened(was, is); {
		case len(worse) > 0:
			c.Regressions = append(c.Regressions, change+"; "+strings.Join(worse, "; "))
		case slices.ContainsFunc(is, Result.Undecided):
			c.Gaps = append(c.Gaps, change)
		case worst(was) != worst(is) || was[0].Digest != is[0].Digest:
			c.Changes = append(c.Changes, change)
		}
	}
	if candidate.Error != "" {
		c.Gaps = append(c.Gaps, "the harness failed on the candidate: "+candidate.Error)
	}
	c.Latency = compareLatency(timings)
	return c
}

func (c *Comparison) noteUnjudged(change string, was, is []Result) {
	switch {
	case slices.ContainsFunc(was, Result.Judged), worst(is) == Fail, slices.ContainsFunc(is, Result.Undecided):
		c.Gaps = append(c.Gaps, change)
	case worst(was) != worst(is):
		c.Changes = append(c.Changes, change)
	}
}

func describe(repeats []Result) string {
	switch len(repeats) {
	case 0:
		return "not run"
	case 1:
		return string(repeats[0].Verdict)
	}
	return Count(repeats).String()
}

// severity orders the verdicts that count against the handler. The others are 0.
var severity = map[Verdict]int{KnownDefect: 1, Fail: 2}

// worsened describes each check that fares worse in some repeat than it ever did in the base, so that a
// scenario that failed already cannot hide a new failure.
func worsened(was, is []Result) []string {
	reached := map[string]int{}
	for _, result := range was {
		reached[""] = max(reached[""], severity[result.Verdict])
		for i, label := range checkLabels(result) {
			reached[label] = max(reached[label], severity[result.Checks[i].Verdict])
		}
	}
	var worse []string
	for _, result := range is {
		for i, label := range checkLabels(result) {
			if c := result.Checks[i]; severity[c.Verdict] > reached[label] {
				reached[label] = severity[c.Verdict]
				worse = append(worse, label+": "+c.Message)
			}
		}
	}
	if len(worse) == 0 && severity[worst(is)] > reached[""] {
		return []string{"no check is named"}
	}
	return worse
}

// checkLabels names a run's checks in a way that outlasts a move to another line.
func checkLabels(result Result) []string {
	seen := map[string]int{}
	var labels []string
	for _, c := range result.Checks {
		label := cmp.Or(c.ID, c.Name)
		if seen[label]++; seen[label] > 1 {
			label = fmt.Sprintf("%s #%d", label, seen[label])
		}
		labels = append(labels, label)
	}
	return labels
}

// ExitCode is 1 for a regression, and 3 if there may be one that the reports cannot show.
func (c Comparison) ExitCode() int {
	switch {
	case len(c.Regressions) > 0 || len(c.Latency.Slower) > 0:
		return ExitFailed
	case len(c.Gaps) > 0 || c.Cases == 0:
		return ExitNoVerdict
	}
	return ExitPassed
}

// Write shows the comparison.
func (c Comparison) Write(w io.Writer) error {
	s := styleFor(w)
	lines := []string{
		s.paint(dim, "base       ") + Harmless(c.Base.brief()),
		s.paint(dim, "candidate  ") + Harmless(c.Candidate.brief()),
	}
	for _, section := range []section{
		{"Changed verdicts", c.Changes},
		{"Faster", describeShifts(c.Latency.Faster)},
		{"No verdict to compare", c.Gaps},
		{"Slower", describeShifts(c.Latency.Slower)},
		{"Worse verdicts", c.Regressions},
	} {
		lines = append(lines, section.block(s)...)
	}
	code := c.ExitCode()
	headline := map[int]string{ExitPassed: "No regression:", ExitFailed: "Regression:", ExitNoVerdict: "No verdict:"}[code]
	lines = append(lines, "", s.paint(bold+";"+exitColours[code], headline)+
		fmt.Sprintf(" compared the verdicts of %s and the latency of %s", words.Count(c.Cases, "case"), words.Count(c.Latency.Checks, "check")))
	if c.Base.Cluster != c.Candidate.Cluster {
		lines = append(lines, "  Latencies on different clusters are not compared.")
	}
	if c.Latency.TooFew > 0 {
		lines = append(lines, s.paint(yellow, fmt.Sprintf("  There are too few repeats to rule out a latency shift in %s: run both with --repeat %d or more.",
			words.Count(c.Latency.TooFew, "check"), c.Latency.RepeatsNeeded)))
	}
	return writeLines(w, lines)
}

func describeShifts(shifts []Shift) []string {
	var items []string
	for _, shift := range shifts {
		items = append(items, fmt.Sprintf("%s: %+.2fs (median %.2fs -> %.2fs, %s, p = %.2g)",
			shift.Name, shift.Seconds, shift.Base, shift.Candidate, words.Count(shift.Repeats, "repeat"), shift.P))
	}
	return items
}
