package audit

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/install"
	"github.com/drainlab/drainlab/harness/scenario"
)

// cause is why a node was not drained.
type cause struct {
	at       install.Place
	why, fix string
}

// because follows a notice towards the drain, and says where it stopped.
func (s *subject) because(t *trial, g *group) cause {
	node := g.like.node()
	setting := func(key, why, fix string) cause {
		name, at := s.spelt(key)
		return cause{at, fmt.Sprintf(why, name), fmt.Sprintf(fix, name)}
	}
	hosts := node
	if s.mode == scenario.QueueMode {
		hosts = ""
	}
	notice := t.find(history.Notice, node, nil)
	refused := t.find(history.Call, "", func(e history.Event) bool {
		return e.By == history.Handler && e.Status == http.StatusForbidden && strings.HasPrefix(e.Name, "kubernetes:") && e.Name != "kubernetes:writeEvent"
	})
	switch {
	case s.mode == scenario.IMDS && t.setting == "":
		return cause{s.At, "IMDS does not tell of a change of state", "Use queue mode."}
	case t.find(history.PodPlaced, hosts, ofHandler) == nil:
		return s.whyHomeless(g)
	case t.failed("noCrash") != nil:
		return cause{s.At, "the handler crashed", "Fix the crash."}
	case t.notice == history.Termination && g.Type == scenario.SelfManaged && notice != nil && notice.Attrs["hook"] == "":
		return cause{g.At, "no terminate hook holds the instance while the handler drains it",
			"Add a lifecycle hook for autoscaling:EC2_INSTANCE_TERMINATING" + map[scenario.Mode]string{scenario.QueueMode: " whose events reach the queue"}[s.mode] + "."}
	case s.Feed != nil && t.find(history.MessageSent, node, func(e history.Event) bool { return e.Name == t.notice && e.Value == history.HandlerQueue }) == nil:
		event := install.Events[t.notice]
		return cause{s.Feed.At, "no EventBridge rule sends that notice to the handler's queue",
			fmt.Sprintf("Add a rule for source %s and detail-type %q, with the queue as its target.", event.Source, event.DetailType)}
	case g.tag == tagMissing:
		name, _ := s.spelt("checkTagBeforeDraining")
		return cause{g.TagsAt, fmt.Sprintf("the instances lack the tag %s, so the handler drops their messages", s.settings["MANAGED_TAG"]),
			fmt.Sprintf("%s, or set %s to false.", tagAdvice[g.Type], name)}
	case s.mode == scenario.IMDS && !s.isOn(t.setting):
		return setting(t.setting, "%s is off", "Set %s to true.")
	case s.on("DRY_RUN"):
		return setting("dryRun", "%s is on", "Set %s to false.")
	case refused != nil:
		_, at := s.spelt("rbac")
		return cause{at, "the API server forbids the handler's calls",
			"Bind its service account to the chart's ClusterRole. If your own role is elsewhere, pass it with the rendered manifests."}
	case s.on("CORDON_ONLY"):
		return setting("cordonOnly", "%s is on, so no pod is evicted", "Set %s to false.")
	case !s.on("IGNORE_DAEMON_SETS"):
		return setting("ignoreDaemonSets", "%s is off, so the drain fails on the first DaemonSet pod", "Set %s to true.")
	case t.skipped > 0 && t.find(history.PoweredOff, node, nil) != nil:
		return setting("nodeTerminationGracePeriod", "%s makes the handler wait until the instance is all but gone", "Set %s to 120.")
	}
	return cause{s.At, strings.TrimPrefix(t.judge(drained(g.like, scenario.Anyone)).Message, "the history ends too soon; so far "),
		"See the handler's log in " + t.result.Folder + "."}
}

var tagAdvice = map[string]string{
	scenario.SelfManaged: "Add that tag to the group and propagate it at launch",
	scenario.Managed:     "Add that tag to the instances in the group's launch template",
	install.Pool:         "Add that tag to the tags of the pool's node class",
}

// isOn looks a Helm value up among the settings that the handler acts on.
func (s *subject) isOn(key string) bool {
	value, _ := s.effective(key)
	return value == "true"
}

func (s *subject) effective(key string) (value string, known bool) {
	for variable, value := range s.settings {
		if install.Fold(variable) == install.Fold(key) {
			return value, true
		}
	}
	return "", false
}

// whyHomeless says why no handler pod ran where one was needed.
func (s *subject) whyHomeless(g *group) cause {
	given := func(keys ...string) (string, install.Place) {
		for _, key := range keys {
			if setting, given := s.Setting(key); given && !isEmpty(setting.Value) {
				return setting.Name, setting.At
			}
		}
		return keys[0], s.At
	}
	selector, at := given("nodeSelector", "linuxNodeSelector", "daemonsetNodeSelector", "affinity", "linuxAffinity", "daemonsetAffinity")
	wanted := ""
	if chosen := s.matching(); len(chosen) > 0 {
		wanted = " (" + describeLabels(chosen) + ")"
	}
	switch taints := s.repelling(g.Taints); {
	case s.mode == scenario.QueueMode && s.replicas == 0:
		name, at := s.spelt("replicas")
		return cause{at, "the handler has no replicas", "Set " + name + " to 1."}
	case s.mode == scenario.QueueMode:
		return cause{at, fmt.Sprintf("the handler's pod fits no node: none has the labels of its %s%s without a taint that keeps it off", selector, wanted),
			"Select labels that one of your groups has, and tolerate that group's taints."}
	case !s.selects(g.Labels):
		return cause{at, fmt.Sprintf("no handler pod runs there, because its %s%s does not match those nodes", selector, wanted),
			fmt.Sprintf("Widen %s, or give the nodes those labels.", selector)}
	case len(taints) > 0:
		name, at := given("tolerations", "linuxTolerations", "daemonsetTolerations")
		return cause{at, fmt.Sprintf("no handler pod runs there, because its %s leave out the taint %s", name, describeTaints(taints)),
			"Tolerate every taint, as the chart does by default: [{operator: Exists}]."}
	}
	return cause{s.At, "no handler pod could be scheduled there", "Check its resource requests and its pod affinity."}
}
