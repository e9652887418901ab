package audit

import (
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
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// lint finds the values that do not do what they say, and the faults that drainlab's own stand-ins would hide.
func (s *subject) lint(landings []Landing) []install.Finding {
	var found findings
	if s.Manifests == nil {
		l := newLinter(s, &found, landings)
		for _, key := range slices.Sorted(maps.Keys(s.Values)) {
			l.value(key, s.Values[key])
		}
	} else {
		s.lintVariables(&found)
	}
	if url, _ := s.Setting("queueURL"); s.mode == scenario.QueueMode && isEmpty(url.Value) {
		_, at := s.keyName(nth.ModeValue)
		found.add(install.Error, "no-queue", at, "The install is in queue mode and names no queue, so it would hear of nothing. The table shows it with drainlab's queue.",
			"Set queueURL. If your pipeline adds it, pass --set queueURL=any.")
	}
	if s.Karpenter.Interruption == "sharedQueue" {
		found.add(install.Error, "shared-queue", s.Karpenter.At,
			"Karpenter reads the handler's queue. Each message goes to one of them by chance, and is deleted unhandled if it is about the other's node. The table shows them with a queue each.",
			"Give each a queue of its own, and point the rules at both.")
	}
	if name, at := s.keyName("deleteLocalData"); !s.settings.DeleteLocalData {
		found.add(install.Warning, "local-data", at, fmt.Sprintf("%s is off, so one pod with an emptyDir volume keeps its whole node from being drained.", name), "Set "+name+" to true.")
	}
	if _, at := s.keyName("taintNode"); s.settings.TaintsEvict() {
		found.add(install.Warning, "taint-evicts", at, "A NoExecute taint removes pods without asking their disruption budgets.", "Leave "+nth.TaintEffectEnv+" at NoSchedule.")
	}
	return found
}

func isEmpty(value any) bool {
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
func (s *subject) findDead(found *findings, setting install.Setting) bool {
	meant, successor := scalarText(setting.Value), ""
	if on, err := strconv.ParseBool(meant); err == nil && len(meant) > 1 {
		meant = strconv.FormatBool(on)
	}
	actual, known := s.effective(setting.Name)
	for _, old := range nth.Superseded {
		if install.Fold(old.Key) == install.Fold(setting.Name) && meant != old.Default {
			actual, known = s.effective(old.Successor)
			successor, _ = s.keyName(old.Successor)
		}
	}
	if !known || actual == meant || actual == "set" || isEmpty(setting.Value) {
		return false
	}
	cause := fmt.Sprintf("%s: %s does nothing in chart %s, and the handler acts on %s.", setting.Name, meant, s.build.ChartVersion, actual)
	fix := "Check its spelling, that this version has it, and that extraEnv does not set it too."
	if successor != "" {
		cause = fmt.Sprintf("%s: %s does nothing: %s has replaced it, and is %s.", setting.Name, meant, successor, actual)
		fix = fmt.Sprintf("Write %s: %s.", successor, meant)
	}
	found.add(install.Error, "dead-key", setting.At, cause, fix)
	return true
}

var otherPrograms = regexp.MustCompile(`(?i)^AWS_|_PROXY$|^(GO|TZ$|SSL_)`)

func (s *subject) lintVariables(found *findings) {
	for _, old := range nth.Superseded {
		if setting, given := s.Setting(old.Key); given && (s.mode == scenario.QueueMode || old.Key == "gracePeriod") {
			s.findDead(found, setting)
		}
	}
	for _, name := range s.rendered.DroppedVariables {
		if setting, _ := s.Setting(name); !otherPrograms.MatchString(name) && !strings.HasPrefix(install.Fold(name), "webhook") {
			found.add(install.Warning, "unknown-key", setting.At, fmt.Sprintf("Handler %s does not read %s.", s.build.Version, name),
				"Remove it"+orRespell(name, slices.Sorted(maps.Keys(s.variables))))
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
