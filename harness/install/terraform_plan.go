package install

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// plan holds the resources of a Terraform plan, and finds which refers to which while ids are still unknown.
type plan struct {
	byType map[string][]*resource
	// config holds each resource's expressions, by its address less any indexes.
	config map[string]*node
}

// resource is one instance of a resource.
type resource struct {
	address, module, name string
	// unknown has the shape of values, with true for what is unknown until apply.
	values, unknown, config *node
}

var index = regexp.MustCompile(`\[("(?:[^"\\]|\\.)*"|\d+)\]`)

func unindexed(address string) string { return index.ReplaceAllString(address, "") }

func readPlan(doc *node) *plan {
	p := &plan{byType: map[string][]*resource{}, config: map[string]*node{}}
	p.readConfig(get(doc, "configuration", "root_module"), "")
	changes := map[string]*node{}
	for _, change := range items(doc, "resource_changes") {
		changes[text(change, "address")] = get(change, "change", "after_unknown")
	}
	p.readModule(cmp.Or(get(doc, "planned_values", "root_module"), get(doc, "values", "root_module")), changes)
	return p
}

func (p *plan) readConfig(module *node, prefix string) {
	for _, config := range items(module, "resources") {
		p.config[prefix+text(config, "address")] = config
	}
	for _, call := range fields(module, "module_calls") {
		p.readConfig(get(call.Value, "module"), prefix+"module."+call.Key.Text+".")
	}
}

func (p *plan) readModule(module *node, changes map[string]*node) {
	for _, given := range items(module, "resources") {
		if values := get(given, "values"); values != nil && text(given, "mode") != "data" {
			address, kind := text(given, "address"), text(given, "type")
			p.byType[kind] = append(p.byType[kind], &resource{
				address: address, module: text(module, "address"), name: text(given, "name"),
				values: values, unknown: changes[address], config: p.config[unindexed(address)],
			})
		}
	}
	for _, child := range items(module, "child_modules") {
		p.readModule(child, changes)
	}
}

func (p *plan) ofType(kinds ...string) (found []*resource) {
	for _, kind := range kinds {
		found = append(found, p.byType[kind]...)
	}
	return found
}

func (res *resource) at(n *node) Place {
	return Place{File: n.File.Name, Line: n.Line, Resource: res.address}
}

// text gives an attribute, or unknown.
func (res *resource) text(attribute string) string {
	if isTrue(text(res.unknown, attribute)) {
		return unknown
	}
	return res.known(attribute)
}

// known gives an attribute, or "" if it is unknown.
func (res *resource) known(attribute string) string { return text(res.values, attribute) }

// key is the innermost for_each key in the resource's address.
func (res *resource) key() (key string) {
	for _, match := range index.FindAllStringSubmatch(res.address, -1) {
		if strings.HasPrefix(match[1], `"`) {
			key = strings.Trim(match[1], `"`)
		}
	}
	return key
}

// link finds the resources that an attribute stands for: by its value if that is known, else by the
// references in its expression, else by being the nearest of the first kind.
func (p *plan) link(from *resource, attribute, value string, kinds ...string) []*resource {
	all := p.ofType(kinds...)
	if value != "" {
		return filter(all, func(res *resource) bool {
			ofManagedGroup := text(res.values, "resources", "autoscaling_groups", "name")
			return slices.Contains([]string{res.known("name"), res.known("id"), res.known("arn"), ofManagedGroup}, value)
		})
	}
	expression := get(from.config, "expressions", attribute)
	sameKey := func(res *resource) bool { return from.key() != "" && res.key() == from.key() }
	candidates := p.referenced(from, expression, kinds...)
	if candidates == nil && !slices.ContainsFunc(items(expression, "references"), namesResource) {
		// The reference goes through a local, a variable or a dynamic block, which a plan does not show.
		if candidates = filter(all, sameKey); candidates == nil {
			candidates = p.ofType(kinds[0])
		}
		candidates = narrow(candidates, func(res *resource) bool { return res.module == from.module })
	}
	candidates = narrow(candidates, sameKey)
	candidates = narrow(candidates, func(res *resource) bool { return lastIndex(from) != "" && lastIndex(res) == lastIndex(from) })
	if candidates = narrow(candidates, func(res *resource) bool { return res.name == from.name }); len(candidates) != 1 {
		return nil
	}
	return candidates
}

func namesResource(reference *node) bool {
	return strings.HasPrefix(strings.TrimPrefix(reference.Text, "data."), "aws_")
}

func lastIndex(res *resource) string {
	_, after, _ := strings.Cut(strings.TrimPrefix(res.address, res.module), "[")
	return after
}

// referenced lists the resources that expressions name: one instance, all of a resource's, or all in a module.
func (p *plan) referenced(from *resource, expressions *node, kinds ...string) []*resource {
	var references []string
	walk(expressions, func(n *node) {
		for _, reference := range items(n.Get("references")) {
			references = append(references, strings.TrimPrefix(from.module+"."+reference.Text, "."))
		}
	})
	all := p.ofType(kinds...)
	if exact := filter(all, func(res *resource) bool { return slices.Contains(references, res.address) }); exact != nil {
		return exact
	}
	return filter(all, func(res *resource) bool {
		return slices.ContainsFunc(references, func(reference string) bool {
			return strings.HasPrefix(res.address, reference+"[") || strings.HasPrefix(res.address, reference+".")
		})
	})
}

func filter(resources []*resource, wanted func(*resource) bool) (kept []*resource) {
	for _, res := range resources {
		if wanted(res) {
			kept = append(kept, res)
		}
	}
	return kept
}

// narrow is filter, unless that would leave nothing.
func narrow(resources []*resource, wanted func(*resource) bool) []*resource {
	if kept := filter(resources, wanted); kept != nil {
		return kept
	}
	return resources
}
