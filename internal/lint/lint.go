// Package lint finds the settings of an install that do not do what they say. check, run and validate all ask it.
package lint

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// Rendered is an install, and what a build's chart makes of it in one mode.
type Rendered struct {
	*install.Install
	Build  *build.Build
	Mode   scenario.Mode
	Output *render.Install
}

// Ignored finds the values and variables that the chart or the handler ignores, or takes for something else.
// onDemand names any on-demand nodes that the handler was seen to reach.
func (s *Rendered) Ignored(onDemand []string) (found install.Findings) {
	if s.Manifests != nil {
		s.lintVariables(&found)
		return found
	}
	if len(s.Values) > 0 {
		l := newLinter(s, &found, onDemand)
		for _, key := range slices.Sorted(maps.Keys(s.Values)) {
			l.value(key, s.Values[key])
		}
	}
	return found
}

// variableOf names the variable that stands for a Helm value, if the handler acts on one.
func (s *Rendered) variableOf(key string) string {
	for variable := range s.Output.Settings() {
		if install.Fold(variable) == install.Fold(key) {
			return variable
		}
	}
	return ""
}

// effective looks a Helm value up among the variables that the handler acts on.
func (s *Rendered) effective(key string) (value string, known bool) {
	value, known = s.Output.Settings()[s.variableOf(key)]
	return value, known
}

// KeyName gives the name of a Helm value as this install would write it, and the place for it.
func (s *Rendered) KeyName(key string) (name string, at install.Place) {
	setting, given := s.Setting(key)
	if given || s.Manifests == nil {
		return s.Prefix + setting.Name, setting.At
	}
	return cmp.Or(s.variableOf(key), key), setting.At
}

// IsEmpty reports that a value says nothing.
func IsEmpty(value any) bool {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.String, reflect.Map, reflect.Slice:
		return v.Len() == 0
	}
	return false
}

func scalarText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// findDead reports a setting that says one thing while the handler acts on another.
func (s *Rendered) findDead(found *install.Findings, setting install.Setting) bool {
	meant, successor := scalarText(setting.Value), ""
	if on, err := strconv.ParseBool(meant); err == nil && len(meant) > 1 {
		meant = strconv.FormatBool(on)
	}
	actual, known := s.effective(setting.Name)
	for _, old := range nth.Superseded {
		if install.Fold(old.Key) == install.Fold(setting.Name) && meant != old.Default {
			actual, known = s.effective(old.Successor)
			successor, _ = s.KeyName(old.Successor)
		}
	}
	if !known || actual == meant || actual == "set" || IsEmpty(setting.Value) {
		return false
	}
	cause := fmt.Sprintf("%s: %s does nothing in chart %s, and the handler acts on %s.", setting.Name, meant, s.Build.ChartVersion, actual)
	fix := "Check its spelling, that this version has it, and that extraEnv does not set it too."
	if successor != "" {
		cause = fmt.Sprintf("%s: %s does nothing: %s has replaced it, and is %s.", setting.Name, meant, successor, actual)
		fix = fmt.Sprintf("Set %s to %s.", successor, meant)
	}
	found.Add(install.Error, "dead-key", setting.At, cause, fix)
	return true
}

var otherPrograms = regexp.MustCompile(`(?i)^AWS_|_PROXY$|^(GO|TZ$|SSL_)`)

func (s *Rendered) lintVariables(found *install.Findings) {
	for _, old := range nth.Superseded {
		if setting, given := s.Setting(old.Key); given && (s.Mode == scenario.QueueMode || old.Key == "gracePeriod") {
			s.findDead(found, setting)
		}
	}
	for _, name := range s.Output.DroppedVariables {
		if setting, _ := s.Setting(name); !otherPrograms.MatchString(name) && !strings.HasPrefix(install.Fold(name), "webhook") {
			found.Add(install.Warning, "unknown-key", setting.At, fmt.Sprintf("Handler %s does not read %s.", s.Build.Version, name),
				"Remove it"+orRespell(name, slices.Sorted(maps.Keys(s.Output.Settings()))))
		}
	}
}

// orRespell ends advice about an unknown name.
func orRespell(name string, choices []string) string {
	if closest := suggest.Closest(name, choices); closest != "" {
		return ", or write " + closest + " if you meant that."
	}
	return "."
}
