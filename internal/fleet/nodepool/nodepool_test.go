package nodepool

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
)

// load takes the text as a user's own file beside a scenario.
func load(folder, text string) (*scenario.Scenario, error) {
	if err := os.WriteFile(filepath.Join(folder, "pools.yaml"), []byte(text), 0o600); err != nil {
		return nil, err
	}
	const head = "version: 1\nname: test\nnodeGroups: [{name: a}]\nexpect: [{never: {event: killed}}]\nkarpenter: {files: [pools.yaml]}\n"
	return scenario.Parse(filepath.Join(folder, "test.yaml"), []byte(head))
}

func read(t *testing.T, text string) (*scenario.Scenario, Resources, scenario.Problems) {
	t.Helper()
	s, err := load(t.TempDir(), text)
	if err != nil {
		t.Fatal(err)
	}
	resources, problems := Read(s, "karpenter.resources", s.Karpenter.Resources)
	return s, resources, problems
}

func nodePool(version, node, rest string) string {
	return fmt.Sprintf(`apiVersion: karpenter.sh/%s
kind: NodePool
metadata: {name: pool}
spec:
  template:
    spec:
      nodeClassRef: {name: default}
      %s
  %s
`, version, node, rest)
}

func provisioner(spec string) string {
	return "apiVersion: karpenter.sh/v1alpha5\nkind: Provisioner\nmetadata: {name: pool}\nspec:\n  " + spec + "\n"
}

func class(spec string) string {
	return "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: default}\nspec:\n  " + spec + "\n"
}

const anything = "requirements: []"

func TestEachGenerationKeepsItsDefaults(t *testing.T) {
	const oldBudgets = `"budgets":[{"nodes":"100%"},{"nodes":"0","reasons":["Drifted"]}]`
	for _, c := range []struct{ text, expiry, disruption string }{
		{nodePool("v1", anything, ""), "", `null`},
		{nodePool("v1", anything, "disruption: {consolidateAfter: 1m, budgets: [{nodes: 2}]}"), "", `{"consolidateAfter":"1m","budgets":[{"nodes":"2"}]}`},
		{nodePool("v1beta1", anything, ""), "", `{"consolidationPolicy":"WhenEmptyOrUnderutilized","consolidateAfter":"0s"}`},
		{nodePool("v1beta1", anything, "disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s, expireAfter: 2h}"), "2h",
			`{"consolidationPolicy":"WhenEmpty","consolidateAfter":"30s"}`},
		{provisioner("weight: 1"), "Never", `{"consolidationPolicy":"WhenEmpty","consolidateAfter":"Never",` + oldBudgets + `}`},
		{provisioner("{ttlSecondsAfterEmpty: 30, ttlSecondsUntilExpired: 2592000}"), "2592000s",
			`{"consolidationPolicy":"WhenEmpty","consolidateAfter":"30s",` + oldBudgets + `}`},
		{provisioner("{ttlSecondsAfterEmpty: 30, consolidation: {enabled: true}}"), "Never",
			`{"consolidationPolicy":"WhenEmptyOrUnderutilized","consolidateAfter":"0s",` + oldBudgets + `}`},
	} {
		// Windows saves files this way.
		_, resources, problems := read(t, "\ufeff"+strings.ReplaceAll(c.text, "\n", "\r\n"))
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		spec := resources.Pools[0].Spec
		if got, _ := json.Marshal(spec.Disruption); string(got) != c.disruption || spec.Template.Spec.ExpireAfter != c.expiry {
			t.Errorf("got expiry %q and %s from\n%s", spec.Template.Spec.ExpireAfter, got, c.text)
		}
	}
}

