package install

import (
	"cmp"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

// terraform reads what `terraform show -json` prints, of a plan or of a state.
type terraform struct{}

func (terraform) recognises(doc *node) bool {
	return get(doc, "terraform_version") != nil || get(doc, "planned_values") != nil || get(doc, "format_version") != nil
}

func (terraform) read(r *reading, doc *node) {
	if get(doc, "lineage") != nil {
		r.problem(placeOf(doc), passPlan)
		return
	}
	p := readPlan(doc)
	r.repo.hasPlan = true
	for _, res := range p.ofType("helm_release") {
		r.offer(res.text("chart"), func() *release { return r.readHelmRelease(p, res) })
	}
	for _, res := range p.ofType("kubectl_manifest") {
		if body := get(res.values, "yaml_body"); body != nil {
			r.addEmbedded(body, body.Text)
		}
	}
	for _, res := range p.ofType("kubernetes_manifest") {
		r.add(get(res.values, "manifest"))
	}
	r.readPlanGroups(p)
	r.readPlanFeed(p)

	why := "the plan holds no helm_release of the chart " + chartName
	for address, config := range p.config {
		if text(config, "type") == "helm_release" && get(config, "count_expression") != nil &&
			(mentionsHandler(config) || strings.Contains(address, "termination_handler")) {
			why = "the plan installs no handler, because the count of its helm_release is zero"
		}
	}
	r.nothingFound = append(r.nothingFound, placeOf(doc).Problem("%s; pass a plan that installs it, or its Helm values beside this plan", why))
}

// readHelmRelease follows the provider's order: values, set, set_list, set_sensitive.
func (r *reading) readHelmRelease(p *plan, res *resource) *release {
	found := &release{format: "Terraform", at: res.at(res.values), version: res.text("version"), repository: res.known("repository"), namespace: cmp.Or(res.text("namespace"), "default")}
	if found.version == unknown && get(res.config, "expressions", "version") == nil {
		found.version = "" // The provider works it out when none is given.
	}
	for _, q := range p.referenced(res, get(res.config, "expressions"), "aws_sqs_queue") {
		found.queue = append(found.queue, q.address)
	}
	notYet := func(attribute string) {
		found.missing = append(found.missing, found.at.Problem("the whole of %s is unknown until apply; pass a file of those values too, "+
			"or the output of terraform show -json after an apply", attribute))
	}
	for _, attribute := range []string{"values", "set", "set_list", "set_sensitive"} {
		if res.text(attribute) == unknown {
			notYet(attribute)
		}
	}
	for _, values := range items(res.values, "values") {
		if get(values) == nil {
			notYet("an entry of values")
		} else {
			r.mergeText(found, values, values.Text)
		}
	}
	for _, attribute := range []string{"set", "set_list", "set_sensitive"} {
		for _, entry := range items(res.values, attribute) {
			name, value, kind := text(entry, "name"), text(entry, "value"), text(entry, "type")
			switch list := items(entry, "value"); {
			case name == "":
				notYet("an entry of " + attribute)
				continue
			case entry.Get("value") == nil:
				value = unknown
			case attribute == "set_list":
				var parts []string
				for _, item := range list {
					parts = append(parts, cmp.Or(item.Text, unknown))
				}
				value = "{" + strings.Join(parts, ",") + "}"
			}
			if kind == "literal" {
				r.setLiteral(found, res.at(entry), name, entry, value)
			} else {
				r.set(found, res.at(entry), name+"="+value, kind == "string")
			}
		}
	}
	if get(res.values, "postrender", "binary_path") != nil && isHandlerChart(res.text("chart")) {
		r.problem(found.at, "its postrender runs a program, and drainlab runs none; pass what helm get manifest writes")
	}
	if get(res.config, "expressions", "set_wo") != nil || len(items(res.values, "set_wo")) > 0 {
		found.missing = append(found.missing, found.at.Problem("no plan holds the values of set_wo; pass a file of those values too"))
	}
	return found
}

// setLiteral reads the value as YAML, and puts it under the name as it is, dots and all.
func (r *reading) setLiteral(to *release, at Place, name string, holder *node, value string) {
	values := scenario.Object{name: nil}
	if doc := r.firstEmbedded(holder, value); doc != nil {
		values[name] = doc.Value()
	}
	to.layers = append(to.layers, layer{at: at, values: values})
}
