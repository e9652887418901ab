package audit

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/lint"
	"github.com/drainlab/drainlab/internal/nth"
)

// cause is why a node was not drained.
type cause struct {
	at       install.Place
	why, fix string
}

// because follows a notice towards the drain, and says where it stopped.
func (s *subject) because(t *trial, g *group) cause {
	if t.mode == scenario.None {
		return s.whyNobodyListens(g)
	}
	node := g.like.node()
	setting := func(key, why, fix string) cause {
		name, at := s.KeyName(key)
		return cause{at, fmt.Sprintf(why, name), fmt.Sprintf(fix, name)}
	}
	handlers, notice := t.events.Where(ofHandler).Of(history.PodPlaced), t.events.Of(history.Notice).On(node).First()
	if s.Mode == scenario.IMDS {
		handlers = handlers.On(node)
	}
	refused := t.events.Of(history.Call).By(history.Handler).Where(func(e history.Event) bool {
		return e.Status == http.StatusForbidden && strings.HasPrefix(e.Name, "kubernetes:") && e.Name != "kubernetes:writeEvent"
	})
	sent := t.events.Of(history.MessageSent).On(node).Named(t.Name).Where(func(e history.Event) bool { return e.Value == history.HandlerQueue })
	run := index.New(t.scenario, t.events)
	switch obstacle := nth.Of(run).ObstacleTo(t.Name, run.Node(node)); {
	case !handlers.Any():
		return s.whyNoHandler(g)
	case t.failed("noCrash") != nil:
		return cause{s.At, "the handler crashed", "Fix the crash."}
	case t.Name == history.Termination && g.Type == scenario.SelfManaged && notice.Kind != "" && notice.Attrs["hook"] == "":
		return cause{g.At, "no terminate hook holds the instance while the handler drains it",
			"Add a lifecycle hook for autoscaling:EC2_INSTANCE_TERMINATING" + map[scenario.Mode]string{scenario.QueueMode: " whose events reach the queue"}[s.Mode] + "."}
	case s.Feed != nil && !sent.Any():
		return cause{s.Feed.At, "no EventBridge rule sends that notice to the handler's queue",
			fmt.Sprintf("Add a rule for source %s and detail-type %q, with the queue as its target.", t.Source, t.DetailType)}
	case obstacle == nth.Untagged:
		name, _ := s.KeyName("checkTagBeforeDraining")
		return cause{g.TagsAt, fmt.Sprintf("the instances lack the tag %s, so the handler drops their messages", s.settings.ManagedTag),
			fmt.Sprintf("%s, or set %s to false.", tagAdvice[g.Type], name)}
	case obstacle == nth.SwitchedOff:
		return setting(nth.Notices[t.Name].Value, "%s is off", "Set %s to true.")
	case obstacle == nth.DryRunOn:
		return setting("dryRun", "%s is on", "Set %s to false.")
	case refused.Any():
		name, at := s.KeyName("rbac")
		if s.Manifests == nil {
			return cause{at, "the API server forbids the handler's calls", "Set " + name + ".create to true. If you keep a role of your own, pass it with the rendered manifests."}
		}
		return cause{at, "the API server forbids the handler's calls",
			"Bind its service account to the chart's ClusterRole. If your own role is elsewhere, pass it with the rendered manifests."}
	case obstacle == nth.CordonOnlyOn:
		return setting("cordonOnly", "%s is on, so no pod is evicted", "Set %s to false.")
	case !s.settings.IgnoreDaemonSets:
		return setting("ignoreDaemonSets", "%s is off, so the drain fails on the first DaemonSet pod", "Set %s to true.")
	case s.sitsOut(t) && s.settings.MonitorRebalance && !s.settings.Drains[history.RebalanceRecommendation]:
		return setting("nodeTerminationGracePeriod", "%s makes the drain wait, and the cordon for the rebalance recommendation that comes with the notice cancels it", "Set %s to 120.")
	case s.sitsOut(t) && t.events.Of(history.PoweredOff).On(node).Any():
		return setting("nodeTerminationGracePeriod", "%s makes the handler wait until the instance is all but gone", "Set %s to 120.")
	}
	result := t.judge(drained(g.like, scenario.Anyone))
	return cause{s.At, cmp.Or(result.SoFar, result.Message), "See the handler's log in " + t.result.Folder + "."}
}

