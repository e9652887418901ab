package install

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

// idNoise matches what the CDK puts around a construct's own name in a logical id.
var idNoise = regexp.MustCompile(`^.*(?i:cluster)(Nodegroup)?|^.*Nodegroup|(ASG|ng)?[0-9A-F]{8}$`)

func (t stack) readGroups() {
	groups := map[string]*Group{}
	byName := map[string]*Group{}
	add := func(at Place, name string) *Group {
		g := &Group{Type: scenario.SelfManaged, Name: name, At: at, Labels: map[string]string{}}
		if name == "" || isUnresolved(name) {
			g.Name = cmp.Or(idNoise.ReplaceAllString(at.Resource, ""), at.Resource)
		}
		groups[at.Resource], byName[unresolved(at.Resource)], byName[cmp.Or(name, at.Resource)] = g, g, g
		return g
	}
	t.each("AWS::EKS::Nodegroup", func(at Place, group *node) {
		g := add(at, t.text(group, "NodegroupName"))
		capacity := t.text(group, "CapacityType")
		g.Type, g.Spot, g.windows = scenario.Managed, capacity == "SPOT" || isUnresolved(capacity), strings.HasPrefix(t.text(group, "AmiType"), "WINDOWS")
		g.image(t.text(group, "AmiType"))
		if types := items(group, "InstanceTypes"); len(types) > 0 {
			g.InstanceType = t.text(types[0])
		}
		if template := get(group, "LaunchTemplate"); template != nil {
			t.launchFrom(g, t.launchTemplate(t.text(template, "Id")))
		}
		for _, label := range fields(group, "Labels") {
			g.label(label.Key.Text, t.text(label.Value))
		}
		for _, taint := range items(group, "Taints") {
			g.taint(t.text(taint, "Key"), t.text(taint, "Value"), t.text(taint, "Effect"))
		}
	})
	t.each("AWS::AutoScaling::AutoScalingGroup", func(at Place, group *node) {
		t.readAutoScalingGroup(add(at, t.text(group, "AutoScalingGroupName")), group)
	})
	t.each("AWS::AutoScaling::LifecycleHook", func(_ Place, hook *node) {
		if g := byName[t.text(hook, "AutoScalingGroupName")]; g != nil {
			t.hook(g, hook)
		}
	})
	// EKS Blueprints tags a group by calling Auto Scaling from a custom resource.
	t.each("Custom::AWS", func(_ Place, resource *node) {
		call := get(resource, "Create")
		if content := t.text(call); strings.Contains(strings.ToLower(content), "createorupdatetags") {
			call = t.firstEmbedded(call, content)
		}
		for _, tag := range items(call, "parameters", "Tags") {
			if g := byName[t.text(tag, "ResourceId")]; g != nil {
				t.propagate(g, tag)
			}
		}
	})
	t.addGroups(groups)
}

func (t stack) readAutoScalingGroup(g *Group, group *node) {
	g.CapacityRebalance = isTrue(t.text(group, "CapacityRebalance"))
	mixed := get(group, "MixedInstancesPolicy")
	if template := cmp.Or(get(group, "LaunchTemplate"), get(mixed, "LaunchTemplate", "LaunchTemplateSpecification")); template != nil {
		t.launchFrom(g, t.launchTemplate(t.text(template, "LaunchTemplateId")))
	} else if c := t.properties("AWS::AutoScaling::LaunchConfiguration", t.text(group, "LaunchConfigurationName")); c != nil {
		t.launchFrom(g, &launchSpec{userData: t.userData(c), instanceType: t.text(c, "InstanceType"), spot: get(c, "SpotPrice") != nil})
	} else {
		t.launchFrom(g, nil)
	}
	if mixed != nil {
		g.mix(t.text(mixed, "InstancesDistribution", "OnDemandPercentageAboveBaseCapacity"), t.text(mixed, "LaunchTemplate", "Overrides", "InstanceType"))
	}
	for _, tag := range items(group, "Tags") {
		t.propagate(g, tag)
	}
	for _, hook := range items(group, "LifecycleHookSpecificationList") {
		t.hook(g, hook)
	}
}

func (t stack) propagate(g *Group, tag *node) {
	if isTrue(t.text(tag, "PropagateAtLaunch")) {
		g.tag(t.text(tag, "Key"))
	}
}

func (t stack) hook(g *Group, hook *node) {
	target := t.text(hook, "NotificationTargetARN")
	viaTopic := strings.Contains(target, ":sns:") || slices.ContainsFunc(queueNames(target), func(id string) bool {
		return text(t.doc, "Resources", id, "Type") == "AWS::SNS::Topic"
	})
	g.hook(t.text(hook, "LifecycleTransition"), t.text(hook, "HeartbeatTimeout"), queueNames(target), viaTopic)
}

func (t stack) userData(properties *node) string {
	userData := get(properties, "UserData")
	if userData != nil && userData.Tag == "" && userData.Fields == nil {
		return decodeUserData(userData.Text)
	}
	return t.text(userData)
}

func (t stack) launchTemplate(id string) *launchSpec {
	data := get(t.properties("AWS::EC2::LaunchTemplate", id), "LaunchTemplateData")
	if data == nil {
		return nil
	}
	spec := &launchSpec{userData: t.userData(data), instanceType: t.text(data, "InstanceType")}
	spec.metadata = readMetadata(get(data, "MetadataOptions"), data, false, "HttpEndpoint", "HttpPutResponseHopLimit", "HttpTokens")
	spec.spot = t.text(data, "InstanceMarketOptions", "MarketType") == "spot"
	for _, specification := range items(data, "TagSpecifications") {
		for _, tag := range items(specification, "Tags") {
			if t.text(specification, "ResourceType") == "instance" {
				spec.tagKeys = append(spec.tagKeys, t.text(tag, "Key"))
			}
		}
	}
	return spec
}

func (t stack) readFeed() {
	t.each("AWS::SQS::Queue", func(at Place, properties *node) {
		t.queues = append(t.queues, queue{at, []string{at.Resource, t.text(properties, "QueueName")}})
	})
	t.each("AWS::Events::Rule", func(at Place, rule *node) {
		targets := map[string]bool{}
		for _, target := range items(rule, "Targets") {
			for _, name := range queueNames(t.text(target, "Arn")) {
				if passesEvent(t.text(target, "Input"), t.text(target, "InputPath"), get(target, "InputTransformer") != nil) {
					targets[name] = true
				}
			}
		}
		if t.text(rule, "State") == "DISABLED" || !isDefaultBus(t.text(rule, "EventBusName")) {
			clear(targets)
		}
		if pattern := get(rule, "EventPattern"); pattern != nil {
			t.addRule(at, pattern.Value(), slices.Collect(maps.Keys(targets)))
		}
	})
}
