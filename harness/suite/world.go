package suite

import (
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// worldOf identifies all that decides what happens in a run, as its saved scenario has it: a digest for each key.
func worldOf(s *scenario.Scenario) string {
	saved, err := scenario.Parse(scenarioFile, standalone(s))
	if err != nil {
		return ""
	}
	return strings.Join(digestsOf(saved), " ")
}

var worldKeys = []string{"handler", "queue", "nodeGroups", "karpenter", "churn", "manifests", "workloads", "steps"}

func digestsOf(s *scenario.Scenario) (digests []string) {
	for _, key := range worldKeys {
		if digest := s.Source.Digest(key); digest != "" {
			digests = append(digests, key+"="+digest)
		}
	}
	return digests
}

// sameWorld refuses a scenario that is not the one which the history is of, but for its expectations.
func sameWorld(s *scenario.Scenario, events history.List) error {
	edited := func(key string) error {
		return scenario.Problems{s.Problem(key, "%s is not as it was in the run, and the history cannot show what would happen now; "+
			"judge takes only other expectations, so run the scenario instead", key)}
	}
	if world := events.Of(history.Began).First().Attrs["world"]; world != "" {
		then, now := strings.Fields(world), digestsOf(s)
		for _, digest := range slices.Concat(now, then) {
			if key, _, _ := strings.Cut(digest, "="); !slices.Contains(then, digest) || !slices.Contains(now, digest) {
				return edited(key)
			}
		}
	}
	// A history need not have those digests, but it names its steps.
	played := events.Of(history.StepBegan)
	for i, began := range played {
		if i >= len(s.Steps) || s.Steps[i].Verb() != began.Name {
			return edited("steps")
		}
	}
	if events.Of(history.StepsDone).Any() && len(played) < len(s.Steps) {
		return edited("steps")
	}
	return nil
}
