package install

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
)

// Pool is the Type of a group that is a Karpenter NodePool or Provisioner.
const Pool = "karpenter"

// Group is a set of like nodes.
type Group struct {
	Name string
	At   Place
	// Type is scenario.SelfManaged, scenario.Managed or Pool.
	Type string
	// Spot says that some of its instances are spot.
	Spot bool
	// InstanceType is the first of its types, if the files name any.
	InstanceType string
	Labels       map[string]string
	// Choices holds the labels of which each node of a pool gets one value.
	Choices map[string][]string
	Taints  []scenario.Taint
	// LabelsUnknown says that its nodes may have more labels and taints than the files show.
	LabelsUnknown bool
	// TagKeys are those of the tags that its instances get. The handler ignores their values.
	TagKeys []string
	// TagsUnknown says that there may be more of those.
	TagsUnknown bool
	// TagsAt is where a tag would go.
	TagsAt Place
	// Hook is its terminate hook.
	Hook *scenario.Hook

	// hookQueue names the queue to which the hook sends its own messages.
	hookQueue []string
	// foreign marks instances whose user data says nothing of Kubernetes.
	foreign, windows bool
}

func (g *Group) managed() bool { return g.Type == scenario.Managed }

// launchSpec is what a launch template or a launch configuration says.
type launchSpec struct {
	userData, instanceType string
	spot                   bool
	tagKeys                []string
}

// launchFrom applies a launch template, which is nil if it is not in the files.
func (r *reading) launchFrom(g *Group, spec *launchSpec) {
	if spec == nil {
		g.LabelsUnknown, g.TagsUnknown = g.LabelsUnknown || !g.managed(), true
		if !g.managed() {
			g.Spot = true
			r.assume("The launch template of %s is not among the files; unless the group says otherwise, it is taken to ask for spot instances.", g.Name)
		}
		return
	}
	g.Spot, g.InstanceType = g.Spot || spec.spot, cmp.Or(g.InstanceType, spec.instanceType)
	g.tag(spec.tagKeys...)
	g.readUserData(spec.userData)
}

// mix applies a mixed instances policy, whose share of on-demand instances is 100 if it gives none.
func (g *Group) mix(onDemandPercentage, instanceType string) {
	share, _ := strconv.ParseFloat(cmp.Or(onDemandPercentage, "100"), 64)
	g.Spot, g.InstanceType = share != 100, cmp.Or(instanceType, g.InstanceType)
}

func (g *Group) tag(keys ...string) {
	for _, key := range keys {
		g.TagsUnknown = g.TagsUnknown || key == unknown
		g.TagKeys = append(g.TagKeys, Fill(key))
	}
}

func (g *Group) label(key, value string) {
	if strings.ContainsAny(key+value, "$`") || isUnresolved(key+value) {
		g.LabelsUnknown = true
	} else if key != "" {
		g.Labels[key] = value
	}
}

var effects = map[string]string{"noschedule": "NoSchedule", "prefernoschedule": "PreferNoSchedule", "noexecute": "NoExecute"}

// taint also takes EKS's spelling of an effect, NO_SCHEDULE.
func (g *Group) taint(key, value, effect string) {
	added := scenario.Taint{Key: key, Value: value, Effect: effects[Fold(effect)]}
	same := func(t scenario.Taint) bool { return t.Key == key && t.Effect == added.Effect }
	if strings.ContainsAny(key+value, "$`") || isUnresolved(key+value) || added.Effect == "" {
		g.LabelsUnknown = true
	} else if !slices.ContainsFunc(g.Taints, same) {
		g.Taints = append(g.Taints, added)
	}
}

// hook takes a lifecycle hook. target is the queue or topic that it notifies, if any.
func (g *Group) hook(transition, timeout string, target []string, viaTopic bool) {
	if transition != "autoscaling:EC2_INSTANCE_TERMINATING" {
		return
	}
	hook := scenario.Default[scenario.Hook]()
	hook.Timeout = time.Hour // AWS's default
	if seconds, err := strconv.ParseFloat(timeout, 64); err == nil && seconds >= 1 && seconds <= 7200 {
		hook.Timeout = time.Duration(seconds) * time.Second
	}
	if viaTopic {
		hook.Via = "sns"
	}
	// An instance waits for all of its hooks.
	if g.Hook != nil {
		hook.Timeout = max(hook.Timeout, g.Hook.Timeout)
	}
	g.Hook, g.hookQueue = &hook, append(g.hookQueue, target...)
}

