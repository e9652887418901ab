package fleet

import (
	"strings"
	"testing"
)

func TestValidate(t *testing.T) {
	// The line that is marked #! must be the one with the problem.
	const managed = "nodeGroups:\n  - name: a\n    type: managed\n    "
	const update = "\nsteps:\n  - updateGroup:\n      group: a\n      "
	for _, c := range []struct{ body, want string }{
		{managed + "instanceType: g5g.xlarge\n    amiType: BOTTLEROCKET_ARM_64_NVIDIA", ""},
		{managed + "launchTemplate: {imageId: ami-0123456789abcdef0, instanceType: m6g.large}" + update + "launchTemplate: {version: 2}", ""},
		{"nodeGroups:\n  - name: a\n    instanceType: m5.lagre #!", `did you mean "m5.large"`},
		{managed + "launchTemplate: {instanceType: m5.large}\n    instanceType: m5.large #!", "both the group and its launch template"},
		{managed + "launchTemplate: {imageId: ami-0123456789abcdef0}\n    amiType: AL2_x86_64 #!", "names an image"},
		{managed + "amiType: CUSTOM #!", "needs a launch template"},
		{managed + "amiType: AL2023_x86_64_STANDART #!", `did you mean "AL2023_x86_64_STANDARD"`},
		{managed + "amiType: WINDOWS_CORE_2022_x86_64 #!", "only Linux"},
		{managed + "instanceType: m6g.large\n    amiType: AL2_x86_64 #!", "is arm64"},
		{managed + "instanceType: g5.xlarge\n    amiType: AL2_x86_64 #!", "has a GPU"},
		{managed + "maxUnavailable: 101 #!", "from 1 to 100"},
		{managed + "terminateHook: {} #!", "EKS's own hooks"},
		{managed + "count: 1" + update + "launchTemplate: {version: 2} #!", "cannot add a launch template"},
		{managed + "launchTemplate: {}" + update + "launchTemplate: {instanceType: m5.large} #!", "new version"},
		{managed + "launchTemplate: {instanceType: m5.large}" + update + "instanceType: m6i.large #!", "both the group"},
		{managed + "instanceType: m5.large\nsteps:\n  - updateGroup: {group: a, instanceType: m5.large} #!", "changes nothing"},
		{"nodeGroups: [{name: a}, {name: f, type: fargate, namespaces: [default]}]\nworkloads:\n  - {name: web, startOn: [a-0]} #!", "leave startOn out"},
		{"nodeGroups: [{name: a}]\nkarpenter: {interruption: ownQueue} #!", "needs a NodePool"},
		{`karpenter: {resources: [{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: pool}}]}
steps:
  - updateKarpenter:
      resources:
        - {apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: pool}, spec: {weight: 0}} #!`, "from 1 to 100"},
	} {
		s := parse(t, c.body)
		problems := Validate(s)
		before, _, _ := strings.Cut(string(s.Source.Text), "#!")
		if c.want == "" && len(problems) == 0 {
			continue
		}
		if c.want == "" || len(problems) != 1 || problems[0].Line != 1+strings.Count(before, "\n") || !strings.Contains(problems[0].Message, c.want) {
			t.Errorf("want %q from\n%s\ngot %v", c.want, c.body, problems)
		}
	}
}
