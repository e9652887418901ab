package reports

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// Progress shows work as it happens. Every result gets a line; on a terminal, the work still under way
// is redrawn below those lines. It is safe for concurrent use.
type Progress struct {
	w      io.Writer
	screen *os.File
	style  style

	mu      sync.Mutex
	active  []activity
	tally   Tally
	done    int
	planned int
	began   time.Time
	// drawn is how many lines at the foot of the screen are ours to erase.
	drawn  int
	redraw *time.Timer
}

type activity struct {
	// title is the run's, or empty for work that prepares the runs.
	title, phase string
	began        time.Time
}

const (
	frameTime     = 100 * time.Millisecond
	maxActiveRows = 12
	barWidth      = 24
)

var (
	spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	marks   = map[Verdict]string{
		Pass: "✓", Fail: "✗", KnownDefect: "!", Inconclusive: "?", Error: "?", Skipped: "-",
	}
)

// NewProgress writes to w until Close.
func NewProgress(w io.Writer) *Progress {
	return &Progress{w: w, screen: terminal(w), style: styleFor(w), tally: Tally{}}
}

// Preparing shows slow work that the runs wait for, such as a first build. Before Begin it
// stays on show until the next.
func (p *Progress) Preparing(what string) {
	p.update(func() []string {
		if p.screen == nil || p.planned > 0 {
			return []string{p.style.paint(dim, what)}
		}
		lines := p.prepared()
		p.active = append(p.active, activity{phase: what, began: time.Now()})
		return lines
	})
}

// prepared ends the preparation on show, and keeps a line about it if it was slow enough to notice.
func (p *Progress) prepared() []string {
	was := p.remove("")
	if was.began.IsZero() || time.Since(was.began) < time.Second {
		return nil
	}
	return []string{p.style.paint(dim, fmt.Sprintf("%s (%s)", was.phase, elapsed(was.began)))}
}

// Begin announces the runs.
func (p *Progress) Begin(runs, parallel int, tested Tested) {
	p.update(func() []string {
		p.planned, p.began = runs, time.Now()
		heading := words.Count(runs, "run")
		if runs > 1 {
			heading += fmt.Sprintf(", %d at a time", min(runs, parallel))
		}
		return append(p.prepared(), p.style.paint(bold, heading)+p.style.paint(dim, ": "+tested.brief()))
	})
}

// Phase shows what a run is doing.
func (p *Progress) Phase(title, phase string) {
	p.update(func() []string {
		if i := p.find(title); i >= 0 {
			p.active[i].phase = phase
		} else {
			p.active = append(p.active, activity{title, phase, time.Now()})
		}
		return nil
	})
}

// Finished gives a run its line.
func (p *Progress) Finished(result Result) {
	p.update(func() []string {
		p.remove(result.Title())
		p.tally[result.Verdict]++
		p.done++
		verdict := fmt.Sprintf("%s %-12s", marks[result.Verdict], result.Verdict)
		line := p.style.paint(verdictColours[result.Verdict], verdict) + " " + Harmless(result.Title()) +
			p.style.paint(dim, " "+result.Took())
		var why []string
		for _, c := range result.Culprits() {
			why = append(why, c.Name)
		}
		if result.Message != "" {
			why = HarmlessLines(result.Message)[:1]
		}
		if len(why) > 0 {
			line += "  " + Harmless(strings.Join(slices.Compact(why), ", "))
		}
		return []string{line}
	})
}

// Starved says that a run must be tried again.
func (p *Progress) Starved(result Result) {
	p.update(func() []string {
		p.remove(result.Title())
		return []string{p.style.paint(yellow, fmt.Sprintf("↻ %-12s", "starved")) + " " + Harmless(result.Title()) +
			"  the machine was too busy to judge a deadline; it will run again alone"}
	})
}

