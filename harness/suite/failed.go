package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/reports"
)

// OnlyFailed narrows the job to the runs that failed or had no verdict the last time that drainlab ran
// in this folder. So that they test the same thing, each setting comes from that time too, unless given
// says that its flag is set.
func (j *Job) OnlyFailed(given func(flag string) bool) error {
	last, err := readLast()
	if err != nil {
		return err
	}
	if len(last.Failures) == 0 {
		return fmt.Errorf("nothing to run: the last run, in %s, had no failures", last.Dir)
	}
	chooseScenarios := isEmpty(j.Selection)
	j.wantsAll = chooseScenarios && !given("mode") && !given("shard") && !given("repeat")
	for _, failure := range last.Failures {
		if j.Plan.Only = append(j.Plan.Only, failure.Title); chooseScenarios {
			j.Selection.Args = append(j.Selection.Args, failure.Selector)
		}
	}
	inherit(given("cluster"), &j.Lab.Cluster, last.Cluster)
	inherit(given("node-image") || last.NodeImage == "", &j.Lab.NodeImage, last.NodeImage)
	inherit(given("handler"), &j.Lab.Source.Handler, last.Handler.Flag)
	inherit(given("chart"), &j.Lab.Source.Chart, last.Chart.Flag)
	inherit(given("strict"), &j.Lab.Strict, last.Strict)
	inherit(given("real-time") || last.Cluster == Kind, &j.Lab.RealTime, last.Clock == history.RealClock)
	inherit(given("from-handler"), &j.Lab.From.Handler, last.Flags.FromHandler)
	inherit(given("from-chart"), &j.Lab.From.Chart, last.Flags.FromChart)
	inherit(given("allow-env") || last.Flags.AllowEnv == "", &j.Lab.AllowEnv, strings.Split(last.Flags.AllowEnv, ","))
	inherit(given("defects"), &j.Lab.Defects, last.Flags.Defects)
	inherit(given("race"), &j.Lab.Race, last.Flags.Race)
	inherit(given("seed"), &j.Plan.Seed, last.Seed)
	inherit(given("repeat"), &j.Plan.Repeat, last.Selection.Repeat)
	return nil
}

// lastRun is what --failed knows.
type lastRun struct {
	reports.Tested
	Dir       string
	Strict    bool
	Selection reports.Selection
	// Failures also holds earlier ones that the run left out.
	Failures []failure
}

type failure struct{ Title, Selector string }

// leftOut lists the earlier failures that the plan does not try again, if it carries on from them: with --failed, or as
// another shard of the same selection.
func (j *Job) leftOut(plan *Plan) ([]failure, error) {
	last, err := readLast()
	if err != nil || len(j.Plan.Only) == 0 && (plan.Shard.Count < 2 || last.Selection.Digest != plan.Selection.Digest) {
		return nil, nil //nolint:nilerr // OnlyFailed has read the file, if it is needed.
	}
	left := slices.DeleteFunc(last.Failures, func(f failure) bool {
		return slices.ContainsFunc(plan.Runs, func(run Run) bool { return run.Title() == f.Title })
	})
	if j.wantsAll && len(left) > 0 {
		return nil, inputErrorf("%s failed last time, but %s no longer has a run of that name; run it without --failed", left[0].Title, left[0].Selector)
	}
	return left, nil
}

func inherit[T any](given bool, setting *T, last T) {
	if !given {
		*setting = last
	}
}

// lastFile is in the cache. It holds the lastRun of the working folder.
func lastFile() (string, error) {
	cache, err := gobuild.CacheDir()
	if err != nil {
		return "", err
	}
	here, err := os.Getwd()
	return filepath.Join(cache, "last-run", fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(here)))), err
}

func rememberLast(dir string, report *reports.Report, leftOut []failure) error {
	last := lastRun{report.Tested, dir, report.Strict, report.Selection, leftOut}
	for _, result := range report.Results {
		if report.Failed(result) || result.Undecided() {
			last.Failures = append(last.Failures, failure{result.Title(), result.Selector})
		}
	}
	path, noPath := lastFile()
	text, err := json.Marshal(last)
	if err := cmp.Or(noPath, err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func readLast() (last lastRun, err error) {
	path, err := lastFile()
	if err != nil {
		return last, err
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return last, inputErrorf("--failed needs an earlier run from this folder, and there has been none")
	}
	return last, cmp.Or(err, json.Unmarshal(text, &last))
}
