package htmlreport

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// logLine is a line that the handler logged.
type logLine struct {
	At   moment `json:"at"`
	Node string `json:"node"`
	Text string `json:"text"`
	// Cited marks a line that a failed check gives as evidence.
	Cited bool `json:"cited,omitempty"`
}

// The page has a clock of its own, and no room for two.
var wallClock = regexp.MustCompile(`^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d `)

// chooseLog keeps the lines that findings cite, and then those nearest to each of the moments. In IMDS mode each node
// has its own handler, so it keeps to the failing nodes or, if they logged nothing, to those that are drawn.
func (b *board) chooseLog(events []history.Event, r run, moments []moment, most int) (lines []logLine, dropped int) {
	cited := map[time.Duration][]string{}
	for _, finding := range r.Findings() {
		for _, e := range finding.Evidence {
			cited[e.At] = append(cited[e.At], e.Text)
		}
	}
	names := history.Names{}
	isCited := func(line *history.Event) bool {
		return slices.ContainsFunc(cited[line.At], func(text string) bool { return names.Shorten(text) == names.Shorten(line.Text) })
	}
	var citedLines, near, far []*history.Event
	for i := range events {
		e := &events[i]
		if names.Learn(e); e.Kind != history.Log {
			continue
		}
		dropped++
		switch {
		case isCited(e) && len(citedLines) < most:
			citedLines = append(citedLines, e)
		case b.at(e.At) < b.from: // The handler's start is no part of the story.
		case r.Mode != string(scenario.IMDS), b.nodes[e.Node] != nil && b.members.byName[e.Node].interest == blamed:
			near = append(near, e)
		case b.nodes[e.Node] != nil:
			far = append(far, e)
		}
	}
	if len(near) == 0 && len(citedLines) == 0 {
		near = far
	}
	kept := slices.Concat(citedLines, b.around(near, moments, most-len(citedLines)))
	slices.SortStableFunc(kept, func(a, b *history.Event) int { return cmp.Compare(a.At, b.At) })
	for _, e := range kept {
		text := clip(names.Shorten(wallClock.ReplaceAllString(e.Text, "")), detailLength)
		lines = append(lines, logLine{b.at(e.At), clip(e.Node, labelLength), text, isCited(e)})
	}
	return lines, dropped - len(kept)
}

// around returns up to n of the events, in order. The moments take turns, so each has its nearest before any has two.
func (b *board) around(events []*history.Event, moments []moment, n int) (kept []*history.Event) {
	type reach struct{ before, after int }
	reaches, taken := make([]reach, len(moments)), map[int]bool{}
	for i, at := range moments {
		next, _ := slices.BinarySearchFunc(events, at, func(e *history.Event, at moment) int { return cmp.Compare(b.at(e.At), at) })
		reaches[i] = reach{next - 1, next}
	}
	for turn := 0; len(taken) < min(n, len(events)); turn++ {
		r, at := &reaches[turn%len(moments)], moments[turn%len(moments)]
		if r.before >= 0 && (r.after == len(events) || at-b.at(events[r.before].At) < b.at(events[r.after].At)-at) {
			taken[r.before], r.before = true, r.before-1
		} else {
			taken[r.after], r.after = true, r.after+1
		}
	}
	for _, i := range slices.Sorted(maps.Keys(taken)) {
		kept = append(kept, events[i])
	}
	return kept
}
