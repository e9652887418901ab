package scenario

import (
	"reflect"
	"slices"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
)

func TestTheSampleFileUsesEveryVerb(t *testing.T) {
	s := mustLoad(t, everythingFile)
	unused := slices.Concat(exactlyOneOf(reflect.TypeFor[Step]()), exactlyOneOf(reflect.TypeFor[Check]()))
	unused = slices.DeleteFunc(unused, func(verb string) bool {
		return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Verb() == verb }) ||
			slices.ContainsFunc(s.Expect, func(c Check) bool { return c.Verb() == verb })
	})
	if len(unused) > 0 {
		t.Errorf("%s lacks %s", everythingFile, unused)
	}
}

// A verb whose validation was forgotten would take a misspelt name, and then act on nothing or judge nothing.
func TestEveryVerbRefusesANameThatNothingHas(t *testing.T) {
	s := mustLoad(t, everythingFile)
	names := []string{"flex", "victim"}
	for _, g := range s.NodeGroups {
		names = append(names, g.Name)
	}
	for _, w := range s.Workloads {
		names = append(names, w.Name)
	}
	tried := 0
	try := func(text *string) {
		if group, _, _ := SplitNodeName(*text); slices.Contains(names, group) || slices.Contains(names, *text) {
			right := *text
			*text = "misspelt"
			if _, err := Reload("s.yaml", s); err == nil {
				t.Errorf("a misspelt %s is accepted in\n%s", right, Marshal(s))
			}
			*text = right
			tried++
		}
	}
	Walk(&s.Steps, try)
	if Walk(&s.Expect, try); tried < len(s.Steps) {
		t.Errorf("only %d names were tried", tried)
	}
}

func TestEveryInterruptionHasAStep(t *testing.T) {
	for _, name := range history.NoticeNames(history.NoticeKind.Interrupts) {
		if step := StepFor(name, Target{Hosting: "web"}); step.Notice().Name != name || step.Target().Hosting != "web" {
			t.Errorf("%s gives %+v", name, step)
		}
	}
}
