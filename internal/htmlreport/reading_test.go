package htmlreport

import (
	"fmt"
	"testing"
	"testing/fstest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/reports"
)

// threeFailures is a profile's report, in which a second repeat and a known defect stand beside three failures.
func threeFailures(t *testing.T) *tab {
	events := spotFleet(1, 2)
	graceful := []check.Result{{Name: "evictedGracefully", Line: 3, Verdict: check.Pass}, {Name: "noEarlyHook", Verdict: check.Pass}}
	report := &reports.Report{Results: []reports.Result{
		{Name: "hook-waits", Mode: "queue", Verdict: check.Pass},
		{Name: "hook-waits", Mode: "imds", Verdict: check.Pass},
		{Name: "hook-waits", Mode: "imds", Repeat: 1, Verdict: check.Pass},
		{Name: "gentle", Mode: "queue", Verdict: check.Pass, Checks: graceful, Folder: "gentle-queue", ReadyAt: readyAt},
		{Name: "flawed", Mode: "imds", Verdict: check.KnownDefect, Checks: []check.Result{{Name: "drained", Verdict: check.KnownDefect, Defect: "It gives up on a drain that fails once."}}},
	}}
	for _, name := range []string{"a", "b", "c"} {
		result := killedResult(name, events)
		result.Command = "drainlab run " + name + ".yaml --mode imds --handler ../aws-node-termination-handler"
		report.Results = append(report.Results, result)
	}
	report.Profiles = profileOf(report.Results)
	return openTab(t, pageOf(t, report, folderOf(t, report, events)))
}

func profileOf(results []reports.Result) []reports.Profile {
	cases := map[string]string{}
	for _, result := range results {
		cases[result.Case()] = result.Digest
	}
	return []reports.Profile{{Name: "core", Cases: cases}}
}

func TestAReportWithThreeFailures(t *testing.T) {
	b := threeFailures(t)

	t.Log("the grade and each failure fit a laptop's screen")
	b.resize(1366, 768)
	b.want(`texts('.grade')`, "Profile core: not conformant (3 fail)")
	b.want(`(style => [parseFloat(style.fontSize) >= 18, style.color == getComputedStyle(all('h1')[0]).color])(getComputedStyle(all('.grade')[0]))`, "true,true")
	b.want(`texts('#troubles li:last-child :is(a, .tag, .command)')`, "c/imds,node spot-0,pod web-0-1,drainlab run c.yaml --mode imds --handler ../aws-node-termination-handler")
	b.want(`all('#troubles li').map(line => line.getBoundingClientRect().bottom < innerHeight)`, "true,true,true")

	t.Log("the search knows checks, modes and the names that the terminal prints")
	for words, found := range map[string]string{"evictedGracefully": "a,b,c,gentle", "queue hook": "hook-waits", "hook-waits/imds": "hook-waits,hook-waits", "noEarlyHook": ""} {
		b.search(words)
		b.want(shownRuns, found)
	}

	t.Log("an address leads to its run, whatever the filters")
	for address, id := range map[string]string{
		"hook-waits/queue": "hook-waits.queue.1", "hook-waits/imds #2": "hook-waits.imds.2", "gentle-queue": "gentle.queue.1", "flawed": "flawed.imds.1", "b.imds.1": "b.imds.1",
	} {
		b.search("no such run")
		b.eval(fmt.Sprintf("location.hash = %q", address))
		b.await(fmt.Sprintf("(run => run.open && !run.hidden && run.getBoundingClientRect().top < innerHeight)(document.getElementById(%q))", id))
	}

	t.Log("opening a run changes the address, which then opens that run alone")
	b.click(`all('[data-title="c/imds"] > summary')[0]`)
	b.want(`location.hash`, "#c.imds.1")
	b.eval(`window.old = true`)
	b.call("Page.reload", nil, nil)
	b.await(`!window.old && document.readyState == 'complete' && all('.board').length`)
	b.want(`texts('.run[open] .title b')`, "c")

	t.Log("a phone has room for findings and tables")
	b.resize(390, 800)
	b.await(`!all('.board .finding').length`)
	b.eval(`all('.run[open] .checks')[0].open = true`)
	b.want(`all('body *').filter(box => box.getBoundingClientRect().right > innerWidth && !box.closest('.board, .figures')).map(box => box.className || box.tagName)`, "")
	b.want(`all('.run[open] .finding, .run[open] .checks td:not(:empty), #defects td').filter(cell => cell.offsetWidth < 280).length`, "0")
	b.want(`(card => (card.scrollIntoView(), card.contains(document.elementFromPoint(card.getBoundingClientRect().x + 20, card.getBoundingClientRect().y + 20))))(all('.run[open] .finding')[0])`, "true")
}

func TestReportsThatAreNotWhole(t *testing.T) {
	passed := reports.Result{Name: "a", Mode: "imds", Verdict: check.Pass}
	cut := reports.Result{Name: "b", Mode: "imds", Verdict: check.Inconclusive, Message: "cut short: interrupted", Command: "drainlab run b"}
	profiles := profileOf([]reports.Result{passed, cut})
	const partial = "Profile core: partial, so not shown to conform (1 of its 2 cases not run in full)"
	for name, c := range map[string]struct {
		report reports.Report
		says   string
	}{
		"partial":      {reports.Report{Results: []reports.Result{passed}}, "Passed," + partial},
		"inconclusive": {reports.Report{Results: []reports.Result{passed, cut}}, "No verdict,Profile core: not conformant (1 inconclusive),b/imds,cut short: interrupted,drainlab run b"},
		"sharded": {
			reports.Report{Results: []reports.Result{passed}, Shard: reports.Shard{Index: 1, Count: 2}, Selection: reports.Selection{Runs: 2}},
			"Passed," + partial + ",This is only shard 1/2 of 2 runs.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.report.Profiles = profiles
			b := openTab(t, pageOf(t, &c.report, nil))
			b.resize(390, 800)
			b.want(`texts('h1, .grade, .shard, #troubles :is(a, .why, .command)')`, c.says)
			b.want(`[all('.grade')[0].dataset.verdict != 'pass', document.documentElement.scrollWidth <= innerWidth]`, "true,true")
			b.eval(`location.hash = 'a/imds'`)
			b.await(`all('[data-name="a"][open]').length`)
		})
	}
}