func (s *subject) neverStarts() bool { return s.Mode != scenario.None && cluster.RefusesRoot(&s.pod) }

// whyNobodyListens is for a group on which there is no handler, or one that cannot reach IMDS.
func (s *subject) whyNobodyListens(g *group) cause {
	switch {
	case s.neverStarts():
		name, at := s.KeyName("securityContext")
		return cause{at, "a kubelet starts no container that has runAsNonRoot and would run as root", "Set " + name + ".runAsUser to 1000."}
	case g.deaf && g.Metadata.Off:
		return cause{g.Metadata.At, "IMDS is turned off there, so the handler hears nothing", g.Metadata.Fix}
	case g.deaf:
		return cause{g.Metadata.At, "the hop limit keeps IMDS's tokens from a handler that is not on the host's network", g.Metadata.Fix}
	case g.Type == install.Pool && !g.Auto && s.Karpenter.Interruption == "off":
		return cause{s.Karpenter.At, "there is no handler, and Karpenter has no queue", s.Karpenter.Fix}
	}
	return cause{cmp.Or(s.Absent.At, g.At), s.Absent.Why, cmp.Or(s.Absent.Fix, "Install the handler.")}
}

// sitsOut reports that the handler waits through the start of the trial's notice.
func (s *subject) sitsOut(t *trial) bool {
	return t.Name == history.SpotInterruption && s.Mode == scenario.IMDS && s.settings.DrainTimeout < spotNotice
}

var tagAdvice = map[string]string{
	scenario.SelfManaged: "Add that tag to the group and propagate it at launch",
	scenario.Managed:     "Add that tag to the instances in the group's launch template",
	install.Pool:         "Add that tag to the tags of the pool's node class",
}

// whyNoHandler says why no handler pod ran where one was needed.
func (s *subject) whyNoHandler(g *group) cause {
	given := func(keys ...string) (string, install.Place) {
		for _, key := range keys {
			if setting, given := s.Setting(key); given && !lint.IsEmpty(setting.Value) {
				return s.Prefix + setting.Name, setting.At
			}
		}
		return s.Prefix + keys[0], s.At
	}
	selector, at := given("nodeSelector", "linuxNodeSelector", "daemonsetNodeSelector", "affinity", "linuxAffinity", "daemonsetAffinity")
	wanted := ""
	if chosen := s.matching(); len(chosen) > 0 {
		wanted = " (" + describeLabels(chosen) + ")"
	}
	switch taints := s.untolerated(g.Taints); {
	case s.Mode == scenario.QueueMode && s.replicas == 0:
		name, at := s.KeyName("replicas")
		return cause{at, "the handler has no replicas", "Set " + name + " to 1."}
	case s.Mode == scenario.QueueMode:
		return cause{at, fmt.Sprintf("the handler's pod fits no node: none has the labels of its %s%s without a taint that keeps it off", selector, wanted),
			"Remove " + selector + ", or select labels that one of your groups has and tolerate that group's taints."}
	case !s.selects(g.Labels):
		return cause{at, fmt.Sprintf("no handler pod runs there, because its %s%s does not match those nodes", selector, wanted),
			fmt.Sprintf("Remove %s, or give the nodes those labels.", selector)}
	case len(taints) > 0:
		name, at := given("tolerations", "linuxTolerations", "daemonsetTolerations")
		return cause{at, fmt.Sprintf("no handler pod runs there, because its %s leave out the taint %s", name, describeTaints(taints)),
			"Set " + name + " to [{operator: Exists}]."}
	}
	return cause{s.At, "no handler pod could be scheduled there", "Check its resource requests and its pod affinity."}
}
