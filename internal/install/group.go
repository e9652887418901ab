package install

import (
	"cmp"
	"maps"
	"reflect"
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
	// CapacityRebalance is Auto Scaling's setting, and Abrupt says that its kubelets have no graceful shutdown.
	CapacityRebalance, Abrupt bool
	// Auto marks a pool of EKS Auto Mode.
	Auto bool
	// Metadata says what keeps pods from reaching IMDS.
	Metadata Metadata
	// Old marks a pool of an API before v1, and so of a Karpenter that checks no instance's status.
	Old bool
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

// Metadata is the part of an instance's metadata options that can keep an IMDS-mode handler from hearing anything.
type Metadata struct {
	At Place
	// Off says that there is no endpoint, and OneHop that no token reaches a pod with a network of its own.
	Off, OneHop bool
	// Fix changes the option.
	Fix string
}

// readMetadata takes metadata options by their tool's names for the endpoint, the hop limit and the tokens.
// strict is for Karpenter, whose defaults are one hop and required tokens.
func readMetadata(options, holder *node, strict bool, endpoint, hops, tokens string) Metadata {
	var defaults [2]string
	if strict {
		defaults = [2]string{"1", "required"}
	}
	switch {
	case text(options, endpoint) == "disabled":
		return Metadata{At: placeOf(get(options, endpoint)), Off: true, Fix: "Set " + endpoint + " to enabled."}
	case holder != nil && cmp.Or(text(options, hops), defaults[0]) == "1" && cmp.Or(text(options, tokens), defaults[1]) == "required":
		return Metadata{At: placeOf(cmp.Or(get(options, hops), holder)), OneHop: true, Fix: "Set " + hops + " to 2."}
	}
	return Metadata{}
}

func (g *Group) managed() bool { return g.Type == scenario.Managed }

// image takes an amiType, an amiFamily or an alias. Only AL2023 shuts down gracefully by default.
func (g *Group) image(name string) {
	g.Abrupt = g.Abrupt || name != "" && !strings.HasPrefix(strings.ToUpper(name), "AL2023")
}

// launchSpec is what a launch template or a launch configuration says.
type launchSpec struct {
	userData, instanceType string
	spot                   bool
	tagKeys                []string
	metadata               Metadata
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
	g.Metadata = spec.metadata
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

// taintText takes a taint as the kubelet's flag has it: key=value:Effect or key:Effect.
func (g *Group) taintText(taint string) {
	pair, effect, _ := strings.Cut(taint, ":")
	key, value, _ := strings.Cut(pair, "=")
	g.taint(key, value, effect)
}

const terminating = "autoscaling:EC2_INSTANCE_TERMINATING"

// hook takes a lifecycle hook. target is the queue or topic that it notifies, if any.
func (g *Group) hook(transition, timeout string, target []string, viaTopic bool) {
	if transition != terminating {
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
		// Overlays of one base repeat its groups.
		if r.withNodes[r.unit] = true; !slices.ContainsFunc(r.groupsAt[g.At], func(other *Group) bool { return reflect.DeepEqual(other, g) }) {
			r.Groups, r.groupsAt[g.At] = append(r.Groups, *g), append(r.groupsAt[g.At], g)
		}
	}
}

// CapacityType is spot or on-demand.
func (g *Group) CapacityType() string {
	if g.Spot {
		return "spot"
	}
	return "on-demand"
}
