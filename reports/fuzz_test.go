package reports

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

// FuzzReadFile checks that whatever ReadFile accepts can be written in every format, compared and merged.
func FuzzReadFile(f *testing.F) {
	whole := reportOf(Pass, KnownDefect)
	whole.Results = append(whole.Results, failure())
	whole.Started, whole.Selection = time.Unix(100, 0).UTC(), Selection{"abc", 3, 1}
	whole.Results[0].Withheld = []string{"TURBO"}
	whole.Profiles = []Profile{{"core", map[string]string{"a/imds": "d1"}}}
	random := rand.New(rand.NewPCG(1, 1))
	repeated := timed(random, 1, 5, delayed(0))
	for _, report := range []*Report{whole, repeated, shards()[0].Report, reportOf(Verdicts...)} {
		text, err := json.Marshal(report)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Add([]byte(`{"version":1,"error":"\u001b<a>","seconds":1e300,"shard":{"index":-1,"count":9},"results":[{"verdict":"error","repeat":-2}]}`))
	f.Add([]byte(`{"version":1,"started":"2026-01-01T00:00:00+24:00"}`))

	path := filepath.Join(f.TempDir(), FileName)
	located := regexp.MustCompile(`^` + regexp.QuoteMeta(path) + `:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text []byte) {
		read := func(text []byte) (*Report, error) {
			if err := os.WriteFile(path, text, 0o600); err != nil {
				t.Fatal(err)
			}
			return ReadFile(path)
		}
		report, err := read(text)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no file and line in %q", err)
			}
			return
		}
		wantHarmless(t, report)
		for _, conformance := range report.Conformance() {
			render(t, conformance.WriteJSON)
		}
		written := render(t, report.WriteJSON)
		if again, err := read([]byte(written)); err != nil || render(t, again.WriteJSON) != written {
			t.Fatalf("%v on reading back:\n%s", err, written)
		}

		render(t, Compare(repeated, report).Write)
		if same := Compare(report, report); len(same.Regressions)+len(same.Latency.Slower) > 0 {
			t.Fatalf("it is worse than itself: %+v", same)
		}

		for _, parts := range [][]Part{{{path, report}}, {{path, report}, {path, shards()[1].Report}, {path, shards()[2].Report}}} {
			merged, err := Merge(parts)
			if err == nil {
				render(t, merged.WriteJSON)
			} else if !located.MatchString(err.Error()) {
				t.Fatalf("no file and line in %q", err)
			}
		}
	})
}
