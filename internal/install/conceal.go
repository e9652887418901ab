package install

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// concealed takes the place of text that may be secret. Only text that is known to be harmless is kept,
// since a misspelt or made-up key can hold a token as well as webhookURL can.
const concealed = "concealed"

var (
	// placeholder matches what a tool would fill in: Argo CD's {{x}}, Flux's and Terraform's ${x}, and our own mark.
	placeholder = regexp.MustCompile(`\{\{.*?\}\}|\$\{[^}]*\}|unresolved\([^)]*\)`)
	address     = regexp.MustCompile(`[a-zA-Z][\w+.-]*://\S+|\barn:aws\S*`)
	// telling matches text that says nothing secret and may decide how a chart renders.
	telling = regexp.MustCompile(`^(?i:true|false|yes|no|-?\d{1,5}|\$\(\w+\)|)$`)
)

// unresolved marks a value that is not known until the install is applied.
func unresolved(what string) string { return "unresolved(" + what + ")" }

// unknown is such a value that has no name.
var unknown = unresolved("value")

func isUnresolved(text string) bool { return placeholder.MatchString(text) }

// Fill makes a name of each placeholder in the text. Equal placeholders get equal names.
func Fill(text string) string { return placeholder.ReplaceAllStringFunc(text, words.Slug) }

func withoutAddresses(text string) string { return address.ReplaceAllString(text, concealed) }

// conceal copies Helm values, less their secrets and placeholders.
func (r *reading) conceal(values scenario.Object) scenario.Object {
	safe := scenario.Object{}
	for key, value := range values {
		if key == "extraEnv" {
			safe[key] = r.concealEnv(value, func(string) Place { return r.Locate(key) })
		} else if kept, ok := r.concealSetting(key, value, func() Place { return r.Locate(key) }); ok {
			safe[withoutAddresses(key)] = kept
		}
	}
	return safe
}

// concealSetting is not ok if the default is to stand in for the value.
func (r *reading) concealSetting(name string, value any, at func() Place) (kept any, ok bool) {
	if given, isText := value.(string); isText && shapes[Fold(name)] != nil {
		return shapes[Fold(name)](given), true
	}
	class := classOf(name)
	if class <= private || hasPrivatePart(name) {
		return hide(value), true
	}
	if given, isText := value.(string); isText && strings.HasPrefix(Fold(name), "managed") && r.resolvesAsTag(given) {
		return Fill(given), true
	}
	return keep(value, func() {
		if class == decisive {
			r.problem(at(), "%s holds a placeholder, and the result depends on it; give its value with --set, or in a values file after this one", name)
		} else {
			r.assume("%s holds a placeholder, so its default is used.", name)
		}
	})
}

// resolvesAsTag reports that the tag's real name cannot matter: no instance's tags are known, or some have the same placeholder.
func (r *reading) resolvesAsTag(tag string) bool {
	same := slices.ContainsFunc(r.Groups, func(g Group) bool { return slices.Contains(g.TagKeys, Fill(tag)) })
	return isUnresolved(tag) && (len(r.Groups) == 0 || same && !strings.Contains(tag, unknown))
}

func hasPrivatePart(key string) bool {
	return slices.ContainsFunc(strings.Split(key, "."), func(part string) bool { return part == "annotations" || part == "httpHeaders" })
}

// keep copies harmless values. It leaves each placeholder out, and tells of it.
func keep(value any, unfilled func()) (kept any, ok bool) {
	switch value := value.(type) {
	case string:
		if isUnresolved(value) {
			unfilled()
			return nil, false
		}
		return withoutAddresses(value), true
	case []any:
		list := []any{}
		for _, item := range value {
			if item, ok := keep(item, unfilled); ok {
				list = append(list, item)
			}
		}
		return list, true
	case scenario.Object:
		object := scenario.Object{}
		for key, item := range value {
			if hasPrivatePart(key) {
				object[withoutAddresses(key)] = hide(item)
			} else if isUnresolved(key) {
				unfilled()
			} else if item, ok := keep(item, unfilled); ok {
				object[withoutAddresses(key)] = item
			}
		}
		return object, true
	}
	return value, true
}

// hide keeps a value's shape and little else.
func hide(value any) any {
	const longest = 1e5 // An account id is a number too.
	switch value := value.(type) {
	case string:
		if !telling.MatchString(value) {
			return concealed
		}
	case int64:
		return hide(float64(value))
	case float64:
		if math.Abs(value) >= longest {
			return concealed
		}
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = hide(item)
		}
		return list
	case scenario.Object:
		object := scenario.Object{}
		for key, item := range value {
			object[filledAndSafe(key)] = hide(item)
		}
		return object
	}
	return value
}

// concealEnv copies a container's variables.
func (r *reading) concealEnv(env any, locate func(name string) Place) any {
	entries, isList := env.([]any)
	if !isList {
		return hide(env)
	}
	safe := []any{}
	for _, entry := range entries {
		name := digText(entry, "name")
		copied := scenario.Object{"name": filledAndSafe(name)}
		if from, given := dig(entry, "valueFrom"); given {
			copied["valueFrom"] = mapTexts(from, filledAndSafe)
		}
		if value, given := dig(entry, "value"); given {
			var ok bool
			if copied["value"], ok = r.concealSetting(name, value, func() Place { return locate(name) }); !ok {
				continue
			}
		}
		safe = append(safe, copied)
	}
	return safe
}

func filledAndSafe(text string) string { return Fill(withoutAddresses(text)) }

// shapes conceal the text that the handler parses. Each keeps it as sound or as broken as it was, since
// the handler dies of some mistakes in them.
var shapes = map[string]func(string) string{
	Fold("webhookTemplate"): concealTemplate,
	Fold("webhookHeaders"):  concealHeaders,
	Fold("kubernetesEventsExtraAnnotations"): func(pairs string) string {
		if isUnresolved(pairs) && !strings.Contains(pairs, "=") {
			return ""
		}
		return pairPart.ReplaceAllString(pairs, concealed)
	},
}

var pairPart = regexp.MustCompile(`[^=,]+`)

func concealHeaders(headers string) string {
	var parsed map[string]any
	if json.Unmarshal([]byte(headers), &parsed) != nil {
		return hide(headers).(string)
	}
	for _, value := range parsed {
		if _, isText := value.(string); !isText {
			return `{"X-Concealed":0}`
		}
	}
	return fmt.Sprintf(`{"X-Concealed":%q}`, concealed)
}

// concealTemplate keeps a template's actions, and none of its text: some services take their key in the body.
func concealTemplate(template string) string {
	tree := parse.Tree{Mode: parse.SkipFuncCheck}
	if _, err := tree.Parse(template, "", "", map[string]*parse.Tree{}); err != nil {
		return "{{ " + concealed
	}
	var kept strings.Builder
	// The tree's own text has no comments, and no action in it spans lines unless a raw string does.
	for _, action := range actions.FindAllString(tree.Root.String(), -1) {
		if !strings.HasPrefix(action, "{{template") {
			kept.WriteString(literals.ReplaceAllString(action, `"`+concealed+`"`))
		}
	}
	if template != "" {
		kept.WriteString(concealed)
	}
	return kept.String()
}

const literal = `"(?:[^"\\]|\\.)*"|` + "`[^`]*`"

var (
	literals = regexp.MustCompile(literal)
	actions  = regexp.MustCompile(`(?s)\{\{(?:` + literal + `|.)*?\}\}`)
)
