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
	// byName holds each resource under its name, id and ARN, and byKey under its for_each key.
	byName, byKey map[typed][]*resource
	// config holds each resource's expressions, by its address less any indexes.
	config map[string]*node
}

type typed struct{ kind, text string }

// resource is one instance of a resource.
type resource struct {
	address, module, name string
	// key is the innermost for_each key in the address, and index what follows the resource's own [.
	key, index string
	// unknown has the shape of values, with true for what is unknown until apply.
	values, unknown, config *node
}

var index = regexp.MustCompile(`\[("(?:[^"\\]|\\.)*"|\d+)\]`)

func unindexed(address string) string { return index.ReplaceAllString(address, "") }

func readPlan(doc *node) *plan {
	p := &plan{byType: map[string][]*resource{}, byName: map[typed][]*resource{}, byKey: map[typed][]*resource{}, config: map[string]*node{}}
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
			address := text(given, "address")
			p.add(text(given, "type"), &resource{
				address: address, module: text(module, "address"), name: text(given, "name"),
				values: values, unknown: changes[address], config: p.config[unindexed(address)],
			})
		}
	}
	for _, child := range items(module, "child_modules") {
		p.readModule(child, changes)
	}
}

func (p *plan) add(kind string, res *resource) {
	_, res.index, _ = strings.Cut(strings.TrimPrefix(res.address, res.module), "[")
	for _, match := range index.FindAllStringSubmatch(res.address, -1) {
		if strings.HasPrefix(match[1], `"`) {
			res.key = strings.Trim(match[1], `"`)
		}
	}
	p.byType[kind] = append(p.byType[kind], res)
	if key := (typed{kind, res.key}); res.key != "" {
		p.byKey[key] = append(p.byKey[key], res)
	}
	names := []string{res.known("name"), res.known("id"), res.known("arn"), text(res.values, "resources", "autoscaling_groups", "name")}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		p.byName[typed{kind, name}] = append(p.byName[typed{kind, name}], res)
	}
}

func lookUp(in map[typed][]*resource, text string, kinds []string) (found []*resource) {
	for _, kind := range kinds {
		found = append(found, in[typed{kind, text}]...)
	}
	return found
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

// link finds the resources that an attribute stands for: by its value if that is known, else by the
// references in its expression, else by being the nearest of the first kind.
func (p *plan) link(from *resource, attribute, value string, kinds ...string) []*resource {
	if value != "" {
		return lookUp(p.byName, value, kinds)
	}
	expression := get(from.config, "expressions", attribute)
	candidates := p.referenced(from, expression, kinds...)
	if candidates == nil && !slices.ContainsFunc(items(expression, "references"), namesResource) {
		// The reference goes through a local, a variable or a dynamic block, which a plan does not show.
		if candidates = lookUp(p.byKey, from.key, kinds); candidates == nil {
			candidates = p.ofType(kinds[0])
		}
		candidates = narrow(candidates, func(res *resource) bool { return res.module == from.module })
	}
	candidates = narrow(candidates, func(res *resource) bool { return from.key != "" && res.key == from.key })
	candidates = narrow(candidates, func(res *resource) bool { return from.index != "" && res.index == from.index })
	if candidates = narrow(candidates, func(res *resource) bool { return res.name == from.name }); len(candidates) != 1 {
		return nil
	}
	return candidates
}

func namesResource(reference *node) bool {
	return strings.HasPrefix(strings.TrimPrefix(reference.Text, "data."), "aws_")
}

// referenced lists the resources that expressions name: one instance, all of a resource's, or all in a module.
func (p *plan) referenced(from *resource, expressions *node, kinds ...string) []*resource {
	var references []string
	walk(expressions, func(n *node) {
		for _, reference := range items(n.Get("references")) {
			references = append(references, strings.TrimPrefix(from.module+"."+reference.Text, "."))
		}
	})
	if references == nil {
		return nil
	}
	all := p.ofType(kinds...)
	if exact := filter(all, func(res *resource) bool { return slices.Contains(references, res.address) }); exact != nil {
		return exact
	}
	return filter(all, func(res *resource) bool {
		return slices.ContainsFunc(references, func(reference string) bool {
			rest, within := strings.CutPrefix(res.address, reference)
			return within && (strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "."))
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
