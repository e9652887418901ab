package fleet

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const churning = `
nodeGroups: [{name: a, count: 5, joinDelay: 0s, healthCheckDelay: 7s}, {name: b, count: 5, joinDelay: 0s, capacityRebalance: true}, {name: calm}]
churn: {groups: [a, b], launchEvery: 20s, removeEvery: 30s, interruptEvery: 10s, deadline: 15s}
steps: [{wait: 1s}]
`

// victims runs churn for five minutes, and lists the nodes that it chose.
func victims(t *testing.T, seed uint64, bootTime time.Duration) (chosen []string) {
	simulate(t, Config{Scenario: parse(t, churning), Seed: seed}, bootTime, func(w *world) {
		stop := w.StartChurn()
		time.Sleep(5 * time.Minute)
		stop()
		for _, e := range slices.Concat(w.events(history.Notice, history.SpotInterruption), w.events(history.Notice, history.Termination)) {
			chosen = append(chosen, e.Node)
		}
		chosen = slices.Compact(slices.Sorted(slices.Values(chosen)))
		time.Sleep(time.Hour)
		w.wantCount(len(chosen), history.PoweredOff)
		w.wantCount(0, history.Notice, "calm-0")
		w.wantCount(0, history.HarnessError)
	})
	return chosen
}

func TestSeedDecidesChurnWhateverTheSpeed(t *testing.T) {
	var previous []string
	for seed := range uint64(8) {
		quick, slow := victims(t, seed, 0), victims(t, seed, 4*time.Second)
		// A victim that was still booting when the churn stopped is spared.
		const stillBooting = 3
		if len(slow) < max(15, len(quick)-stillBooting) || slices.ContainsFunc(slow, func(v string) bool { return !slices.Contains(quick, v) }) {
			t.Errorf("seed %d chose\n%v with quick boots, and\n%v with slow ones", seed, quick, slow)
		}
		if slices.Equal(quick, previous) {
			t.Errorf("seeds %d and %d made the same choices", seed-1, seed)
		}
		previous = quick
	}
}

func TestLongChurnLeavesOneGoroutineForEachLiveMachine(t *testing.T) {
	s := parse(t, `
nodeGroups:
  - {name: a, count: 5, gracefulShutdown: true, terminateHook: {timeout: 30s}}
  - {name: b, count: 5, capacityRebalance: true, launchHook: {timeout: 30s, defaultResult: CONTINUE}}
  - {name: c, count: 5, type: managed}
churn: {groups: [a, b, c], launchEvery: 10s, removeEvery: 15s, interruptEvery: 5s, deadline: 15s, rebalanceNewAfter: 2m}
steps: [{wait: 1s}]
`)
	simulate(t, Config{Scenario: s, Seed: 1}, time.Second, func(w *world) {
		others := func() int {
			time.Sleep(time.Hour + time.Second/2)
			live := slices.DeleteFunc(w.config.Cloud.Instances(), func(i cloud.Instance) bool { return i.State != cloud.Running })
			return runtime.NumGoroutine() - len(live)
		}
		before := others()
		stop := w.StartChurn()
		time.Sleep(20 * time.Minute)
		stop()
		// The runtime starts a few of its own.
		const slack = 5
		if after, ended := others(), len(w.events(history.PoweredOff)); after > before+slack || ended < 200 {
			t.Errorf("after %d machines ended, there are %d other goroutines, up from %d", ended, after, before)
		}
		w.wantCount(0, history.HarnessError)
	})
}

func TestChurnKeepsItsStatedRates(t *testing.T) {
	const period = 24 * time.Hour
	counts := map[churnKind]float64{}
	for act := range planChurn(parse(t, churning), 1) {
		if act.at > period {
			break
		}
		counts[act.kind]++
	}
	for kind, mean := range map[churnKind]time.Duration{churnLaunch: 20 * time.Second, churnRemove: 30 * time.Second, churnInterrupt: 10 * time.Second} {
		if want := float64(period / mean); math.Abs(counts[kind]-want) > 0.05*want {
			t.Errorf("one in %s came %v times, want about %v", mean, counts[kind], want)
		}
	}
}

func TestOnlyNewcomersAreRecommendedToRebalance(t *testing.T) {
	s := parse(t, "nodeGroups: [{name: a, joinDelay: 0s}]\nchurn: {groups: [a], rebalanceNewAfter: 7s}\nsteps: [{scaleOut: {group: a}}]")
	simulate(t, Config{Scenario: s}, 0, func(w *world) {
		time.Sleep(time.Second)
		defer w.StartChurn()()
		if err := w.step(s.Steps[0]); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Minute)
		w.wantAt(8*time.Second, history.Notice, "a-1", history.RebalanceRecommendation)
		w.wantCount(1, history.Notice, history.RebalanceRecommendation)
	})
}
