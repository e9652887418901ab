package audit

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/fleet"
	"github.com/drainlab/drainlab/internal/install"
)

// subjectOf prepares files, each a path under testdata or else a file's text.
func subjectOf(t *testing.T, files ...string) (*subject, error) {
	t.Helper()
	var paths []string
	for i, file := range files {
		path := filepath.Join("../install/testdata", file)
		if strings.Contains(file, ":") {
			path = filepath.Join(t.TempDir(), fmt.Sprint(i, ".yaml"))
			if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		paths = append(paths, path)
	}
	found, err := install.Read(install.Input{Paths: paths})
	if err != nil {
		t.Fatal(err)
	}
	return newBench(suite.Config{}).prepare(t.Context(), found)
}

func (s *subject) scenarios() (all []*scenario.Scenario) {
	for _, t := range s.trials {
		all = append(all, t.scenario)
	}
	return all
}

func mustPrepare(t *testing.T, files ...string) *subject {
	t.Helper()
	s, err := subjectOf(t, files...)
	if err != nil {
		t.Fatal(err)
	}
	for _, written := range s.scenarios() {
		if problems := fleet.Validate(written); problems != nil {
			t.Fatal(problems)
		}
	}
	return s
}

// The same scenarios give the same table, so TestCheck need run only one of these.
func TestEveryFormatGivesTheSameScenarios(t *testing.T) {
	texts := func(file string) (all []byte) {
		for _, written := range mustPrepare(t, "good/"+file).scenarios() {
			written.Description = ""
			all = append(all, scenario.Marshal(written)...)
		}
		return all
	}
	want := texts("plan.json")
	for _, file := range []string{"values.yaml", "application.yaml", "applicationset.yaml", "helmrelease.yaml", "stack.template.json"} {
		if got := texts(file); len(got) == 0 || !bytes.Equal(got, want) {
			t.Errorf("%s gives\n%s\nand not\n%s", file, got, want)
		}
	}
}

func TestLint(t *testing.T) {
	const queue = "enableSqsTerminationDraining: true\nqueueURL: q\n"
	for values, want := range map[string]string{
		`cordonOnly: "false"`:                  "",
		`emitKubernetesEvents: "false"`:        "",
		`enableProbesServer: "false"`:          "error string-false",
		`serviceAccount: {create: "false"}`:    "error string-false",
		`serviceAccount.create: false`:         "error flat-key",
		`serviceAccount: {craete: false}`:      "warning unknown-key",
		`gracePeriod: 45`:                      "error dead-key",
		`enableSQSTerminationDraining: true`:   "error dead-key",
		`{dryRun: false, taintEffect: Forked}`: "warning unknown-key",
		`managedAsgTag: mine`:                  "warning other-mode",
		`deleteLocalData: false`:               "warning local-data",

		`{nodeSelector: {a: b}, linuxNodeSelector: {c: d}}`:                   "warning overridden",
		`{cordonOnly: true, extraEnv: [{name: CORDON_ONLY, value: "false"}]}`: "error dead-key",

		queue + "managedAsgTag: mine":                   "error dead-key",
		queue + "managedAsgTag: mine\nmanagedTag: mine": "",
		queue + "checkTagBeforeDraining: false":         "",
		queue + "enableSpotInterruptionDraining: false": "warning other-mode",
		queue + "daemonsetNodeSelector: {a: b}":         "warning other-mode",
		"enableSqsTerminationDraining: true":            "error no-queue",
	} {
		var got []string
		for _, f := range mustPrepare(t, values).lint(nil) {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s gives %v, not %q", values, got, want)
		}
	}
}

func TestACopyOfTheDefaultsIsClean(t *testing.T) {
	for _, file := range mustPrepare(t, "good/values.yaml").Build.Chart().Raw {
		if file.Name != "values.yaml" {
			continue
		}
		fork := "resources: {limits: {cpu: 0.1}}\nreplicas: 2\npodDisruptionBudget: {maxUnavailable: 1}\nenablePrometheusServer: true\nserviceMonitor: {create: true}\n"
		for _, s := range []*subject{mustPrepare(t, string(file.Data)), mustPrepare(t, string(file.Data), "fleet/queue-values.yaml", fork)} {
			if found := s.lint(nil); found != nil {
				t.Errorf("in %s mode: %+v", s.Mode, found)
			}
		}
		return
	}
	t.Fatal("the chart has no values.yaml")
}

func TestAFlatKeyIsNestedOnlyAsFarAsItsLabel(t *testing.T) {
	found := mustPrepare(t, "nodeSelector.karpenter.sh/capacity-type: spot").lint(nil)
	if len(found) != 1 || found[0].Fix != "Nest it:\nnodeSelector:\n  karpenter.sh/capacity-type: spot" {
		t.Errorf("got %+v", found)
	}
}

func TestWhichNodesTheHandlerSelects(t *testing.T) {
	requires := func(expression string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [matchExpressions: [" + expression + "]]}}}"
	}
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{"dryRun: false"}, "spot on-demand"},
		{[]string{"nodeSelector: {eks.amazonaws.com/capacityType: ON_DEMAND}"}, "on-demand"},
		{[]string{requires("{key: life, operator: In, values: [normal, Ec2Spot]}, {key: size, operator: Gt, values: ['4']}")}, "spot"},
		{[]string{requires("{key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}")}, "on-demand"},
		{[]string{"nodeSelector: {team: web}", "fleet/nodepools.yaml", "fleet/provisioner.yaml"}, "general"},
		// The pool may launch arm64 too.
		{[]string{"nodeSelector: {kubernetes.io/arch: amd64}", "fleet/nodepools.yaml", "fleet/provisioner.yaml"}, "batch"},
	} {
		var selected []string
		s := mustPrepare(t, c.files...)
		for _, g := range s.groups {
			if s.selects(g.Labels) {
				selected = append(selected, g.Name)
			}
		}
		if strings.Join(selected, " ") != c.want {
			t.Errorf("%v selects %v, not %s", c.files, selected, c.want)
		}
	}
}

func TestManyGroupsShareAFewNodes(t *testing.T) {
	var pools strings.Builder
	for i := range 200 {
		fmt.Fprintf(&pools, "---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: pool-%d}, spec: {template: {metadata: {labels: {team: t%d}}}}}\n", i, i)
	}
	s := mustPrepare(t, "nodeSelector: {team: t7}", pools.String())
	if tested := s.tested(); len(s.groups) != 200 || len(tested) != 2 || !slices.ContainsFunc(tested, func(g *group) bool { return g.Name == "pool-7" }) {
		t.Errorf("%d groups have %d nodes", len(s.groups), len(tested))
	}
}

func TestProblemsPointAtTheUsersFile(t *testing.T) {
	const unknownLabels = `{format_version: "1", planned_values: {root_module: {resources: [{address: a.b, type: aws_autoscaling_group, name: b, values: {}}]}}}`
	for want, files := range map[string][]string{
		"0.yaml:2:1: Kubernetes would refuse": {"dryRun: false\nnodeSelector: {karpenter: {sh/capacity-type: spot}}"},
		"0.yaml:1:1: a.b: the labels of b":    {unknownLabels, "nodeSelector: {a: b}"},
	} {
		if _, err := subjectOf(t, files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
}
