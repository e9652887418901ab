package install

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// karpenter reads NodePools and Provisioners, and the node classes that they name. Unlike nodepool.Read it
// takes placeholders and any instance type, since only labels, taints and tags matter here.
type karpenter struct{}

func (karpenter) recognises(doc *node) bool {
	return strings.HasPrefix(text(doc, "apiVersion"), "karpenter.sh/") && !isObject(doc, "", "NodeClaim", "Machine", "NodeOverlay")
}

func (karpenter) read(r *reading, doc *node) {
	if !isObject(doc, "", "NodePool", "Provisioner") || text(doc, "metadata", "name") == "" {
		r.problem(placeOf(doc), "this is Karpenter's, but not a NodePool or a Provisioner with a name")
		return
	}
	g := &Group{Type: Pool, Name: Fill(text(doc, "metadata", "name")), At: placeOf(doc), Labels: map[string]string{}, Choices: map[string][]string{}}
	spec, labels := get(doc, "spec", "template", "spec"), textMap(doc, "spec", "template", "metadata", "labels")
	nameLabel, classKind, classRef := nodepool.PoolLabel, "EC2NodeClass", "nodeClassRef"
	if text(doc, "kind") == "Provisioner" {
		spec, labels = get(doc, "spec"), textMap(doc, "spec", "labels")
		nameLabel, classKind, classRef = nodepool.ProvisionerLabel, "AWSNodeTemplate", "providerRef"
	}
	if text(spec, classRef, "group") == "eks.amazonaws.com" {
		r.assume("%s is left out: it belongs to EKS Auto Mode, which drains its own nodes.", g.Name)
		return
	}
	labels[nameLabel] = g.Name
	for key, value := range labels {
		g.label(key, value)
	}
	for _, taint := range items(spec, "taints") {
		g.taint(text(taint, "key"), text(taint, "value"), text(taint, "effect"))
	}
	// A NodePool that does not say takes the cheapest, and a Provisioner takes on-demand.
	g.Spot = text(doc, "kind") == "NodePool"
	for _, requirement := range items(spec, "requirements") {
		g.require(requirement)
	}
	g.Labels[nodepool.CapacityTypeLabel] = map[bool]string{true: "spot", false: "on-demand"}[g.Spot]

	class := get(spec, "provider")
	if name := text(spec, classRef, "name"); name != "" {
		class = get(r.find(classKind, name), "spec")
	}
	g.TagsUnknown, g.windows = class == nil, g.windows || slices.Contains([]string{"Windows2019", "Windows2022"}, text(class, "amiFamily"))
	g.image(cmp.Or(text(class, "amiFamily"), text(class, "amiSelectorTerms", "alias")))
	g.Old = text(doc, "apiVersion") != "karpenter.sh/v1"
	for _, tag := range fields(class, "tags") {
		g.tag(tag.Key.Text)
	}
	if class != nil {
		g.TagsAt = placeOf(cmp.Or(get(class, "tags"), class))
	}
	r.addGroups(map[string]*Group{"": g})
}

func (g *Group) require(requirement *node) {
	key, operator := text(requirement, "key"), text(requirement, "operator")
	var values []string
	for _, value := range items(requirement, "values") {
		values = append(values, value.Text)
	}
	switch unfilled := slices.ContainsFunc(values, isUnresolved); {
	case key == nodepool.CapacityTypeLabel:
		g.Spot = unfilled || operator == "Exists" || slices.Contains(values, "spot") == (operator == "In")
	case key == "kubernetes.io/os":
		g.windows = operator == "In" && !slices.Contains(values, "linux")
	case operator == "In" && !unfilled && len(values) > 0:
		g.Choices[key] = values
	}
}

// interruptionQueue finds the queue in the values of any release of Karpenter's chart.
func interruptionQueue(values any) string {
	return cmp.Or(digText(values, "settings", "interruptionQueue"), digText(values, "settings", "aws", "interruptionQueueName"))
}

func (r *reading) noteKarpenterRelease(found *release) {
	if found.missing == nil {
		r.noteKarpenterValues(r.combine(found.layers), found.at)
		if r.karpenterQueue == nil && r.Karpenter.Interruption != "off" {
			r.karpenterQueue = found.queue
		}
	}
}

func (r *reading) noteKarpenterValues(values any, at Place) {
	r.Karpenter = Karpenter{"off", at}
	if name := interruptionQueue(values); name != "" {
		r.Karpenter.Interruption, r.karpenterQueue = "ownQueue", queueNames(name)
	}
}

// claimKarpenterValues takes the files of values that are for Karpenter's chart.
func (r *reading) claimKarpenterValues() {
	r.valuesFiles = slices.DeleteFunc(r.valuesFiles, func(file *yamlfile.File) bool {
		if len(file.Docs) == 0 || get(file.Docs[0], "settings", "clusterName") == nil && interruptionQueue(file.Docs[0].Value()) == "" {
			return false
		}
		r.noteKarpenterValues(file.Docs[0].Value(), placeOf(file.Docs[0]))
		return true
	})
}

// Karpenter is what the values of Karpenter's own chart say. It is zero if the files do not hold them.
type Karpenter struct {
	// Interruption is as in a scenario.
	Interruption string
	At           Place
}
