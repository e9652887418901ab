package audit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/audit"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/reports"
)

// secret matches every webhook address, key, role and queue in the samples.
var secret = regexp.MustCompile(`SECRET[-/]|111122223333|hooks\.example`)

// runCheck runs the real command, and searches both streams and all that it saves for secrets.
func runCheck(t *testing.T, args string) (answer audit.Answer, stdout string) {
	t.Helper()
	dir := t.TempDir()
	var out, progress bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testbin.Path(t), append(strings.Fields("check "+args), "--out", dir)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "../install/testdata", &out, &progress
	ended := cmd.Run()
	saved, err := os.ReadFile(filepath.Join(dir, audit.FileName))
	if err != nil || json.Unmarshal(saved, &answer) != nil || answer.Exit != cmd.ProcessState.ExitCode() {
		t.Fatalf("%v, %v\n%s%s", ended, err, &progress, &out)
	}
	if report, err := reports.ReadFile(filepath.Join(dir, reports.FileName)); err != nil || report.ExitCode() != answer.Exit {
		t.Errorf("report.json disagrees with exit code %d: %v", answer.Exit, err)
	}
	texts := map[string][]byte{"stdout": out.Bytes(), "stderr": progress.Bytes()}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			texts[path], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range texts {
		if leak := secret.Find(text); leak != nil {
			t.Errorf("%s holds %s", name, leak)
		}
	}
	return answer, out.String()
}

// table gives a letter to each cell: Drained, Cordoned, EKS, Karpenter, Not handled, too Late.
func table(answer audit.Answer) string {
	letters := map[audit.Outcome]string{
		"": "-", audit.Drained: "D", audit.Cordoned: "C", audit.ByEKS: "E", audit.ByKarpenter: "K", audit.NotHandled: "N", audit.NoVerdict: "?",
		audit.TooLate: "L",
	}
	var rows []string
	for _, row := range answer.Groups {
		text := row.Name + ":"
		for _, kind := range []string{"spotInterruption", "rebalanceRecommendation", "scheduledMaintenance", "termination", "stateChange"} {
			text += letters[row.Cells[kind].Outcome]
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, " ")
}

func TestCheck(t *testing.T) {
	if testing.Short() {
		t.Skip("starts clusters")
	}
	for _, c := range []struct {
		args, table string
		// errors holds each as rule@line, and says a part of what is printed.
		errors, says string
	}{
		{"good/plan.json", "spot:DCDD- on-demand:--NN-", "", "landed on spot-0 (spot)."},
		{"good/manifests.yaml", "spot:DCDD- on-demand:--NN-", "", "landed on spot-0 (spot)."},
		{"fleet/cdk.out", "jobs:EENEL Workers:DNNDL", "", `detail-type "AWS Health Event"`},
		{"fleet/plan.json", "system:--NEL steady:--DNL workers:DDDDL", "", "landed on steady-spare-0"},
		{"fleet/defaults.yaml --set enableRebalanceMonitoring=true,nodeTerminationGracePeriod=60", "spot:CCDD- on-demand:--DD-", "spot-not-drained@0", "recommendation that comes with the notice"},
		{"bad/values.yaml", "spot:DNDD- on-demand:--DD-", "grace-cut-short@2 killed-within-grace@3", "was given 5s"},
		{"bad/application.yaml", "spot:CCCCL on-demand:--CCL", "no-queue@15 spot-not-drained@13 string-false@15", "cordonOnly is on"},
		{"bad/helmrelease.yaml", "spot:NNNNL on-demand:--NNL", "crash@2 dead-key@15 spot-not-drained@2", "error parsing annotations"},
		{"bad/manifests.yaml", "spot:CCCCL on-demand:--CCL", "spot-not-drained@34", "forbids the handler's calls"},
		{"bad/plan.json", "system:--NEL steady:--DNL workers:NNNNL", "grace-outlasts-node@24 spot-not-drained@131", "lack the tag"},
		{
			"bad/stack.template.json --handler v1.25.6", "Base:--DN- Batch:DNDN-", "flat-key@78",
			"on-demand nodes: base-0 (group Base). [flat-key]\n  fix: Nest it:\n         nodeSelector:\n           lifecycle: Ec2Spot\n",
		},
		{"fleet/queue-values.yaml fleet/nodepools.yaml fleet/provisioner.yaml", "general:DDD-L batch:NNN-L", "spot-not-drained@13", "pool's node class"},
		{"fleet/queue-values.yaml fleet/nodepools.yaml fleet/provisioner.yaml fleet/karpenter-values.yaml", "general:KDK-L batch:KNK-L", "", "Both Karpenter and the handler drain group general."},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			answer, stdout := runCheck(t, c.args)
			var errors []string
			for _, f := range answer.Findings {
				if f.Severity == install.Error {
					errors = append(errors, fmt.Sprintf("%s@%d", f.Rule, f.Line))
				}
			}
			slices.Sort(errors)
			if table(answer) != c.table || strings.Join(errors, " ") != c.errors || answer.Exit != min(len(errors), 1) || !strings.Contains(stdout, c.says) {
				t.Errorf("got %s with %v and exit code %d; want %s with [%s], and %q in\n%s", table(answer), errors, answer.Exit, c.table, c.errors, c.says, stdout)
			}
		})
	}
}
