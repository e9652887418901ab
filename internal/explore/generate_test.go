package explore

import (
	"bytes"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/nth/render"
)

func mustGenerate(t *testing.T, seed uint64, number int) *scenario.Scenario {
	t.Helper()
	s, err := generate(seed, number)
	if err != nil {
		t.Fatalf("seed %d, number %d: %v", seed, number, err)
	}
	return s
}

func TestEveryScenarioIsValidAndRenders(t *testing.T) {
	handler, err := build.Get(t.Context(), build.Source{}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(20) {
		for number := range 20 {
			s := mustGenerate(t, seed, number)
			err := fleet.Validate(s).Err()
			if err == nil && seed < 5 {
				_, err = render.Render(handler, s, s.Handler.Mode[0])
			}
			if err != nil {
				t.Fatalf("%v in\n%s", err, s.Source.Text)
			}
		}
	}
}

func TestASeedAndANumberDecideTheScenario(t *testing.T) {
	body := func(seed uint64, number int) []byte {
		s := mustGenerate(t, seed, number)
		s.Name = "same"
		return scenario.Marshal(s)
	}
	if first, again := body(7, 1), body(7, 1); !bytes.Equal(first, again) {
		t.Error("one seed gave two scenarios")
	}
	if bytes.Equal(body(7, 1), body(8, 1)) || bytes.Equal(body(7, 1), body(7, 3)) {
		t.Error("another seed or number gave the same scenario")
	}
}

func TestAShortSearchCoversTheVocabulary(t *testing.T) {
	seen := map[string]bool{}
	for number := range 200 {
		s := mustGenerate(t, 1, number)
		seen["churn"] = seen["churn"] || s.Churn != nil
		for _, step := range s.Steps {
			seen[step.Verb()] = true
			seen["SIGTERM"] = seen["SIGTERM"] || step.KillHandler != nil && step.KillHandler.Graceful
			seen["a long wait"] = seen["a long wait"] || step.Wait != nil && *step.Wait > time.Minute
			seen["an endless fault"] = seen["an endless fault"] || step.Fault != nil && step.Fault.Times == 0 && step.Fault.For == 0
		}
	}
	for _, verb := range []string{
		"spotInterruption", "rebalanceRecommendation", "scheduledMaintenance", "endMaintenance", "reboot", "stateChange",
		"scaleIn", "scaleOut", "message", "fault", "expireTokens", "killHandler", "cordon", "churn", "SIGTERM", "a long wait", "an endless fault",
	} {
		if !seen[verb] {
			t.Errorf("no scenario has %s", verb)
		}
	}
}
