// Package words holds wording that several packages share.
package words

import (
	"fmt"
	"regexp"
	"strings"
)

// Count writes a number with its noun, as in "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Capital gives ASCII text a capital first letter.
func Capital(text string) string {
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// Slug makes a name of lower-case letters, digits and dashes.
func Slug(text string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// List joins names as a sentence would, and cuts a long list short.
func List(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#!@]")

// Markdown keeps one line of text from being read as Markdown or HTML.
func Markdown(text string) string { return markup.ReplaceAllString(text, `\$0`) }

// Place writes file:line, or only the file if there is no line.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}
