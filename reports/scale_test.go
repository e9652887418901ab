package reports

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// large makes a report in which every verdict, a known defect and a latency recur.
func large(cases, repeats int, delay float64) *Report {
	report := reportOf()
	report.Selection = Selection{"abc", cases * repeats, repeats}
	report.Profiles = []Profile{{"core", map[string]string{}}}
	for c := range cases {
		for repeat := range repeats {
			result := failure()
			result.Name, result.Repeat, result.Digest = fmt.Sprint("case-", c), repeat, "d1"
			result.Verdict = Verdicts[(c+repeat)%len(Verdicts)]
			result.Checks[0].Latencies = []float64{float64(repeat%20)/10 + delay}
			result.Checks[0].Defect, result.Checks[1].Verdict = "it used to stall", result.Verdict
			report.Results, report.Profiles[0].Cases[result.Case()] = append(report.Results, result), "d1"
		}
	}
	return report
}

// dealt splits a report into shards.
func dealt(report *Report, count int) []Part {
	var parts []Part
	for i := range count {
		shard := *report
		shard.Shard, shard.Results = Shard{i + 1, count}, nil
		parts = append(parts, Part{fmt.Sprint("shard", i+1), &shard})
	}
	for i, result := range report.Results {
		parts[i%count].Results = append(parts[i%count].Results, result)
	}
	return parts
}

// Ten times the results should take about ten times as long, whether they are cases or repeats.
func BenchmarkLargeReport(b *testing.B) {
	for _, size := range [][2]int{{1000, 1}, {10000, 1}, {1, 1000}, {1, 10000}} {
		report, slower := large(size[0], size[1], 0), large(size[0], size[1], 0.6)
		parts := dealt(report, len(report.Results)/10)
		var text strings.Builder
		path := filepath.Join(b.TempDir(), FileName)
		if err := report.WriteJSON(&text); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			b.Fatal(err)
		}
		for _, task := range []struct {
			name string
			do   func() error
		}{
			{"read", func() error { _, err := ReadFile(path); return err }},
			{"json", func() error { return report.WriteJSON(io.Discard) }},
			{"junit", func() error { return report.WriteJUnit(io.Discard) }},
			{"markdown", func() error { return report.WriteMarkdown(io.Discard) }},
			{"summary", func() error { return report.WriteSummary(io.Discard, "out") }},
			{"conformance", func() error { return report.Conformance()[0].WriteMarkdown(io.Discard) }},
			{"merge", func() error { _, err := Merge(parts); return err }},
			{"compare", func() error { return Compare(report, slower).Write(io.Discard) }},
		} {
			b.Run(fmt.Sprintf("%s/%dx%d", task.name, size[0], size[1]), func(b *testing.B) {
				for b.Loop() {
					if err := task.do(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
