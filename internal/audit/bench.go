package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/reports"
)

// bench makes the runs of all the installs, each on the lab of its version.
type bench struct {
	config suite.Config
	labs   map[suite.Source]*suite.Lab
	// runs lets installs that are alike share a run. order lists them all, and taken holds their names.
	runs  map[runKey]*run
	order []*run
	taken map[string]bool
}

func newBench(config suite.Config) *bench {
	return &bench{config: config, labs: map[suite.Source]*suite.Lab{}, runs: map[runKey]*run{}, taken: map[string]bool{}}
}

type runKey struct {
	lab      *suite.Lab
	scenario string
}

// run is a scenario, and once it has run, what came of it.
type run struct {
	lab      *suite.Lab
	scenario *scenario.Scenario
	result   reports.Result
	events   history.List
}

// whole reports that the run was watched from its steps to its end.
func (r *run) whole() bool {
	return r.events.Whole() && r.events.Of(history.Ready).Any() && !r.result.Starved()
}

// open gives the lab for a pin. The note, if any, tells how its build differs from the pin.
func (b *bench) open(ctx context.Context, pin install.Pin) (lab *suite.Lab, note string, err error) {
	source, note, err := pin.Source(b.config.Source)
	if err == nil && b.labs[source] == nil {
		config := b.config
		if config.Source.Handler != "" { // The answer tells of the pin, so the lab need not.
			config.Source, pin = source, install.Pin{}
		}
		if lab, err = suite.Open(ctx, config, pin); err == nil {
			b.labs[source] = lab
		}
	}
	return b.labs[source], note, err
}

func (b *bench) close() (err error) {
	for _, lab := range b.labs {
		err = errors.Join(err, lab.Close())
	}
	return err
}

func (b *bench) add(lab *suite.Lab, written *scenario.Scenario) (*run, error) {
	anonymous := *written
	anonymous.Name, anonymous.Description = "", ""
	key := runKey{lab, string(scenario.Marshal(&anonymous))}
	if b.runs[key] == nil {
		for name, n := written.Name, 2; b.taken[written.Name]; n++ {
			written.Name = fmt.Sprintf("%s-%d", name, n)
		}
		loaded, err := scenario.Reload(written.Name+".yaml", written)
		if err != nil {
			return nil, err
		}
		b.runs[key], b.taken[written.Name] = &run{lab: lab, scenario: loaded}, true
		b.order = append(b.order, b.runs[key])
	}
	return b.runs[key], nil
}

// test runs the nodes' trials, and then the applications, whose runs depend on those. The report holds only the trials of the
// installs as they are. The other runs merely measure, and the findings say which of their results matter.
func (b *bench) test(ctx context.Context, subjects []*subject, out *suite.Output) (*reports.Report, error) {
	report := &reports.Report{Started: time.Now()}
	if err := b.execute(ctx, "the nodes", out, report); err != nil {
		return nil, err
	}
	all := slices.Clone(subjects)
	for _, s := range subjects {
		if s.without != nil {
			all = append(all, s.without)
		}
	}
	for _, s := range all {
		s.fillCells()
		if err := s.planBatches(); err != nil {
			return nil, err
		}
	}
	if err := b.execute(ctx, "the applications", out, report); err != nil {
		return nil, err
	}
	for _, s := range all {
		s.measureApplications()
	}
	for _, r := range b.order {
		if slices.ContainsFunc(subjects, func(s *subject) bool { return s.hasTrial(r) }) {
			report.Results = append(report.Results, r.result)
		}
	}
	report.Seconds = time.Since(report.Started).Round(time.Millisecond).Seconds()
	return report, nil
}

// execute makes the runs that have not been made, and reads back their histories.
func (b *bench) execute(ctx context.Context, what string, out *suite.Output, report *reports.Report) error {
	for _, first := range b.order {
		if first.result.Name != "" {
			continue
		}
		due, plan := map[string]*run{}, &suite.Plan{Seed: suite.DefaultSeed}
		for _, r := range b.order {
			if r.lab == first.lab && r.result.Name == "" {
				due[r.scenario.Name] = r
				plan.Runs = append(plan.Runs, suite.Run{Scenario: r.scenario, Mode: r.scenario.Handler.Mode[0], Seed: suite.DefaultSeed})
			}
		}
		if b.config.Progress != nil {
			b.config.Progress.Note(fmt.Sprintf("interrupting %s: %s", what, words.Count(len(due), "run")))
		}
		made, err := first.lab.Execute(ctx, plan, out, suite.Options{Quiet: true})
		if err != nil {
			return err
		}
		report.Tested, report.Error = cmp.Or(report.Tested, made.Tested), cmp.Or(report.Error, made.Error)
		for _, result := range made.Results {
			r := due[result.Name]
			if r.result = result; result.Folder != "" {
				if r.events, err = history.ReadFile(filepath.Join(out.Dir, result.Folder, history.FileName)); err != nil {
					report.Error = cmp.Or(report.Error, err.Error())
				}
			}
		}
	}
	return nil
}

func (b *bench) results() (all []reports.Result) {
	for _, r := range b.order {
		all = append(all, r.result)
	}
	return all
}
