package audit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/drainlab/drainlab/internal/install"
)

// mistake is a cluster with a finding. Its fix is applied as printed if it sets a value, and else by the edit that it asks for.
type mistake struct {
	rule, values, beside, fix string
	edit                      []string
}

const (
	queue     = "enableSqsTerminationDraining: true\nqueueURL: q\n"
	karpenter = "-- karpenter.yaml --\nsettings: {clusterName: a, interruptionQueue: k}\n"
	spotRule  = `{source: [aws.ec2], detail-type: ["EC2 Spot Instance Interruption Warning"]}`
	otherRule = `{source: [aws.ec2], detail-type: ["EC2 Instance Rebalance Recommendation"]}`
	tagged    = "tags: {aws-node-termination-handler/managed: 'true'}"
	hook      = "LifecycleHookSpecificationList: [{LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING', HeartbeatTimeout: 300}]"
	umbrella  = "-- Chart.yaml --\n{apiVersion: v2, name: a, dependencies: [{name: aws-node-termination-handler, alias: nth, condition: nth.enabled}]}\n"
)

func pool(class string) string {
	return "-- pool.yaml --\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {template: {spec: {nodeClassRef: {name: c}}}}}\n---\n" +
		"{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: c}, spec: {" + class + "}}\n"
}

func eksctl(groups string) string {
	return "-- cluster.yaml --\n{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, " + groups + "}\n"
}

func stack(resources ...string) string {
	return "-- stack.yaml --\nResources:\n  " + strings.Join(resources, "\n  ") + "\n"
}

func rule(name, pattern string) string {
	return name + ": {Type: AWS::Events::Rule, Properties: {Targets: [{Arn: q}], EventPattern: " + pattern + "}}"
}

func group(properties string) string {
	return "G: {Type: AWS::AutoScaling::AutoScalingGroup, Properties: {" + properties + "}}"
}

var cheap = eksctl("nodeGroups: [{name: g, taints: {a: 'b:NoSchedule'}, instancesDistribution: {onDemandPercentageAboveBaseCapacity: 0}}]")

