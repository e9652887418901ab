package htmlreport

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/reports"
)

const (
	shownRuns = `texts('.run:not([hidden]) .title b')`
	status    = `texts('.run[open] .status')[0].split(' (')[0]`
	// overlaps counts the pairs of marks that cover each other.
	overlaps = `all('.track').flatMap(track => {
		const boxes = [...track.querySelectorAll('.mark')].map(mark => mark.getBoundingClientRect());
		return boxes.flatMap((a, i) => boxes.slice(0, i).filter(b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom));
	}).length`
)

func TestThePageInABrowser(t *testing.T) {
	events := spotFleet(1, 2)
	report := &reports.Report{Results: []reports.Result{
		{Name: "fine", Mode: "queue", Verdict: check.Pass, Labels: []string{"Hooks"}, Folder: "fine", ReadyAt: readyAt},
		{Name: "flawed", Mode: "imds", Verdict: check.KnownDefect, Checks: []check.Result{{Name: "drained", Verdict: check.KnownDefect, Defect: "it gives up"}}},
		killedResult("kill", events),
	}}
	b := openTab(t, pageOf(t, report, folderOf(t, report, events)))

	t.Log("the failure comes first, open and marked")
	b.want(shownRuns, "kill,flawed,fine")
	b.want(`texts('h1, .run[open] .title b')`, "Failed,kill")
	b.want(`texts('.board .finding dd')`, "web exits by itself,web-0-1 got SIGKILL")
	b.want(`Math.abs(all('.moment')[0].getBoundingClientRect().x - all('.mark.harm .shape')[0].getBoundingClientRect().x) < 8`, "true")
	b.want(`texts('.log .cited span:not(.soft)')`, "INF evicting pod default/web-0-0")
	b.want(`texts('#defects td')`, "flawed/imds,drained,it gives up")
	b.want(`all('#latency .card rect').length`, "3")
	b.want(overlaps, "0")

	t.Log("each actor has its own shape and colour, in light and in dark")
	for scheme, ground := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(16, 19, 24)"} {
		b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
		b.want(`getComputedStyle(document.body).backgroundColor`, ground)
		b.want(`['clipPath', 'backgroundColor'].map(p => new Set(all('.legend .shape').map(shape => getComputedStyle(shape)[p])).size)`, "4,4")
	}

	t.Log("filters, by keyboard")
	b.tabTo(`[value="fail"]`)
	b.press(" ")
	b.want(shownRuns, "flawed,fine")
	b.press(" ")
	b.tabTo("select")
	b.press("ArrowDown")
	b.want(shownRuns, "kill,flawed")
	b.press("ArrowUp", "Tab")
	for words, found := range map[string]string{"HOOKS": "fine", "sigkill web": "kill", "sigkill hooks": ""} {
		b.eval(`document.activeElement.select()`)
		b.call("Input.insertText", params{"text": words}, nil)
		b.press("Enter")
		b.want(shownRuns, found)
	}
	b.eval(`document.activeElement.select()`)
	b.press(" ")
	b.want(`texts('output')`, "3 of 3 shown")

	t.Log("the timeline, by keyboard")
	b.tabTo(`[type="range"]`)
	b.press("ArrowRight", "ArrowRight")
	b.want(`Math.round(all('.track')[0].offsetWidth / (all('.board')[0].clientWidth - all('.name')[0].offsetWidth))`, "2")
	b.want(overlaps, "0")
	b.press("Tab")
	b.want(status, "+45.00s · web-0-1 · by Kubernetes · Killed")
	b.press("ArrowLeft")
	b.want(status, "+2.10s · web-0-1 · by Kubernetes · SIGTERM")
	b.press("ArrowUp")
	b.want(status, "+2.00s · handler's calls · by the handler · 2 in all: kubernetes:evictPod")
	b.press("ArrowUp", "End")
	b.want(status, "+120.00s · spot-0 · by AWS · Instance died")
	b.press("Tab")
	b.want(`document.activeElement.closest('.board')`, "null")

	t.Log("a passing run is drawn when it is opened")
	b.tabTo(`[data-verdict="pass"] > summary`)
	b.want(`all('.board').length`, "1")
	b.press("Enter")
	b.await(`all('.board').length == 2`)
}

