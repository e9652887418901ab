package check_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	h "github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/nth"
)

func TestExpectations(t *testing.T) {
	const (
		cordoned = "cordoned: {node: a-0, within: 2s}"
		drained  = "drained: {node: a-0, within: 5s}"
		graceful = "evictedGracefully: {workload: web}"
		hook     = "happens: {event: hookCompleted, node: a-0, value: CONTINUE, times: 1, within: 5s}"
	)
	good := faultless()
	death := func(at float64) h.Event { return h.Event{At: sec(at), Kind: h.PoweredOff, Node: "a-0"} }
	refusal := h.Event{At: sec(11.1), Kind: h.EvictionRefused, By: h.Handler, Node: "a-0", Pod: "web-1", Status: 429}
	for _, c := range []struct {
		name, check string
		timeline    timeline
		verdict     check.Verdict
		says        string
	}{
		{"cordon in time", cordoned, good, check.Pass, "after 1.00s"},
		{"cordon late", cordoned, good.move(h.Cordoned, 12.5), check.Fail, "500ms late"},
		{"time counts from publication, not delivery", cordoned, good.move(h.MessageReceived, 12.4).move(h.Cordoned, 12.5), check.Fail, "late"},
		{"notice never fetched", cordoned, good.undrained().without(h.Cordoned, h.MessageReceived), check.Fail, "never fetched"},
		{"another's cordon", cordoned, good.by(h.Cordoned, h.EKS), check.Fail, "EKS"},
		{"cordon undone before the notice", cordoned, good.move(h.Cordoned, 9.1).with(h.Event{At: sec(9.5), Kind: h.Uncordoned, Node: "a-0"}), check.Fail, "schedulable"},
		{"cordon after death", "cordoned: {node: a-0}", good.with(death(10.5)), check.Fail, "went down"},
		{"since another event", "cordoned: {node: a-0, within: 950ms, since: {event: messageReceived}}", good, check.Pass, "0.90s"},
		{"late while starved", cordoned, good.move(h.Cordoned, 12.5).with(h.Event{At: sec(12), Kind: h.Stall, Span: sec(1)}), check.Inconclusive, "starved"},
		{"later than a stall explains", cordoned, good.move(h.Cordoned, 19).with(h.Event{At: sec(12), Kind: h.Stall, Span: sec(1)}), check.Fail, "7s late"},
		{"stall before the notice", cordoned, good.move(h.Cordoned, 12.5).with(h.Event{At: sec(9), Kind: h.Stall, Span: sec(5)}), check.Fail, "late"},

		{"drain in time", drained, good, check.Pass, "after 3.10s"},
		{"drain of a group", "drained: {group: a}", good, check.Pass, "a-0 was drained"},
		{"drain late", drained, good.move(h.PodGone, 15.5), check.Fail, "late"},
		{"drain with no cordon", drained, good.without(h.Cordoned), check.Fail, "schedulable"},
		{"pod left behind", drained, good.undrained(), check.Fail, "never evicted"},
		{"budget in the way", drained, good.undrained().with(refusal), check.Fail, "disruption budget"},
		{"another's drain", drained, good.by(h.Evicted, h.Karpenter), check.Fail, "removed by Karpenter"},
		{"anyone's drain", "drained: {node: a-0, by: anyone}", good.by(h.Evicted, h.Karpenter), check.Pass, "drained"},
		{"drain of a node already cordoned", drained, good.by(h.Cordoned, h.Operator).move(h.Cordoned, 9.5), check.Pass, "3.10s"},
		{"pod collected after death", "drained: {node: a-0}", good.with(death(12)), check.Fail, "went down"},
		{"death just after the pod's exit", drained, good.with(death(13.05)), check.Pass, "3.00s"},
		{"pod arrives in mid-drain", drained, good.with(h.Event{At: sec(12), Kind: h.PodPlaced, Node: "a-0", Pod: "web-2", Workload: "web"}), check.Fail, "web-2"},

		{"graceful", graceful, good, check.Pass, "1 pod"},
		{"grace cut short", graceful, good.edit(h.Evicted, func(e *h.Event) { e.Span = sec(5) }), check.Fail, "5s of its 30s"},
		{"deleted, not evicted", graceful, good.edit(h.Evicted, func(e *h.Event) { e.Kind, e.Name = h.PodDeleted, h.RouteDelete }), check.Fail, "not through the eviction API"},
		{"killed", graceful, good.edit(h.Exited, func(e *h.Event) { e.Kind = h.Killed }), check.Fail, "SIGKILL"},
		{"vanished", graceful, good.without(h.Exited), check.Fail, "vanished"},
		{"died while stopping", graceful, good.with(death(12)), check.Fail, "still shutting down"},
		{"died untouched", graceful, good.undrained().with(death(70)), check.Fail, "never evicted"},
		{"nobody affected", graceful, good.undrained().without(h.Notice), check.Fail, "nothing to judge"},
		{"evicted by another", graceful, good.by(h.Evicted, h.EKS), check.Fail, "by EKS"},

		{"removed over a taint that was gone", graceful, good.edit(h.Evicted, func(e *h.Event) { e.Kind, e.Name, e.By = h.PodDeleted, h.RouteTaint, h.Kubernetes }).
			with(h.Event{At: sec(9), Kind: h.Untainted, By: h.Karpenter, Node: "a-0", Attrs: map[string]string{"effect": "NoExecute"}}), check.Inconclusive, "starved"},

		{"stayed", "notEvicted: {workload: agent}", good, check.Pass, "stayed"},
		{"sent to a dead node", "notEvicted: {workload: web}", good.undrained().with(death(12),
			h.Event{At: sec(13), Kind: h.PodPlaced, Node: "a-0", Pod: "web-2", Workload: "web"},
			h.Event{At: sec(70), Kind: h.PodDeleted, By: h.Kubernetes, Node: "a-0", Pod: "web-2", Workload: "web", Name: h.RouteCollected},
		), check.Pass, "1 went down with a-0"},
		{"started after a reboot", "notEvicted: {workload: web}", good.undrained().with(death(12),
			h.Event{At: sec(20), Kind: h.PodPlaced, Node: "a-0", Pod: "web-2", Workload: "web"},
			h.Event{At: sec(21), Kind: h.PodStarted, Node: "a-0", Pod: "web-2", Workload: "web"},
			h.Event{At: sec(70), Kind: h.PodDeleted, By: h.Kubernetes, Node: "a-0", Pod: "web-2", Workload: "web", Name: h.RouteCollected},
		), check.Fail, "removed pod web-2"},
		{"did not stay", "notEvicted: {workload: web}", good, check.Fail, "evicted pod web-1"},
		{"bystander", "untouched: {node: a-1}", good, check.Pass, "nothing"},
		{"bystander labelled", "untouched: {node: a-1}", good.with(h.Event{At: sec(11), Kind: h.Labelled, By: h.Handler, Node: "a-1", Name: "k"}), check.Fail, "labelled a-1"},
		{"bystander tainted by another", "untouched: {node: a-1}", good.with(h.Event{At: sec(11), Kind: h.Tainted, By: h.Karpenter, Node: "a-1"}), check.Pass, ""},
		{"bystander absent", "untouched: {node: a-1}", good.without(h.NodeJoined), check.Fail, "nothing to judge"},
		{"availability lost", "available: {workload: web, atLeast: 1}", good, check.Fail, "fell to 0"},
		{"availability kept", "available: {workload: web, atLeast: 1}", good.undrained(), check.Pass, "1 ready pod"},
		{"availability dies with the node", "available: {workload: web, atLeast: 1}", good.undrained().with(death(70)), check.Fail, "fell to 0"},
		{"placement in queue mode", "handlerRunsOn: {groups: [a]}", good, check.Skipped, "imds"},
		{"placement incomplete", "handlerRunsOn: {groups: [a]}", good.edit(h.Began, func(e *h.Event) { e.Attrs["mode"] = "imds" }), check.Fail, "does not run on a-0"},

		{"happens once", hook, good, check.Pass, "4s after"},
		{"never happens", hook, good.without(h.HookCompleted), check.Fail, "never happened"},
		{"happens with another value", hook, good.edit(h.HookCompleted, func(e *h.Event) { e.Value = "ABANDON" }), check.Fail, "never happened"},
		{"happens at another's hands", hook, good.by(h.HookCompleted, h.EKS), check.Fail, "never happened"},
		{"happens twice", hook, good.with(h.Event{At: sec(15), Kind: h.HookCompleted, By: h.Handler, Node: "a-0", Value: "CONTINUE"}), check.Fail, "2 times"},
		{"happens on one node of two", "happens: {event: cordoned, nodes: [a-0, a-1]}", good, check.Fail, "a-1"},
		{"happened only before the notice", "happens: {event: podReady, workload: web, within: 5s}", good, check.Fail, "never happened"},
		{"forbidden", "never: {event: evicted}", good, check.Fail, "1 time"},
		{"forbidden until", "never: {event: hookCompleted, until: {event: podGone}}", good, check.Pass, ""},
		{"forbidden until what never comes", "never: {event: webhook, until: {event: poweredOff}}", good, check.Fail, "poweredOff never happened"},
		{"forbidden in a log that was cut", "never: {event: log, contains: panic}", good.with(h.Event{At: sec(12), Kind: h.LogCut}), check.Inconclusive, "logged more"},
		{"in order", "order: [{event: cordoned}, {event: evicted}, {event: hookCompleted}]", good, check.Pass, ""},
		{"out of order", "order: [{event: cordoned}, {event: evicted}]", good.move(h.Cordoned, 12), check.Fail, "before cordoned"},
		{"order with a gap", "order: [{event: tainted}, {event: evicted}]", good, check.Fail, "tainted never happened"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectResult(t, check.Judge(parse(t, "expect:\n  - "+c.check), c.timeline).Checks[0], c.verdict, c.says)
		})
	}
}

