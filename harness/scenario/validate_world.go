package scenario

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// The keys of a node group that only some types have.
var (
	autoScalingKeys = []string{"terminateHook", "launchHook", "capacityRebalance", "healthCheckDelay"}
	managedKeys     = []string{"amiType", "launchTemplate", "maxUnavailable", "drainTimeout", "terminateDelay"}
	fargateKeys     = []string{"name", "type", "namespaces", "joinDelay"}
)

func (v *validator) nodeGroups() {
	ids := map[string]bool{}
	for i, spec := range v.s.NodeGroups {
		path := item("nodeGroups", i)
		g := &group{NodeGroup: spec, most: spec.Count}
		if spec.Type == Fargate || v.isInvalid(child(path, "count")) {
			g.most = unbounded
		}
		if v.isInvalid(child(path, "type")) {
			g.Type = ""
		}
		if len(spec.Zones) > 1 && g.AutoScaled() {
			g.most = unbounded
		}
		distinct(v, child(path, "zones"), spec.Zones)
		v.addGroup(child(path, "name"), g)
		v.keysOfType(path, g)
		v.labels(child(path, "labels"), spec.Labels)
		v.taints(child(path, "taints"), spec.Taints)
		for j, namespace := range spec.Namespaces {
			v.spelling(item(child(path, "namespaces"), j), namespace, dnsLabel)
		}
		for j, id := range spec.InstanceIDs {
			at := item(child(path, "instanceIds"), j)
			v.spelling(at, id, instanceID)
			if ids[id] {
				v.fail(at, "another instance already has the id %s", id)
			}
			ids[id] = true
		}
	}
	if v.runsIn(QueueMode) && len(v.s.Handler.StartOn) == 0 {
		v.groups[HandlerGroup] = &group{NodeGroup: NodeGroup{Name: HandlerGroup, Type: Standalone, CapacityType: "on-demand"}, most: 1}
	}
}

func (v *validator) addGroup(path string, g *group) {
	v.spelling(path, g.Name, stem)
	switch {
	case g.Name == HandlerGroup:
		v.fail(path, "the name %q is reserved for the handler's own node", g.Name)
	case v.groups[g.Name] != nil:
		v.fail(path, "another group or Karpenter pool is already named %q", g.Name)
	case g.Name != "":
		g.path = path
		v.groups[g.Name] = g
	}
}

func (v *validator) groupNames() {
	for _, g := range v.groups {
		v.unlikeNodes(g.path, g.Name)
	}
}

// unlikeNodes refuses a name that a node could have too.
func (v *validator) unlikeNodes(path, name string) {
	if groupName, _, _ := SplitNodeName(name); v.groups[groupName] != nil {
		v.fail(path, "%q is also the name of a node of %s", name, groupName)
	}
}

func (v *validator) keysOfType(path string, g *group) {
	switch g.Type {
	case "":
		return
	case Fargate:
		others := slices.DeleteFunc(keysOf(fieldsOf(reflect.TypeFor[NodeGroup]())), func(key string) bool { return slices.Contains(fargateKeys, key) })
		v.forbid(path, "does not apply to a Fargate profile", others...)
		if len(g.Namespaces) == 0 {
			v.lacks(path, "a Fargate profile needs namespaces")
		}
		return
	case Standalone:
		v.forbid(path, "needs an Auto Scaling group, and standalone instances are in none", autoScalingKeys...)
	}
	if g.Type != Managed {
		v.forbid(path, "applies only to a group of type managed", managedKeys...)
	}
	v.forbid(path, "applies only to a group of type fargate", "namespaces")
	if g.CapacityRebalance && !g.mayBeSpot() {
		v.forbid(path, "applies only to spot instances", "capacityRebalance")
	}
}

func (v *validator) taints(path string, taints []Taint) {
	seen := map[Taint]bool{}
	for i, taint := range taints {
		v.spelling(child(item(path, i), "key"), taint.Key, labelKey)
		v.spelling(child(item(path, i), "value"), taint.Value, word)
		if taint.Value = ""; seen[taint] {
			v.lacks(item(path, i), "another taint already has the key %s and the effect %s", taint.Key, taint.Effect)
		}
		seen[taint] = true
	}
}

func (v *validator) pools() {
	if v.s.Karpenter == nil {
		return
	}
	for i, object := range v.s.Karpenter.Resources {
		name, isPool := poolName(object)
		entry := item("karpenter.resources", i)
		if kind, _ := object["kind"].(string); !isPool && suggest.Closest(kind, poolKinds) != "" {
			v.among(child(entry, "kind"), "kind", kind, poolKinds)
			isPool = true
		}
		if path := child(entry, "metadata.name"); isPool && name == "" {
			v.fail(path, "a %s needs text for its metadata.name", object["kind"])
		} else if isPool {
			v.addGroup(path, &group{NodeGroup: NodeGroup{Name: name, Type: pool}, most: unbounded})
			v.poolNames[name] = true
		}
	}
}

