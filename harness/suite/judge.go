package suite

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// Judge judges the histories in an output folder, or in one run's folder, against the scenario.yaml
// beside each. command is as Config.Command, and strict adds to what the folder says.
func Judge(ctx context.Context, dir, command string, strict bool) (*Saved, error) {
	saved, err := readSaved(dir)
	if err != nil {
		return nil, inputError{err}
	}
	report := saved.Report
	report.Drainlab, report.Strict = Version(), report.Strict || strict
	saved.judged = map[string]*Outcome{}
	defects, err := findDefects(report.Flags.Defects, report.Handler.Flag)
	if err != nil {
		return nil, err
	}
	var problems []error
	for i, result := range report.Results {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		// The saved command is a stranger's text, so it is never offered for pasting.
		report.Results[i].Command = ""
		if result.Folder == "" {
			continue
		}
		outcome := &Outcome{Result: report.Results[i], Tested: report.Tested, command: command, strict: report.Strict, defects: defects}
		if err := outcome.judgeFolder(saved.folders[result.Folder]); err != nil {
			problems = append(problems, err)
			continue
		}
		report.Results[i], report.Tested, saved.judged[result.Folder] = outcome.Result, outcome.Tested, outcome
	}
	if len(problems) > 0 {
		return nil, inputError{errors.Join(problems...)}
	}
	return saved, nil
}

func (o *Outcome) judgeFolder(dir string) error {
	path := filepath.Join(dir, scenarioFile)
	s, scenarioErr := scenario.Load(path)
	events, historyErr := history.ReadFile(filepath.Join(dir, history.FileName))
	if err := errors.Join(scenarioErr, historyErr); err != nil {
		return err
	}
	if err := sameWorld(s, events); err != nil {
		return err
	}
	// The findings about the install were made with a chart that is not here.
	o.ignored = slices.DeleteFunc(o.Result.Warnings, func(warning string) bool { return !strings.HasSuffix(warning, "]") })
	o.describe(s)
	took := time.Duration(o.Result.Seconds * float64(time.Second))
	if o.Result.Name == "" {
		took = o.identifyFrom(events)
	}
	if o.Result.Selector != "" {
		o.selectBy(path)
	}
	kubernetes := o.Tested.Kubernetes
	o.judge(context.Background(), events, took)
	o.Events, o.Tested.Kubernetes = nil, cmp.Or(kubernetes, o.Tested.Kubernetes)
	return nil
}

// identifyFrom is for a folder with no run.json, where the history is all that there is to go by.
func (o *Outcome) identifyFrom(events history.List) (took time.Duration) {
	began := events.Of(history.Began).First()
	r := &o.Result
	r.Name, r.Mode, r.Cluster = o.scenario.Name, began.Attrs["mode"], began.Attrs["cluster"]
	r.Seed, _ = strconv.ParseUint(began.Attrs["seed"], 10, 64) // A history need not have a seed.
	if o.Tested.Cluster == "" {
		o.Tested.Cluster, o.Tested.Handler.Version, o.Tested.Seed = r.Cluster, began.Attrs["handlerVersion"], r.Seed
		o.Tested.Clock = began.Attrs["clock"]
	}
	return events.Last().At
}