func TestStandingRules(t *testing.T) {
	good := faultless()
	exit := func(at float64, code int) h.Event {
		return h.Event{At: sec(at), Kind: h.HandlerExited, Node: "a-1", Pod: "nth", Status: code}
	}
	shutdown := h.Event{At: sec(15), Kind: h.ShutdownBegan, Node: "a-1"}
	says := func(text string) h.Event {
		return h.Event{At: sec(15.5), Kind: h.Log, By: h.Handler, Node: "a-1", Pod: "nth", Text: text}
	}
	kill := h.Event{At: sec(15), Kind: h.HandlerKilled, Node: "a-1", Pod: "nth"}
	untagged := slices.Clone(good)
	untagged[2].Attrs = nil
	for _, c := range []struct {
		name, rule string
		timeline   timeline
		verdict    check.Verdict
		says       string
	}{
		{"no notice", "noStrayActs", good.with(h.Event{At: sec(12), Kind: h.Cordoned, By: h.Handler, Node: "a-1"}), check.Fail, "no notice"},
		{"before the notice", "noStrayActs", good.move(h.Cordoned, 9.5), check.Fail, "no notice"},
		{"unmanaged", "noStrayActs", untagged, check.Fail, "require nothing"},
		{"tag check off", "noStrayActs", untagged.set("CHECK_TAG_BEFORE_DRAINING", "false"), check.Pass, ""},
		{"dry run", "noStrayActs", good.set("DRY_RUN", "true"), check.Fail, "require nothing"},
		{"cordon only", "noStrayActs", good.set("CORDON_ONLY", "true"), check.Fail, "only for a cordon"},
		{"uncordon of a doomed node", "noStrayActs", good.with(h.Event{At: sec(15), Kind: h.Uncordoned, By: h.Handler, Node: "a-0"}), check.Fail, "still stood"},
		{"panic", "noCrash", good.with(exit(15, 2)), check.Fail, "code 2"},
		{"clean exit unasked", "noCrash", good.with(exit(15, 0)), check.Fail, "code 0"},
		{"killed by a step", "noCrash", good.with(kill, exit(16, 137)), check.Pass, ""},
		{"panic after that", "noCrash", good.with(kill, exit(16, 137), exit(18, 2)), check.Fail, "code 2"},
		{"stopped by a shutdown", "noCrash", good.with(shutdown, exit(16, 0)), check.Pass, ""},
		{"the known race in a shutdown", "noCrash", good.with(shutdown, says(nth.Farewell), says(nth.ExitPanic), exit(16, 2)), check.Pass, ""},
		{"a panic in the other race", "noCrash", good.with(shutdown, says(nth.Farewell), says(nth.ExitCancellation), exit(16, 2)), check.Pass, ""},
		{"that panic with no farewell", "noCrash", good.with(shutdown, says(nth.ExitPanic), exit(16, 2)), check.Fail, "code 2"},
		{"another panic in a shutdown", "noCrash", good.with(shutdown, says(nth.Farewell), says("panic: nil map"), exit(16, 2)), check.Fail, "code 2"},
		{"a data race", "noCrash", good.with(says("WARNING: DATA RACE"), says("Write at 0x01 by goroutine 7:"), says("  pkg/store.Add()"), says("Previous read at 0x01 by goroutine 8:"), says("  pkg/store.Get()")), check.Fail, "store.Add() and store.Get()"},
		{"reboot", "noCrash", good.with(h.Event{At: sec(15), Kind: h.PoweredOff, Node: "a-1"}, exit(18, 255)), check.Pass, ""},
		{"never polls", "keepsPolling", good.without(h.Poll), check.Fail, "no poll"},
		{"stops polling", "keepsPolling", good.with(h.Event{At: sec(10.1), Kind: h.Call, Pod: "nth", Name: "sqs:ReceiveMessage"}), check.Fail, "no poll"},
		{"never runs", "keepsPolling", good.without(h.HandlerStarted), check.Fail, "ever ran"},
		{"daemon evicted", "noDaemonSetEviction", good.with(h.Event{At: sec(12), Kind: h.Evicted, By: h.Handler, Node: "a-0", Pod: "agent-1"}), check.Fail, "agent-1"},
		{"budget bypassed", "noBudgetBypass", good.edit(h.Evicted, func(e *h.Event) { e.Kind, e.Name = h.PodDeleted, h.RouteTaint }), check.Fail, "NoExecute"},
		{"hook before the pod is gone", "noEarlyHook", good.move(h.HookCompleted, 12), check.Fail, "web-1"},
		{"hook with cordonOnly", "noEarlyHook", good.move(h.HookCompleted, 12).set("CORDON_ONLY", "true"), check.Pass, ""},
		{"no hook", "noEarlyHook", good.edit(h.Notice, func(e *h.Event) { e.Attrs = nil }), check.Skipped, ""},
		{"delete on receipt", "noEarlyDelete", good.move(h.MessageDeleted, 10.2), check.Fail, "not cordoned"},
		{"delete for an unmanaged instance", "noEarlyDelete", untagged.move(h.MessageDeleted, 10.2), check.Pass, ""},
	} {
		t.Run(c.rule+"/"+c.name, func(t *testing.T) {
			results := check.Judge(parse(t, ""), c.timeline).Checks
			expectResult(t, results[slices.IndexFunc(results, func(r check.Result) bool { return r.Name == c.rule })], c.verdict, c.says)
		})
	}
	for _, result := range check.Judge(parse(t, ""), good).Checks {
		expectResult(t, result, check.Pass, "")
	}
}

