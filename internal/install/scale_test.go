package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/install"
)

// BenchmarkReadLargeFiles shows whether time grows in step with the file. Each file holds an install, and
// copies of a unit in which # is the copy's number.
func BenchmarkReadLargeFiles(b *testing.B) {
	body := func(archive string) string { _, text, _ := strings.Cut(archive, "--\n"); return text }
	inPlan := func(units string) string {
		return body(plan(`"values": ["{enableSqsTerminationDraining: true, queueURL: '${url}'}"]`, units+"{}"))
	}
	inArgo := func(units string) string { return body(application("")) + units }
	resources := func(each ...string) string { return strings.Join(each, ",\n") + ",\n" }
	forEach := func(kind, values string) string {
		return strings.Replace(resource(kind, "all", values), `.all"`, `.all[\"k#\"]"`, 1)
	}
	const stack = "---\nResources:\n  R#: {Type: AWS::Events::Rule, Properties: {Targets: [{Arn: !GetAtt Q.Arn}, {Arn: {Fn::ImportValue: q#}}]}}\n" +
		"Outputs: {Q: {Value: a, Export: {Name: q#}}}\n"
	for _, c := range []struct {
		name, unit string
		file       func(units string) string
	}{
		{"values", "- {name: V#, value: a}\n", func(units string) string { return "extraEnv:\n" + units }},
		{"manifests", "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, subjects: [{name: default}], roleRef: {kind: Role, name: r#}}\n" +
			"---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r#}}\n", func(units string) string {
			return "{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {containers: [{name: node-termination-handler}]}}}}\n" + units
		}},
		{"argo", "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {source: {chart: c#}}}\n", inArgo},
		{"argoParameters", "      - {name: podLabels.l#, value: a}\n", func(units string) string { return body(application("      parameters:")) + units }},
		{"flux", "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r#}, spec: {chartRef: {kind: OCIRepository, name: r#}}}\n", inArgo},
		{"karpenter", "---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p#}, spec: {template: {spec: {nodeClassRef: {name: c#}}}}}\n", inArgo},
		{"cloudFormation", stack, inArgo},
		{"planManifests", resources(resource("kubectl_manifest", "m#", `"yaml_body": "kind: ConfigMap\nmetadata: {name: m#}\n"`)), inPlan},
		{"planGroups", resources(resource("aws_launch_template", "t#", `"id": "lt-#"`), resource("aws_autoscaling_group", "g#", `"name": "g#", "launch_template": [{"id": "lt-#"}]`),
			resource("aws_autoscaling_lifecycle_hook", "h#", `"autoscaling_group_name": "g#"`)), inPlan},
		{"planGroupsBeforeApply", resources(forEach("aws_launch_template", ""), forEach("aws_autoscaling_group", `"launch_template": [{}]`)), inPlan},
		{"planReferences", resources(forEach("aws_launch_template", ""), forEach("aws_autoscaling_group", `"launch_template": [{}]`)), func(units string) string {
			const config = `{"address": "aws_autoscaling_group.all", "expressions": {"launch_template": [{"id": {"references": ["aws_launch_template.all", "each.key"]}}]}}`
			return `{"configuration": {"root_module": {"resources": [` + config + "]}}," + inPlan(units)[1:]
		}},
		{"planRules", resources(resource("aws_sqs_queue", "q#", `"name": "q#"`), resource("aws_cloudwatch_event_target", "t#", `"rule": "r#", "arn": "arn:aws:sqs:::q#"`),
			resource("aws_cloudwatch_event_rule", "r#", `"name": "r#", "event_pattern": "{\"source\": [\"aws.ec2\"]}"`)), inPlan},
	} {
		for _, copies := range []int{30, 300, 3000} {
			var units strings.Builder
			for i := range copies {
				units.WriteString(strings.ReplaceAll(c.unit, "#", fmt.Sprint(i)))
			}
			b.Run(fmt.Sprint(c.name, "/", copies), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "install.yaml")
				if err := os.WriteFile(path, []byte(c.file(units.String())), 0o600); err != nil {
					b.Fatal(err)
				}
				for b.Loop() {
					if _, err := install.Read(install.Input{Paths: []string{path}}); err != nil {
						b.Fatalf("%.300v", err)
					}
				}
			})
		}
	}
}
