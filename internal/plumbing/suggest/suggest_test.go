package suggest

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	choices := []string{"node", "nodes", "within", "on-demand", "spotInterruption", "gracePeriod", "as"}
	const all = "; choose from node, nodes, within, on-demand, spotInterruption, gracePeriod, as"
	for word, want := range map[string]string{
		"withn":        `; did you mean "within"?`,
		"ndoe":         `; did you mean "node"?`,
		"ON_DEMAND":    `; did you mean "on-demand"?`,
		"grace_period": `; did you mean "gracePeriod"?`,
		"spot":         `; did you mean "spotInterruption"?`,
		"interruption": `; did you mean "spotInterruption"?`,
		"timeout":      all,
		"x":            all,
		"":             all,
	} {
		if got := Hint(word, choices); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
	if got := Hint("x", nil); got != "" {
		t.Errorf("with no choices, got %q", got)
	}
}

func TestAPageOfTextIsNotAMisspelling(t *testing.T) {
	page := strings.Repeat("a", 5000)
	if got := Closest(page+"b", []string{page + "c"}); got != "" {
		t.Errorf("got %.20q", got)
	}
}
