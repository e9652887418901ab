package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
)

func TestValuesAreReadAsTheirToolDoes(t *testing.T) {
	for name, c := range map[string]struct {
		files, want string
		set         []string
		// at is where cordonOnly is decided.
		at string
	}{
		"later files win, mappings merge and lists do not": {
			files: "-- a.yaml --\ncordonOnly: true\nnodeSelector: {a: b}\ntolerations: [{key: a}]\n-- b.yaml --\nnodeSelector: {c: d}\ntolerations: []\ncordonOnly: no\n",
			want:  `{"cordonOnly":false,"nodeSelector":{"a":"b","c":"d"},"tolerations":[]}`, at: "b.yaml:3",
		},
		"--set wins, and reaches into lists": {
			files: "-- a.yaml --\ncordonOnly: true\ntolerations: [{key: a}]\n", set: []string{`cordonOnly=false,tolerations[0].operator=Exists`, `nodeSelector.a\.b/c=d`},
			want: `{"cordonOnly":false,"nodeSelector":{"a.b/c":"d"},"tolerations":[{"key":"a","operator":"Exists"}]}`, at: "--set",
		},
		"Helm 4 merges every document":          {files: "-- a.yaml --\ndryRun: true\n---\ncordonOnly: true\n", want: `{"cordonOnly":true,"dryRun":true}`, at: "a.yaml:3"},
		"another chart's values change nothing": {files: "-- a.yaml --\ndryRun: true\n-- metrics-server.yaml --\nnodeSelector: {a: b}\n", want: `{"dryRun":true}`},
		"a file of comments is the defaults":    {files: "-- a.yaml --\n# nothing yet\n", want: `{}`},
		"a null stays, to remove a default":     {files: "-- a.yaml --\ndaemonsetAffinity: null\n", want: `{"daemonsetAffinity":null}`},
		"an unrelated file changes nothing":     {files: "-- tree.json --\n{\"tree\": 1}\n-- a.yaml --\ndryRun: true\n", want: `{"dryRun":true}`},
		"an umbrella's values": {
			files: "-- values.yaml --\nother: {dryRun: true}\nnth:\n  enabled: true\n  cordonOnly: true\n-- Chart.yaml (not given) --\napiVersion: v2\ndependencies: [{name: aws-node-termination-handler, alias: nth}]\n",
			want:  `{"cordonOnly":true}`, at: "values.yaml:4",
		},
		"Argo CD: files, then values, then parameters": {
			files: application("      valueFiles: [$v/prod/nth.yaml]\n      values: |\n        dryRun: true\n        cordonOnly: true\n      parameters: [{name: dryRun, value: 'false'}]") +
				"-- git/prod/nth.yaml --\ncordonOnly: false\nworkers: 3\n",
			want: `{"cordonOnly":true,"dryRun":false,"workers":3}`, at: "app.yaml:11",
		},
		"Argo CD: forceString is applied last": {
			files: application("      parameters: [{name: dryRun, value: 'false', forceString: true}, {name: dryRun, value: 'true'}, {name: logLevel, value: 'a,b'}]"),
			want:  `{"dryRun":"false","logLevel":"a,b"}`,
		},
		"Argo CD: valuesObject replaces values": {
			files: application("      values: 'dryRun: true'\n      valuesObject: {workers: 1}"), want: `{"workers":1}`,
		},
		"Argo CD: an umbrella in the same checkout": {
			files: umbrella("      parameters: [{name: aws-node-termination-handler.dryRun, value: 'true'}]") +
				"-- charts/nth/values.yaml (not given) --\naws-node-termination-handler: {cordonOnly: true}\n",
			want: `{"cordonOnly":true,"dryRun":true}`, at: "charts/nth/values.yaml:1",
		},
		"Flux: a targetPath wins below the top level only, and quotes make text": {
			files: helmRelease("  valuesFrom: [{kind: ConfigMap, name: c, valuesKey: k, targetPath: dryRun}, {kind: ConfigMap, name: c, valuesKey: k, targetPath: podLabels.a}]\n"+
				"  values: {dryRun: true, podLabels: {a: b}}") +
				"-- c.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: '\"false\"'}}\n",
			want: `{"dryRun":true,"podLabels":{"a":"false"}}`,
		},
		"Flux: an overlay's patch": {
			files: helmRelease("  values: {dryRun: true, cordonOnly: true}") +
				"-- patch.yaml --\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: nth}, spec: {values: {cordonOnly: false}}}\n",
			want: `{"cordonOnly":false,"dryRun":true}`, at: "patch.yaml:1",
		},
		"Flux: a generated ConfigMap loses to values": {
			files: helmRelease("  valuesFrom: [{kind: ConfigMap, name: generated}]\n  values: {dryRun: false}") + "-- v.yaml --\n{dryRun: true, workers: 2}\n",
			want:  `{"dryRun":false,"workers":2}`,
		},
		"Terraform: values, set, set_list, set_sensitive": {
			files: plan(`"set_sensitive": [{"name": "workers", "value": "3"}], "set_list": [{"name": "podLabels.x", "value": ["a", "b"]}],
"set": [{"name": "workers", "value": "2"}, {"name": "dryRun", "value": "false", "type": "auto"}, {"name": "taintNode", "value": "false", "type": "string"}],
"values": ["workers: 1\ncordonOnly: true\n"]`),
			want: `{"cordonOnly":true,"dryRun":false,"podLabels":{"x":["a","b"]},"taintNode":"false","workers":3}`, at: "plan.json:3",
		},
		"Terraform: a harmless unknown gives way to the default": {
			files: plan(`"set": [{"name": "serviceAccount.name"}, {"name": "logLevel"}, {"name": "queueURL"}]`),
			want:  `{"queueURL":"concealed","serviceAccount":{}}`,
		},
		"CloudFormation in YAML": {
			files: "-- stack.yaml --\nParameters: {N: {Default: 4}}\nResources:\n  Chart:\n    Type: Custom::AWSCDK-EKS-HelmChart\n    Properties:\n" +
				"      Chart: aws-node-termination-handler\n      Values: !Join ['', ['{\"workers\":', !Ref N, ',\"queueURL\":\"', !GetAtt Q.QueueUrl, '\"}']]\n",
			want: `{"queueURL":"concealed","workers":4}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := install.Read(install.Input{Paths: unpack(t, c.files), Set: c.set})
			if err != nil {
				t.Fatal(err)
			}
			if got := asJSON(t, found.Values); got != c.want {
				t.Errorf("the values are\n%s, not\n%s", got, c.want)
			}
			if got := found.Locate("cordonOnly").String(); c.at != "" && got != c.at {
				t.Errorf("cordonOnly is at %s, not %s", got, c.at)
			}
		})
	}
}

func TestValuesThatNeverReachTheChart(t *testing.T) {
	const chart = "-- Chart.yaml --\napiVersion: v2\ndependencies: [{name: aws-node-termination-handler, alias: nth}]\n"
	for files, want := range map[string]string{
		application("      values: |\n        aws-node-termination-handler: {nodeSelector: {a: b}}"):          "app.yaml:9 misplaced-values",
		umbrella("      values: |\n        aws-node-termination-handler: {nodeSelector: {a: b}}") + chart:     "app.yaml:9 misplaced-values",
		umbrella("      values: |\n        nth: {}\n        enableRebalanceDraining: true") + chart:           "app.yaml:10 misplaced-values",
		application("      valuesObject: {}\n      values: 'dryRun: true'"):                                   "app.yaml:9 dead-key",
		"-- values.yaml --\ndryRun: false\n---\nnodeSelector: {a: b}\n":                                       "values.yaml:3 second-document",
		"-- values.yaml --\nhandler:\n  enableSqsTerminationDraining: true\n  queueURL: https://q.example/\n": "values.yaml:1 misplaced-values",
	} {
		found := mustRead(t, unpack(t, files)...)
		if len(found.Findings) != 1 || found.Findings[0].String()+" "+found.Findings[0].Rule != want {
			t.Errorf("%s\ngives %+v, not %s", files, found.Findings, want)
		}
	}
}

func TestBadInputSaysWhatToPass(t *testing.T) {
	const set = "-- set.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec:\n  generators: [{clusters: {}}]\n  template:\n    spec:\n" +
		"      source:\n        chart: aws-node-termination-handler\n        helm:\n          values: |\n            awsRegion: {{region}}\n            cordonOnly: {{values.cordon}}\n"
	tenfold := "-- stack.yaml --\nResources: {Q: {Type: AWS::SQS::Queue, Properties: {QueueName: " +
		strings.Repeat("!Sub ['"+strings.Repeat("${a}", 10)+"', {a: ", 20) + "q" + strings.Repeat("}]", 20) + "}}}\n"
	for _, c := range []struct{ files, at, says string }{
		{tenfold, "stack.yaml:1:", "more than the limit of 16 MiB"},
		{"-- main.tf --\nresource \"helm_release\" \"nth\" {}\n", "main.tf:1:", "terraform show -json"},
		{"-- main.tf.json --\n{}\n", "main.tf.json:1:", "terraform show -json"},
		{"-- state.json --\n{\"terraform_version\": \"1.9.8\", \"lineage\": \"x\"}\n", "state.json:1:", "terraform show -json"},
		{"-- stack.ts --\nnew Stack()\n", "stack.ts:1:", "cdk synth"},
		{"-- plan --\nPK\x03\x04\n", "plan:1:", "terraform show -json"},
		{strings.Replace(plan(`"name": "x"`), "aws-node-termination-handler", "nginx", 1), "plan.json:1:", "no helm_release"},
		{`-- plan.json --
{"format_version": "1.2", "configuration": {"root_module": {"resources": [{"address": "helm_release.nth", "type": "helm_release", "count_expression": {}}]}}}
`, "plan.json:1:", "count of its helm_release is zero"},
		{plan(`"values": [null]`), "plan.json:1:", "unknown until apply"},
		{plan(`"set": [{"name": "nodeSelector.pool"}]`), "plan.json:1:", "nodeSelector holds a placeholder"},
		{plan(`"set": [{"name": "webhookURL", "value": "https://x.example/a,SECRET"}]`), "plan.json:1:", "a comma needs a backslash"},
		{set, "set.yaml:12:", "cordonOnly holds a placeholder"},
		{application("      valueFiles: [$v/prod.yaml]"), "app.yaml:8:", "pass that file too"},
		{application("      values: {dryRun: true}"), "app.yaml:8:", "valuesObject"},
		{umbrella("      values: 'drainer: {cordonOnly: true}'"), "app.yaml:5:", "charts/nth/Chart.yaml"},
		{helmRelease("  valuesFrom: [{kind: Secret, name: sealed}]"), "release.yaml:6:", "Secret sealed"},
		{application("      parameters: [{name: cordonOnly, value: $ARGOCD_ENV_CORDON}]"), "app.yaml:8:", "cordonOnly holds a placeholder"},
		{plan(`"set_wo": [{"name": "dryRun"}]`), "plan.json:1:", "set_wo"},
		{plan(`"postrender": [{"binary_path": "./patch"}]`), "plan.json:1:", "helm get manifest"},
		{"-- a.yaml --\ncordonOnly: true\n-- b.yaml --\n{replicas: 2, args: []}\n", "b.yaml:1:", "may be another chart's"},
		{application("") + helmRelease(""), "release.yaml:1:", "second install"},
		{"-- plan.json --\n-- values.yaml --\ndryRun: false\n", "plan.json:1:", "empty"},
		{"-- rendered.yaml --\n", "rendered.yaml:1:", "write {}"},
		{"-- pool.yaml --\n{apiVersion: karpenter.sh/v1, kind: Nodepool}\n", "pool.yaml:1:", "not a NodePool"},
		{"-- compose.yaml --\nservices: {}\n", "compose.yaml:1:", "no key here"},
		{"-- pod.yaml --\n{apiVersion: v1, kind: Pod}\n", "pod.yaml:1:", "no install"},
		{"-- a.yaml --\ndryRun: true\nwebhookURL: \"https://x.example/SECRET\n", "a.yaml:", "not valid YAML"},
		{"-- a.yaml --\ndryRun: true\nawsSecretAccessKey: *SECRET\n", "a.yaml:2:", "anchor"},
		{application("      values: |\n        dryRun: true\n        webhookURL: SECRET: x: y"), "app.yaml:10:", ""},
	} {
		_, err := install.Read(install.Input{Paths: unpack(t, c.files)})
		problems, _ := err.(scenario.Problems) //nolint:errorlint // Callers rely on it being bare.
		if len(problems) == 0 || !strings.HasPrefix(err.Error(), c.at) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s\ngives %v; want %s and %q", c.files, err, c.at, c.says)
		}
	}
}

func TestEveryFormatGivesTheSameValues(t *testing.T) {
	want := asJSON(t, mustRead(t, "testdata/good/values.yaml").Values)
	for _, path := range samples(t, "good/*") {
		if found := mustRead(t, path); found.Manifests == nil && asJSON(t, found.Values) != want {
			t.Errorf("%s gives\n%s, not\n%s", path, asJSON(t, found.Values), want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const unrelated = "\n---\n# not ours\napiVersion: apps/v1\nkind: Deployment\nmetadata: &m {name: web}\nspec: {template: {metadata: *m}}\n---\n"
	for _, path := range append(samples(t, "bad/*"), samples(t, "fleet/plan.json")...) {
		original, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		copied := filepath.Join(t.TempDir(), "install")
		var want string
		for _, text := range []string{
			string(original), "\ufeff" + string(original), strings.ReplaceAll(string(original), "\n", "\r\n"),
			strings.TrimSpace(string(original)), string(original) + unrelated,
		} {
			if err := os.WriteFile(copied, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			got := asJSON(t, mustRead(t, copied))
			if want == "" {
				want = got
			} else if got != want {
				t.Errorf("%s, saved as %.20q, gives\n%s, not\n%s", path, text, got, want)
			}
		}
	}
}

func TestWhatCannotBeOpenedHasALineToo(t *testing.T) {
	folder := t.TempDir()
	for _, path := range []string{folder, filepath.Join(folder, "absent.yaml")} {
		if _, err := install.Read(install.Input{Paths: []string{path}}); err == nil || !strings.HasPrefix(err.Error(), path+":1:1: ") {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