var (
	// The kubelet's flags, whether bootstrap.sh or nodeadm passes them on.
	labelsFlag = regexp.MustCompile(`--node-labels[= ]+\\?["']?([^\s"'\\]+)`)
	taintsFlag = regexp.MustCompile(`--register-with-taints[= ]+\\?["']?([^\s"'\\]+)`)
	// variableFlags matches flags that a script works out as it runs.
	variableFlags = regexp.MustCompile(`--kubelet-extra-args[= ]+["']?\$`)
	comment       = regexp.MustCompile(`(?m)^\s*#.*$`)
	// Bottlerocket's settings are TOML.
	tomlTable = regexp.MustCompile(`(?m)^\s*\[settings\.kubernetes\.node-(labels|taints)\]\s*\n((?:[^\[\n].*\n?|\n)*)`)
	tomlPair  = regexp.MustCompile(`(?m)^\s*["']?([^\s"'=]+)["']?\s*=\s*\[?\s*["']([^"']*)["']`)
	joins     = regexp.MustCompile(`(?i)kube|eks|nodeadm|k3s|rke`)
)

// readUserData takes the labels and taints that the kubelet registers with, and nothing else.
func (g *Group) readUserData(userData string) {
	if userData == unknown {
		// A managed group's own labels are enough to go by.
		g.LabelsUnknown = g.LabelsUnknown || !g.managed()
		return
	}
	g.windows = g.windows || strings.Contains(userData, "<powershell>")
	g.foreign = !g.managed() && userData != "" && !joins.MatchString(userData)
	userData = comment.ReplaceAllString(userData, "")
	g.LabelsUnknown = g.LabelsUnknown || variableFlags.MatchString(userData) && !labelsFlag.MatchString(userData)
	each := func(flag *regexp.Regexp, take func(key, value string)) {
		for _, match := range flag.FindAllStringSubmatch(userData, -1) {
			for pair := range strings.SplitSeq(match[1], ",") {
				key, value, _ := strings.Cut(pair, "=")
				take(key, value)
			}
		}
	}
	taint := func(key, value string) {
		if bare, effect, valueless := strings.Cut(key, ":"); valueless {
			key, value = bare, ":"+effect
		}
		value, effect, _ := strings.Cut(value, ":")
		g.taint(key, value, effect)
	}
	each(labelsFlag, g.label)
	each(taintsFlag, taint)
	for _, table := range tomlTable.FindAllStringSubmatch(userData, -1) {
		for _, pair := range tomlPair.FindAllStringSubmatch(table[2], -1) {
			if table[1] == "labels" {
				g.label(pair[1], pair[2])
			} else {
				taint(pair[1], pair[2])
			}
		}
	}
}

// decodeUserData gives unknown for what it cannot read, such as compressed data.
func decodeUserData(encoded string) string {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || strings.ContainsRune(string(decoded), 0) {
		return unknown
	}
	return string(decoded)
}

// addGroups takes the groups that are nodes, in a fixed order.
func (r *reading) addGroups(groups map[string]*Group) {
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		g := groups[id]
		inCluster := slices.ContainsFunc(g.TagKeys, func(key string) bool { return strings.HasPrefix(key, "kubernetes.io/cluster/") })
		if g.foreign && inCluster {
			// It joins by a script that says nothing of the kubelet.
			g.foreign, g.LabelsUnknown = false, true
		}
		if g.foreign || g.windows {
			r.assume("%s is left out, since its instances do not look like Linux nodes.", g.Name)
			continue
		}
		g.TagsAt = cmp.Or(g.TagsAt, g.At)
		r.Groups = append(r.Groups, *g)
	}
}
