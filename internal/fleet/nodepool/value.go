package nodepool

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// value is a place in a user's object. Reading it as the wrong type reports a problem and gives a zero.
type value struct {
	raw  any
	path string
	// key is what messages call it.
	key    string
	report func(path, message string)
}

func (v value) fail(format string, args ...any) { v.report(v.path, fmt.Sprintf(format, args...)) }

func (v value) present() bool { return v.raw != nil }

func (v value) required() value {
	if !v.present() {
		v.fail("%s is missing", v.key)
	}
	return v
}

func as[T any](v value, what string) T {
	typed, ok := v.raw.(T)
	if !ok && v.present() {
		v.fail("%s must be %s", v.key, what)
	}
	return typed
}

func (v value) keys() []string { return slices.Sorted(maps.Keys(as[scenario.Object](v, "a mapping"))) }

func (v value) get(key string) value {
	return value{as[scenario.Object](v, "a mapping")[key], v.path + "." + key, key, v.report}
}

// only refuses other keys, as kubectl apply does: a misspelt one would silently leave a default in force.
func (v value) only(known ...string) value {
	for _, key := range v.keys() {
		if !slices.Contains(known, key) {
			v.get(key).fail("unknown key %q%s", key, suggest.Hint(key, known))
		}
	}
	return v
}

func (v value) items() []value {
	var items []value
	for i, raw := range as[[]any](v, "a list") {
		items = append(items, value{raw, fmt.Sprintf("%s[%d]", v.path, i), "an entry of " + v.key, v.report})
	}
	return items
}

// text refuses a number or a boolean, as Kubernetes does: 1.10 and yes have already lost their spelling.
func (v value) text() string { return as[string](v, "text; put it in quotes") }

func (v value) textMap() map[string]string {
	texts := map[string]string{}
	for _, key := range v.keys() {
		texts[key] = v.get(key).text()
	}
	return texts
}

func (v value) oneOf(choices ...string) string {
	text := v.text()
	if v.present() && !slices.Contains(choices, text) {
		v.fail("%s cannot be %q%s", v.key, text, suggest.Hint(text, choices))
	}
	return text
}

func (v value) integer(least, most int) int {
	number := as[float64](v, "a number")
	if _, isNumber := v.raw.(float64); isNumber && (number != math.Trunc(number) || number < float64(least) || number > float64(most)) {
		v.fail("%s must be a whole number from %d to %d", v.key, least, most)
		return 0
	}
	return int(number)
}

// matching also takes a number, for limits and counts.
func (v value) matching(pattern *regexp.Regexp, example string) string {
	if number, ok := v.raw.(float64); ok {
		v.raw = strconv.FormatFloat(number, 'f', -1, 64)
	}
	text := v.text()
	if v.present() && !pattern.MatchString(text) {
		v.fail("%s must look like %s, not %q", v.key, example, text)
	}
	return text
}

// never turns off expiry or consolidation.
const never = "Never"

var durationPattern = regexp.MustCompile(`^([0-9]+[smh])+$`)

func (v value) duration() string {
	text := v.matching(durationPattern, "30s or 1h30m")
	if _, err := time.ParseDuration(text); err != nil && durationPattern.MatchString(text) {
		v.fail("%s is too long", v.key)
	}
	return text
}

func (v value) durationOrNever() string {
	if v.raw == never {
		return never
	}
	return v.duration()
}

// validText checks text with one of Kubernetes' validators.
func (v value) validText(text string, objections func(string) []string) string {
	if found := objections(text); len(found) > 0 {
		v.fail("%q is not allowed here: %s", text, strings.Join(found, "; "))
	}
	return text
}
