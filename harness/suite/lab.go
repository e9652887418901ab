package suite

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/kind"
	"github.com/drainlab/drainlab/internal/cluster/local"
	"github.com/drainlab/drainlab/internal/engine"
	"github.com/drainlab/drainlab/internal/engine/worker"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/repofile"
	"github.com/drainlab/drainlab/reports"
)

// The clusters.
const (
	Local = "local"
	Kind  = "kind"
)

// Clusters lists the choices for Config.Cluster.
var Clusters = []string{Local, Kind}

// Source says which build of the handler to test, as --handler and --chart do.
type Source = build.Source

// Live is a finished run whose cluster and mocks are still up.
type Live = engine.Live

// Config says what a Lab tests, and where.
type Config struct {
	// Executable is a drainlab program, from which clusters are started. The default is this process's.
	Executable string
	// Command is the first word of the commands that repeat runs. The default is drainlab.
	Command string
	// Cluster is Local, the default, or Kind.
	Cluster string
	// NodeImage is for Kind.
	NodeImage string
	Source    Source
	// RealTime turns the skipping of idle time off.
	RealTime bool
	// Strict makes known defects fail.
	Strict bool
	// Defects is the file that accepts defects or marks them fixed. The default is the nearest .drainlab.yaml.
	Defects string
	// From is what a scenario with an upgradeHandler step begins with. The default is Source.
	From Source
	// AllowEnv names variables that reach the handler although drainlab does not know them. Give a plan the same.
	AllowEnv []string
	// Cover counts the handler's statements, and Race runs it under the race detector. Both are for Local.
	Cover, Race bool
	// Progress may be nil.
	Progress *reports.Progress
}

// Lab holds one build of the handler and one provider of clusters, for any number of runs. It is safe
// for concurrent use, and makes runs wait until the machine has room for them.
type Lab struct {
	config Config
	// earlier is the build of Config.From.
	build, earlier *build.Build
	defects        repofile.File

	starting sync.Mutex
	janitor  *proc.Janitor
	provider cluster.Provider
	programs worker.Programs
	// skipping says that runs skip idle time, and counters is where handlers leave their coverage.
	skipping bool
	counters string
	parallel int
	room     *semaphore.Weighted
}

