package htmlreport

import (
	"fmt"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/drainlab/drainlab/reports"
)

// plain spells out the characters that could hide or reorder text. Markup is the template's business.
func plain(text string) string { return strings.Join(reports.HarmlessLines(text), "\n") }

// clip makes text from a history plain, and cuts it to so many characters.
func clip(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		text = short + "…"
	}
	return plain(text)
}

var english = message.NewPrinter(language.English)

// count writes a number and its noun, as in "1,000 nodes".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return english.Sprintf("%d %ss", n, noun)
}

func seconds(s float64) string {
	if s < 10 {
		return fmt.Sprintf("%.2fs", s)
	}
	return fmt.Sprintf("%.1fs", s)
}