var mistakes = []mistake{
	{rule: "spot-not-drained", values: "enableSpotInterruptionDraining: false"},
	{rule: "spot-not-drained", values: "cordonOnly: true"},
	{rule: "spot-not-drained", values: "dryRun: true"},
	{rule: "spot-not-drained", values: "ignoreDaemonSets: false"},
	{rule: "spot-not-drained", values: "{enableRebalanceMonitoring: true, nodeTerminationGracePeriod: 60}"},
	{rule: "spot-not-drained", values: "securityContext: {runAsUser: 0}"},
	{rule: "spot-not-drained", values: "daemonsetTolerations: [{key: other}]", beside: cheap},
	{rule: "spot-not-drained", values: "rbac: {create: false}"},
	{"spot-not-drained", "{nodeSelector: {a: b}}", cheap, "Remove nodeSelector", []string{"nodeSelector: {a: b}", ""}},
	{"spot-not-drained", "{}", pool("metadataOptions: {httpEndpoint: disabled}"), "Set httpEndpoint to enabled", []string{"disabled", "enabled"}},
	{"spot-not-drained", "useHostNetwork: false", pool("role: a"), "httpPutResponseHopLimit to 2", []string{"role: a", "metadataOptions: {httpPutResponseHopLimit: 2}"}},
	{"spot-not-drained", queue, pool("role: a"), "Add that tag to the tags of the pool's node class", []string{"role: a", tagged}},
	{"spot-not-drained", "", pool("") + strings.Replace(karpenter, ": k", ": ''", 1), "Set settings.interruptionQueue", []string{"''", "k"}},
	{"spot-not-drained", "", cheap + "#", "Install the handler", []string{"#", "-- nth.yaml --\ntaintNode: false"}},
	{rule: "no-handler", values: "nth: {enabled: false}", beside: umbrella},
	{rule: "no-handler", values: queue + "replicas: 0"},
	{rule: "no-queue", values: "nth: {enableSqsTerminationDraining: true}", beside: umbrella},
	{rule: "grace-cut-short", values: "podTerminationGracePeriod: 5"},
	{rule: "grace-outlasts-node", values: "podTerminationGracePeriod: 150"},
	{rule: "grace-outlasts-notice", values: "{podTerminationGracePeriod: 150, nodeTerminationGracePeriod: 200}"},
	{rule: "killed-within-grace", values: "nodeTerminationGracePeriod: 20"},
	{"killed-within-grace", "{}", stack(group(strings.Replace(hook, "300", "30", 1))), "timeout to 300", []string{": 30}", ": 300}"}},
	{"not-covered", "enableRebalanceDraining: true", stack(group("MinSize: 1")), "Add a lifecycle hook", []string{"MinSize: 1", hook}},
	{rule: "not-covered", values: "taintNode: true"},
	{rule: "dead-key", values: queue + "checkASGTagBeforeDraining: false"},
	{rule: "string-false", values: "{enableSqsTerminationDraining: 'false', queueURL: q}"},
	{rule: "local-data", values: "deleteLocalData: false"},
	{rule: "rebalance-loop", values: "enableRebalanceDraining: true", beside: pool("")},
	{"rebalance-loop", queue, pool(tagged) + stack(rule("A", spotRule), rule("B", otherRule)), "Remove the rule for", []string{rule("B", otherRule), ""}},
	{"no-spot-rule", queue, stack(rule("B", otherRule), "#"), "Add a rule for source aws.ec2", []string{"#", rule("A", spotRule)}},
	{"shared-queue", queue, pool("") + strings.Replace(karpenter, ": k", ": q", 1), "a queue of its own", []string{"Queue: q", "Queue: k"}},
	{"two-drainers", queue, pool(tagged) + karpenter, "Leave the handler's tag off", []string{tagged, ""}},
	{"two-drainers", "{}", eksctl("managedNodeGroups: [{name: m, spot: true}], nodeGroups: [{name: g, labels: {a: b}}]"), "with a nodeSelector", []string{"{}", "nodeSelector: {a: b}"}},
	{"taint-evicts", "{taintNode: true, extraEnv: [{name: TAINT_EFFECT, value: NoExecute}]}", "", "at NoSchedule", []string{"NoExecute", "NoSchedule"}},
	{"flat-key", "nodeSelector.a: spot", "", "nodeSelector:\n  a: spot", []string{"nodeSelector.a: spot", "nodeSelector:\n  a: spot"}},
	{"unknown-key", "{taintNodes: true, cordonOnly: false}", "", "write taintNode", []string{"taintNodes", "taintNode"}},
	{"other-mode", "{workers: 3}", "", "Remove it", []string{"workers: 3", ""}},
	{"overridden", "{linuxTolerations: [{operator: Exists}], tolerations: [{key: a}]}", "", "Remove it", []string{"tolerations: [{key: a}]", ""}},
	{"misplaced-values", "handler: {taintNode: true}", umbrella, "Rename handler to nth", []string{"handler: {", "nth: {"}},
	{"second-document", "taintNode: true\n---\ncordonOnly: false", "", "Remove the ---", []string{"---\n", ""}},
	{"crash", "{emitKubernetesEvents: true, kubernetesEventsExtraAnnotations: a}", "", "Correct the setting", []string{"Annotations: a", "Annotations: a=b"}},
	{
		"no-such-chart", "", "-- helmfile.yaml --\nreleases: [{chart: 'https://aws.github.io/eks-charts/aws-node-termination-handler', version: 0.27.6}]\n",
		"public.ecr.aws/aws-ec2/helm", []string{"https://aws.github.io/eks-charts", "oci://public.ecr.aws/aws-ec2/helm"},
	},
}

func (m mistake) archive() string {
	if m.values == "" {
		return m.beside
	}
	return "-- values.yaml --\n" + m.values + "\n" + m.beside
}

var setting = regexp.MustCompile(`^Set ([\w.]+) to (\[.*\]|[^ ,.]+)`)