func TestProvisionerLaunchesOnDemandX86UnlessItSays(t *testing.T) {
	_, resources, _ := read(t, provisioner("provider: {tags: {team: web}}"))
	node := resources.Pools[0].Spec.Template.Spec
	types := resources.Pools[0].Types()
	onDemand := slices.ContainsFunc(node.Requirements, func(r Requirement) bool { return slices.Equal(r.Values, []string{"on-demand"}) })
	if len(types) == 0 || !onDemand || slices.ContainsFunc(types, func(kind catalogue.Type) bool {
		return kind.Arch != "amd64" || !strings.ContainsAny(kind.Name[:1], "cmr")
	}) {
		t.Errorf("the requirements are %v", node.Requirements)
	}
	if own := resources.Classes[0]; own.Name != node.Class.Name || own.Tags["team"] != "web" {
		t.Errorf("the pool names %s, and its class is %+v", node.Class.Name, own)
	}
}

// https://github.com/aws/karpenter-provider-aws/blob/v1.14.1/pkg/cloudprovider/drift.go
func TestOnlyAnotherImageOrAHashedFieldIsDrift(t *testing.T) {
	const pinned, alias = "amiSelectorTerms: [{id: ami-1}]", "amiSelectorTerms: [{alias: al2023@v1}]"
	for _, c := range []struct {
		before, after string
		drifts        bool
	}{
		{pinned, "amiSelectorTerms: [{id: ami-2}]", true},
		{pinned, "amiSelectorTerms: [{id: ami-2}, {id: ami-1}]", false},
		{alias, "amiSelectorTerms: [{alias: al2023@v2}]", true},
		{alias, alias + "\n  amiFamily: AL2023", false},
		{"amiFamily: AL2", "amiFamily: Bottlerocket", true},
		{pinned, pinned + "\n  subnetSelectorTerms: [{id: subnet-1}]", false},
		{pinned, pinned + "\n  userData: echo", true},
		{"tags: {a: b}", "tags: {a: c}", true},
	} {
		_, before, _ := read(t, class(c.before))
		_, after, _ := read(t, class(c.after))
		old, now := before.Classes[0], after.Classes[0]
		if drifts := old.Hash != now.Hash || !slices.Contains(now.AMIs, old.AMIs[0]); drifts != c.drifts {
			t.Errorf("from %q to %q: drift is %t", c.before, c.after, drifts)
		}
	}
}

func TestProblemsPointAtTheirLine(t *testing.T) {
	requirement := func(fields string) string {
		return nodePool("v1", "requirements:\n        - key: "+strings.ReplaceAll(fields, "; ", "\n          "), "")
	}
	for _, c := range []struct{ text, want string }{
		{requirement("kubernetes.io/arch; operator: Notin #!; values: [arm64]"), `did you mean "NotIn"`},
		{requirement("kubernetes.io/arch; operator: In; values: [] #!"), "needs at least 1"},
		{requirement("team; operator: Gt; values: [many] #!"), "one whole number"},
		{requirement("team; operator: NotIn; values: [1.10] #!"), "in quotes"},
		{requirement("kubernetes.io/hostname #!; operator: Exists"), "for itself"},
		{requirement("topology.kubernetes.io/zone #!; operator: In; values: [useast1a]"), "us-east-1a"},
		{nodePool("v1", anything+"\n      expireAfter: 30d #!", ""), "30s or 1h30m"},
		{nodePool("v1", anything+"\n      taints: [{key: a, effect: NO_SCHEDULE}] #!", ""), `did you mean "NoSchedule"`},
		{nodePool("v1", anything, "disruption: {consolidationPolicy: WhenEmpty} #!"), "consolidateAfter is missing"},
		{nodePool("v1", anything, "disruption: {consolidateAfter: 0s, expireAfter: 1h} #!"), `unknown key "expireAfter"`},
		{nodePool("v1", anything, "disruption: {consolidateAfter: 0s, budgets: [{schedule: '@daily'}]} #!"), "go together"},
		{nodePool("v1", anything, "disruption: {consolidateAfter: 0s, budgets: [{schedule: often, duration: 1h}]} #!"), "not a cron schedule"},
		{nodePool("v1", anything, "limits: {cpu: lots} #!"), "100 or 64Gi"},
		{nodePool("v1", anything, "replicas: 2 #!"), "StaticCapacity"},
		{nodePool("v1beta1", anything, "disruption: {consolidateAfter: 30s} #!"), "needs consolidationPolicy: WhenEmpty"},
		{nodePool("v2 #!", anything, ""), "karpenter.sh/v1"},
		{provisioner("ttlSecondsUntilExpird: 5 #!"), `did you mean "ttlSecondsUntilExpired"`},
		{provisioner("taints:\n  - {key: a, effect: NoExecute}\n  - {key: a, value: b, effect: NoExecute} #!"), "another taint"},
		{class("role: a") + "---\n" + strings.Replace(class("role: b"), "default}", "default} #!", 1), "another node class"},
		{class("amiFamily: AL2024 #!"), `did you mean "AL2023"`},
	} {
		_, _, problems := read(t, c.text)
		before, _, _ := strings.Cut(c.text, "#!")
		if len(problems) != 1 || filepath.Base(problems[0].File) != "pools.yaml" || problems[0].Line != 1+strings.Count(before, "\n") ||
			!strings.Contains(problems[0].Message, c.want) {
			t.Errorf("want %q from\n%sgot %v", c.want, c.text, problems)
		}
	}
}

