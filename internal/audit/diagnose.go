package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// diagnose makes findings of what the histories show.
func (s *subject) diagnose() []install.Finding {
	var found install.Findings
	s.findBrokenRules(&found)
	s.findUndrained(&found)
	s.findShortGrace(&found)
	s.findSecondDrainers(&found)
	s.findLoops(&found)
	// A run that failed must never come with a clean answer.
	for _, t := range s.trials {
		for _, result := range t.result.Checks {
			if result.Verdict == check.Fail && !slices.ContainsFunc(found, func(f install.Finding) bool { return f.Severity == install.Error }) {
				found.Add(install.Error, "failed-check", s.At, words.Capital(result.Message)+".", "See the history in "+t.result.Folder+".")
			}
		}
	}
	return found
}

func nameGroups(names []string) string {
	if len(names) == 1 {
		return "group " + names[0]
	}
	return "groups " + words.List(names)
}

func (t *trial) failed(name string) *check.Result {
	for i, result := range t.result.Checks {
		if result.Name == name && result.Verdict == check.Fail {
			return &t.result.Checks[i]
		}
	}
	return nil
}

func (s *subject) findBrokenRules(found *install.Findings) {
	for _, rule := range scenario.StandingRules() {
		i := slices.IndexFunc(s.trials, func(t *trial) bool { return t.failed(rule) != nil })
		if i < 0 {
			continue
		}
		switch t, result := s.trials[i], s.trials[i].failed(rule); {
		case rule == "noCrash":
			found.Add(install.Error, "crash", s.At, words.Capital(result.Message)+"."+t.fatalLogLine(result.Node), "Correct the setting that it names; its log is in "+t.result.Folder+".")
		case result.Cause == check.NeverRan:
			c := s.whyNoHandler(s.groups[0])
			found.Add(install.Error, "no-handler", c.at, "No handler pod ran at all: "+c.why+".", c.fix)
		default:
			found.Add(install.Error, "standing-rule", s.At, fmt.Sprintf("The rule %s broke on %s: %s.", rule, article(t.Title), result.Message),
				"See the history in "+t.result.Folder+".")
		}
	}
}

// fatalLogLine quotes the line in which a handler said why it was dying.
func (t *trial) fatalLogLine(node string) string {
	fatal := t.events.Of(history.Log).On(node).Where(func(e history.Event) bool { return nth.IsFatal(e.Text) })
	if !fatal.Any() {
		return ""
	}
	return fmt.Sprintf(" It said: %.300s", fatal.First().Text)
}

// findUndrained gives one finding for all the groups and kinds that share a cause.
func (s *subject) findUndrained(found *install.Findings) {
	type gap struct {
		cause
		spot bool
	}
	type gapOfKinds struct {
		gap
		kinds string
	}
	var order []gapOfKinds
	groups := map[gapOfKinds][]string{}
	for _, g := range s.groups {
		var gaps []gap
		titles := map[gap][]string{}
		for _, t := range s.trials {
			if outcome := t.cells[g.like].Outcome; (outcome == NotHandled || outcome == Cordoned) && !s.isBetterIgnored(t, g) {
				this := gap{s.because(t, g), t.Name == history.SpotInterruption}
				if titles[this] == nil {
					gaps = append(gaps, this)
				}
				titles[this] = append(titles[this], article(t.Title))
			}
		}
		for _, this := range gaps {
			// What keeps a spot notice from being handled needs saying only once.
			if !this.spot && titles[gap{this.cause, true}] != nil {
				continue
			}
			key := gapOfKinds{this, strings.Replace(words.List(titles[this]), " and ", " or ", 1)}
			// Each error keeps its own line, and a warning shows the first.
			if i := slices.IndexFunc(order, func(other gapOfKinds) bool {
				return !key.spot && !other.spot && other.kinds == key.kinds && other.why == key.why && other.fix == key.fix
			}); i >= 0 {
				key = order[i]
			}
			if groups[key] == nil {
				order = append(order, key)
			}
			groups[key] = append(groups[key], g.Name)
		}
	}
	for _, key := range order {
		severity, rule := install.Warning, "not-covered"
		if key.spot {
			severity, rule = install.Error, "spot-not-drained"
		}
		if key.spot && s.Absent != nil && key.fix == s.Absent.Fix {
			rule = "no-handler"
		}
		found.Add(severity, rule, key.at, fmt.Sprintf("Nothing drains %s on %s: %s.", nameGroups(groups[key]), key.kinds, key.why), key.fix)
	}
}

