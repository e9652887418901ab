package lint

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// linter asks the chart itself what each value does, so that it holds for any version and any fork.
type linter struct {
	*Rendered
	found            *install.Findings
	onDemand         []string
	values, defaults scenario.Object
	// reads holds each key that a template names, and under it the keys that they name within it. Those
	// include "" if a template takes the whole value.
	reads map[string][]string
}

var valueReference = regexp.MustCompile(`\.Values\.(\w+)(?:\.(\w+))?`)

func newLinter(s *Rendered, found *install.Findings, onDemand []string) *linter {
	l := &linter{Rendered: s, found: found, onDemand: onDemand, defaults: s.Build.Chart().Values, reads: map[string][]string{}}
	// A scenario's mode is not among its values.
	l.values = maps.Clone(s.Values)
	if s.Install.Mode() != s.Mode {
		l.values[nth.ModeValue] = s.Mode == scenario.QueueMode
	}
	for _, template := range s.Build.Chart().Templates {
		for _, match := range valueReference.FindAllStringSubmatch(string(template.Data), -1) {
			l.reads[match[1]] = append(l.reads[match[1]], match[2])
		}
	}
	return l
}

func (l *linter) value(key string, value any) {
	setting := install.Setting{Name: key, Value: value, At: l.Locate(key)}
	first, _, dotted := strings.Cut(key, ".")
	switch {
	case dotted && l.reads[first] != nil:
		l.flat(setting)
	case l.reads[key] == nil:
		if value != nil && !l.findDead(l.found, setting) {
			l.unknown(setting.At, key, slices.Sorted(maps.Keys(l.reads)))
		}
	case IsEmpty(value) && IsEmpty(l.defaults[key]), reflect.DeepEqual(value, l.defaults[key]):
	case l.falseText(key, value, l.defaults[key], false):
	case l.actsOn(setting):
	case l.sameWith(l.values, key, l.defaults[key]):
		l.idle(setting)
	default:
		l.findDead(l.found, setting)
	}
	if inner, ok := value.(scenario.Object); ok && l.reads[key] != nil {
		l.within(key, inner)
	}
}

func (l *linter) within(key string, inner scenario.Object) {
	defaults, _ := l.defaults[key].(scenario.Object)
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		if !slices.Contains(l.reads[key], "") && !slices.Contains(l.reads[key], name) && inner[name] != nil {
			var choices []string
			for _, choice := range l.reads[key] {
				choices = append(choices, key+"."+choice)
			}
			l.unknown(l.Locate(key, name), key+"."+name, choices)
		}
		if _, isText := inner[name].(string); isText {
			corrected := maps.Clone(inner)
			corrected[name] = false
			l.falseText(key+"."+name, inner[name], defaults[name], corrected)
		}
	}
}

func (l *linter) unknown(at install.Place, key string, choices []string) {
	l.found.Add(install.Warning, "unknown-key", at, fmt.Sprintf("Chart %s has no value %s.", l.Build.ChartVersion, key), "Remove it"+orRespell(key, choices))
}

// sameWith reports that the chart renders the same if the key has another value.
func (l *linter) sameWith(values scenario.Object, key string, other any) bool {
	changed := maps.Clone(values)
	changed[key] = other
	before, errBefore := render.Template(l.Build, values, "any", "any")
	after, errAfter := render.Template(l.Build, changed, "any", "any")
	return errBefore == nil && errAfter == nil && maps.Equal(before, after)
}

