// Package e2e runs scenarios under go test, as e2e-framework features.
package e2e

import (
	"context"
	"flag"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

// Config says what to run.
type Config struct {
	// Lab says what is tested, and where. Its Executable is required: a drainlab program, by its path
	// or by its name on PATH.
	Lab suite.Config
	// Scenarios is as drainlab run's arguments. Empty, it means the core profile.
	Scenarios scenarios.Selection
	// Features, if set, returns your own features for a run that has ended. They run while its cluster
	// is still up, with an envconf.Config whose client and kubeconfig are that cluster's.
	Features func(Live) []features.Feature
}

// Live is a run that has been judged, and whose cluster and mocks are still up.
type Live struct {
	suite.Live
	Result reports.Result
}

// Run makes each run as a subtest, SCENARIO/MODE, and returns when all have ended.
func Run(t *testing.T, config Config) {
	t.Helper()
	plan, err := suite.Load(config.Scenarios, suite.PlanOptions{Seed: suite.DefaultSeed})
	if err != nil {
		t.Fatal(err)
	}
	s := session{Config: config, lab: openLab(t, config.Lab, plan)}

	var ran, skipped atomic.Int64
	subtest := func(t *testing.T, run suite.Run) {
		ran.Add(1)
		switch result := s.run(t, run); {
		case result.Undecided():
			t.Errorf("%s: %s", result.Verdict, reports.Harmless(result.Message))
		case result.Verdict == reports.Skipped:
			skipped.Add(1)
			t.Skip(reports.Harmless(result.Message))
		}
	}
	// t.Parallel would allow one run for each core, though a run mostly waits.
	var overlapping errgroup.Group
	overlapping.SetLimit(s.parallel(t))
	for _, run := range plan.Runs {
		overlapping.Go(func() error {
			t.Run(run.Title(), func(t *testing.T) { subtest(t, run) })
			return nil
		})
	}
	_ = overlapping.Wait() // Each subtest reports for itself.
	if ran.Load() > 0 && skipped.Load() == ran.Load() {
		t.Error("no verdict: every run was skipped")
	}
}

// parallel is the machine's room, or -parallel if that was given and is less.
func (s session) parallel(t *testing.T) int {
	room, _ := s.lab.Start(t.Context()) // Each run meets the same error, and reports it.
	flag.Visit(func(f *flag.Flag) {
		if asked, err := strconv.Atoi(f.Value.String()); f.Name == "test.parallel" && err == nil {
			room = min(room, asked)
		}
	})
	return max(room, 1)
}

func openLab(t *testing.T, config suite.Config, plan *suite.Plan) *suite.Lab {
	t.Helper()
	// A lab's default is the running program, which here is the test.
	executable, err := exec.LookPath(config.Executable)
	if err == nil {
		config.Executable, err = filepath.Abs(executable)
	}
	if err != nil {
		t.Fatalf("Config.Lab.Executable must be a drainlab program: %v", err)
	}
	lab, err := suite.Open(t.Context(), config, plan.Pins...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := lab.Close(); err != nil {
			t.Errorf("cleaning up: %v", err)
		}
	})
	if err := lab.Validate(plan.Runs); err != nil {
		t.Fatal(err)
	}
	return lab
}

// session is one call of Run.
type session struct {
	Config
	lab *suite.Lab
}

// run makes a run and tests its features. As drainlab run does, it gives one that was starved a second try, alone.
func (s session) run(t *testing.T, run suite.Run) reports.Result {
	tryAgain := func(outcome *suite.Outcome) bool { return outcome.Result.Starved() && !run.Alone }
	tested := false
	run.Inspect = func(ctx context.Context, live suite.Live, outcome *suite.Outcome) {
		if tested = !tryAgain(outcome); tested {
			s.testLive(ctx, t, Live{live, outcome.Result})
		}
	}
	outcome := s.lab.Run(t.Context(), run)
	if tryAgain(outcome) {
		t.Log("the machine was too busy to judge this run; making it again alone")
		run.Alone = true
		outcome = s.lab.Run(t.Context(), run)
	}
	for _, warning := range outcome.Result.Warnings {
		t.Log("warning: " + reports.Harmless(warning))
	}
	for _, name := range outcome.Result.Withheld {
		t.Log("never reached the handler: " + reports.Harmless(name))
	}
	if !tested {
		// There is no cluster, and these assessments need none.
		env.New().Test(t, checksOf(outcome.Result, s.Lab.Strict))
	}
	s.save(t, outcome)
	return outcome.Result
}

func (s session) testLive(ctx context.Context, t *testing.T, live Live) {
	all := []features.Feature{checksOf(live.Result, s.Lab.Strict)}
	if s.Features != nil {
		all = append(all, s.Features(live)...)
	}
	// Given no file, e2e-framework's helpers and kubectl would turn to the user's own kubeconfig.
	kubeconfig, err := s.lab.WriteKubeconfig(live.Config)
	if err != nil {
		t.Fatal(err)
	}
	client, err := klient.New(live.Config)
	if err != nil {
		t.Fatal(err)
	}
	env.NewWithConfig(envconf.NewWithKubeConfig(kubeconfig).WithClient(client)).WithContext(ctx).Test(t, all...)
}

// save writes an output folder for the run, which go test keeps if it is given -artifacts.
func (s session) save(t *testing.T, outcome *suite.Outcome) {
	if t.Failed() {
		t.Log("repeat it: " + reports.Harmless(outcome.Result.Command))
	}
	out, err := suite.NewOutput(t.ArtifactDir(), true)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	if err := out.Save(outcome); err != nil {
		t.Fatal(err)
	}
	report := &reports.Report{Tested: outcome.Tested, Seconds: outcome.Result.Seconds, Strict: s.Lab.Strict, Results: []reports.Result{outcome.Result}}
	if out.WriteReport(report); report.Error != "" {
		t.Error(report.Error)
	}
}