// findShortGrace compares the time that each evicted pod was given, and the time that its instance had
// left, with what the pod asked for.
func (s *subject) findShortGrace(found *install.Findings) {
	podName, podAt := s.KeyName("podTerminationGracePeriod")
	nodeName, nodeAt := s.KeyName("nodeTerminationGracePeriod")
	nodeGrace := s.settings.DrainTimeout
	for _, t := range s.trials {
		for _, g := range t.groups {
			notice := t.events.Of(history.Notice).On(g.node()).Named(t.Name).First()
			evicted := t.events.Of(history.Evicted).By(history.Handler).Where(func(e history.Event) bool { return e.Workload == podOf(g) }).First()
			if notice.Kind == "" || evicted.Kind == "" {
				continue
			}
			switch given := evicted.Span; {
			case given < typicalGrace:
				found.Add(install.Error, "grace-cut-short", podAt,
					fmt.Sprintf("A pod with a grace period of %s was given %s, because %s replaces every pod's own.", typicalGrace, given, podName),
					fmt.Sprintf("Set %s to -1, which leaves each pod its own.", podName))
			case given > typicalGrace && given > nodeGrace && nodeGrace > 0:
				found.Add(install.Error, "grace-outlasts-node", podAt,
					fmt.Sprintf("%s gives each pod %s, which is longer than the node's %s: a pod that takes that long is still stopping when the drain gives up, "+
						"and on a spot node it is killed.", podName, given, nodeGrace),
					fmt.Sprintf("Set %s to -1, or below %s.", podName, nodeName))
			case given > spotNotice && t.Name == history.SpotInterruption:
				found.Add(install.Warning, "grace-outlasts-notice", podAt,
					fmt.Sprintf("%s gives each pod %s, but a spot instance is gone %s after its notice.", podName, given, spotNotice),
					fmt.Sprintf("Set %s to -1, which leaves each pod its own.", podName))
			}
			// The settings must account for the shortfall, so that a slow machine cannot make one.
			if left := notice.At + notice.Span - evicted.At; notice.Span == 0 || left >= typicalGrace {
				continue
			}
			switch {
			case s.sitsOut(t) && nodeGrace <= typicalGrace:
				found.Add(install.Error, "killed-within-grace", nodeAt,
					fmt.Sprintf("%s makes the handler wait until %s before a spot instance ends, so a pod with a grace period of %s is killed within it.", nodeName, nodeGrace, typicalGrace),
					fmt.Sprintf("Set %s to 120.", nodeName))
			case t.Name == history.Termination && notice.Span <= typicalGrace && s.settings.HeartbeatInterval <= 0:
				found.Add(install.Error, "killed-within-grace", g.At,
					fmt.Sprintf("The terminate hook of %s holds an instance for %s, so a pod with a grace period of %s is killed within it.", g.Name, notice.Span, typicalGrace),
					"Raise the hook's heartbeat timeout to 300 seconds.")
			}
		}
	}
}

func (s *subject) findSecondDrainers(found *install.Findings) {
	for _, other := range []struct {
		actor history.Actor
		name  string
	}{{history.EKS, "EKS"}, {history.Karpenter, "Karpenter"}} {
		var names []string
		var at install.Place
		for _, g := range s.groups {
			if slices.ContainsFunc(s.trials, func(t *trial) bool {
				return t.tried(other.actor, g.like.node()) && t.tried(history.Handler, g.like.node())
			}) {
				names, at = append(names, g.Name), cmp.Or(at, g.At)
			}
		}
		if names != nil {
			fix := "Keep the handler off those nodes, with a nodeSelector or an affinity."
			if s.Mode == scenario.QueueMode {
				fix = "Leave the handler's tag off those instances, and keep its tag check on."
			}
			found.Add(install.Warning, "two-drainers", at, fmt.Sprintf("Both %s and the handler drain %s.", other.name, nameGroups(names)), fix)
		}
	}
}

// isBetterIgnored reports a rebalance recommendation on which the handler must not be told to drain, since it would on Karpenter's nodes too.
func (s *subject) isBetterIgnored(t *trial, g *group) bool {
	reachesPool := slices.ContainsFunc(s.groups, func(other *group) bool {
		reached := s.Mode == scenario.IMDS && s.selects(other.Labels) || s.Mode == scenario.QueueMode && other.tag != tagMissing
		return other.Type == install.Pool && other.Spot && reached
	})
	return t.Name == history.RebalanceRecommendation && (g.Type == install.Pool || reachesPool)
}

func (s *subject) findLoops(found *install.Findings) {
	for _, t := range s.trials {
		var names []string
		for _, g := range s.groups {
			if t.Name == history.RebalanceRecommendation && g.Type == install.Pool && t.cells[g.like].Outcome == Drained {
				names = append(names, g.Name)
			}
		}
		cause := "The handler drains %s on a rebalance recommendation. Karpenter launches a node that is just as much at risk, so this can go on without end."
		switch key := nth.Notices[t.Name].Value; {
		case names == nil:
		case s.Mode == scenario.IMDS:
			_, at := s.KeyName(key)
			found.Add(install.Warning, "rebalance-loop", at, fmt.Sprintf(cause, nameGroups(names)), s.set(key, false))
		case s.Feed != nil:
			found.Add(install.Warning, "rebalance-loop", s.Feed.At, fmt.Sprintf(cause, nameGroups(names)), fmt.Sprintf("Remove the rule for detail-type %q.", t.DetailType))
		}
	}
}