func TestListOrMappingInAnyPlaceIsAProblem(t *testing.T) {
	text := nodePool("v1", "requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64], minValues: 1}]\n      taints: [{key: a, effect: NoExecute}]",
		"limits: {cpu: 4}\n  weight: 3\n  disruption: {consolidateAfter: 1m, budgets: [{nodes: 10%, reasons: [Empty]}]}")
	s, _, _ := read(t, text)
	pristine, _ := json.Marshal(s.Karpenter.Resources[0])
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var object scenario.Object
		if err := json.Unmarshal(pristine, &object); err != nil {
			t.Fatal(err)
		}
		spoil(random, object)
		if _, problems := Read(s, "karpenter.resources", []scenario.Object{object}); len(problems) == 0 {
			t.Errorf("no problem with %v", object)
		}
	}
}

// spoil returns the value with something that fits nowhere in a random place.
func spoil(random *rand.Rand, value any) any {
	switch typed := value.(type) {
	case scenario.Object:
		if key := slices.Sorted(maps.Keys(typed))[random.IntN(len(typed))]; typed["kind"] != nil || random.IntN(6) > 0 {
			typed[key] = spoil(random, typed[key])
			return typed
		}
	case []any:
		if random.IntN(6) > 0 {
			typed[0] = spoil(random, typed[0])
			return typed
		}
	}
	return []any{[]any{}}
}

// BenchmarkReadLongFiles shows whether time grows in step with the file.
func BenchmarkReadLongFiles(b *testing.B) {
	for _, c := range []struct {
		name, head, unit string
		valid            bool
	}{
		{"pools", "", strings.Replace(provisioner("requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]"), "pool", "p#x", 1) + "---\n", true},
		{"classes", "", strings.Replace(class("role: a"), "default", "c#", 1) + "---\n", true},
		{"taints", provisioner("taints:"), "  - {key: k#, effect: NoExecute}\n", true},
		{"badTaints", provisioner("taints:"), "  - {key: k#, effect: Never}\n", false},
	} {
		for _, copies := range []int{50, 500, 5000} {
			var text strings.Builder
			for i := range copies {
				text.WriteString(strings.ReplaceAll(c.unit, "#", fmt.Sprint(i)))
			}
			b.Run(fmt.Sprint(c.name, "/", copies), func(b *testing.B) {
				s, err := load(b.TempDir(), c.head+text.String())
				if err != nil {
					b.Fatal(err)
				}
				for b.Loop() {
					if _, problems := Read(s, "karpenter.resources", s.Karpenter.Resources); (problems == nil) != c.valid {
						b.Fatalf("got %.300v", problems)
					}
				}
			})
		}
	}
}