func TestTextStaysText(t *testing.T) {
	const hostile = `</script></style></title><!--<script>document.title='run'</script>"'><img src=x onerror="document.title='run'">{{.}}`
	const reordering = "\u202e"
	events := inOrder([]history.Event{
		{At: 1, Kind: history.InstanceLaunched, Node: hostile, Attrs: map[string]string{"capacityType": hostile}},
		{At: 2, Kind: history.PodPlaced, Node: hostile, Pod: hostile},
		{At: 3, Kind: history.StepBegan, Name: hostile, Value: reordering},
		{At: 4, Kind: history.Cordoned, Node: hostile, By: hostile},
		{At: 5, Kind: history.Call, Node: hostile, Name: hostile},
		{At: 6, Kind: history.Log, Node: hostile, Text: hostile + reordering},
	})
	failed := check.Result{Name: hostile, Verdict: check.Fail, Expected: hostile, Message: hostile + reordering, Line: 1, Node: hostile, Latencies: []float64{1, 2}}
	excused := check.Result{Name: hostile, Verdict: check.KnownDefect, Message: hostile, Defect: hostile}
	report := &reports.Report{
		Tested: reports.Tested{Handler: reports.Handler{Version: hostile}, Kubernetes: hostile}, Error: hostile, Profiles: []reports.Profile{{Name: hostile}},
		Results: []reports.Result{{
			Name: hostile, Mode: hostile, Verdict: check.Fail, Message: hostile, Description: hostile, Labels: []string{hostile}, File: hostile,
			Withheld: []string{hostile}, Command: hostile, Folder: `javascript:a?b#"c`, Checks: []check.Result{failed, excused}, Excerpts: map[int][]string{1: {hostile}},
		}},
	}
	b := openTab(t, pageOf(t, report, folderOf(t, report, events)))
	b.want(`[document.title, all('img').length, all('script').length]`, "Failed · drainlab,0,1")
	for _, selector := range []string{".top b", ".grade", ".notice", ".title b", ".about", ".finding dd", ".command", "#troubles a", "#troubles .tag", ".checks code", ".node .name", ".pod .name", ".log li", "#defects td", "#tested td"} {
		b.want(fmt.Sprintf("texts(%q)[0].includes(%s)", selector, must(json.Marshal(hostile))), "true")
	}
	b.want(`document.querySelector('main').innerHTML.includes('\u202e')`, "false")
	b.want(`all('.run a')[0].href.replace(new URL('.', location), '')`, "javascript:a%3Fb%23%22c/history.jsonl")
}

func TestThePolicyStopsAnyOtherScript(t *testing.T) {
	page := strings.Replace(pageOf(t, &reports.Report{}, nil), "</main>", "<script>document.title = 'run'</script></main>", 1)
	b := openTab(t, page)
	b.want("document.title", "No verdict · drainlab")
	if len(b.complaints) != 1 || !strings.Contains(b.complaints[0], "Content Security Policy") {
		t.Errorf("want one breach of the policy, got %q", b.complaints)
	}
	b.complaints = nil
}

func TestALargeReportStaysLight(t *testing.T) {
	large, small := spotFleet(1000, 2), spotFleet(25, 2)
	report := &reports.Report{}
	for i := range 199 {
		report.Results = append(report.Results, killedResult(fmt.Sprint("small", i), small))
	}
	folder := folderOf(t, report, small)
	last := &reports.Report{Results: []reports.Result{killedResult("large", large)}}
	maps.Copy(folder, folderOf(t, last, large))
	report.Results = append(report.Results, last.Results...)
	page := pageOf(t, report, folder)
	if len(page) > 5<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}

	b := openTab(t, page)
	b.want(`[all('.run').length, all('.board').length, texts('#troubles li').at(-1)]`, "200,0,The list below has 188 more runs like these.")
	b.eval(`location.hash = 'large.imds.1'`)
	b.await(`all(':target .board').length`)
	b.want(`texts(':target .node .name span')[0]`, "spot-999")
	b.want(`texts(':target .total small')[0]`, "1,000 on all nodes")
	b.want(`texts(':target .left-out')[0].includes('994 of 1,000 nodes')`, "true")
	b.want(`all('.board').length`, "1")
}
