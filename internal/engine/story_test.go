package engine_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/testbin"
)

var stories = flag.Uint64("stories", 16, "how many scenarios TestALongerWaitFailsNoPass makes")

// story writes a scenario with one check, since a second would keep the run going on the first one's behalf.
func story(seed uint64, name, lastStep string) string {
	random := rand.New(rand.NewPCG(seed, 0))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	step := func(node string) string {
		return strings.Replace(oneOf(
			"spotInterruption: {NODE, deadline: 30s}", "rebalanceRecommendation: {NODE}", "scaleIn: {NODE}", "reboot: {NODE}",
			"scheduledMaintenance: {NODE, notBefore: 30s}", "stateChange: {NODE, state: shutting-down, takes: 20s}",
		), "NODE", "node: "+node, 1)
	}
	return fmt.Sprintf(`
version: 1
name: %s
handler: {mode: %s, values: {%s}}
queue: {retention: 60s}
nodeGroups: [{name: a, count: 3, %s}]
workloads: [{name: web, replicas: 2, startOn: [a-0], %s}]
steps: [%s, %s, %s]
expect: [%s]
timeout: 5s
`, name, oneOf("imds", "queue", "none"), oneOf("", "cordonOnly: true", "taintNode: true"),
		oneOf("", "terminateHook: {timeout: 40s}", "capacityRebalance: true", "type: managed, drainTimeout: 40s", "gracefulShutdown: true"),
		oneOf("shutdown: 1s", "shutdown: never", "pdb: {minAvailable: 2}", "pdb: {maxUnavailable: 1}, startup: 20s"),
		step("a-0"), oneOf("wait: 3s", step("a-1")), lastStep,
		oneOf("available: {workload: web, atLeast: 1}", "notEvicted: {workload: web}", "noPodLost: {}", "never: {event: poweredOff, node: a-2}",
			"never: {event: killed}", "never: {event: nodeDeleted, by: anyone}", "never: {event: podNotReady}", "never: {event: hookTimedOut}",
			"never: {event: evicted, by: anyone}", "never: {event: nodeReady, since: {event: ready}}", "never: {event: cordoned, by: anyone}"))
}

func TestALongerWaitFailsNoPass(t *testing.T) {
	t.Parallel()
	dir, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
	for seed := range *stories {
		for name, lastStep := range map[string]string{fmt.Sprint("short-", seed): "wait: 1ms", fmt.Sprint("long-", seed): "wait: 8m"} {
			if err := os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(story(seed, name, lastStep)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	output, _ := exec.Command(testbin.Path(t), "run", "--out", out, dir).CombinedOutput()
	var written report
	if text, _ := os.ReadFile(filepath.Join(out, "report.json")); json.Unmarshal(text, &written) != nil {
		t.Fatalf("no report:\n%s", output)
	}
	own := map[string]check.Result{}
	for _, result := range written.Results {
		own[result.Name] = result.Checks[0]
	}
	verdicts := map[check.Verdict]int{}
	for seed := range *stories {
		short, long := own[fmt.Sprint("short-", seed)], own[fmt.Sprint("long-", seed)]
		verdicts[short.Verdict]++
		if short.Verdict == check.Pass && long.Verdict != check.Pass && !strings.Contains(short.Message, "had no end") {
			t.Errorf("this passed, but after a wait %s:%s", long.Message, story(seed, "story", "wait: 8m"))
		}
	}
	if verdicts[check.Pass] == 0 || verdicts[check.Fail] == 0 {
		t.Errorf("the scenarios must both pass and fail to show anything, but got %v", verdicts)
	}
}
