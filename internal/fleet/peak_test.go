package fleet

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPeakIsNeverPassed(t *testing.T) {
	for seed := range uint64(200) {
		body := randomFleet(rand.New(rand.NewPCG(seed, 0)))
		s := parse(t, body)
		simulate(t, Config{Scenario: s, Seed: seed}, time.Second, func(w *world) {
			stop := w.StartChurn()
			for _, step := range s.Steps {
				_ = w.step(step) // A second update, or a reboot of what has gone, is refused.
			}
			time.Sleep(5 * time.Minute)
			stop()
			synctest.Wait()
			if bound := Peak(s, false); w.peak > bound {
				t.Errorf("%d machines ran at once, and Peak is %d, in\n%s", w.peak, bound, body)
			}
		})
	}
}

func randomFleet(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	kind := pick("type: managed", "capacityRebalance: true", "terminateHook: {timeout: 40s}", "launchHook: {timeout: 40s}", "joinDelay: 9s")
	body := fmt.Sprintf("nodeGroups: [{name: a, count: 4, gracefulShutdown: %s, %s}]\n", pick("true", "false", "false"), kind)
	body += pick("", "", "churn: {groups: [a], launchEvery: 9s, removeEvery: 9s}\n", "churn: {groups: [a], interruptEvery: 20s}\n")
	steps := []string{
		"spotInterruption: {node: NODE}", "spotInterruption: {node: NODE, deadline: 5s}", "rebalanceRecommendation: {node: NODE}",
		"stateChange: {node: NODE, state: shutting-down}", "scaleIn: {node: NODE}", "reboot: {node: NODE}", "scaleOut: {group: a}", "wait: 10s",
		"scheduledMaintenance: {node: NODE, notBefore: 9s}", "updateGroup: {group: a, instanceType: m6i.large}",
	}
	body += "steps:\n"
	for range 1 + random.IntN(5) {
		body += "  - " + strings.ReplaceAll(pick(steps...), "NODE", pick("a-0", "a-1", "a-2", "a-3")) + "\n"
	}
	return body
}

func TestPeak(t *testing.T) {
	const pool = "karpenter: {resources: [{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: pool}, spec: {%s}}]}\n"
	const web = "workloads: [{name: web, replicas: 5}]\n"
	for _, c := range []struct {
		body string
		want int
	}{
		{"nodeGroups: [{name: a, count: 2, gracefulShutdown: false}, {name: far, joins: never}]\nsteps: [{spotInterruption: {group: a}}]", 3},
		{"nodeGroups: [{name: a, count: 3, gracefulShutdown: true}]\nsteps: [{spotInterruption: {group: a, pick: 2}}]", 6},
		{"nodeGroups: [{name: a, count: 2, gracefulShutdown: true}]\nsteps: [{cordon: {group: a, as: x-1}}, {spotInterruption: {node: x-1}}]", 5},
		{web + fmt.Sprintf(pool, ""), 11},
		{web + fmt.Sprintf(pool, "limits: {resources: {cpu: 5}}"), 5},
		{web + fmt.Sprintf(pool, "limits: {resources: {cpu: 5}}, ttlSecondsUntilExpired: 30"), 7},
		{web + fmt.Sprintf(pool, "") + "churn: {groups: [pool], interruptEvery: 5s}\nsteps: [{wait: 1s}]", unbounded},
		{web + "nodeGroups: [{name: f, type: fargate, namespaces: [default, kube-system]}]", 6},
	} {
		if got := Peak(parse(t, c.body), true); got != c.want {
			t.Errorf("Peak is %d, want %d, for\n%s", got, c.want, c.body)
		}
	}
}
