package install

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/fleet/nodepool"
)

// karpenter reads NodePools and Provisioners, and the node classes that they name. Unlike nodepool.Read it
// takes placeholders and any instance type, since only labels, taints and tags matter here.
type karpenter struct{}

func (karpenter) recognises(doc *node) bool {
	return strings.HasPrefix(text(doc, "apiVersion"), "karpenter.sh/") && !isObject(doc, "", "NodeClaim", "Machine", "NodeOverlay") || karpenterContainer(doc) != nil
}

const karpenterChart = "karpenter"

func karpenterContainer(doc *node) *node {
	for _, container := range items(doc, "spec", "template", "spec", "containers") {
		labelled := text(doc, "metadata", "labels", "app.kubernetes.io/name") == karpenterChart && text(container, "name") == "controller"
		if isObject(doc, "apps", "Deployment") && (labelled || strings.Contains(text(container, "image"), "karpenter/controller")) {
			return container
		}
	}
	return nil
}

func (karpenter) read(r *reading, doc *node) {
	if container := karpenterContainer(doc); container != nil {
		r.readKarpenterDeployment(doc, container)
		return
	}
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
	if g.Auto = text(spec, classRef, "group") == "eks.amazonaws.com"; g.Auto {
		classKind = "NodeClass"
		labels["eks.amazonaws.com/compute-type"] = "auto"
	} else if kind := text(spec, classRef, "kind"); kind != "" && kind != classKind {
		r.assume("%s is left out: its nodes are not AWS's.", g.Name)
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
	g.Labels[nodepool.CapacityTypeLabel] = g.CapacityType()

	class := get(spec, "provider")
	if name := text(spec, classRef, "name"); name != "" {
		class = get(r.use(classKind, name), "spec")
	}
	g.TagsUnknown, g.windows = class == nil, g.windows || slices.Contains([]string{"Windows2019", "Windows2022"}, text(class, "amiFamily"))
	g.image(cmp.Or(text(class, "amiFamily"), text(class, "amiSelectorTerms", "alias")))
	g.Old = text(doc, "apiVersion") != "karpenter.sh/v1"
	g.Metadata = readMetadata(get(class, "metadataOptions"), class, !g.Old, "httpEndpoint", "httpPutResponseHopLimit", "httpTokens")
	r.readAs(doc, "nodes")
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
	values := texts(items(requirement, "values"))
	switch unfilled := slices.ContainsFunc(values, isUnresolved); {
	case key == nodepool.CapacityTypeLabel:
		g.Spot = unfilled || operator == "Exists" || slices.Contains(values, "spot") == (operator == "In")
	case key == "kubernetes.io/os":
		g.windows = operator == "In" && !slices.Contains(values, "linux")
	case operator == "In" && !unfilled && len(values) > 0:
		g.Choices[key] = values
	}
}
