package install

import (
	"cmp"
	"slices"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/yamlfile"
)

// Karpenter is what the files say of Karpenter.
type Karpenter struct {
	// Resources holds pools and node classes, less user data, roles and the values of tags.
	Resources []Resource
	// Interruption is as in a scenario. It is empty if the files do not hold Karpenter's own values.
	Interruption string
}

// Resource is a Kubernetes object, and where it came from.
type Resource struct {
	Object scenario.Object
	At     Place
}

// karpenter reads pools and node classes.
type karpenter struct{}

func (karpenter) recognises(doc *node) bool {
	return isObject(doc, "karpenter.sh", "NodePool", "Provisioner") || isObject(doc, "karpenter.k8s.aws", "EC2NodeClass", "AWSNodeTemplate")
}

func (karpenter) read(r *reading, doc *node) {
	object := stripped(doc)
	spec, _ := object["spec"].(scenario.Object)
	switch text(doc, "kind") {
	case "EC2NodeClass", "AWSNodeTemplate":
		object["spec"] = launchSettings(spec)
	case "Provisioner":
		delete(spec, "annotations")
		if provider := spec["provider"]; provider != nil {
			spec["provider"] = launchSettings(provider)
		}
	default:
		metadata, _ := dig(spec, "template", "metadata")
		if metadata, ok := metadata.(scenario.Object); ok {
			delete(metadata, "annotations")
		}
	}
	r.Karpenter.Resources = append(r.Karpenter.Resources, Resource{object, placeOf(doc)})
}

// launchSettings keeps what the handler can see of a node class.
func launchSettings(spec any) scenario.Object {
	kept := only(spec, "tags", "metadataOptions")
	tags, _ := kept["tags"].(scenario.Object)
	filled := scenario.Object{}
	for key := range tags {
		filled[Fill(key)] = concealed
	}
	kept["tags"] = filled
	return kept
}

// interruptionQueue finds the queue in the values of any release of Karpenter's chart.
func interruptionQueue(values any) string {
	return cmp.Or(digText(values, "settings", "interruptionQueue"), digText(values, "settings", "aws", "interruptionQueueName"))
}

func (r *reading) noteKarpenterRelease(found *release) {
	if found.missing == nil {
		r.noteKarpenterValues(r.combine(found.layers))
		if r.karpenterQueue == nil && r.Karpenter.Interruption != "off" {
			r.karpenterQueue = found.queue
		}
	}
}

func (r *reading) noteKarpenterValues(values any) {
	r.Karpenter.Interruption = "off"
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
		r.noteKarpenterValues(file.Docs[0].Value())
		return true
	})
}
