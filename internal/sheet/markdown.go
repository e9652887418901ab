package sheet

import (
	"fmt"
	"io"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/reports"
)

type markdown struct{ strings.Builder }

func escape(text string) string { return words.Markdown(reports.Harmless(text)) }

// WriteMarkdown writes the sheet as a page, such as a CI step shows.
func (s Sheet) WriteMarkdown(w io.Writer) error {
	m := &markdown{}
	fmt.Fprintf(m, "# drainlab check: %s\n\n%s\n", s.Headline(), escape(s.Summary))
	for _, part := range s.Parts {
		fmt.Fprintf(m, "\n## %s\n", escape(part.Title))
		for _, line := range part.Lines {
			fmt.Fprintf(m, "\n%s\n", escape(line))
		}
		for _, table := range part.Tables {
			m.table(table)
		}
		m.findings(part.Findings)
		m.lists("###", part.Lists)
	}
	m.findings(s.Findings)
	m.lists("##", s.Lists)
	_, err := io.WriteString(w, m.String())
	return err
}

func (m *markdown) table(table Table) {
	fmt.Fprintf(m, "\n### %s\n\n| %s |\n%s|\n", table.Title, strings.Join(table.Head, " | "), strings.Repeat("|---", len(table.Head)))
	for _, row := range table.Rows {
		for _, cell := range row {
			if cell.Tone == reports.Fail {
				fmt.Fprintf(m, "| **%s** ", escape(cell.Text))
			} else {
				fmt.Fprintf(m, "| %s ", escape(cell.Text))
			}
		}
		m.WriteString("|\n")
	}
	if table.Note != "" {
		fmt.Fprintf(m, "\n%s\n", escape(table.Note))
	}
}

func (m *markdown) findings(findings []Finding) {
	for _, f := range findings {
		fmt.Fprintf(m, "\n**%s: %s** at %s\n\n%s\n\n", f.Severity, escape(f.Rule), escape(f.Place()), escape(f.Cause))
		// Nothing in an indented block can end it, as a fence could be ended.
		for _, line := range reports.HarmlessLines(f.Fix) {
			fmt.Fprintf(m, "    %s\n", line)
		}
	}
}

func (m *markdown) lists(heading string, lists []List) {
	for _, list := range lists {
		fmt.Fprintf(m, "\n%s %s\n\n", heading, list.Title)
		for _, item := range list.Items {
			fmt.Fprintf(m, "- %s\n", escape(item.brief()))
		}
	}
}
