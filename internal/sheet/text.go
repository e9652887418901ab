package sheet

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/drainlab/drainlab/reports"
)

// terminal is text into which nothing goes but harmless lines.
type terminal struct{ strings.Builder }

func (t *terminal) line(format string, args ...any) {
	line := reports.Harmless(fmt.Sprintf(format, args...))
	// GitHub's runner would take it for a command.
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = "'" + line
	}
	t.WriteString(line + "\n")
}

// WriteText writes the sheet for a terminal, with what people must act on last.
func (s Sheet) WriteText(w io.Writer) error {
	var t terminal
	for i, part := range s.Parts {
		if i > 0 {
			t.line("")
		}
		for _, line := range append([]string{part.Title}, part.Lines...) {
			t.line("%s", line)
		}
		for _, table := range part.Tables {
			t.table(table)
		}
		t.lists(part.Lists)
		if len(s.Parts) > 1 {
			t.findings(part.Findings)
		}
	}
	if t.lists(s.Lists); len(s.Parts) == 1 {
		t.findings(s.Parts[0].Findings)
	}
	t.findings(s.Findings)
	t.line("")
	t.line("%s: %s", s.Headline(), s.Summary)
	_, err := io.WriteString(w, t.String())
	return err
}

func (t *terminal) table(table Table) {
	t.line("")
	t.line("%s", table.Title)
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.ToUpper(strings.Join(table.Head, "\t")))
	for _, row := range table.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, strings.ReplaceAll(reports.Harmless(cell.Text), "\t", " "))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // A strings.Builder takes everything.
	for _, line := range reports.HarmlessLines(aligned.String() + table.Note) {
		t.line("  %s", line)
	}
}

func (t *terminal) lists(lists []List) {
	for _, list := range lists {
		t.line("")
		t.line("%s", list.Title)
		for _, item := range list.Items {
			t.line("  - %s", item.brief())
		}
	}
}

func (t *terminal) findings(findings []Finding) {
	for _, f := range findings {
		t.line("")
		t.line("%s: %s: %s [%s]", f.Place(), f.Severity, f.Cause, f.Rule)
		lead := "  fix: "
		for line := range strings.SplitSeq(f.Fix, "\n") {
			t.line("%s%s", lead, line)
			lead = "         "
		}
	}
}

// WriteAnnotations writes the findings as the commands with which GitHub marks a pull request's lines.
// https://docs.github.com/actions/reference/workflows-and-actions/workflow-commands
func (s Sheet) WriteAnnotations(w io.Writer, workspace string) error {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var lines []string
	for _, f := range s.allFindings() {
		place := ""
		path, _ := filepath.Abs(f.File) // Without it the finding has no place.
		if relative, err := filepath.Rel(workspace, path); err == nil && f.Line > 0 && filepath.IsLocal(relative) {
			place = fmt.Sprintf("file=%s,line=%d,", property.Replace(relative), f.Line)
		}
		text := strings.Join(reports.HarmlessLines(f.Cause+"\n"+f.Fix), "\n")
		line := fmt.Sprintf("::%s %stitle=%s::%s\n", f.Severity, place, property.Replace("drainlab: "+f.Rule), message.Replace(text))
		if f.Severity != "waived" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	_, err := io.WriteString(w, strings.Join(lines, ""))
	return err
}