// mended gives the files with the printed fix applied.
func (m mistake) mended(t *testing.T, fix string) string {
	if m.edit != nil {
		return strings.NewReplacer(m.edit...).Replace(m.archive())
	}
	var values map[string]any
	var value any
	parts := setting.FindStringSubmatch(fix)
	if parts == nil || yaml.Unmarshal([]byte(m.values), &values) != nil || yaml.Unmarshal([]byte(parts[2]), &value) != nil {
		t.Fatalf("%q cannot be applied to %s", fix, m.values)
	}
	keys, inner := strings.Split(parts[1], "."), values
	for _, key := range keys[:len(keys)-1] {
		inner = inner[key].(map[string]any)
	}
	inner[keys[len(keys)-1]] = value
	text, _ := yaml.Marshal(values)
	m.values = string(text)
	return m.archive()
}

// checkAll checks one repository that has a cluster for each archive, and gives each one's findings.
func checkAll(t *testing.T, archives []string) [][]install.Finding {
	root := filepath.Join(t.TempDir(), "clusters")
	for i, archive := range archives {
		unpack(t, filepath.Join(root, strconv.Itoa(i), "nth"), archive)
	}
	answer, stdout := runCheck(t, root+" --handler v1.25.6")
	if answer.Undecided != nil || len(answer.Others)+1 != len(archives) {
		t.Fatalf("some cluster has no answer:\n%s", stdout)
	}
	findings := make([][]install.Finding, len(archives))
	for _, a := range append(answer.Others, &answer) {
		var i int
		if _, err := fmt.Sscanf(strings.TrimPrefix(a.Source.File, root), "/%d", &i); err != nil {
			t.Fatal(err)
		}
		findings[i] = a.Findings
	}
	return findings
}

func unpack(t *testing.T, folder, archive string) {
	for _, file := range txtar.Parse([]byte(archive)).Files {
		name := filepath.Join(folder, file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, file.Data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEachFixForAnInstallWorks(t *testing.T) {
	if testing.Short() {
		t.Skip("starts clusters")
	}
	t.Parallel()
	var broken, mended []string
	for _, m := range mistakes {
		broken = append(broken, m.archive())
	}
	before := checkAll(t, broken)
	found := make([]install.Finding, len(mistakes))
	for i, m := range mistakes {
		at := slices.IndexFunc(before[i], func(f install.Finding) bool { return f.Rule == m.rule && strings.Contains(f.Fix, m.fix) })
		if at < 0 {
			t.Errorf("%s\nhas no %s with the fix %q: %+v", broken[i], m.rule, m.fix, before[i])
			continue
		}
		found[i], mended = before[i][at], append(mended, m.mended(t, before[i][at].Fix))
	}
	if t.Failed() {
		return
	}
	for i, after := range checkAll(t, mended) {
		for _, f := range after {
			if f.Severity == install.Error || f.Rule == found[i].Rule && f.Fix == found[i].Fix {
				t.Errorf("%s\nafter %q has: %s [%s]", mended[i], found[i].Fix, f.Cause, f.Rule)
			}
		}
	}
}

func TestEveryRuleHasItsFixTried(t *testing.T) {
	manual, err := os.ReadFile("../../docs/check.md")
	if err != nil {
		t.Fatal(err)
	}
	// The first two point at a history and have no fix. The rest are tried with the applications, and with the waivers.
	tried := strings.Fields("standing-rule failed-check never-evicted killed-at-deadline downtime requests-lost dead-target stale-waiver")
	for _, m := range mistakes {
		tried = append(tried, m.rule)
	}
	_, findings, _ := strings.Cut(string(manual), "\n## Findings")
	findings, _, _ = strings.Cut(findings, "\n## ")
	var listed []string
	for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \|`).FindAllStringSubmatch(findings, -1) {
		listed = append(listed, regexp.MustCompile(`\b[a-z]+(-[a-z]+)*\b`).FindAllString(row[1], -1)...)
	}
	slices.Sort(tried)
	if slices.Sort(listed); !slices.Equal(listed, slices.Compact(tried)) {
		t.Errorf("the manual lists\n%s\nand the tests try\n%s", listed, tried)
	}
}
