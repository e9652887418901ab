package htmlreport

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/reports"
)

func (t timeline) lane(name string) *lane {
	for _, l := range slices.Concat(t.Groups...) {
		if l.Name == name {
			return l
		}
	}
	return &lane{}
}

func (l *lane) story() string {
	var parts []string
	for _, m := range l.Marks {
		parts = append(parts, fmt.Sprintf("%v %s: %s", time.Duration(m.At), m.By, m.Label))
	}
	return strings.Join(parts, "; ")
}

func want(t *testing.T, what string, got any, expected string) {
	t.Helper()
	if fmt.Sprint(got) != expected {
		t.Errorf("%s:\n got %v\nwant %s", what, got, expected)
	}
}

func TestLanesTellWhoDidWhat(t *testing.T) {
	events := spotFleet(1, 2)
	drawn := condense(nil, events, run{Result: killedResult("kill", events)}, roomy)
	want(t, "node", drawn.lane("spot-0").story(), "0s cloud: Spot notice; 1s handler: Cordoned; 2m0s cloud: Deadline; 2m0s cloud: Instance died")
	want(t, "graceful pod", drawn.lane("web-0-0").story(), "2s handler: Evicted, 30s grace; 2.1s kubernetes: SIGTERM; 5s pod: Exited; 6s kubernetes: Gone")
	killed := drawn.lane("web-0-1")
	want(t, "killed pod", killed.story(), "2s handler: Evicted, 30s grace; 2.1s kubernetes: SIGTERM; 45s kubernetes: Killed (SIGKILL); 46s kubernetes: Gone")
	want(t, "its states", killed.Bars, "[{-7000000000 waiting} {-5000000000 running} {2000000000 leaving} {45000000000 gone}]")
	want(t, "its pin", killed.Pins, "[{45000000000 0}]")
	want(t, "log", drawn.Log, "[{1900000000 spot-0 INF evicting pod default/web-0-0 true} {1900000000 spot-0 INF evicting pod default/web-0-1 false}]")
	want(t, "left out", drawn.LeftOut, "[]")
}

func TestHooksRefusalsAndDeaths(t *testing.T) {
	hook := history.Event{Kind: history.Notice, Node: "a", Notice: "n1", Name: history.Termination, Span: 30 * time.Second, Attrs: map[string]string{"hook": "h"}}
	refused := history.Event{At: 2 * time.Second, Kind: history.EvictionRefused, By: history.Handler, Node: "a", Pod: "web", Status: 429}
	events := []history.Event{
		{Kind: history.PodPlaced, Node: "a", Pod: "web"}, hook, refused, refused, refused,
		{At: 20 * time.Second, Kind: history.Heartbeat, By: history.Handler, Node: "a", Notice: "n1"},
	}
	const began = "0s cloud: Termination notice, hook waits; 20s handler: Heartbeat; "
	want(t, "a heartbeat moves the deadline", condense(nil, events, run{}, roomy).lane("a").story(), began+"50s cloud: Hook's deadline")

	drawn := condense(nil, append(events,
		history.Event{At: 40 * time.Second, Kind: history.HookTimedOut, Node: "a", Notice: "n1"},
		history.Event{At: 41 * time.Second, Kind: history.PoweredOff, Node: "a"},
	), run{}, roomy)
	want(t, "a timeout replaces it", drawn.lane("a").story(), began+"40s cloud: Hook timed out; 41s cloud: Instance died")
	want(t, "pod", drawn.lane("web").story(), "0s kubernetes: Placed; 2s handler: Eviction refused by its budget ×3; 41s cloud: Died with its instance")
}

func TestALargeFleetKeepsTheFailureAndCountsTheRest(t *testing.T) {
	events := spotFleet(1000, 12)
	drawn := condense(nil, events, run{Result: killedResult("kill", events)}, roomy)
	first := drawn.Groups[2]
	want(t, "first node and pod", []any{first[0].Name, first[2].Name, len(first[2].Pins)}, "[spot-999 web-999-11 1]")
	want(t, "evictions", drawn.lane("evictions").Note, "12,000 on all nodes")
	want(t, "left out", strings.Join(drawn.LeftOut, "; "),
		"980 of 1,000 nodes (failing, harmed and slow ones are drawn first); 40 pods of the nodes that are drawn; 11,988 log lines")
}

