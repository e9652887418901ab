package install

import (
	"cmp"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

// cloudFormation reads the templates that the CDK and EKS Blueprints synthesize.
type cloudFormation struct{}

func (cloudFormation) recognises(doc *node) bool {
	resources := fields(doc, "Resources")
	return len(resources) > 0 && strings.Contains(text(resources[0].Value, "Type"), "::")
}

func (cloudFormation) read(r *reading, doc *node) {
	r.repo.hasStack = true
	t := stack{reading: r, doc: doc, expanded: new(0)}
	t.each("Custom::AWSCDK-EKS-HelmChart", func(at Place, chart *node) {
		name := t.text(chart, "Chart")
		if name == "" && strings.Contains(t.text(chart, "Release"), "terminationhandler") {
			name = chartName // A chart from an asset has no name here.
		}
		r.offer(name, func() *release {
			found := &release{format: "CDK", at: at, version: t.text(chart, "Version"), repository: t.text(chart, "Repository"), namespace: cmp.Or(t.text(chart, "Namespace"), "default")}
			if version := get(chart, "Version"); version != nil {
				found.versionAt = Place{File: at.File, Line: version.Line, Resource: at.Resource}
			}
			if values := get(chart, "Values"); values != nil {
				r.mergeText(found, values, t.text(values))
			}
			return found
		})
	})
	t.each("Custom::AWSCDK-EKS-KubernetesResource", func(_ Place, resource *node) {
		if manifest := get(resource, "Manifest"); manifest != nil {
			r.addEmbedded(manifest, t.text(manifest))
		}
	})
	t.readGroups()
	t.readFeed()
	if *t.expanded > maxExpandedBytes {
		r.problem(placeOf(doc), "Fn::Sub and Fn::Join make more than the limit of %d MiB of text", maxExpandedBytes>>20)
	}
	if r.nothingFound == nil {
		r.nothingFound = scenario.Problems{placeOf(doc).Problem("the templates hold no HelmChart of %s; "+
			"pass the whole of cdk.out, or its Helm values beside this template", chartName)}
	}
}

// stack is one template.
type stack struct {
	*reading
	doc *node
	// importing keeps two stacks that import from each other from doing so for ever.
	importing bool
	// expanded counts the text that its functions have made.
	expanded *int
}

// each visits the properties of every resource of a type.
func (t stack) each(kind string, visit func(at Place, properties *node)) {
	for _, resource := range fields(t.doc, "Resources") {
		if text(resource.Value, "Type") == kind {
			visit(Place{File: resource.Key.File.Name, Line: resource.Key.Line, Resource: resource.Key.Text}, get(resource.Value, "Properties"))
		}
	}
}

// properties finds the resource that a Ref or a GetAtt names, if it is of that type.
func (t stack) properties(kind, reference string) *node {
	for _, id := range queueNames(reference) {
		if resource := get(t.doc, "Resources", id); text(resource, "Type") == kind {
			return get(resource, "Properties")
		}
	}
	return nil
}