func TestRunVerdict(t *testing.T) {
	const drained = "expect:\n  - drained: {node: a-0, within: 5s}\n"
	defect := func(more string) string {
		return drained + "knownDefects: [{check: drained, why: it sleeps" + more + "}]"
	}
	good := faultless()
	stuck := good.undrained()
	broke := h.Event{At: sec(12), Kind: h.HarnessError, Text: "etcd died"}
	for _, c := range []struct {
		name, scenario string
		timeline       timeline
		verdict        check.Verdict
	}{
		{"pass", drained, good, check.Pass},
		{"fail", drained, stuck, check.Fail},
		{"known defect", defect(", observed: never evicted, fixedIn: v1.26.0"), stuck, check.KnownDefect},
		{"defect that should be fixed", defect(", fixedIn: v1.25.6"), stuck, check.Fail},
		{"different failure", defect(", observed: budget"), stuck, check.Fail},
		{"defect of the other mode", defect(", mode: imds"), stuck, check.Fail},
		{"defect beside a broken rule", defect(""), stuck.with(h.Event{At: sec(15), Kind: h.HandlerExited, Node: "a-1", Pod: "nth"}), check.Fail},
		{"waived rule", drained + "waive: [noEarlyHook]", good.move(h.HookCompleted, 12), check.Pass},
		{"harness broke first", drained, stuck.with(broke), check.Error},
		{"nothing applies", "expect:\n  - handlerRunsOn: {groups: [a]}", good, check.Skipped},
		{"run ended before an edited deadline", "expect:\n  - drained: {node: a-0, within: 50s}", stuck.move(h.Ended, 20), check.Inconclusive},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := check.Judge(parse(t, c.scenario), c.timeline); got.Verdict != c.verdict {
				t.Errorf("got %s, want %s: %+v", got.Verdict, c.verdict, got)
			}
		})
	}
	if got := check.Judge(parse(t, defect("")), good).Checks[0]; got.Verdict != check.Pass || got.Defect != "it sleeps" {
		t.Errorf("an unexpected pass must name its defect, got %+v", got)
	}
}

