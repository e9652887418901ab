package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
)

// WriteSummary explains each run that went wrong, and then gives the totals. dir is the output folder.
func (r *Report) WriteSummary(w io.Writer, dir string) error {
	s := styleFor(w)
	var lines []string
	for _, trouble := range r.troubles() {
		lines = append(lines, trouble.block(dir, s)...)
	}
	for _, section := range footnotes(r.Results) {
		lines = append(lines, section.block(s)...)
	}
	lines = append(lines, section{"The harness failed", HarmlessLines(r.Error)}.block(s)...)

	lines = append(lines, "", s.paint(bold+";"+exitColours[r.ExitCode()], r.Headline()+":")+" "+r.totals())
	row := func(label, text string) {
		lines = append(lines, s.paint(dim, fmt.Sprintf("  %-9s ", label))+Harmless(text))
	}
	for _, conformance := range r.Conformance() {
		row("profile", conformance.Profile+": "+conformance.String())
	}
	if coverage := r.coverage(); coverage != nil {
		row("coverage", coverage[0])
	}
	row("tested", r.brief())
	if r.Error == "" { // Else the page may be what could not be written.
		dir += " (open index.html)"
	}
	row("results", dir)
	return writeLines(w, lines)
}

// totals counts the verdicts, and says what else decides the exit code.
func (r *Report) totals() string {
	text := Count(r.Results).String()
	if r.Seconds > 0 {
		text += fmt.Sprintf(" in %.1fs", r.Seconds)
	}
	if simulated := r.SimulatedSeconds(); r.Clock == history.SkippingClock && simulated > 0 {
		text += fmt.Sprintf(", for %.1fs of simulated time", simulated)
	}
	if r.Shard.Count > 0 {
		text += " (shard " + r.Shard.String() + ")"
	}
	if r.Strict && len(KnownDefects(r.Results)) > 0 {
		text += "; --strict fails known defects"
	}
	if !slices.ContainsFunc(r.Results, Result.Judged) {
		text += "; nothing was judged"
	}
	return text
}

// brief names what was tested, on one line.
func (t Tested) brief() string {
	var parts []string
	for _, fact := range t.Facts() {
		if slices.Contains([]string{"handler", "chart", "cluster", "clock", "Kubernetes", "seed"}, fact.Name) {
			parts = append(parts, fact.Name+" "+fact.Value)
		}
		// A checkout has the version of the release before it, and must not pass for that release.
		if h := t.Handler; fact.Name == "handler" && h.Flag != "" && !strings.HasSuffix(h.Source, "@"+h.Version) {
			parts[len(parts)-1] += " from " + h.Flag
		}
		if fact.Name == "handler commit" {
			parts[len(parts)-1] += fmt.Sprintf(" at %.7s%s", fact.Value, fact.Value[min(len(fact.Value), 40):])
		}
	}
	return strings.Join(parts, ", ")
}

func (t trouble) block(dir string, s style) []string {
	heading := s.paint(bold+";"+verdictColours[t.Verdict], strings.ToUpper(string(t.Verdict))) + " " + s.paint(bold, t.title())
	return append([]string{"", heading}, indent("  ", explain(t.Result, dir, s))...)
}

func (l section) block(s style) []string {
	if len(l.items) == 0 {
		return nil
	}
	lines := []string{"", s.paint(bold, l.title)}
	for _, item := range l.items {
		lines = append(lines, "  - "+Harmless(item))
	}
	return lines
}

func indent(prefix string, lines []string) []string {
	for i, line := range lines {
		if line != "" {
			lines[i] = prefix + line
		}
	}
	return lines
}