// falseText reports text that says false, where the chart takes any text for true. corrected is the
// top-level value with a real boolean in its place.
func (l *linter) falseText(name string, value, usual, corrected any) bool {
	text, _ := value.(string)
	path := strings.SplitN(name, ".", 2)
	_, boolean := usual.(bool)
	if !boolean || !slices.Contains([]string{"false", "no", "0"}, strings.ToLower(text)) || l.sameWith(l.values, path[0], corrected) {
		return false
	}
	if actual, known := l.effective(name); known && actual != "true" && name != "enableProbesServer" && name != "enablePrometheusServer" {
		return false // The handler parses the text itself.
	}
	l.found.Add(install.Error, "string-false", l.Locate(path...), fmt.Sprintf("%s is the text %q, which the chart takes as true.", name, text),
		fmt.Sprintf("Set %s to false, with no quotes, and do not force it to be a string.", l.Prefix+name))
	return true
}

// idle reports a value that the chart reads, but not with these other values.
func (l *linter) idle(setting install.Setting) {
	otherMode := maps.Clone(l.values)
	otherMode[nth.ModeValue] = l.Mode != scenario.QueueMode
	inBothModes := slices.Contains([]string{"nodeSelector", "affinity", "tolerations"}, setting.Name)
	switch {
	case setting.Name == nth.ModeValue || strings.HasPrefix(setting.Name, "windows"):
	case !inBothModes && !l.sameWith(otherMode, setting.Name, l.defaults[setting.Name]):
		other := map[scenario.Mode]string{scenario.IMDS: "queue", scenario.QueueMode: "IMDS"}[l.Mode]
		l.found.Add(install.Warning, "other-mode", setting.At, fmt.Sprintf("%s does nothing here: it is for %s mode.", setting.Name, other),
			fmt.Sprintf("Remove it, or set %s to %t if you meant %s mode.", l.Prefix+nth.ModeValue, l.Mode != scenario.QueueMode, other))
	case placesPods.MatchString(setting.Name) && l.isOutranked(setting.Name):
		l.found.Add(install.Warning, "overridden", setting.At, fmt.Sprintf("%s does nothing, because the chart takes a value of that kind in place of it.", setting.Name),
			"Remove it. Of such values the linux one wins, then the plain one, then the daemonset one.")
	}
}

// isOutranked reports that the values also have one of the same kind that the chart prefers.
func (l *linter) isOutranked(key string) bool {
	kind := placesPods.FindString(key)
	ranked := []string{"linux" + words.Capital(kind), strings.ToLower(kind[:1]) + kind[1:], key}
	return slices.ContainsFunc(ranked[:slices.Index(ranked, key)], func(other string) bool { return !IsEmpty(l.values[other]) })
}

var (
	placesPods = regexp.MustCompile(`(?i)(nodeSelector|affinity|tolerations)$`)
	// holdsLabels matches the keys under which a dot is part of a name.
	holdsLabels = regexp.MustCompile(`(?i)(selector|labels|annotations)$`)
)

// flat reports a key such as nodeSelector.lifecycle, which only --set would have split.
func (l *linter) flat(setting install.Setting) {
	path := strings.Split(setting.Name, ".")
	if i := slices.IndexFunc(path, holdsLabels.MatchString); i >= 0 && i+1 < len(path) {
		path = append(path[:i+1], strings.Join(path[i+1:], "."))
	}
	nested := setting.Value
	for _, key := range slices.Backward(path) {
		nested = scenario.Object{key: nested}
	}
	written, _ := yaml.Marshal(nested)

	cause := fmt.Sprintf("%s is one key with a dot in its name, and the chart ignores it.", setting.Name)
	if placesPods.MatchString(path[0]) && l.onDemand != nil {
		cause += " The handler reached on-demand nodes: " + words.List(l.onDemand) + "."
	}
	l.found.Add(install.Error, "flat-key", setting.At, cause, "Nest it:\n"+strings.TrimSpace(string(written)))
}

// actsOn reports that the value is plainly the one that the handler has, which spares rendering the chart to find out.
func (l *linter) actsOn(setting install.Setting) bool {
	actual, known := l.effective(setting.Name)
	return known && actual == scalarText(setting.Value) && actual != nth.Resolve(l.Build.Version, nil, false)[l.variableOf(setting.Name)]
}
