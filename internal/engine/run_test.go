package engine_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/testbin"
)

// report is report.json as an outside script would read it.
type report struct {
	Results []struct {
		Name, Mode string
		Verdict    check.Verdict
		Checks     []check.Result
	}
}

// run plays scenarios with the real handler: on the local cluster, or on DRAINLAB_TEST_CLUSTER.
func run(t *testing.T, wantExit int, args ...string) report {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	command := exec.Command(testbin.Path(t), append([]string{"run", "--out", out, "--cluster", cmp.Or(os.Getenv("DRAINLAB_TEST_CLUSTER"), "local")}, args...)...)
	output, _ := command.CombinedOutput()
	t.Logf("%s", output)
	if got := command.ProcessState.ExitCode(); got != wantExit {
		t.Errorf("exit code %d, want %d", got, wantExit)
	}
	var written report
	text, err := os.ReadFile(filepath.Join(out, "report.json"))
	if err = cmp.Or(err, json.Unmarshal(text, &written)); err != nil {
		t.Fatal(err)
	}
	return written
}

func TestTheExamplePassesInBothModes(t *testing.T) {
	results := run(t, 0, "spot-drains-only-its-node").Results
	if len(results) != 2 {
		t.Fatalf("got %d runs, want one for each mode", len(results))
	}
	for _, result := range results {
		if result.Verdict != check.Pass {
			t.Errorf("%s mode: %s", result.Mode, result.Verdict)
		}
	}
}

func TestEachCheckFailsForTheRightReason(t *testing.T) {
	// For each scenario, the checks that must fail and what they must say. No other may fail.
	want := map[string]map[string]string{
		"cordon-only":              {"drained": "cordonOnly is on", "evictedGracefully": "when its instance went down", "noPodLost": "when spot-0 went down"},
		"grace-cut-short":          {"evictedGracefully": "5s of its 30s grace period"},
		"budget-allows-nothing":    {"drained": "disruption budget", "evictedGracefully": "disruption budget", "available": "fell to 0"},
		"ignores-sigterm":          {"evictedGracefully": "SIGKILL"},
		"flat-selector":            {"handlerRunsOn": "also runs on steady-0"},
		"selector-matches-nothing": {"cordoned": "still schedulable", "keepsPolling": "no handler pod ever ran"},
		"no-execute-taint":         {"evictedGracefully": "NoExecute", "noBudgetBypass": "budget of web"},
		"crash-at-start":           {"noCrash": "code 1"},
		"dropped-notice":           {"noticesHandled": "was not cordoned", "noEarlyDelete": "not cordoned"},
		"work-and-requests-lost": {
			"noWorkLost": "of its 30s of work: the handler evicted", "requestsLost": "on spot-0 was still sent requests", "available": "was below 1 for 12",
		},
		"wrong-expectations": {
			"cordoned": "late", "untouched": "cordoned spot-0", "notEvicted": "the handler evicted",
			"happens": "never happened", "never": "sigterm happened", "order": "before evicted",
		},
	}
	failing := slices.Collect(maps.Values(want))
	for field := range reflect.TypeFor[scenario.Check]().Fields() {
		verb := field.Tag.Get("yaml")
		isVerb := field.Type.Kind() == reflect.Pointer || field.Type.Kind() == reflect.Slice
		if isVerb && !slices.ContainsFunc(failing, func(checks map[string]string) bool { return checks[verb] != "" }) {
			t.Errorf("no scenario shows %s failing", verb)
		}
	}
	judged := map[string]bool{}
	for _, result := range run(t, 1, "testdata/failing").Results {
		judged[result.Name] = true
		for _, c := range result.Checks {
			reason, mustFail := want[result.Name][c.Name]
			if mustFail != (c.Verdict == check.Fail) || !strings.Contains(c.Message, reason) {
				t.Errorf("%s (%s): %s is %s: %s", result.Name, result.Mode, c.Name, c.Verdict, c.Message)
			}
		}
	}
	if len(judged) != len(want) {
		t.Errorf("judged %v, want %d scenarios", judged, len(want))
	}
}

func TestSeededPodsAreEvictedBudgetedAndReplaced(t *testing.T) {
	if os.Getenv("DRAINLAB_TEST_CLUSTER") == "kind" {
		t.Skip("only the local cluster seeds")
	}
	if verdict := run(t, 0, "testdata/seeded.yaml").Results[0].Verdict; verdict != check.Pass {
		t.Errorf("the verdict is %s", verdict)
	}
}

func TestEveryStepIsPlayed(t *testing.T) {
	t.Parallel()
	const file = "testdata/every-step.yaml"
	s, err := scenario.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[scenario.Step]().Fields() {
		if verb := field.Tag.Get("yaml"); verb != "-" && !slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.Verb() == verb }) {
			t.Errorf("%s lacks %s", file, verb)
		}
	}
	run(t, 0, file)
}

func TestFargateGivesEachPodANode(t *testing.T) {
	t.Parallel()
	run(t, 0, "testdata/fargate.yaml")
}

func TestPoolsFollowTheRealProvider(t *testing.T) {
	t.Parallel()
	run(t, 0, "testdata/pools")
}
