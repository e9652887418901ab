package install_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth/build"
)

const (
	release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: nth, namespace: kube-system}
spec:
  chart: {spec: {chart: aws-node-termination-handler}}
  values:
    cordonOnly: false
`
	base      = "-- base/release.yaml --\n" + release + "-- base/kustomization.yaml --\nresources: [release.yaml]\n"
	cordoning = "[{target: {kind: HelmRelease}, patch: '[{op: replace, path: /spec/values/cordonOnly, value: true}]'}]"
	addons    = "apiVersion: v2\nname: addons\ndependencies: [{name: aws-node-termination-handler, alias: nth, version: 0.27.6, condition: nth.enabled, tags: [spot]}]\n"
	karpenter = "settings: {clusterName: shop, interruptionQueue: q}\n"
)

func pool(name string) string {
	return "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: " + name + "}}\n"
}

func fluxKustomization(spec string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: addons}, spec: {" + spec + "}}\n"
}

func argoSource(source string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {source: {" + source + "}}}\n"
}

// describe gives each install's file, its cordonOnly and where that is set, and its groups.
func describe(found *install.Repository) string {
	var all []string
	for _, i := range found.Installs {
		text := i.From + " " + string(i.Mode())
		if setting, given := i.Setting("cordonOnly"); given {
			text += fmt.Sprintf(" %v@%s", setting.Value, setting.At)
		}
		for _, g := range i.Groups {
			text += " +" + g.Name
		}
		all = append(all, strings.TrimSpace(text+" "+i.Karpenter.Interruption))
	}
	return strings.Join(all, "; ")
}

func TestARepositoryIsReadAsItsToolsWould(t *testing.T) {
	for name, c := range map[string]struct{ files, want string }{
		"overlays, and not their base": {
			base + "-- dev/kustomization.yaml --\nresources: [../base]\n-- prod/kustomization.yaml --\nresources: [../base]\npatches: " + cordoning + "\n",
			"dev/kustomization.yaml imds false@base/release.yaml:7; prod/kustomization.yaml imds true@prod/kustomization.yaml:2",
		},
		"two overlays that change nothing": {
			base + "-- a/kustomization.yaml --\nresources: [../base]\n-- b/kustomization.yaml --\nbases: [../base]\n",
			"a/kustomization.yaml imds false@base/release.yaml:7; b/kustomization.yaml imds false@base/release.yaml:7",
		},
		"a merge patch in a component": {
			base + "-- c/kustomization.yaml --\n{kind: Component, apiVersion: kustomize.config.k8s.io/v1alpha1, patchesStrategicMerge: [p.yaml]}\n-- c/p.yaml --\n" +
				strings.Replace(release, "false", "true", 1) + "-- prod/kustomization.yaml --\n{resources: [../base], components: [../c], namePrefix: my-}\n",
			"prod/kustomization.yaml imds true@c/p.yaml:7",
		},
		"a generated ConfigMap": {
			"-- kustomization.yaml --\n{resources: [r.yaml], generatorOptions: {disableNameSuffixHash: true}, configMapGenerator: [{name: v, files: [values.yaml]}]}\n" +
				"-- values.yaml --\nworkers: 2\ncordonOnly: true\n-- r.yaml --\n" + strings.Replace(release, "values:\n    cordonOnly: false", "valuesFrom: [{kind: ConfigMap, name: v}]", 1),
			"kustomization.yaml imds true@values.yaml:2",
		},
		"a remote base that is another program's": {
			base + "-- prod/kustomization.yaml --\nresources: [../base, github.com/x/y?ref=1]\npatches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: y}}'}]\n",
			"prod/kustomization.yaml imds false@base/release.yaml:7",
		},
		"helmCharts": {
			"-- kustomization.yaml --\nhelmCharts: [{name: aws-node-termination-handler, valuesFile: v.yaml, valuesInline: {cordonOnly: true}}]\n-- v.yaml --\ncordonOnly: false\n",
			"kustomization.yaml imds true@kustomization.yaml:1",
		},
		"Flux's patches, and each cluster's own pools": {
			base + "-- clusters/a/addons.yaml --\n" + fluxKustomization("path: ./base, patches: "+cordoning) + "-- clusters/a/pool.yaml --\n" + pool("a") +
				"-- clusters/b/addons.yaml --\n" + fluxKustomization("path: ./base") + "-- shared/pool.yaml --\n" + pool("both") +
				"-- clusters/c/pool.yaml --\n" + pool("c") + "-- clusters/c/karpenter.yaml --\n" + karpenter,
			"clusters/a/addons.yaml imds true@clusters/a/addons.yaml:1 +a +both; clusters/b/addons.yaml imds false@base/release.yaml:7 +both; clusters/c/karpenter.yaml none +c +both ownQueue",
		},
		"Flux's variables": {
			"-- apps/r.yaml --\n" + strings.Replace(release, "false", `"${cordon:=false}"`, 1) + "-- flux.yaml --\n" + fluxKustomization("path: apps, postBuild: {substitute: {cordon: 'true'}}"),
			"flux.yaml imds true@apps/r.yaml:7",
		},
		"Argo CD's patches": {base + "-- app.yaml --\n" + argoSource("path: base, kustomize: {patches: "+cordoning+"}"), "app.yaml imds true@app.yaml:1"},
		"Argo CD's globs": {
			"-- app.yaml --\n" + argoSource("chart: aws-node-termination-handler, helm: {valueFiles: [$v/values/*.yaml]}") +
				"-- values/1.yaml --\ncordonOnly: false\n-- values/2.yaml --\ncordonOnly: true\n",
			"app.yaml imds true@values/2.yaml:1",
		},
		"an ApplicationSet over folders": {
			"-- set.yaml --\n{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [{git: {directories: [{path: addons/*}]}}], " +
				"template: {spec: {source: {path: '{{path}}', helm: {valueFiles: [prod.yaml]}}}}}}\n" +
				"-- addons/nth/Chart.yaml --\n" + addons + "-- addons/nth/prod.yaml --\nnth: {cordonOnly: true}\n-- addons/dns/Chart.yaml --\n{apiVersion: v2, name: dns}\n",
			"set.yaml imds true@addons/nth/prod.yaml:1",
		},
		"an umbrella's variants, one of them off": {
			"-- Chart.yaml --\n" + addons + "-- values.yaml --\nnth: {cordonOnly: true}\n-- values-dev.yaml --\n{nth: {}, tags: {spot: false}}\n-- values-prod.yaml --\nnth: {enabled: true}\n",
			"values-dev.yaml none; values-prod.yaml imds true@values.yaml:1",
		},
		"variants of plain values, and not another chart's": {
			"-- nth/values.yaml --\ncordonOnly: true\n-- nth/values-dev.yaml --\nworkers: 1\n-- nth/values-prod.yaml --\ncordonOnly: false\n-- dns/values.yaml --\nnodeSelector: {a: b}\n" +
				"-- pools/dev.yaml --\n" + pool("small") + "-- pools/prod.yaml --\n" + pool("large"),
			"nth/values-dev.yaml imds true@nth/values.yaml:1 +small; nth/values-prod.yaml imds false@nth/values-prod.yaml:1 +large",
		},
		"helmfile": {
			"-- helmfile.yaml --\nreleases:\n- {chart: aws/aws-node-termination-handler, values: [v.yaml, {workers: 1}], set: [{name: cordonOnly, value: true}]}\n-- v.yaml --\ncordonOnly: false\n",
			"helmfile.yaml imds true@helmfile.yaml:2",
		},
		"k3s": {
			"-- chart.yaml --\n{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: n}, spec: {chart: aws-node-termination-handler, " +
				"valuesContent: 'cordonOnly: false', set: {enableSqsTerminationDraining: 'false'}}}\n" +
				"-- config.yaml --\n{apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: {name: n}, spec: {valuesContent: 'cordonOnly: true'}}\n",
			"chart.yaml imds true@config.yaml:1",
		},
		"kOps": {
			"-- a.yaml --\n{apiVersion: kops.k8s.io/v1alpha2, kind: Cluster, metadata: {name: a}, spec: {}}\n" +
				"-- b.yaml --\n{apiVersion: kops.k8s.io/v1alpha2, kind: Cluster, metadata: {name: b}, spec: {nodeTerminationHandler: {enabled: false}}}\n" +
				"-- group.yaml --\n{apiVersion: kops.k8s.io/v1alpha2, kind: InstanceGroup, metadata: {name: spot, labels: {kops.k8s.io/cluster: b}}, spec: {role: Node}}\n",
			"a.yaml queue; b.yaml none +spot",
		},
		"eksctl alone": {
			"-- c.yaml --\n{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, managedNodeGroups: [{name: m}], autoModeConfig: {enabled: true, nodePools: [system]}}\n",
			"c.yaml none +m +system",
		},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := readFolder(t, c.files)
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(found); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if want := strings.Count(c.files, " --\n"); len(found.Files) != want {
				t.Errorf("%d files are accounted for, of %d: %v", len(found.Files), want, found.Files)
			}
		})
	}
}

func TestWhatBearsOnTheAnswerAndCannotBeReadIsRefused(t *testing.T) {
	for _, c := range []struct{ files, at, says string }{
		{"-- x/Chart.yaml --\n{apiVersion: v2, name: x}\n-- x/templates/p.yaml --\n" + pool("'{{ .Values.name }}'"), "x/templates/p.yaml:1:", "helm template"},
		{"-- x/helmfile.yaml.gotmpl --\nreleases:\n- chart: a/aws-node-termination-handler\n", "x/helmfile.yaml.gotmpl:2:", "helmfile template"},
		{"-- x/helmfile.yaml --\nreleases:\n- {chart: a/aws-node-termination-handler, secrets: [s.yaml]}\n", "x/helmfile.yaml:2:", "encrypted"},
		{"-- x/main.tf --\n\nresource \"aws_eks_node_group\" \"a\" {}\n", "x/main.tf:2:", "terraform show -json"},
		{"-- x/cdk.json --\n{}\n-- x/lib/a.ts --\ncluster.addNodegroupCapacity()\n", "x/lib/a.ts:1:", "cdk synth"},
		{"-- x/up.sh --\nhelm upgrade nth \\\n  aws/aws-node-termination-handler\n", "x/up.sh:1:", "--set flags"},
		{"-- x/fleet.yaml --\nhelm: {chart: aws-node-termination-handler}\n", "x/fleet.yaml:1:", "cannot read"},
		{"-- x/m.yaml --\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachinePool}\n", "x/m.yaml:1:", "AWSMachinePool"},
		{"-- x/p.yaml --\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: nth}, spec: {values: {dryRun: true}}}\n", "x/p.yaml:1:", "cannot read"},
		{"-- x/pool.yaml --\napiVersion: karpenter.sh/v1\n kind: NodePool\n", "x/pool.yaml:", "mend it"},
		{"-- x/kustomization.yaml --\nresources: [https://example.com/aws-node-termination-handler.yaml]\n", "x/kustomization.yaml:1:", "network"},
		{"-- x/kustomization.yaml --\nresources: [../base]\npatches: [{path: gone.yaml}]\n", "x/gone.yaml:1:", "no such file"},
		{"-- x/kustomization.yaml --\nresources: [../base]\npatches: [{patch: '{kind: Secret, apiVersion: v1, metadata: {name: a}, data: {a: SECRET}}'}]\n", "x/kustomization.yaml:1:", "no resource matches"},
		{"-- x/f.yaml --\n" + fluxKustomization("path: elsewhere/aws-node-termination-handler"), "x/f.yaml:1:", "flux build"},
		{"-- x/a.yaml --\n" + argoSource("path: elsewhere/aws-node-termination-handler"), "x/a.yaml:1:", "not here"},
		{"-- x/c.yaml --\n{apiVersion: eksctl.io/v1alpha5, nodeGroups: [{name: a}]}\n", "x/c.yaml:1:", "no apiVersion and kind"},
		{"-- x/c.yaml --\n{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfg}\n", "x/c.yaml:1:", "no apiVersion and kind"},
		{"-- x/c.yaml --\n{kind: ClusterConfig, metadata: {name: a}, nodeGroups: [{name: a}]}\n", "x/c.yaml:1:", "no apiVersion and kind"},
		{"-- x/c.yaml --\n```yaml\napiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n```\n", "x/c.yaml:", "mend"},
		{"-- x/c.yaml --\n{apiVersion: v1, kind: Namespace}\n---\n{apiVersion: kops.k8s.io/v1alpha2, kind: ''}\n", "x/c.yaml:3:", "no apiVersion and kind"},
		{"-- x/r.yaml --\n" + strings.Replace(release, "kind: HelmRelease\n", "", 1), "x/r.yaml:4:", "cannot read"},
		{"-- x/g.yaml --\n{apiVersion: kops.k8s.io/v1alpha2, kind: InstanceGroup}\n", "x/g.yaml:1:", "kops get"},
	} {
		_, err := readFolder(t, base+c.files)
		if err == nil || !strings.HasPrefix(err.Error(), c.at) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s\ngives %v; want %s and %q", c.files, err, c.at, c.says)
		}
		if _, err := readFolder(t, base+c.files, "x"); err != nil {
			t.Errorf("%s\ngives %v, though it is excluded", c.files, err)
		}
	}
	if _, err := readFolder(t, "-- pool.yaml --\n"+pool("a")); err == nil || !strings.Contains(err.Error(), "whether Karpenter has a queue") {
		t.Errorf("a pool alone gives %v", err)
	}
}

func TestKustomizeFetchesNothingAndRunsNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	const transformer = "-- prod/t.yaml --\n{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, Path: URL}\n"
	const plugin = "-- prod/x.yaml --\n{apiVersion: a/v1, kind: X, metadata: {name: x, annotations: {config.kubernetes.io/function: 'exec: {path: /bin/false}'}}}\n"
	for entry, builds := range map[string]bool{
		"components: [URL]": true, "bases: [URL.git]": true, "generators: [URL, x.yaml]": true, "openapi: {path: URL}": true, "validators: [x.yaml]": true,
		"patches: [{path: URL}]": false, "patchesStrategicMerge: [URL]": false, "crds: [URL]": false, "configurations: [URL]": false, "Resources: [URL]": false,
		"replacements: [{PATH: URL}]": false, "configMapGenerator: [{name: a, files: [k=URL]}]": false, "transformers: [t.yaml]": false,
	} {
		files := base + transformer + plugin + "-- prod/kustomization.yaml --\nresources: [../base]\nnamespace: a\n" + entry + "\n"
		if _, err := readFolder(t, strings.ReplaceAll(files, "URL", server.URL+"/a/b")); (err == nil) != builds {
			t.Errorf("%s gives %v", entry, err)
		}
	}
}

func TestEveryKindOfPin(t *testing.T) {
	const (
		first = "repoURL: 'https://aws.github.io/eks-charts', chart: aws-node-termination-handler"
		git   = "repoURL: 'https://github.com/aws/aws-node-termination-handler', path: config/helm/aws-node-termination-handler"
	)
	flux := func(chart, source string) string {
		return strings.Replace(release, "chart: {spec: {chart: aws-node-termination-handler}}", chart, 1) + "---\n{apiVersion: source.toolkit.fluxcd.io/v1, metadata: {name: s}, " + source + "}\n"
	}
	oci := func(ref string) string {
		return flux("chartRef: {kind: OCIRepository, name: s}", "kind: OCIRepository, spec: {url: 'oci://r.example/aws-node-termination-handler', ref: "+ref+"}")
	}
	helmfile := func(chart string) string { return "releases: [{chart: '" + chart + "'}]\n" }
	for text, want := range map[string]string{
		argoSource(first): "0.21.0",
		argoSource(first + ", targetRevision: '0.x'"):                      "0.21.0",
		argoSource(first + ", targetRevision: 0.19.3"):                     "0.19.3",
		argoSource(first + ", targetRevision: 0.27.6"):                     "--handler",
		argoSource(git + ", targetRevision: v1.22.0"):                      "v1.22.0",
		argoSource(git + ", targetRevision: main"):                         "--handler",
		oci("{tag: 0.25.1}"):                                               "0.25.1",
		oci("{tag: 0.25.1, digest: 'sha256:ab'}"):                          "--handler",
		helmfile("aws-node-termination-handler-0.24.0.tgz"):                "0.24.0",
		helmfile("oci://r.example/aws-node-termination-handler:0.24.1"):    "0.24.1",
		helmfile("oci://r.example/aws-node-termination-handler@sha256:ab"): "--handler",
		flux("chart: {spec: {chart: config/helm/aws-node-termination-handler, sourceRef: {kind: GitRepository, name: s}}}",
			"kind: GitRepository, spec: {url: 'https://github.com/aws/aws-node-termination-handler', ref: {tag: v1.23.0}}"): "v1.23.0",
		helmfile("./copy") + "-- copy/Chart.yaml --\n{apiVersion: v2, name: aws-node-termination-handler, version: 0.20.1}\n":                               "0.20.1",
		helmfile("./copy") + "-- copy/Chart.yaml --\n{apiVersion: v2, name: aws-node-termination-handler}\n-- copy/templates/d.yaml --\nkind: {{ kind }}\n": "copy",
	} {
		found, err := readFolder(t, "-- install.yaml --\n"+text)
		if err != nil {
			t.Fatalf("%s\ngives %v", text, err)
		}
		source, _, err := found.Installs[0].Pin.Source(build.Source{})
		if source.Chart != want && (err == nil || want != "--handler" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s\ngives %+v and %v, want %s", text, source, err, want)
		}
	}
}

func TestNodeadmTaints(t *testing.T) {
	userData := base64.StdEncoding.EncodeToString([]byte("Content-Type: multipart/mixed; boundary=\"B\"\n\n--B\nContent-Type: application/node.eks.aws\n\n" +
		"kind: NodeConfig\nspec:\n  kubelet:\n    config:\n      registerWithTaints:\n      - {key: gpu, effect: NoSchedule}\n--B--\n"))
	found := mustRead(t, unpack(t, plan(`"name": "nth"`, resource("aws_launch_template", "t", `"id": "lt-1", "user_data": "`+userData+`"`),
		resource("aws_autoscaling_group", "g", `"name": "g", "launch_template": [{"id": "lt-1"}]`)))...)
	if got := found.Groups[0].Taints; len(got) != 1 || got[0].Key != "gpu" {
		t.Errorf("the taints are %v", got)
	}
}

func TestVariantsOfAnApplicationAreAllKept(t *testing.T) {
	shop := func(replicas string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {replicas: " + replicas + ", template: {spec: {containers: [{name: a}]}}}}\n"
	}
	found, err := readFolder(t, base+"-- eu/shop.yaml --\n"+shop("1")+"-- us/shop.yaml --\n"+shop("3")+"-- next/shop.yaml --\n"+shop("'${count}'"))
	if err != nil {
		t.Fatal(err)
	}
	got := found.Installs[0]
	if len(got.Applications) != 2 || got.Applications[1].Replicas != 3 || !strings.Contains(strings.Join(got.Assumptions, ""), "next/shop.yaml are left out") {
		t.Errorf("got %+v, assuming %q", got.Applications, got.Assumptions)
	}
}

// BenchmarkReadARepository reads 5,000 files: 500 applications, each a base of seven files and an overlay with a patch.
func BenchmarkReadARepository(b *testing.B) {
	var archive strings.Builder
	archive.WriteString(base)
	for i := range 500 {
		object := func(version, kind, rest string) string {
			return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: app%d\n%s\n", version, kind, i, rest)
		}
		pod := "spec:\n  template:\n    spec:\n      containers:\n      - name: a\n        env:\n" + strings.Repeat("        - name: SETTING\n          value: some text\n", 20)
		for name, text := range map[string]string{
			"base/kustomization": "resources: [a.yaml, b.yaml, c.yaml, d.yaml, e.yaml, f.yaml, g.yaml]\n", "base/a": object("apps/v1", "Deployment", pod),
			"base/b": object("v1", "Service", "spec: {}"), "base/c": object("v1", "ConfigMap", "data: {a: b}"), "base/d": object("v1", "ServiceAccount", ""),
			"base/e": object("policy/v1", "PodDisruptionBudget", "spec: {maxUnavailable: 1}"), "base/f": object("v1", "Secret", ""), "base/g": object("a.example/v1", "Monitor", ""),
			"prod/kustomization": "{resources: [../base], namespace: shop, patches: [{path: p.yaml}]}\n", "prod/p": object("apps/v1", "Deployment", "spec: {replicas: 2}"),
		} {
			fmt.Fprintf(&archive, "-- apps/%d/%s.yaml --\n%s", i, name, text)
		}
	}
	unpack(b, archive.String())
	for b.Loop() {
		if found, err := install.ReadAll(install.Input{Paths: []string{"."}, Applications: true}); err != nil || len(found.Installs[0].Applications) != 500 {
			b.Fatalf("%.300v", err)
		}
	}
}