// Open finds the handler and its chart, which may mean a download. It builds and starts nothing.
// The pins choose the build, unless the config does.
func Open(ctx context.Context, config Config, pins ...install.Pin) (*Lab, error) {
	config.Cluster = cmp.Or(config.Cluster, Local)
	if !slices.Contains(Clusters, config.Cluster) {
		return nil, inputErrorf("there is no cluster %q; the choices are %s and %s", config.Cluster, Local, Kind)
	}
	if config.Cluster != Kind {
		config.NodeImage = ""
	}
	if config.Progress == nil {
		config.Progress = reports.NewProgress(io.Discard)
	}
	if config.Executable == "" {
		var err error
		if config.Executable, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	if config.Cluster == Kind && (config.Cover || config.Race || config.From.Handler != "") {
		return nil, inputErrorf("--cover, --race and --from-handler work only on the local cluster")
	}
	for _, name := range config.AllowEnv {
		if err := render.Allowable(name); err != nil {
			return nil, inputErrorf("--allow-env: %w", err)
		}
	}
	defects, err := findDefects(config.Defects, config.Source.Handler)
	if err != nil {
		return nil, err
	}
	choice, err := install.Choose(ctx, pins, config.Source, config.Progress.Preparing)
	if err != nil {
		return nil, err
	}
	for _, note := range choice.Notes {
		config.Progress.Note(note)
	}
	config.Source = choice.Source
	l := &Lab{config: config, defects: defects, build: choice.Build.Instrumented(build.Instruments{Cover: config.Cover, Race: config.Race})}
	if l.earlier = l.build; config.From != (Source{}) {
		from := Source{Handler: cmp.Or(config.From.Handler, config.Source.Handler, l.build.Version), Chart: config.From.Chart}
		l.earlier, err = build.Get(ctx, from, config.Progress.Preparing)
	}
	return l, err
}

// Build is the handler under test.
func (l *Lab) Build() *build.Build { return l.build }

// Tested identifies the lab in a report. The clock is known after Start, and the Kubernetes version only from a run.
func (l *Lab) Tested(seed uint64) reports.Tested {
	return reports.Tested{
		Drainlab: Version(), Cluster: l.config.Cluster, Clock: l.clock(), NodeImage: l.config.NodeImage, Seed: seed,
		Handler: reports.Handler{Flag: l.config.Source.Handler, Source: l.build.Source, Version: l.build.Version, Digest: l.build.Digest, Commit: l.build.Commit, Go: l.build.GoVersion()},
		Chart:   reports.Chart{Flag: l.config.Source.Chart, Version: l.build.ChartVersion},
		Flags: reports.Flags{
			FromHandler: l.config.From.Handler, FromChart: l.config.From.Chart,
			AllowEnv: strings.Join(l.config.AllowEnv, ","), Defects: l.config.Defects, Race: l.config.Race,
		},
	}
}

// Start builds the handler and readies the clusters, unless it has done so already. It returns how many
// runs the machine has room for.
func (l *Lab) Start(ctx context.Context) (parallel int, err error) {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.janitor == nil {
		if l.janitor, err = proc.Start(l.config.Executable); err != nil {
			return 0, err
		}
	}
	if l.provider == nil {
		provider, err := l.newProvider(ctx)
		if err != nil {
			return 0, err
		}
		l.provider, l.parallel = provider, provider.Parallel()
		if l.skipping {
			// Such a run never waits, so more would only take turns.
			l.parallel = min(l.parallel, runtime.GOMAXPROCS(0)+1)
		}
		l.room = semaphore.NewWeighted(int64(l.parallel))
	}
	return l.parallel, nil
}

func (l *Lab) newProvider(ctx context.Context) (cluster.Provider, error) {
	if l.config.Cluster == Local {
		err := l.buildPrograms(ctx)
		if err == nil && l.config.Cover {
			l.counters, err = l.janitor.TempDir("counters-")
		}
		if err != nil {
			return nil, err
		}
		return local.New(local.Config{Scope: l.janitor.Scope, HandlerProgram: l.programs.Handler, EarlierProgram: l.programs.Earlier}), nil
	}
	// Asked first, so that nobody waits for a build that has nowhere to run.
	if _, err := kind.Available(ctx); err != nil {
		return nil, err
	}
	image, err := l.build.Image(ctx)
	if err != nil {
		return nil, err
	}
	return kind.New(ctx, kind.Config{Janitor: l.janitor, NodeImage: l.config.NodeImage, HandlerImage: image, Progress: l.config.Progress.Preparing})
}

// Run makes one run and judges it. Whatever goes wrong is in the result: a run that ctx cuts short is
// inconclusive, unless a check has failed by then.
func (l *Lab) Run(ctx context.Context, run Run) *Outcome {
	parallel, err := l.Start(ctx)
	run.Scenario = install.Conceal(run.Scenario, l.config.AllowEnv...)
	outcome := l.newOutcome(run)
	if err != nil {
		return outcome.notRun(ctx, err)
	}
	if run.Long && !l.skipping {
		outcome.Result.Verdict, outcome.Result.Message, outcome.Result.LeftOut = reports.Skipped, "too long for real time; name it to run it all the same", true
		return outcome
	}
	stages, err := l.stages(run)
	if err != nil {
		return outcome.notRun(ctx, err)
	}
	rendered := stages[0]
	if rendered != nil {
		outcome.Result.Withheld, outcome.ignored = rendered.Withheld, l.ignored(run, rendered)
	}
	share := int64(1)
	if run.Alone {
		share = int64(parallel)
	}
	if err := l.room.Acquire(ctx, share); err != nil {
		return outcome.notRun(ctx, err)
	}
	defer l.room.Release(share)

	began := time.Now()
	spec := engine.Spec{
		Scenario: run.Scenario, Mode: run.Mode, Install: rendered, Upgrades: stages[1:], World: worldOf(run.Scenario), HandlerVersion: l.build.Version,
		Provider: l.provider, Scope: l.janitor.Scope, Seed: run.ownSeed(), Repeat: run.Repeat, Progress: run.Progress,
	}
	if run.Inspect != nil {
		spec.Inspect = func(ctx context.Context, live engine.Live) {
			run.Inspect(ctx, live, outcome.judge(ctx, live.Events, time.Since(began)))
		}
	}
	events, err := l.play(ctx, spec, outcome)
	if err != nil {
		return outcome.notRun(ctx, err)
	}
	if outcome.Events != nil {
		return outcome // It was judged for Inspect, and the time that took is not the run's.
	}
	return outcome.judge(ctx, events, time.Since(began))
}

// Close ends the clusters, and whatever else the lab started. Call it once every run has returned.
func (l *Lab) Close() error {
	var errs []error
	if l.provider != nil {
		errs = append(errs, l.provider.Close())
	}
	if l.janitor != nil {
		errs = append(errs, l.janitor.Close())
	}
	return errors.Join(errs...)
}
