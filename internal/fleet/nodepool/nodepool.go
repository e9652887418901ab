// Package nodepool reads Karpenter's resources as users write them, in three generations of its API, and
// turns each pool into the v1 NodePool that behaves the same. It does not link Karpenter.
package nodepool

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
)

// The labels that name a node's pool.
const (
	PoolLabel        = "karpenter.sh/nodepool"
	ProvisionerLabel = "karpenter.sh/provisioner-name"
)

// Resources is what a list of objects holds.
type Resources struct {
	Pools   []Pool
	Classes []Class
}

// Pool is a NodePool or a Provisioner.
type Pool struct {
	Name string
	Spec Spec
	// Provisioner is set if it was written as one, and Old for that or for v1beta1.
	Provisioner, Old bool
	// AutoMode is set if it belongs to EKS Auto Mode.
	AutoMode bool
}

// Spec is a v1 NodePool's spec. An empty field takes Karpenter's default.
type Spec struct {
	Template   Template            `json:"template"`
	Disruption *Disruption         `json:"disruption,omitempty"`
	Limits     corev1.ResourceList `json:"limits,omitempty"`
	Weight     int                 `json:"weight,omitempty"`
}

// Template describes a pool's nodes.
type Template struct {
	Metadata Metadata `json:"metadata"`
	Spec     NodeSpec `json:"spec"`
}

// Metadata goes on each node.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// NodeSpec says what a pool may launch.
type NodeSpec struct {
	Class                  ClassRef       `json:"nodeClassRef"`
	Requirements           []Requirement  `json:"requirements"`
	Taints                 []corev1.Taint `json:"taints,omitempty"`
	StartupTaints          []corev1.Taint `json:"startupTaints,omitempty"`
	ExpireAfter            string         `json:"expireAfter,omitempty"`
	TerminationGracePeriod string         `json:"terminationGracePeriod,omitempty"`
}

// ClassRef names a node class. The reader fills in only the name.
type ClassRef struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// Disruption says when Karpenter may remove nodes of its own accord.
type Disruption struct {
	ConsolidationPolicy string   `json:"consolidationPolicy,omitempty"`
	ConsolidateAfter    string   `json:"consolidateAfter"`
	Budgets             []Budget `json:"budgets,omitempty"`
}

// Budget limits how many nodes it removes at once.
type Budget struct {
	Nodes    string   `json:"nodes"`
	Reasons  []string `json:"reasons,omitempty"`
	Schedule string   `json:"schedule,omitempty"`
	Duration string   `json:"duration,omitempty"`
}

// Read reads the objects that the scenario holds at path, such as karpenter.resources.
func Read(s *scenario.Scenario, path string, objects []scenario.Object) (Resources, scenario.Problems) {
	var r Resources
	var problems scenario.Problems
	reported, classNames := map[scenario.Problem]bool{}, map[string]bool{}
	report := func(path, message string) {
		if problem := s.Problem(path, "%s", message); !reported[problem] {
			problems, reported[problem] = append(problems, problem), true
		}
	}
	for i, object := range objects {
		before := len(r.Classes)
		r.add(value{object, fmt.Sprintf("%s[%d]", path, i), "the object", report}, classNames)
		for _, class := range r.Classes[before:] {
			classNames[class.Name] = true
		}
	}
	return r, problems
}

func (r *Resources) add(object value, classNames map[string]bool) {
	kind := object.get("kind").required().oneOf("NodePool", "Provisioner", "EC2NodeClass", "NodeClass", "AWSNodeTemplate")
	if scenario.KarpenterKinds[kind] == nil {
		return
	}
	version := object.get("apiVersion").required().oneOf(scenario.KarpenterKinds[kind]...)
	if !slices.Contains(scenario.KarpenterKinds[kind], version) {
		return
	}
	object.only("apiVersion", "kind", "metadata", "spec", "status")
	named := object.get("metadata").get("name")
	name, spec := objectName(named), object.get("spec")
	switch {
	case kind == "Provisioner":
		r.addProvisioner(name, spec)
	case kind == "NodePool" && spec.required().present():
		beta := version == "karpenter.sh/v1beta1"
		autoMode := spec.get("template").get("spec").get("nodeClassRef").get("group").raw == "eks.amazonaws.com"
		r.Pools = append(r.Pools, Pool{Name: name, Old: beta, AutoMode: autoMode, Spec: readNodePool(spec, beta)})
	case kind == "NodePool":
	case classNames[name]:
		named.fail("another node class is already named %q", name)
	default:
		r.Classes = append(r.Classes, readClass(name, spec))
	}
}

func objectName(v value) string {
	if !v.required().present() {
		return ""
	}
	return v.validText(v.text(), validation.IsDNS1123Subdomain)
}

// MostNodes is how many nodes the pool's limits allow, not counting those that Karpenter is removing.
func (p Pool) MostNodes() (most int, limited bool) {
	for name, limit := range p.Spec.Limits {
		least := p.leastPerNode(name)
		if least == 0 {
			continue
		}
		if nodes := int(min(limit.Value()/least, scenario.MaxNodes)); !limited || nodes < most {
			most, limited = nodes, true
		}
	}
	return most, limited
}

// leastPerNode is how much of a limit the pool's smallest node uses up.
func (p Pool) leastPerNode(name corev1.ResourceName) (least int64) {
	if name == "nodes" {
		return 1
	}
	for i, kind := range p.Types() {
		if each := kind.Capacity()[name]; i == 0 || each.Value() < least {
			least = each.Value()
		}
	}
	return least
}

// ExpiresWithin reports that the pool's nodes live no longer than this.
func (p Pool) ExpiresWithin(d time.Duration) bool {
	life, err := time.ParseDuration(p.Spec.Template.Spec.ExpireAfter)
	return err == nil && life <= d
}

// ConsolidatesAfter is how long a node must be left in peace before Karpenter looks for a cheaper way, if it ever does.
func (p Pool) ConsolidatesAfter() (after time.Duration, does bool) {
	if p.Spec.Disruption == nil {
		return 0, true
	}
	after, err := time.ParseDuration(p.Spec.Disruption.ConsolidateAfter)
	return after, err == nil
}

// TerminationGrace is the longest that Karpenter drains a node. It is zero if there is no limit.
func (p Pool) TerminationGrace() time.Duration {
	grace, _ := time.ParseDuration(p.Spec.Template.Spec.TerminationGracePeriod)
	return grace
}

// LabelPrefix begins the labels that describe the type of one of its nodes.
func (p Pool) LabelPrefix() string {
	if p.AutoMode {
		return catalogue.AutoModePrefix
	}
	return catalogue.KarpenterPrefix
}
