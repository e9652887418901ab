package htmlreport

import (
	"cmp"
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

// chooseLog keeps the lines that findings cite, and then those nearest to focus. In IMDS mode each node
// has its own handler, so it keeps to the failing nodes or, if they logged nothing, to those that are drawn.
func (b *board) chooseLog(events []history.Event, r run, focus moment, most int) (lines []logLine, dropped int) {
	type identity struct {
		at   time.Duration
		text string
	}
	cited := map[identity]bool{}
	for _, finding := range r.Findings() {
		for _, e := range finding.Evidence {
			cited[identity{e.At, e.Text}] = true
		}
	}
	var citedLines, near, far []*history.Event
	for i := range events {
		e := &events[i]
		if e.Kind != history.Log {
			continue
		}
		dropped++
		switch {
		case cited[identity{e.At, e.Text}]:
			citedLines = append(citedLines, e)
		case r.Mode != string(scenario.IMDS), b.nodes[e.Node] != nil && b.members.byName[e.Node].interest == blamed:
			near = append(near, e)
		case b.nodes[e.Node] != nil:
			far = append(far, e)
		}
	}
	if len(near) == 0 {
		near = far
	}
	at := b.zero + time.Duration(focus)
	citedLines = around(citedLines, at, most)
	kept := slices.Concat(citedLines, around(near, at, most-len(citedLines)))
	slices.SortStableFunc(kept, func(a, b *history.Event) int { return cmp.Compare(a.At, b.At) })
	for _, e := range kept {
		text := clip(wallClock.ReplaceAllString(e.Text, ""), detailLength)
		lines = append(lines, logLine{b.at(e.At), clip(e.Node, labelLength), text, cited[identity{e.At, e.Text}]})
	}
	return lines, dropped - len(kept)
}

// around returns up to n consecutive events, as evenly about a time as their ends allow.
func around(events []*history.Event, at time.Duration, n int) []*history.Event {
	middle, _ := slices.BinarySearchFunc(events, at, func(e *history.Event, at time.Duration) int { return cmp.Compare(e.At, at) })
	start := max(min(middle-n/2, len(events)-n), 0)
	return events[start:min(start+n, len(events))]
}
