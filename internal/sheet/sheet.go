// Package sheet lays out the answer of drainlab check once, for the terminal, for Markdown and for the page.
package sheet

import (
	"fmt"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/reports"
)

// Sheet is a whole answer.
type Sheet struct {
	// Exit is the command's exit code, and Summary says what it counts.
	Exit    int
	Summary string
	Parts   []Part
	// Findings are those that belong to no part.
	Findings []Finding
	Lists    []List
}

// Headline says in a word or two what the exit code means.
func (s Sheet) Headline() string { return reports.HeadlineOf(s.Exit) }

// Part is the answer for one install.
type Part struct {
	Title    string
	Lines    []string
	Tables   []Table
	Findings []Finding
	Lists    []List
}

// Table has a note under it, or none.
type Table struct {
	Title, Note string
	Head        []string
	Rows        [][]Cell
}

// Cell is text, and the run that it was read from, if any.
type Cell struct {
	Text string
	Run  string
	// Tone is the verdict whose colour it takes.
	Tone reports.Verdict
}

// Finding is something to act on.
type Finding struct {
	// Severity is error, warning or waived.
	Severity, Rule string
	File           string
	Line           int
	Cause, Fix     string
}

// Place gives file:line.
func (f Finding) Place() string { return words.Place(f.File, f.Line) }

// List is a section of short items.
type List struct {
	Title string
	Items []Item
}

// Item may have names after it, of which only the page shows all.
type Item struct {
	Text  string
	Names []string
}

// ListOf makes a list of texts. It makes none of no text.
func ListOf(title string, texts []string) []List {
	if len(texts) == 0 {
		return nil
	}
	list := List{Title: title}
	for _, text := range texts {
		list.Items = append(list.Items, Item{Text: text})
	}
	return []List{list}
}

func (i Item) brief() string {
	const most = 6
	switch {
	case len(i.Names) > most:
		return fmt.Sprintf("%s: %s and %d more", i.Text, strings.Join(i.Names[:most-1], ", "), len(i.Names)-most+1)
	case i.Names != nil:
		return i.Text + ": " + strings.Join(i.Names, ", ")
	}
	return i.Text
}

func (s Sheet) allFindings() (all []Finding) {
	for _, part := range s.Parts {
		all = append(all, part.Findings...)
	}
	return append(all, s.Findings...)
}
