package yamlfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Problem is one thing wrong with a file.
type Problem struct {
	File string
	// Line and Column count from 1. They are 0 if File names something else, such as a flag.
	Line, Column int
	Message      string
	// Excerpt is the source line, and under it a line that points at the column.
	Excerpt string
	// Path leads to the value that is wrong, such as steps[0].wait, if that is known.
	Path string
	// plain stands in for a Message that holds a value from the file.
	plain string
}

// Error gives file:line:column: and the message, with the excerpt below.
func (p Problem) Error() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	} else if p.Path != "" {
		place += ": " + p.Path
	}
	text := printable(place + ": " + p.Message)
	if p.Excerpt != "" {
		text += "\n" + p.Excerpt
	}
	return text
}

// Unquoted returns the problem with none of the file's values in it, for a file that may hold secrets.
func (p Problem) Unquoted() Problem {
	p.Message, p.Excerpt = cmp.Or(p.plain, p.Message), ""
	return p
}

// Problems is everything wrong with some files.
type Problems []Problem

// Error gives one problem after another. Past a thousand, which no person's file has, it only counts them.
func (ps Problems) Error() string {
	const most = 1000
	var texts []string
	for _, p := range ps[:min(most, len(ps))] {
		texts = append(texts, p.Error())
	}
	if len(ps) > most {
		texts = append(texts, fmt.Sprintf("and %d more problems", len(ps)-most))
	}
	return strings.Join(texts, "\n")
}

// Err returns the problems in file order and without repeats, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	compare := func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	}
	return Problems(slices.CompactFunc(slices.SortedFunc(slices.Values(ps), compare), func(a, b Problem) bool { return compare(a, b) == 0 }))
}

// AtStart describes something wrong with a whole file or folder. It has a line all the same, so that
// editors and scripts can read every problem alike.
func AtStart(name, format string, args ...any) Problem {
	return Problem{File: name, Line: 1, Column: 1, Message: fmt.Sprintf(format, args...)}
}

// Problem describes something wrong at a place in the file.
func (f *File) Problem(line, column int, format string, args ...any) Problem {
	line, column = max(line, 1), max(column, 1)
	problem := Problem{File: f.Name, Line: line, Column: column, Message: fmt.Sprintf(format, args...)}
	if !f.private() {
		problem.Excerpt = f.excerpt(line, column)
	}
	return problem
}

func (f *File) excerpt(line, column int) string {
	const reach = 80 // a whole JSON file may be one line
	lines := f.lines()
	if line > len(lines) || len(lines[line-1]) == 0 {
		return ""
	}
	source := lines[line-1]
	at := min(column-1, len(source))
	from, to := max(0, at-reach), min(len(source), at+reach)
	return fmt.Sprintf("%5d | %s\n      | %s^", line, printable(string(source[from:to])), strings.Repeat(" ", at-from))
}

// printable keeps a stranger's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return '→'
		case !unicode.IsPrint(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

var secretHolders = regexp.MustCompile(`(?i)(webhook[ _-]?(url|headers|proxy|template)|extraEnv|userData|manifests|configMaps|annotations|token|secret|password)["']?\s*[:=]|://\S*(hook|@|=)`)

// MayHoldSecrets reports that the text has a key, or an address, of a kind that people keep secrets in.
func MayHoldSecrets(text string) bool { return secretHolders.MatchString(text) }