func TestTheSlowestNodeIsNamed(t *testing.T) {
	drained := check.Result{Name: "drained", Verdict: check.Pass, Expected: "group spot drained", Latencies: []float64{3, 27.22, 9}, Nodes: []string{"spot-0", "spot-1", "spot-2"}}
	b := openTab(t, pageOf(t, &reports.Report{Results: []reports.Result{{Name: "burst", Mode: "queue", Verdict: check.Pass, Checks: []check.Result{drained}}}}, nil))
	b.want(`texts('.slowest')`, "Slowest: spot-1 in burst/queue")
	b.click(`all('.slowest a')[0]`)
	b.await(`all('.run[open]').length`)
	b.want(`texts('.times :is(summary, li)')`, "group spot drained: the slowest of 3 nodes was spot-1, at 27.2s,spot-1 27.2s,spot-2 9.00s,spot-0 3.00s")
}

const served = `{version: 1, name: long, nodeGroups: [{name: spot}], workloads: [{name: web, replicas: 2, service: {via: alb}}], steps: [wait: 1s]}`

// longStory is a drain, a noisy hour, and then a hook.
func longStory() []history.Event {
	const hour = 3600
	events := append(spotFleet(1, 2),
		history.Event{At: after(-9), Kind: history.NodeJoined, Node: "spot-0", Name: "ip-10-0-0-7.ec2.internal"},
		history.Event{At: after(-5), Kind: history.EndpointAdded, Node: "spot-0", Pod: "web-0-0", Workload: "web"},
		history.Event{At: after(2), Kind: history.EndpointRemoved, Node: "spot-0", Pod: "web-0-0", Workload: "web"},
		history.Event{At: after(hour), Kind: history.HookCompleted, By: history.Handler, Node: "spot-0", Value: "CONTINUE"},
		history.Event{At: after(hour + 0.01), Kind: history.Log, Text: "completed the hook of ip-10-0-0-7.ec2.internal"},
		history.Event{At: after(hour + 1), Kind: history.Ended},
	)
	for _, e := range []history.Event{{Kind: history.Notice, By: history.Cloud}, {Kind: history.MessageReceived, By: history.Handler}, {Kind: history.MessageDeleted, By: history.Handler}} {
		e.At, e.Node, e.Notice, e.Name, e.Value = after(120), "spot-0", "state", history.StateChange, "terminated"
		events = append(events, e)
	}
	for i := range 1000 {
		events = append(events, history.Event{At: time.Second, Kind: history.Log, Text: "starting"}, history.Event{At: after(float64(i)), Kind: history.Log, Text: "waiting"})
	}
	return inOrder(events)
}

func TestALongStory(t *testing.T) {
	report := &reports.Report{Results: []reports.Result{{Name: "long", Mode: "queue", Verdict: check.Pass, Folder: "long", ReadyAt: readyAt}}}
	folder := folderOf(t, report, longStory())
	folder["long/scenario.yaml"] = &fstest.MapFile{Data: []byte(served)}
	b := openTab(t, pageOf(t, report, folder))
	b.click(`all('.run > summary')[0]`)
	b.await(`all('.board').length`)
	stop := func(text string) string {
		return fmt.Sprintf("all('.stop').find(stop => stop.ariaLabel.includes(%q))", text)
	}

	t.Log("the hour leaves room for the seconds")
	b.want(stop("Evicted")+".offsetLeft - "+stop("Cordoned")+".offsetLeft > 20", "true")
	b.want(`texts('.quiet').at(-1)`, "57m58s later")
	b.want(overlaps, "0")

	t.Log("acts at one moment keep their own actors")
	b.mouse(`all('.node .tick')[0]`)
	b.want(status, "+120.00s · spot-0 · by AWS · State notice: terminated")
	b.mouse(`all('.node .tick')[1]`)
	b.want(status, "+120.00s · spot-0 · by the handler · 2 in all: Message received, Message deleted")

	t.Log("the last act has its line, with the lane's name for the node")
	b.mouse(stop("Hook completed"))
	b.want(`texts('.log .current > span')`, "completed the hook of spot-0")
	b.want(`texts('.log')[0].includes('starting')`, "false")

	t.Log("the application has its ready pods and its losses")
	b.want(`texts('.application .level')`, "2,1,0")
	b.mouse(`all('.application .loss')[0]`)
	b.want(status, "+2.10s · web · until +12.00s, 990 requests lost, as pod web-0-0 on spot-0 was still sent requests after it began to stop")
}

func TestEvenATightTimelineKeepsTheLineOfEachAct(t *testing.T) {
	drawn := condense(must(scenario.Parse("long.yaml", []byte(served))), longStory(), run{Result: reports.Result{Mode: "queue", ReadyAt: readyAt}}, tight)
	want(t, "the last line", drawn.Log[len(drawn.Log)-1].Text, "completed the hook of spot-0")
}