// Holding explains a failed run whose world stays open, and says how to reach that world.
func (p *Progress) Holding(result Result, dir string, access []Fact) {
	p.update(func() []string {
		lines := append(trouble{Result: result}.block(dir, p.style), "", p.style.paint(bold, "Holding "+result.Title()+" open until Ctrl-C"))
		width := 0
		for _, fact := range access {
			width = max(width, len(fact.Name))
		}
		for _, fact := range access {
			lines = append(lines, p.style.paint(dim, fmt.Sprintf("  %-*s  ", width, fact.Name))+Harmless(fact.Value))
		}
		p.active = append(p.active, activity{result.Title(), "held open until Ctrl-C", time.Now()})
		return append(lines, "")
	})
}

// Note prints a line.
func (p *Progress) Note(text string) {
	p.update(func() []string { return append(p.prepared(), Harmless(text)) })
}

// Close erases the work under way, so that others can write to w.
func (p *Progress) Close() {
	p.update(func() []string {
		lines := p.prepared()
		p.active, p.planned = nil, 0
		return lines
	})
}

func (p *Progress) find(title string) int {
	return slices.IndexFunc(p.active, func(a activity) bool { return a.title == title })
}

func (p *Progress) remove(title string) (was activity) {
	if i := p.find(title); i >= 0 {
		was = p.active[i]
		p.active = slices.Delete(p.active, i, i+1)
	}
	return was
}

// update applies a change, prints the lines that it returns, and redraws the rest in the same write.
func (p *Progress) update(change func() []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var out strings.Builder
	if p.drawn > 0 {
		fmt.Fprintf(&out, "\r\x1b[%dA\x1b[J", p.drawn)
	}
	for _, line := range change() {
		out.WriteString(line + "\n")
	}
	live := p.live()
	if p.drawn = len(live); p.drawn > 0 {
		// With wrapping off each line takes one row, however wide it is, so the count to erase is right.
		out.WriteString("\x1b[?7l" + strings.Join(live, "\n") + "\n\x1b[?7h")
		if p.redraw == nil {
			p.redraw = time.AfterFunc(frameTime, func() {
				p.update(func() []string { p.redraw = nil; return nil })
			})
		}
	}
	if out.Len() > 0 {
		_, _ = io.WriteString(p.w, out.String()) // Results also go to files, so a closed screen loses nothing.
	}
}

// live draws the work under way.
func (p *Progress) live() []string {
	if p.screen == nil {
		return nil
	}
	rows := maxActiveRows
	if _, height, err := term.GetSize(int(p.screen.Fd())); err == nil && height > 0 {
		rows = max(0, min(rows, height-4))
	}
	shown := p.active[:min(rows, len(p.active))]
	width := 0
	for _, a := range shown {
		width = max(width, len(a.title))
	}
	frame := p.style.paint(cyan, string(spinner[time.Now().UnixMilli()/frameTime.Milliseconds()%int64(len(spinner))]))
	var lines []string
	for _, a := range shown {
		if a.title == "" {
			lines = append(lines, frame+" "+Harmless(a.phase)+" "+p.style.paint(dim, elapsed(a.began)))
			continue
		}
		lines = append(lines, frame+p.style.paint(dim, fmt.Sprintf(" %-12s ", elapsed(a.began)))+
			Harmless(fmt.Sprintf("%-*s  ", width, a.title))+p.style.paint(dim, a.phase))
	}
	if hidden := len(p.active) - len(shown); hidden > 0 {
		lines = append(lines, p.style.paint(dim, fmt.Sprintf("  and %d more", hidden)))
	}
	if p.planned > 1 {
		lines = append(lines, p.bar())
	}
	return lines
}

func (p *Progress) bar() string {
	filled := barWidth * min(p.done, p.planned) / p.planned
	colour := green
	if p.tally[Fail] > 0 {
		colour = red
	}
	text := fmt.Sprintf(" %d/%d  %s", p.done, p.planned, elapsed(p.began))
	if p.done > 0 {
		text += "  " + p.tally.String()
	}
	return p.style.paint(colour, strings.Repeat("━", filled)) + p.style.paint(dim, strings.Repeat("─", barWidth-filled)) + text
}

func elapsed(since time.Time) string { return time.Since(since).Truncate(time.Second).String() }
