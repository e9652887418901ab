package reports

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// shards deals a, b and c to three shards, of which the last fails.
func shards() []Part {
	var parts []Part
	for i, result := range reportOf(Pass, Pass, Fail).Results {
		report := reportOf()
		report.Results, report.Shard, report.Selection = []Result{result}, Shard{i + 1, 3}, Selection{"abc", 3, 1}
		report.Started, report.Seconds = time.Unix(int64(100+i), 0), 10
		report.Handler.Source = fmt.Sprint("/runner/", i)
		parts = append(parts, Part{fmt.Sprint("shard", i+1), report})
	}
	return parts
}

func TestMergeJoinsShardsInAnyOrder(t *testing.T) {
	parts := shards()
	parts[1].Kubernetes, parts[1].Error = "v1.35.4", "full"
	merged, err := Merge([]Part{parts[2], parts[0], parts[1]})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(merged.Results[0].Name, merged.Results[2].Name, " ", merged.totals(), " ", merged.Kubernetes, " ", merged.Error)
	if want := "ac 1 fail, 2 pass in 12.0s v1.35.4 shard 2/3: full"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMergeRefuses(t *testing.T) {
	second := func(change func(*Report)) []Part {
		parts := shards()
		parts[2].Kubernetes = "v1.35.4"
		change(parts[1].Report)
		return parts
	}
	for want, parts := range map[string][]Part{
		"shard1:1: shard 3/3 is missing":    shards()[:2],
		"shard1:1: shard 1/3 is repeated":   append(shards(), shards()[0]),
		`its seed is "7"`:                   second(func(r *Report) { r.Seed = 7 }),
		`its handler digest is "other"`:     second(func(r *Report) { r.Handler.Digest = "other" }),
		`its cluster is "kind"`:             second(func(r *Report) { r.Cluster = "kind" }),
		`its Kubernetes version is`:         second(func(r *Report) { r.Kubernetes = "v1.30.0" }),
		`its selection of scenarios is "x"`: second(func(r *Report) { r.Selection.Digest = "x" }),
		`its number of shards is "1"`:       second(func(r *Report) { r.Shard = Shard{} }),
		`its --strict is "true"`:            second(func(r *Report) { r.Strict = true }),
		`other flags is "--race"`:           second(func(r *Report) { r.Flags.Race = true }),
		"hold 2 results for 2":              second(func(r *Report) { r.Results = nil }),
		"hold 3 results for 2":              second(func(r *Report) { r.Results[0].Name = "a" }),
	} {
		if _, err := Merge(parts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
