// Package suggest finds what a misspelt name probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// Closest returns the choice nearest to word, or "" if none is near. Case, dashes and underscores do not count.
func Closest(word string, choices []string) string {
	const longest = 100 // Comparing two words takes the product of their lengths.
	typed := fold(word)
	if len(typed) > longest {
		return ""
	}
	best, least := "", min(3, max(1, len(typed)/3))+1
	for _, choice := range choices {
		meant := fold(choice)
		if max(len(typed)-len(meant), len(meant)-len(typed)) >= least {
			continue
		}
		if d := distance(typed, meant); d < least && d < max(len(typed), len(meant)) {
			best, least = choice, d
		}
	}
	if best != "" {
		return best
	}
	return shortestPartial(typed, choices)
}

// Hint ends a message about an unknown word: with the nearest choice, or else with all of them if they are few.
func Hint(word string, choices []string) string {
	const few = 30
	if closest := Closest(word, choices); closest != "" {
		return fmt.Sprintf("; did you mean %q?", closest)
	}
	if len(choices) == 0 || len(choices) > few {
		return ""
	}
	return "; choose from " + strings.Join(choices, ", ")
}

// shortestPartial returns the shortest choice that begins or ends with the word, or that the word begins with.
func shortestPartial(typed string, choices []string) string {
	const enough = 4
	found := ""
	for _, choice := range choices {
		meant := fold(choice)
		partial := strings.HasPrefix(meant, typed) || strings.HasSuffix(meant, typed) || strings.HasPrefix(typed, meant)
		if partial && min(len(typed), len(meant)) >= enough && (found == "" || len(choice) < len(found)) {
			found = choice
		}
	}
	return found
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(old[j], row[j-1], old[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = old[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