func (v *validator) churn() {
	c := v.s.Churn
	if c == nil {
		return
	}
	if c.LaunchEvery+c.RemoveEvery+c.InterruptEvery+c.RebalanceNewAfter == 0 {
		v.lacks("churn", "churn needs one of launchEvery, removeEvery, interruptEvery, rebalanceNewAfter")
	}
	if c.InterruptEvery == 0 && v.isReadable("churn") {
		v.forbid("churn", "does nothing without interruptEvery", "deadline", "alone")
	}
	distinct(v, "churn.groups", c.Groups)
	all := choice{}
	for i, name := range c.Groups {
		if g := v.group(item("churn.groups", i), name); g != nil {
			all[g] = g.most
			if g.AutoScaled() {
				g.grow(unbounded)
			}
		}
	}
	scales := func(g *group) bool { return g.AutoScaled() || g.Type == pool }
	for _, rate := range []struct {
		key    string
		wanted func(*group) bool
		rule   string
	}{
		{"launchEvery", scales, onlyAutoScaled}, {"removeEvery", scales, onlyAutoScaled},
		{"interruptEvery", (*group).mayBeSpot, onlySpot}, {"rebalanceNewAfter", (*group).mayBeSpot, onlySpot},
	} {
		if path := child("churn", rate.key); v.written(path) {
			v.require(path, all, rate.wanted, rate.rule)
		}
	}
}

func (v *validator) workload(path string, w *Workload) {
	name := child(path, "name")
	v.spelling(name, w.Name, stem)
	switch {
	case w.Name == history.HandlerWorkload:
		v.fail(name, "the name %q is reserved for the handler's own pods", w.Name)
	case v.workloads[w.Name] != nil:
		v.fail(name, "another workload is already named %q", w.Name)
	case w.Name != "":
		v.workloads[w.Name] = w
	}
	v.spelling(child(path, "namespace"), w.Namespace, dnsLabel)
	if w.Kind == "DaemonSet" {
		v.forbid(path, "does not apply to a DaemonSet, which has one pod on each node that nodeSelector allows", "replicas", "startOn", "onePerNode")
	}
	if w.Kind != "Job" {
		v.forbid(path, "applies to a Job only", "runTime")
	}
	if w.Kind == "DaemonSet" {
		v.forbid(path, "does not apply to a DaemonSet, since a volume attaches to one node", "volume")
	}
	if w.Service != nil && w.Service.Via == InCluster {
		v.forbid(child(path, "service"), "applies to a load balancer only; set via", "targets")
	}
	if w.GracePeriod%time.Second != 0 {
		v.fail(child(path, "gracePeriod"), "gracePeriod must be whole seconds, as in Kubernetes")
	}
	v.startOn(child(path, "startOn"), w.StartOn)
	v.labels(child(path, "nodeSelector"), w.NodeSelector)
	for key := range w.Annotations {
		v.key(child(path, "annotations"), key, labelKey)
	}
	v.requests(child(path, "requests"), w.Requests)
	for i, toleration := range w.Tolerations {
		v.toleration(item(child(path, "tolerations"), i), toleration)
	}
}

func (v *validator) requests(path string, requests map[string]string) {
	standard := []string{"cpu", "memory", "ephemeral-storage"}
	for resource, amount := range requests {
		at := child(path, resource)
		if strings.Contains(resource, "/") || strings.HasPrefix(resource, "hugepages-") {
			v.key(path, resource, labelKey)
		} else if !slices.Contains(standard, resource) {
			v.fail(at, "unknown resource %q%s", resource, suggest.Hint(resource, append(standard, "nvidia.com/gpu")))
		}
		if !quantity.matches(amount) {
			v.fail(at, "%q is not allowed here: %s", amount, quantity.rule)
		}
	}
}

func (v *validator) toleration(path string, t Toleration) {
	v.spelling(child(path, "key"), t.Key, labelKey)
	v.spelling(child(path, "value"), t.Value, word)
	switch {
	case t.Operator == "Exists" && t.Value != "":
		v.fail(child(path, "value"), "the operator Exists takes no value")
	case t.Key == "" && (t.Value != "" || t.Operator == "Equal"):
		v.lacks(path, "a toleration with a value or the operator Equal needs a key")
	}
}
