package install

import (
	"cmp"
	"regexp"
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
	t := stack{reading: r, doc: doc}
	t.each("Custom::AWSCDK-EKS-HelmChart", func(at Place, chart *node) {
		name := t.text(chart, "Chart")
		if name == "" && strings.Contains(t.text(chart, "Release"), "terminationhandler") {
			name = chartName // A chart from an asset has no name here.
		}
		r.offer(name, func() *release {
			found := &release{format: "CDK", at: at, version: t.text(chart, "Version"), namespace: cmp.Or(t.text(chart, "Namespace"), "default")}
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
}

// each visits the properties of every resource of a type.
func (t stack) each(kind string, visit func(at Place, properties *node)) {
	for _, resource := range fields(t.doc, "Resources") {
		if text(resource.Value, "Type") == kind {
			visit(Place{File: resource.Key.File.Name, Line: resource.Key.Line, Resource: resource.Key.Text}, get(resource.Value, "Properties"))
		}
	}
}

var substitution = regexp.MustCompile(`\$\{([^}]*)\}`)

// text works a value out as far as it can be before deployment. What is left is marked as unresolved.
func (t stack) text(n *node, path ...string) string {
	if n = get(n, path...); n == nil {
		return ""
	}
	function, argument := strings.TrimPrefix(n.Tag, "!"), n
	if len(n.Fields) == 1 && function != "Base64" {
		function, argument = strings.TrimPrefix(n.Fields[0].Key.Text, "Fn::"), n.Fields[0].Value
	} else if function == "Base64" && len(n.Fields) == 1 {
		return t.text(&node{Kind: n.Kind, Fields: n.Fields})
	}
	switch arguments := argument.Items; {
	case function == "Ref":
		return t.ref(argument.Text)
	case function == "GetAtt" && len(arguments) > 0:
		return unresolved(arguments[0].Text)
	case function == "GetAtt":
		return unresolved(argument.Text)
	case function == "Base64" && argument != n:
		return t.text(argument)
	case function == "Join" && len(arguments) == 2 && arguments[1].Fields == nil:
		var parts []string
		for _, part := range arguments[1].Items {
			parts = append(parts, t.text(part))
		}
		return strings.Join(parts, arguments[0].Text)
	case function == "Sub":
		return t.substitute(argument)
	case function == "ImportValue" && argument != n && !t.importing:
		return t.imported(t.text(argument))
	case function == "" || function == "Base64" || strings.HasPrefix(function, "!"):
		return n.Text
	}
	return unknown
}

func (t stack) ref(name string) string {
	parameter := get(t.doc, "Parameters", name)
	if value := get(parameter, "Default"); value != nil && !strings.HasPrefix(text(parameter, "Type"), "AWS::SSM") {
		return value.Text
	}
	return unresolved(name)
}

func (t stack) substitute(argument *node) string {
	pattern, variables := argument.Text, map[string]string{}
	if len(argument.Items) == 2 {
		pattern = argument.Items[0].Text
		for _, variable := range argument.Items[1].Fields {
			variables[variable.Key.Text] = t.text(variable.Value)
		}
	}
	return substitution.ReplaceAllStringFunc(pattern, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, escaped := strings.CutPrefix(name, "!"); escaped {
			return "${" + literal + "}"
		}
		return cmp.Or(variables[name], t.ref(name))
	})
}

// imported finds another stack's export.
func (t stack) imported(name string) string {
	for _, doc := range t.docs {
		for _, output := range fields(doc, "Outputs") {
			if text(output.Value, "Export", "Name") == name {
				return stack{t.reading, doc, true}.text(output.Value, "Value")
			}
		}
	}
	return unknown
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
