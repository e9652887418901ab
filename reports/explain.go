package reports

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// Culprits lists the checks that have the run's verdict, unless that is a pass or a skip.
func (r Result) Culprits() []Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool {
		return c.Verdict != r.Verdict || c.Verdict == Pass || c.Verdict == Skipped
	})
}

// Reason says why the run did not pass.
func (r Result) Reason() string {
	if culprits := r.Culprits(); r.Message == "" && len(culprits) > 0 {
		return culprits[0].Name + ": " + culprits[0].Message
	}
	return r.Message
}

// fieldMargin is the width of a field's label, and of the indent before it.
const fieldMargin = 13

// explain tells what went wrong in a run, in harmless lines. dir is the output folder.
func explain(result Result, dir string, s style) []string {
	var lines []string
	field := func(label string, values ...string) {
		for _, value := range values {
			lines = append(lines, s.paint(dim, fmt.Sprintf("%-9s│ ", label))+value)
			label = ""
		}
	}
	field("why", s.wrap(result.Message, fieldMargin)...)
	var above []string
	for _, c := range result.Culprits() {
		if result.Undecided() && !c.Starved {
			continue // The run's message is the cause, and every check would only repeat it.
		}
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		name := s.paint(verdictColours[c.Verdict], c.Name)
		if c.Line == 0 {
			lines = append(lines, Harmless(result.File)+": "+name+" (a standing rule)")
		} else {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", Harmless(result.File), c.Line, name))
		}
		for i, text := range result.Excerpts[c.Line] {
			field(fmt.Sprintf("%8d", c.Line+i), s.paint(cyan, text))
		}
		field("expected", s.wrap(c.Expected, fieldMargin)...)
		field("observed", s.wrap(c.Message, fieldMargin)...)
		field("defect", s.wrap(c.Defect, fieldMargin)...)
		if shown := evidence(c.Evidence, result.ReadyAt, s); len(shown) > 1 && slices.Equal(shown, above) {
			field("history", s.paint(dim, "as above"))
		} else {
			field("history", shown...)
			above = shown
		}
	}
	if result.Folder != "" {
		lines = append(lines, "")
		field("folder", Harmless(filepath.Join(dir, result.Folder)))
	}
	if result.Command != "" {
		field("repeat", s.paint(bold, result.Command))
	}
	return lines
}

// evidence lists events at their times from the first step. The handler's own words are dimmed, so
// that what it did stands out.
func evidence(events []history.Event, ready time.Duration, s style) []string {
	var lines []string
	for _, event := range events {
		at := fmt.Sprintf("%+7.2fs ", (event.At - ready).Seconds())
		if event.Kind == history.Log {
			event.Pod, event.By = "", ""
		}
		for _, line := range s.wrap(event.String(), fieldMargin+len(at)) {
			if event.Kind == history.Log {
				line = s.paint(dim, line)
			}
			lines, at = append(lines, s.paint(dim, at)+line), strings.Repeat(" ", len(at))
		}
	}
	return lines
}

// trouble is a run that needs explaining, and the others that went wrong in the same way.
type trouble struct {
	Result
	alike int
}

// troubles groups the runs that failed or have no verdict, failures last so that they stay on the screen.
func (r *Report) troubles() []trouble {
	var troubles []trouble
	index := map[string]int{}
	for _, result := range r.Results {
		if !r.Failed(result) && !result.Undecided() {
			continue
		}
		key := []string{string(result.Verdict), result.Message}
		if result.Judged() || result.Starved() {
			key = append(key, result.Case())
			for _, c := range result.Culprits() {
				key = append(key, fmt.Sprint(c.Name, c.Line, c.Cause))
			}
		}
		if i, seen := index[strings.Join(key, "\n")]; seen {
			troubles[i].alike++
			continue
		}
		index[strings.Join(key, "\n")] = len(troubles)
		troubles = append(troubles, trouble{Result: result})
	}
	slices.SortStableFunc(troubles, func(a, b trouble) int {
		return cmp.Compare(slices.Index(Verdicts, b.Verdict), slices.Index(Verdicts, a.Verdict))
	})
	return troubles
}

func (t trouble) title() string {
	if t.alike == 0 {
		return t.Title()
	}
	return fmt.Sprintf("%s, and %s like it", t.Title(), words.Count(t.alike, "more run"))
}

// section is a titled list in a summary. One with no items is not shown.
type section struct {
	title string
	items []string
}

// footnotes lists what a passing verdict could otherwise hide.
func footnotes(results []Result) []section {
	var skipped, starved []string
	for _, result := range results {
		if result.Verdict == Skipped {
			skipped = append(skipped, result.Case()+": "+result.Message)
		}
		if result.StarvedFolder != "" {
			starved = append(starved, result.Title()+": the first attempt is in "+result.StarvedFolder)
		}
	}
	return append(defectSections(KnownDefects(results), UnexpectedPasses(results)),
		section{"Warnings", inRuns(results, func(r Result) []string { return r.Warnings }, " (in %s)")},
		section{"Variables that never reached the handler, because drainlab passes on only settings that it knows", inRuns(results, func(r Result) []string { return r.Withheld }, ": in %s")},
		section{"Skipped", slices.Compact(skipped)},
		section{"Run again alone, because the machine was too busy", starved})
}

// inRuns gives each text one line, which ends with the runs that have it.
func inRuns(results []Result, textsOf func(Result) []string, ending string) (items []string) {
	runs := map[string][]string{}
	for _, result := range results {
		for _, text := range textsOf(result) {
			runs[text] = append(runs[text], result.Title())
		}
	}
	for _, text := range slices.Sorted(maps.Keys(runs)) {
		where := runs[text][0]
		if others := len(runs[text]) - 1; others > 0 {
			where += ", and " + words.Count(others, "more run")
		}
		items = append(items, text+fmt.Sprintf(ending, where))
	}
	return items
}

func defectSections(known, unexpected []Defect) []section {
	describe := func(defects []Defect) (items []string) {
		for _, defect := range defects {
			items = append(items, fmt.Sprintf("%s, %s: %s", defect.Case, defect.Check, defect.Why+defect.Label()))
		}
		return items
	}
	return []section{{"Known defects", describe(known)}, {"Unexpected passes", describe(unexpected)}}
}
