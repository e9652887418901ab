package htmlreport

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/reports"
)

const readyAt = 10 * time.Second

// after is a time so many seconds into the steps.
func after(seconds float64) time.Duration {
	return readyAt + time.Duration(seconds*float64(time.Second))
}

// spotFleet is the history of a fleet that all gets a spot notice. Every pod leaves gracefully but the
// last one of the last node, which is killed. It has a little over 10 events for each pod.
func spotFleet(nodes, pods int) []history.Event {
	events := []history.Event{{Kind: history.Began}, {At: readyAt, Kind: history.Ready}, {At: after(130), Kind: history.Ended}}
	for n := range nodes {
		node, lag := fmt.Sprintf("spot-%d", n), float64(n%100)/10
		add := func(seconds float64, e history.Event) {
			e.At, e.Node = after(seconds), node
			events = append(events, e)
		}
		add(-9, history.Event{Kind: history.InstanceLaunched, By: history.Cloud, Attrs: map[string]string{"capacityType": "spot"}})
		add(-8, history.Event{Kind: history.NodeReady})
		add(0, history.Event{Kind: history.Notice, By: history.Cloud, Notice: fmt.Sprint("n", n), Name: history.SpotInterruption, Span: 2 * time.Minute})
		add(lag+1, history.Event{Kind: history.Cordoned, By: history.Handler})
		add(120, history.Event{Kind: history.PoweredOff, By: history.Cloud})
		for p := range pods {
			addToPod := func(seconds float64, e history.Event) {
				e.Pod, e.Workload = fmt.Sprintf("web-%d-%d", n, p), "web"
				add(seconds, e)
			}
			addToPod(-7, history.Event{Kind: history.PodPlaced, Name: "ReplicaSet", Span: 30 * time.Second})
			addToPod(-6, history.Event{Kind: history.PodStarted})
			addToPod(-5, history.Event{Kind: history.PodReady})
			add(lag+1.9, history.Event{Kind: history.Log, By: history.Handler, Text: fmt.Sprintf("2026/01/02 03:04:05 INF evicting pod default/web-%d-%d", n, p)})
			addToPod(lag+2, history.Event{Kind: history.Evicted, By: history.Handler, Span: 30 * time.Second})
			addToPod(lag+2, history.Event{Kind: history.Call, By: history.Handler, Name: "kubernetes:evictPod", Status: 201, Span: time.Millisecond})
			addToPod(lag+2.1, history.Event{Kind: history.Sigterm})
			addToPod(lag+2.2, history.Event{Kind: history.PodNotReady})
			if n == nodes-1 && p == pods-1 {
				addToPod(45, history.Event{Kind: history.Killed, By: history.Kubernetes})
				addToPod(46, history.Event{Kind: history.PodGone})
			} else {
				addToPod(lag+5, history.Event{Kind: history.Exited})
				addToPod(lag+6, history.Event{Kind: history.PodGone})
			}
		}
	}
	return inOrder(events)
}

func inOrder(events []history.Event) []history.Event {
	slices.SortStableFunc(events, func(a, b history.Event) int { return cmp.Compare(a.At, b.At) })
	return events
}

// killedResult fails over the pod that spotFleet kills.
func killedResult(name string, events []history.Event) reports.Result {
	killed := events[slices.IndexFunc(events, func(e history.Event) bool { return e.Kind == history.Killed })]
	logged := events[slices.IndexFunc(events, func(e history.Event) bool { return e.Kind == history.Log && e.Node == killed.Node })]
	return reports.Result{Name: name, Mode: "imds", Verdict: check.Fail, Folder: name, File: "web.yaml", ReadyAt: readyAt, Checks: []check.Result{
		{Name: "cordoned", Verdict: check.Pass, Expected: "spot cordoned", Latencies: []float64{1, 2, 4}},
		{
			Name: "evictedGracefully", Verdict: check.Fail, Line: 12, Expected: "web exits by itself", Message: killed.Pod + " got SIGKILL",
			Cause: "killed", Node: killed.Node, At: killed.At, Evidence: []history.Event{logged, killed},
		},
	}}
}

// folderOf gives each result that has a folder the same history.
func folderOf(t testing.TB, report *reports.Report, events []history.Event) fstest.MapFS {
	t.Helper()
	var text bytes.Buffer
	if err := history.Write(&text, events); err != nil {
		t.Fatal(err)
	}
	folder := fstest.MapFS{}
	for _, result := range report.Results {
		if result.Folder != "" {
			folder[result.Folder+"/"+history.FileName] = &fstest.MapFile{Data: text.Bytes()}
		}
	}
	return folder
}

func pageOf(t testing.TB, report *reports.Report, folder fstest.MapFS) string {
	t.Helper()
	var page bytes.Buffer
	if err := Write(&page, report, folder); err != nil {
		t.Fatal(err)
	}
	return page.String()
}
