package sheet

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "::stop-commands::x\n<b>|\x1b[2J"
	s := Sheet{Parts: []Part{{
		Title:    hostile,
		Tables:   []Table{{Head: []string{"Group"}, Rows: [][]Cell{{{Text: hostile}}}}},
		Findings: []Finding{{Severity: "error", Rule: "r", File: "a,b:c.yaml", Line: 3, Cause: "100%" + hostile, Fix: "x:\n  y: z"}, {Severity: "waived"}},
	}}}
	var text, markdown, annotations strings.Builder
	workspace, _ := os.Getwd()
	if err := errors.Join(s.WriteText(&text), s.WriteMarkdown(&markdown), s.WriteAnnotations(&annotations, filepath.Dir(workspace))); err != nil {
		t.Fatal(err)
	}
	if regexp.MustCompile(`(?m)^\s*::|\x1b`).MatchString(text.String()) {
		t.Errorf("the terminal gets\n%s", &text)
	}
	if strings.Contains(markdown.String(), "<b>") || !strings.Contains(markdown.String(), "\n    x:\n      y: z\n") {
		t.Errorf("the summary is\n%s", &markdown)
	}
	const want = `::error file=sheet/a%2Cb%3Ac.yaml,line=3,title=drainlab%3A r::100%25::stop-commands::x%0A<b>|\x1b[2J%0Ax:%0A  y: z` + "\n"
	if annotations.String() != want {
		t.Errorf("the annotations are\n%s", &annotations)
	}
}
