package reports

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// reportOf makes a report with a scenario for each verdict: a, b, c and so on.
func reportOf(verdicts ...Verdict) *Report {
	report := &Report{Version: FormatVersion, Tested: Tested{Cluster: "local", Handler: Handler{Version: "v1.25.6"}, Seed: 1}}
	for i, verdict := range verdicts {
		report.Results = append(report.Results, resultOf(string(rune('a'+i)), verdict))
	}
	return report
}

func resultOf(name string, verdict Verdict) Result {
	c := Check{Name: "drained", Verdict: verdict, Message: "what happened"}
	if verdict == KnownDefect {
		c.Defect = "it forgets"
	}
	return Result{Name: name, Mode: "imds", Cluster: "local", Verdict: verdict, Digest: "d1", Checks: []Check{c}}
}

func failure() Result {
	return Result{
		Name: "spot", Mode: "queue", Cluster: "local", Verdict: Fail, Seconds: 7.25, File: "spot.yaml",
		Folder: "spot-queue", Command: "drainlab run spot.yaml --mode queue", ReadyAt: 3 * time.Second,
		Excerpts: map[int][]string{12: {"- drained:", "    within: 5s"}},
		Checks: []Check{
			{Name: "cordoned", Verdict: Pass, Message: "in 1s", Line: 11, Latencies: []float64{1}},
			{
				Name: "drained", Verdict: Fail, Line: 12, Expected: "spot-0 drained within 5s", Message: "web-1 is still there",
				Evidence: []history.Event{
					{At: 2500 * time.Millisecond, Kind: history.PodReady, Pod: "web-1"},
					{At: 4200 * time.Millisecond, Kind: history.Cordoned, Node: "spot-0", By: history.Handler},
				},
			},
		},
	}
}

func TestExitCode(t *testing.T) {
	strict := reportOf(Pass, KnownDefect)
	strict.Strict = true
	diskFull, diskFullAndFailed := reportOf(Pass), reportOf(Fail)
	diskFull.Error, diskFullAndFailed.Error = "full", "full"
	for name, test := range map[string]struct {
		report *Report
		want   int
	}{
		"passes":                      {reportOf(Pass, Skipped), 0},
		"a known defect":              {reportOf(KnownDefect), 0},
		"a known defect, strictly":    {strict, 1},
		"a failure outranks an error": {reportOf(Error, Fail, Inconclusive), 1},
		"and a full disk":             {diskFullAndFailed, 1},
		"an error":                    {reportOf(Pass, Error), 3},
		"an inconclusive run":         {reportOf(Pass, Inconclusive), 3},
		"a run with no verdict":       {reportOf(Pass, ""), 3},
		"all skipped":                 {reportOf(Skipped), 3},
		"no runs":                     {reportOf(), 3},
		"a full disk":                 {diskFull, 3},
	} {
		if got := test.report.ExitCode(); got != test.want {
			t.Errorf("%s: exit code %d, want %d", name, got, test.want)
		}
	}
}

func TestJSONKeepsTheContract(t *testing.T) {
	var text bytes.Buffer
	report := &Report{Results: []Result{failure(), {Name: "large", Verdict: Skipped}}}
	if err := report.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	var read struct {
		Version int
		Results []map[string]json.RawMessage
	}
	if err := json.Unmarshal(text.Bytes(), &read); err != nil || read.Version != 1 || len(read.Results) != 2 {
		t.Fatalf("%v in %s", err, &text)
	}
	for _, result := range read.Results {
		for _, key := range []string{"name", "mode", "cluster", "verdict", "seconds", "checks"} {
			if value := string(result[key]); value == "" || value == "null" {
				t.Errorf("%s of %s is %q", key, result["name"], value)
			}
		}
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	read := func(text string) (*Report, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return ReadFile(path)
	}

	written := reportOf(Pass)
	written.Results = append(written.Results, failure())
	var text strings.Builder
	if err := written.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	got, err := read("\ufeff" + strings.ReplaceAll(text.String(), "\n", "\r\n"))
	if err != nil || !reflect.DeepEqual(got, written) {
		t.Errorf("read back %+v, %v", got, err)
	}

	for text, want := range map[string]string{
		"":                                    ":1: not a drainlab report",
		"{\n\"version\": 1,\n\"results\": [{": ":3: not a drainlab report",
		"{\n\"results\": 5}":                  ":2: not a drainlab report",
		`{"version": 2}`:                      ":1: not a drainlab report of format 1",
		`{"version": 1, "started": "2026-01-01T00:00:00+24:00"}`:                  "not a valid time",
		`{"version": 1, "results": [{"verdict": "fine"}]}`:                        `unknown verdict "fine"`,
		`{"version": 1, "results": [{"verdict": "pass", "folder": "../x"}]}`:      "not the name of a folder",
		`{"version": 1, "results": [{"verdict": "pass", "folder": "."}]}`:         "not the name of a folder",
		`{"version": 1, "results": [{"verdict": "pass", "starvedFolder": "/x"}]}`: "not the name of a folder",
	} {
		if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), path+":") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestConformance(t *testing.T) {
	for name, test := range map[string]struct {
		second Verdict
		change func(*Report)
		want   Grade
	}{
		"all pass":          {Pass, func(*Report) {}, Conformant},
		"a known defect":    {KnownDefect, func(*Report) {}, Conformant},
		"strictly":          {KnownDefect, func(r *Report) { r.Strict = true }, NotConformant},
		"a failure":         {Fail, func(*Report) {}, NotConformant},
		"a skip":            {Skipped, func(*Report) {}, NotConformant},
		"too long for kind": {Skipped, func(r *Report) { r.Results[1].LeftOut = true }, Conformant},
		"no verdict":        {Inconclusive, func(*Report) {}, NotConformant},
		"an error":          {Error, func(*Report) {}, NotConformant},
		"a harness failure": {Pass, func(r *Report) { r.Error = "full" }, NotConformant},
		"a missing run":     {Pass, func(r *Report) { r.Results = r.Results[:1] }, Partial},
		"a missing repeat":  {Pass, func(r *Report) { r.Selection.Repeat = 2 }, Partial},
		"an edited copy":    {Pass, func(r *Report) { r.Results[1].Digest = "d2" }, Partial},
		"an empty profile":  {Pass, func(r *Report) { r.Profiles[0].Cases = nil }, Partial},
		"another's failure": {Pass, func(r *Report) { r.Results = append(r.Results, failure()) }, Conformant},
	} {
		report := reportOf(Pass, test.second)
		report.Profiles = []Profile{{"core", map[string]string{"a/imds": "d1", "b/imds": "d1"}}}
		test.change(report)
		got := report.Conformance()[0]
		if got.Grade != test.want || got.Conformant != (test.want == Conformant) || got.Conformant != (got.Reason == "") {
			t.Errorf("%s: %+v, want %s", name, got, test.want)
		}
		if got.Grade == NotConformant && report.ExitCode() == 0 {
			t.Errorf("%s exits 0", name)
		}
		if len(got.LeftOut) > 0 != strings.Contains(got.String(), "b/imds") {
			t.Errorf("%s: the grade %q must name what was left out", name, got)
		}
		if !got.Conformant && strings.HasPrefix(got.String(), "conformant") {
			t.Errorf("%s is called %q", name, got)
		}
	}
}
