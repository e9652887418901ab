package reports

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCompareVerdicts(t *testing.T) {
	const absent Verdict = ""
	for _, test := range []struct {
		base, candidate Verdict
		want            int
	}{
		{Pass, Pass, 0},
		{Pass, Fail, 1},
		{Pass, KnownDefect, 1},
		{KnownDefect, Fail, 1},
		{Fail, Fail, 0},
		{Fail, Pass, 0},
		{KnownDefect, Pass, 0},
		{Skipped, Skipped, 0},
		{absent, Pass, 0},
		{absent, Fail, 3},
		{Error, Fail, 3},
		{Pass, absent, 3},
		{Pass, Skipped, 3},
		{Pass, Inconclusive, 3},
		{Error, Error, 3},
	} {
		with := func(verdict Verdict) *Report {
			if verdict == absent {
				return reportOf(Pass)
			}
			return reportOf(Pass, verdict)
		}
		comparison := Compare(with(test.base), with(test.candidate))
		text := render(t, comparison.Write)
		if comparison.ExitCode() != test.want || test.base != test.candidate && !strings.Contains(text, "b/imds: ") {
			t.Errorf("%q to %q: exit code %d, want %d\n%s", test.base, test.candidate, comparison.ExitCode(), test.want, text)
		}
	}
	if got := Compare(reportOf(), reportOf()).ExitCode(); got != ExitNoVerdict {
		t.Errorf("comparing nothing exits %d", got)
	}
}

func TestAnOldFailureDoesNotHideANewOne(t *testing.T) {
	worse := failure()
	worse.Checks[0].Verdict = Fail
	got := Compare(&Report{Results: []Result{failure()}}, &Report{Results: []Result{worse}})
	if len(got.Regressions) != 1 || !strings.Contains(got.Regressions[0], "cordoned") {
		t.Errorf("regressions: %q", got.Regressions)
	}
}

// timed makes a report in which a notice waits for the handler's next poll, 2s apart, and then for the
// case's delay. Repeat i has its usual phase, give or take some jitter, which can push it past a poll.
func timed(random *rand.Rand, cases, repeats int, delay func(c int) float64) *Report {
	report := reportOf()
	for c := range cases {
		for repeat := range repeats {
			wait := 2 - math.Mod(2*float64(repeat)*math.Phi+0.05*random.NormFloat64()+2, 2)
			result := resultOf(fmt.Sprint("case-", c), Pass)
			result.Repeat, result.Checks[0].Latencies = repeat, []float64{wait + 0.1*random.Float64() + delay(c)}
			report.Results = append(report.Results, result)
		}
	}
	return report
}

func delayed(seconds float64) func(int) float64 { return func(int) float64 { return seconds } }

func TestLatency(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		cases, repeats := 1+random.IntN(40), 5+random.IntN(8)
		base := timed(random, cases, repeats, delayed(0))
		against := func(delay func(int) float64) Comparison { return Compare(base, timed(random, cases, repeats, delay)) }

		for _, harmless := range []float64{0, 0.3} {
			if got := against(delayed(harmless)); got.ExitCode() != ExitPassed || len(got.Latency.Faster) > 0 {
				t.Fatalf("seed %d: an alarm at +%vs: %+v", seed, harmless, got.Latency)
			}
		}
		if got := against(delayed(2)); got.ExitCode() != ExitFailed || len(got.Latency.Slower) != cases {
			t.Fatalf("seed %d: not all %d cases are slower at +2s: %+v", seed, cases, got.Latency)
		}
		if got := against(delayed(-2)); got.ExitCode() != ExitPassed || len(got.Latency.Faster) != cases {
			t.Fatalf("seed %d: not all %d cases are faster at -2s: %+v", seed, cases, got.Latency)
		}
	}
}

func TestTheRepeatsAskedForAreEnoughForOneSlowCheck(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 2))
		cases := 1 + random.IntN(80)
		firstIsSlow := func(c int) float64 { return map[int]float64{0: 2.2}[c] }
		compare := func(repeats int) Comparison {
			return Compare(timed(random, cases, repeats, delayed(0)), timed(random, cases, repeats, firstIsSlow))
		}
		once := compare(1)
		if text := render(t, once.Write); once.ExitCode() != ExitPassed || !strings.Contains(text, "too few repeats") {
			t.Fatalf("seed %d: one repeat gave:\n%s", seed, text)
		}
		enough := compare(once.Latency.RepeatsNeeded).Latency
		if len(enough.Slower) != 1 || enough.Slower[0].Name != "case-0/imds, drained" || enough.TooFew > 0 {
			t.Fatalf("seed %d: %d cases gave %+v", seed, cases, enough)
		}
	}
}

func TestRankSumAgreesWithCounting(t *testing.T) {
	for n := 1; n <= 6; n++ {
		ways, total := make([]int, n*n+1), 0
		// Each set bit is a place in the order that the candidate takes.
		for order := range uint(1) << (2 * n) {
			if bits.OnesCount(order) != n {
				continue
			}
			contrary := 0
			for place := range 2 * n {
				if order>>place&1 == 0 {
					contrary += bits.OnesCount(order & (1<<place - 1))
				}
			}
			ways[contrary]++
			total++
		}
		atMost := 0
		for contrary, count := range ways {
			atMost += count
			if got, want := rankSumP(n, contrary), float64(atMost)/float64(total); math.Abs(got-want) > 1e-12 {
				t.Errorf("rankSumP(%d, %d) = %v, want %v", n, contrary, got, want)
			}
		}
	}
}

func TestManyRepeatsGetNearlyTheExactTest(t *testing.T) {
	const n = mostExact + 1
	// These span the chances from 0.0003 to a half.
	for contrary := 3700; contrary <= n*n/2; contrary += 200 {
		if got, want := normalRankSumP(n, contrary), rankSumP(n, contrary); math.Abs(got/want-1) > 0.1 {
			t.Errorf("%d contrary pairs give %v, want %v", contrary, got, want)
		}
	}
	random := rand.New(rand.NewPCG(1, 3))
	base := timed(random, 1, 500, delayed(0))
	for delay, want := range map[float64][2]int{0: {0, 0}, 0.7: {1, 0}, -0.7: {0, 1}} {
		if got := Compare(base, timed(random, 1, 500, delayed(delay))).Latency; [2]int{len(got.Slower), len(got.Faster)} != want {
			t.Errorf("at %+vs: %+v", delay, got)
		}
	}
}

func TestTiesCountAgainstAShift(t *testing.T) {
	if got := contraryPairs([]float64{3, 1, 2}, []float64{2, 4, 2}); got != 4 {
		t.Errorf("got %d contrary pairs, want 4", got)
	}
}