func TestAwaitIsJudgedWhenItsStepEnded(t *testing.T) {
	s := parse(t, "  - await: {cordoned: {node: a-0}}\ntimeout: 500ms\n")
	step := func(at float64, kind h.Kind) h.Event {
		return h.Event{At: sec(at), Kind: kind, Name: "await", Value: "2"}
	}
	expectResult(t, check.Judge(s, faultless().with(step(10, h.StepBegan), step(10.6, h.StepEnded))).Checks[0], check.Fail, "schedulable")
	expectResult(t, check.Judge(s, faultless().with(step(10.9, h.StepBegan), step(11.05, h.StepEnded))).Checks[0], check.Pass, "cordoned")
}

const everyCheck = `expect:
  - cordoned: {node: a-0, within: 2s}
  - drained: {node: a-0, within: 5s}
  - evictedGracefully: {workload: web}
  - notEvicted: {workload: agent}
  - untouched: {node: a-1}
  - happens: {event: hookCompleted, times: 1}
  - never: {event: killed}
  - order: [{event: podGone}, {event: hookCompleted}]
  - noticesHandled: {}
`

func TestACutHistoryNeitherPassesNorFails(t *testing.T) {
	s, good := parse(t, everyCheck), faultless()
	for end := range good {
		if got := check.Judge(s, good[:end]); got.Verdict != check.Inconclusive {
			t.Errorf("the first %d events give %s: %+v", end, got.Verdict, got.Checks)
		}
	}
}

