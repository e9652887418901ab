package audit

import (
	"fmt"
	"slices"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth"
)

// lint finds the values that do not do what they say, and the faults that drainlab's own stand-ins would hide.
func (s *subject) lint(landings []Landing) []install.Finding {
	if s.Mode == scenario.None {
		return nil
	}
	var reached []string
	for _, landing := range landings {
		if landing.CapacityType == "on-demand" && landing.Group != "" {
			reached = append(reached, fmt.Sprintf("%s (group %s)", landing.Node, landing.Group))
		}
	}
	found := s.Ignored(reached)
	if name, _ := s.KeyName("queueURL"); s.Mode == scenario.QueueMode && !s.HasQueue {
		_, at := s.KeyName(nth.ModeValue)
		fix := "Set " + name + " to the queue's URL."
		if s.Manifests == nil {
			fix += " If your pipeline adds it, pass --set " + name + "=any."
		}
		found.Add(install.Error, "no-queue", at, "The install is in queue mode and names no queue, so it would hear of nothing. The table shows it with drainlab's queue.", fix)
	}
	if s.Karpenter.Interruption == "sharedQueue" {
		found.Add(install.Error, "shared-queue", s.Karpenter.At,
			"Karpenter reads the handler's queue. Each message goes to one of them by chance, and is deleted unhandled if it is about the other's node. The table shows them with a queue each.",
			"Give Karpenter a queue of its own, and point the rules at both.")
	}
	unwarned := func(g *group) bool { return g.Spot && g.Type == scenario.SelfManaged && !g.CapacityRebalance }
	if s.Feed != nil && slices.Contains(s.Feed.Omit, history.SpotInterruption) && slices.ContainsFunc(s.groups, unwarned) {
		spot := history.KindOfNotice(history.SpotInterruption)
		found.Add(install.Error, "no-spot-rule", s.Feed.At, "No EventBridge rule sends spot interruption warnings to the handler's queue.",
			fmt.Sprintf("Add a rule for source %s and detail-type %q, with no other condition and with the queue as its target.", spot.Source, spot.DetailType))
	}
	if name, at := s.KeyName("deleteLocalData"); !s.settings.DeleteLocalData {
		found.Add(install.Warning, "local-data", at, fmt.Sprintf("%s is off, so one pod with an emptyDir volume keeps its whole node from being drained.", name), "Set "+name+" to true.")
	}
	if _, at := s.KeyName("taintNode"); s.settings.TaintsEvict() {
		found.Add(install.Warning, "taint-evicts", at, "A NoExecute taint removes pods without asking their disruption budgets.", "Leave "+nth.TaintEffectEnv+" at NoSchedule.")
	}
	return found
}

// set advises a value for one of the handler's settings, by the name that the install would give it.
func (s *subject) set(key string, value bool) string {
	if s.Mode == scenario.None {
		return ""
	}
	name, _ := s.KeyName(key)
	return fmt.Sprintf("Set %s to %t.", name, value)
}
