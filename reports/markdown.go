package reports

import (
	"fmt"
	"io"

	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// WriteMarkdown writes the summary as a page, such as a CI step shows.
func (r *Report) WriteMarkdown(w io.Writer) error {
	lines := []string{"# drainlab: " + r.Headline(), "", escape(r.totals()) + "."}
	var profiles []string
	for _, conformance := range r.Conformance() {
		profiles = append(profiles, conformance.Profile+": "+conformance.String())
	}
	lines = append(lines, section{"Profiles", profiles}.markdown()...)
	lines = append(lines, section{"Coverage", r.coverage()}.markdown()...)
	lines = append(lines, section{"The harness failed", HarmlessLines(r.Error)}.markdown()...)
	for _, trouble := range r.troubles() {
		// Nothing in an indented block can end it, as a fence could be ended.
		lines = append(lines, "", "## "+escape(fmt.Sprintf("%s: %s", trouble.Verdict, trouble.title())), "")
		lines = append(lines, indent("    ", explain(trouble.Result, "", style{}))...)
	}
	for _, section := range footnotes(r.Results) {
		lines = append(lines, section.markdown()...)
	}
	return writeLines(w, append(lines, table("What was tested", Fact{"Part", "Value"}, r.Facts())...))
}

// WriteMarkdown writes the summary for people.
func (c Conformance) WriteMarkdown(w io.Writer) error {
	lines := []string{"# Profile " + escape(c.Profile+": "+c.String()), "", "Runs: " + c.Runs.String() + "."}
	lines = append(lines, table("What was tested", Fact{"Part", "Value"}, c.Facts())...)
	for _, section := range append(defectSections(c.KnownDefects, c.UnexpectedPasses), section{"Not run in full", c.Missing}, section{"Too long for real time", c.LeftOut}) {
		lines = append(lines, section.markdown()...)
	}
	var cases []Fact
	for _, c := range c.Cases {
		cases = append(cases, Fact{c.Case, string(c.Verdict)})
	}
	return writeLines(w, append(lines, table("Verdicts", Fact{"Scenario and mode", "Worst verdict"}, cases)...))
}

func (l section) markdown() []string {
	if len(l.items) == 0 {
		return nil
	}
	lines := []string{"", "## " + l.title, ""}
	for _, item := range l.items {
		lines = append(lines, "- "+escape(item))
	}
	return lines
}

func table(title string, head Fact, rows []Fact) []string {
	lines := []string{"", "## " + title, "", "| " + head.Name + " | " + head.Value + " |", "|---|---|"}
	for _, row := range rows {
		lines = append(lines, "| "+escape(row.Name)+" | "+escape(row.Value)+" |")
	}
	return lines
}

func escape(text string) string { return words.Markdown(Harmless(text)) }