// Whatever the history, once the engine stops waiting every check has its verdict.
func TestARunEndsOnlyWhenEveryCheckIsDecided(t *testing.T) {
	s := parse(t, everyCheck)
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		spoilt := faultless().without(h.Ended)
		for range 3 {
			kind := spoilt[len(spoilt)-1-random.IntN(7)].Kind
			if kind == h.StepsDone || kind == h.Notice || kind == h.Ready || kind == h.MessageSent {
				continue
			}
			if spoilt = spoilt.move(kind, 10+20*random.Float64()); random.IntN(2) == 0 {
				spoilt = spoilt.without(kind)
			}
		}
		spoilt = spoilt.with(h.Event{At: sec(60), Kind: h.MessageExpired, Node: "a-0", Notice: "n1", Value: h.HandlerQueue})
		follower := check.Follower{Scenario: s}
		var sofar []h.Event
		for now := sec(10); ; now += sec(0.5) {
			// Like a recorder's, this history grows in place for a while and then moves.
			for len(sofar) < len(spoilt) && spoilt[len(sofar)].At <= now {
				sofar = append(sofar, spoilt[len(sofar)])
			}
			if now > sec(400) {
				t.Fatalf("the run never ends: %v", spoilt)
			}
			if follower.Ending(sofar, now) != (check.Wait{}) {
				continue
			}
			for _, result := range check.Judge(s, append(sofar, h.Event{At: now, Kind: h.Ended})).Checks {
				if result.Verdict == check.Inconclusive {
					t.Fatalf("ended at %s with %+v: %v", now, result, spoilt)
				}
			}
			break
		}
	}
}