func TestAnyHistoryStaysWithinLimitsAndPinsEveryFinding(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		name := func(prefix string, n int) string {
			return strings.TrimSuffix(fmt.Sprint(prefix, random.IntN(n)), prefix+"0")
		}
		events := make([]history.Event, 1+random.IntN(3000))
		for i := range events {
			events[i] = history.Event{
				At: time.Duration(random.IntN(20)) * time.Duration(random.IntN(1e9)), Kind: history.Kinds[random.IntN(len(history.Kinds))].Kind,
				Node: name("node", 10), Pod: name("pod", 60), Notice: name("n", 3), Span: time.Duration(random.IntN(3)) * time.Second,
			}
		}
		result := reports.Result{Verdict: check.Fail, ReadyAt: time.Duration(random.IntN(25)) * time.Second}
		for range 1 + random.IntN(10) {
			e := events[random.IntN(len(events))]
			result.Checks = append(result.Checks, check.Result{Verdict: check.Fail, Node: e.Node, At: e.At, Evidence: []history.Event{e}})
		}
		drawn := condense(nil, inOrder(events), run{Result: result}, tight)
		const actors = 8
		pins := 0
		for _, lanes := range drawn.Groups {
			for _, l := range lanes {
				if len(l.Marks) > tight.marks || len(l.Ticks) > actors*(tight.ticks+1) || len(l.Bars) > 2*tight.ticks || len(lanes) > tight.pods+2 {
					t.Fatalf("seed %d: lane %s, one of %d, has %d marks, %d ticks and %d bars", seed, l.Name, len(lanes), len(l.Marks), len(l.Ticks), len(l.Bars))
				}
				for _, p := range l.Pins {
					if pins++; p.At < drawn.From || p.At > drawn.To {
						t.Fatalf("seed %d: a finding lies outside the timeline", seed)
					}
				}
			}
		}
		if pins != len(result.Checks) || len(drawn.Groups) > tight.nodes+2 || len(drawn.Log) > tight.logLines {
			t.Fatalf("seed %d: %d pins for %d findings, %d groups, %d log lines", seed, pins, len(result.Checks), len(drawn.Groups), len(drawn.Log))
		}
	}
}

func TestThePageSaysWhyATimelineIsMissing(t *testing.T) {
	report := &reports.Report{}
	for i := range drawnRuns + 1 {
		report.Results = append(report.Results, reports.Result{Name: fmt.Sprint("run", i), Verdict: check.Pass, Folder: fmt.Sprint("run", i)})
	}
	folder := folderOf(t, report, nil)
	delete(folder, "run0/history.jsonl")
	folder["run1/history.jsonl"] = &fstest.MapFile{Data: []byte("rubbish")}
	page := pageOf(t, report, folder)
	for _, text := range []string{"open run0/history.jsonl", "run1/history.jsonl:1: not a drainlab history", "the history is empty", "since a page draws 400"} {
		if !strings.Contains(page, text) {
			t.Errorf("the page does not say %q", text)
		}
	}
}

func TestLatenciesArePooledByCheckAndMode(t *testing.T) {
	result := func(name, mode string, latencies ...float64) reports.Result {
		return reports.Result{Name: name, Mode: mode, Checks: []check.Result{{Name: "drained", Latencies: latencies}, {Name: "noCrash"}}}
	}
	pooled, apart := distributions([]reports.Result{result("a", "imds", 30), result("a", "imds", 1.5), result("b", "imds", 1), result("b", "queue", 0)})
	want(t, "pooled", []any{len(pooled), pooled[0].subject, pooled[0].Samples, pooled[0].Slowest.Run.Name, pooled[1].subject}, "[2 { drained imds} [1 1.5 30] a { drained queue}]")
	want(t, "apart", []any{len(apart), apart[0].subject, apart[0].Samples}, "[1 {a drained imds} [1.5 30]]")
	want(t, "p50 and p90", []float64{pooled[0].Percentile(50), pooled[0].Percentile(90)}, "[1.5 30]")
	want(t, "bins", [][]bin{pooled[0].Bins(), pooled[1].Bins()}, "[[{1 20 2} {29 10 1}] [{0 20 1}]]")
}

// BenchmarkWrite includes parsing the histories. Time for each event stays level if the whole is linear.
func BenchmarkWrite(b *testing.B) {
	for _, size := range []struct{ runs, nodes, pods int }{{1, 1000, 10}, {1, 1000, 100}, {200, 50, 10}} {
		events := spotFleet(size.nodes, size.pods)
		report := &reports.Report{}
		for i := range size.runs {
			report.Results = append(report.Results, killedResult(fmt.Sprint("run", i), events))
		}
		folder, total := folderOf(b, report, events), size.runs*len(events)
		b.Run(fmt.Sprintf("runs=%d/events=%d", size.runs, total), func(b *testing.B) {
			before := cpuTime(b)
			for b.Loop() {
				if err := Write(io.Discard, report, folder); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N*total), "cpu-ns/event")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
