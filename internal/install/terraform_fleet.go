package install

import (
	"cmp"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

func (r *reading) readPlanGroups(p *plan) {
	groups := map[string]*Group{}
	add := func(res *resource, name string) *Group {
		name = cmp.Or(strings.TrimRight(res.known(name+"_prefix"), "-_"), res.known(name), res.key, res.name)
		groups[res.address] = &Group{Type: scenario.SelfManaged, Name: name, At: res.at(res.values), Labels: map[string]string{}}
		return groups[res.address]
	}
	for _, res := range p.ofType("aws_eks_node_group") {
		g := add(res, "node_group_name")
		g.Type, g.Spot = scenario.Managed, res.text("capacity_type") == "SPOT"
		g.windows, g.LabelsUnknown = strings.HasPrefix(res.text("ami_type"), "WINDOWS"), res.text("labels") == unknown
		g.image(res.known("ami_type"))
		if types := items(res.values, "instance_types"); len(types) > 0 {
			g.InstanceType = types[0].Text
		}
		if len(items(res.values, "launch_template")) > 0 {
			r.launchFrom(g, p.launchTemplate(res, "launch_template", get(res.values, "launch_template")))
		}
		for key, value := range textMap(res.values, "labels") {
			g.label(key, value)
		}
		for _, taint := range items(res.values, "taint") {
			g.taint(text(taint, "key"), text(taint, "value"), text(taint, "effect"))
		}
	}
	for _, res := range p.ofType("aws_autoscaling_group") {
		r.readAutoScalingGroup(p, res, add(res, "name"))
	}

	groupsOf := func(res *resource) (named []*Group) {
		const attribute = "autoscaling_group_name"
		for _, target := range p.link(res, attribute, res.known(attribute), "aws_autoscaling_group", "aws_eks_node_group") {
			named = append(named, groups[target.address])
		}
		if named == nil && res.known(attribute) == "" {
			r.assume("The plan does not say which group %s is for, so it is taken to be for all.", res.address)
			for _, g := range groups {
				named = append(named, g)
			}
		}
		return named
	}
	for _, res := range p.ofType("aws_autoscaling_group_tag") {
		for _, g := range groupsOf(res) {
			g.propagate(items(res.values, "tag"))
		}
	}
	for _, res := range p.ofType("aws_autoscaling_lifecycle_hook") {
		for _, g := range groupsOf(res) {
			p.hook(g, res, "notification_target_arn", res.values, res.text("notification_target_arn"))
		}
	}
	r.addGroups(groups)
}

func (r *reading) readAutoScalingGroup(p *plan, res *resource, g *Group) {
	g.CapacityRebalance = isTrue(res.text("capacity_rebalance"))
	mixed := get(res.values, "mixed_instances_policy")
	switch {
	case len(items(mixed)) > 0:
		r.launchFrom(g, p.launchTemplate(res, "mixed_instances_policy", get(mixed, "launch_template", "launch_template_specification")))
		g.mix(text(mixed, "instances_distribution", "on_demand_percentage_above_base_capacity"), text(mixed, "launch_template", "override", "instance_type"))
		// The provider sends 0 for a distribution that names no share.
		g.Spot = g.Spot || len(items(mixed, "instances_distribution")) > 0 && get(mixed, "instances_distribution", "on_demand_percentage_above_base_capacity") == nil
	case len(items(res.values, "launch_template")) > 0:
		r.launchFrom(g, p.launchTemplate(res, "launch_template", get(res.values, "launch_template")))
	default:
		r.launchFrom(g, p.launchConfiguration(res))
	}
	g.TagsUnknown = g.TagsUnknown || res.text("tag") == unknown
	g.propagate(items(res.values, "tag"))
	g.propagate(items(res.values, "tags"))
	for i, hook := range items(res.values, "initial_lifecycle_hook") {
		target := text(hook, "notification_target_arn")
		if flags := items(res.unknown, "initial_lifecycle_hook"); i < len(flags) && isTrue(text(flags[i], "notification_target_arn")) {
			target = unknown
		}
		p.hook(g, res, "initial_lifecycle_hook", hook, target)
	}
}

// propagate takes those of a group's tags that its instances get.
func (g *Group) propagate(tags []*node) {
	for _, tag := range tags {
		if isTrue(text(tag, "propagate_at_launch")) {
			g.tag(cmp.Or(text(tag, "key"), unknown))
		}
	}
}

func (p *plan) hook(g *Group, res *resource, attribute string, hook *node, target string) {
	viaTopic := strings.Contains(target, ":sns:") || len(p.referenced(res, get(res.config, "expressions", attribute), "aws_sns_topic")) > 0
	var queues []string
	if target != "" && !viaTopic {
		queues = p.queues(res, attribute, target)
	}
	g.hook(text(hook, "lifecycle_transition"), text(hook, "heartbeat_timeout"), queues, viaTopic)
}

// queues names the queue whose ARN an attribute holds.
func (p *plan) queues(res *resource, attribute, arn string) []string {
	if arn != unknown {
		return queueNames(arn)
	}
	var names []string
	for _, q := range p.link(res, attribute, "", "aws_sqs_queue") {
		names = append(names, q.address)
	}
	return names
}

func (p *plan) launchTemplate(group *resource, attribute string, named *node) *launchSpec {
	name := cmp.Or(text(named, "id"), text(named, "name"), text(named, "launch_template_id"), text(named, "launch_template_name"))
	templates := p.link(group, attribute, name, "aws_launch_template")
	if len(templates) != 1 {
		return nil
	}
	t := templates[0]
	spec := &launchSpec{userData: decodeUserData(t.text("user_data")), instanceType: t.known("instance_type")}
	spec.metadata = readMetadata(get(t.values, "metadata_options"), t.values, false, "http_endpoint", "http_put_response_hop_limit", "http_tokens")
	spec.spot = text(t.values, "instance_market_options", "market_type") == "spot"
	for _, specification := range items(t.values, "tag_specifications") {
		if text(specification, "resource_type") != "instance" {
			continue
		}
		if specification.Get("tags") == nil {
			spec.tagKeys = append(spec.tagKeys, unknown)
		}
		for key := range textMap(specification, "tags") {
			spec.tagKeys = append(spec.tagKeys, key)
		}
	}
	return spec
}

func (p *plan) launchConfiguration(group *resource) *launchSpec {
	configurations := p.link(group, "launch_configuration", group.known("launch_configuration"), "aws_launch_configuration")
	if len(configurations) != 1 {
		return nil
	}
	c := configurations[0]
	spec := &launchSpec{userData: decodeUserData(c.text("user_data_base64")), instanceType: c.known("instance_type"), spot: c.text("spot_price") != ""}
	if c.text("user_data") != "" {
		spec.userData = unknown // A plan holds only its hash.
	}
	return spec
}

func (r *reading) readPlanFeed(p *plan) {
	for _, res := range p.ofType("aws_sqs_queue") {
		r.queues = append(r.queues, queue{res.at(res.values), []string{res.address, res.known("name")}})
	}
	targets := map[*resource][]string{}
	for _, res := range p.ofType("aws_cloudwatch_event_target") {
		if !passesEvent(res.text("input"), res.text("input_path"), len(items(res.values, "input_transformer")) > 0) {
			continue
		}
		for _, rule := range p.link(res, "rule", res.known("rule"), "aws_cloudwatch_event_rule") {
			targets[rule] = append(targets[rule], p.queues(res, "arn", res.text("arn"))...)
		}
	}
	for _, res := range p.ofType("aws_cloudwatch_event_rule") {
		if res.text("state") == "DISABLED" || res.text("is_enabled") == "false" || !isDefaultBus(res.text("event_bus_name")) {
			targets[res] = nil
		}
		if pattern := get(res.values, "event_pattern"); pattern != nil {
			if doc := r.firstEmbedded(pattern, pattern.Text); doc != nil {
				r.addRule(res.at(pattern), doc.Value(), targets[res])
			}
		} else if res.text("event_pattern") == unknown && targets[res] != nil {
			// A pattern waits for apply when it names groups.
			r.assume("The pattern of %s is unknown until apply; it is taken to match the lifecycle events of every group.", res.address)
			r.addRule(res.at(res.values), scenario.Object{"source": []any{"aws.autoscaling"}}, targets[res])
		}
	}
}

// isDefaultBus reports that a rule is on the only bus to which AWS sends its own events.
func isDefaultBus(name string) bool { return name == "" || strings.HasSuffix("/"+name, "/default") }