func TestARunEndsOnlyAfterAnotherPollAndDispatch(t *testing.T) {
	s := parse(t, "")
	between := faultless().without(h.Ended).with(h.Event{At: sec(14.2), Kind: h.Call, Pod: "nth", Name: "sqs:ReceiveMessage"})
	follower := check.Follower{Scenario: s}
	for _, now := range []float64{14.5, 17} {
		if follower.Ending(between, sec(now)) == (check.Wait{}) {
			t.Fatalf("ended at %gs with no new poll", now)
		}
	}
	polled := between.with(h.Event{At: sec(18), Kind: h.Poll, Pod: "nth"})
	if follower.Ending(polled, sec(18.9)) == (check.Wait{}) {
		t.Error("ended before the handler could dispatch")
	}
	if wait := follower.Ending(polled, sec(19.5)); wait != (check.Wait{}) {
		t.Errorf("still waiting for %s", wait.For)
	}
}

func TestARunOfRulesAloneWaitsForARestartToo(t *testing.T) {
	s := parse(t, "")
	killed := faultless().without(h.Ended).with(h.Event{At: sec(15), Kind: h.HandlerKilled, Node: "a-1", Pod: "nth"})
	follower := check.Follower{Scenario: s}
	for _, now := range []float64{15, 25} {
		if follower.Ending(killed, sec(now)) == (check.Wait{}) {
			t.Fatalf("ended at %gs with no handler running", now)
		}
	}
}

func TestPercentile(t *testing.T) {
	events := faultless().undrained().without(h.Notice, h.Cordoned)
	for i := range 10 {
		name := fmt.Sprint("a-", i+2)
		events = events.with(
			h.Event{Kind: h.InstanceLaunched, Node: name, Name: "a"},
			h.Event{At: sec(10), Kind: h.Notice, Node: name, Notice: name, Name: h.SpotInterruption},
			h.Event{At: sec(float64(11 + i)), Kind: h.Cordoned, By: h.Handler, Node: name},
		)
	}
	judge := func(percentile string, events timeline) check.Result {
		return check.Judge(parse(t, "expect:\n  - cordoned: {group: a, within: 9s, percentile: "+percentile+"}"), events).Checks[0]
	}
	expectResult(t, judge("90", events), check.Pass, "p50 5.00s, p90 9.00s")
	expectResult(t, judge("91", events), check.Fail, "a-11")
	expectResult(t, judge("90", events.by(h.Cordoned, h.EKS)), check.Fail, "a-11")
}

func BenchmarkJudge(b *testing.B) {
	s := parse(b, everyCheck)
	for _, size := range []int{100_000, 1_000_000} {
		events := faultless().without(h.Ended)
		for i := 0; len(events) < size; i++ {
			at, node, pod := sec(15)+sec(0.0001*float64(i)), fmt.Sprint("b-", i%1000), fmt.Sprint("p", i)
			events = append(events,
				h.Event{At: at, Kind: h.PodPlaced, Node: node, Pod: pod, Workload: "other"},
				h.Event{At: at, Kind: h.Call, By: h.Handler, Name: "kubernetes:getPod"},
				h.Event{At: at, Kind: h.Log, Text: "a line"},
				h.Event{At: at, Kind: h.PodGone, Node: node, Pod: pod, Workload: "other"})
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				check.Judge(s, events)
			}
		})
	}
}
