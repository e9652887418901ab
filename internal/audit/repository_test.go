package audit_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/repofile"
)

func folderOf(t *testing.T, archive string) string {
	if testing.Short() {
		t.Skip("starts clusters")
	}
	t.Parallel()
	folder := t.TempDir()
	unpack(t, folder, archive)
	return folder
}

func TestWhoDrainsWithNoHandler(t *testing.T) {
	const auto = "-- auto.yaml --\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: auto}, spec: {template: {spec: {nodeClassRef: {group: eks.amazonaws.com, name: default}}}}}\n"
	folder := folderOf(t, "-- values.yaml --\ntaintNode: true\n"+auto+pool("")+karpenter+
		eksctl("managedNodeGroups: [{name: m, spot: true}], nodeGroups: [{name: g, instancesDistribution: {onDemandPercentageAboveBaseCapacity: 0}}]"))
	answer, stdout := runCheck(t, folder+" --without-handler")
	if got, want := table(*answer.WithoutHandler), "g:NNNN- m:EENE- auto:KNK-- p:KNK--"; got != want || answer.Exit != 0 {
		t.Errorf("got %s and exit code %d, want %s", got, answer.Exit, want)
	}
	if want := "lose these drains: g on a spot notice and scheduled maintenance; m on scheduled maintenance."; !strings.Contains(stdout, want) {
		t.Errorf("no %q in\n%s", want, stdout)
	}
}

func TestPatchesToTheChartsOutputAreTested(t *testing.T) {
	const patches = "patches: [{patch: '{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: nth-aws-node-termination-handler, namespace: kube-system}, " +
		"spec: {template: {spec: {containers: [{name: aws-node-termination-handler, env: [{name: CORDON_ONLY, value: \"true\"}]}]}}}}'}]"
	answer, stdout := runCheck(t, folderOf(t, "-- a/kustomization.yaml --\nhelmCharts: [{name: aws-node-termination-handler, releaseName: nth}]\n"+patches+"\n"+
		"-- b/release.yaml --\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: nth}\nspec:\n"+
		"  chart: {spec: {chart: aws-node-termination-handler}}\n  postRenderers: [{kustomize: {"+patches+"}}]\n"))
	for _, place := range []string{"a/kustomization.yaml:2", "b/release.yaml:6"} {
		if !regexp.MustCompile(place+": error: .*CORDON_ONLY is on").MatchString(stdout) || answer.Exit != 1 {
			t.Errorf("no error at %s in\n%s", place, stdout)
		}
	}
}

func TestWaiversAndStrict(t *testing.T) {
	folder := folderOf(t, "-- nth/values.yaml --\nenableSpotInterruptionDraining: false\n-- other/a.yaml --\n")
	const spot = "- {rule: spot-not-drained, file: nth, about: group spot, reason: batch only}\n"
	const rest = "- {rule: not-covered, reason: by choice}\n- {rule: downtime, file: other, reason: not checked this time}\n"
	for _, c := range []struct {
		waivers, flags string
		exit           int
		says           string
	}{
		{spot, "", 0, "waived: Nothing drains group spot on a spot notice: enableSpotInterruptionDraining is off. Reason: batch only"},
		{spot, "--strict", 1, "Warnings count as errors"},
		{strings.Replace(spot, "group spot", "group other", 1), "", 1, ".drainlab.yaml:2: warning: No finding matches this waiver"},
		{spot + rest + "- {rule: crash, reason: mended since}\n", "--strict", 1, "[stale-waiver]\n  fix: Remove it."},
		{spot + rest, "--strict", 0, "0 errors, 0 warnings, 2 waived"},
	} {
		if err := os.WriteFile(filepath.Join(folder, repofile.Name), []byte("waivers:\n"+c.waivers), 0o600); err != nil {
			t.Fatal(err)
		}
		answer, stdout := runCheck(t, folder+"/nth --waivers "+filepath.Join(folder, repofile.Name)+" "+c.flags)
		if answer.Exit != c.exit || !strings.Contains(stdout, c.says) {
			t.Errorf("%s%s gives exit code %d, want %d and %q in\n%s", c.waivers, c.flags, answer.Exit, c.exit, c.says, stdout)
		}
	}
}
