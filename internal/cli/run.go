package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/repofile"
	"github.com/drainlab/drainlab/reports"
)

func runCommand(a *app) *cobra.Command {
	var job suite.Job
	var failed bool
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Run scenarios and judge the handler",
		Long: `Run scenarios and judge the handler.

A PATH is a scenario file, a folder of them, or the name or topic of built-in scenarios.
With no PATH, --profile or --label, the core profile runs.`,
		Example: `  drainlab run
  drainlab run my-scenario.yaml --mode queue --keep
  drainlab run --profile core --handler ../aws-node-termination-handler --cluster kind`,
	}
	cmd.Run = a.do(func(ctx context.Context, args []string) (int, error) {
		job.Selection.Args = args
		if failed {
			if err := job.OnlyFailed(cmd.Flags().Changed); err != nil {
				return 0, err
			}
		}
		job.Lab.Progress = reports.NewProgress(a.stdout)
		report, dir, err := job.Run(ctx)
		job.Lab.Progress.Close()
		if err != nil {
			return 0, err
		}
		return a.conclude(report, dir)
	})

	flags := cmd.Flags()
	flags.SortFlags = false
	selectionFlags(cmd, &job.Selection)
	modes := []string{string(scenario.IMDS), string(scenario.QueueMode), string(scenario.None)}
	choiceFlag(cmd, "mode", "only runs in this handler `mode`: imds, queue or none", modes, func(mode string) {
		job.Plan.Modes = append(job.Plan.Modes, scenario.Mode(mode))
	})
	flags.BoolVar(&failed, "failed", false, "only the runs that failed, or had no verdict, last time")
	shardFlag(cmd, &job.Plan.Shard)
	a.labFlags(cmd, &job.Lab)
	countFlag(cmd, &job.Parallel, "parallel", "at most `N` runs at once (default as many as the machine holds)")
	countFlag(cmd, &job.Plan.Repeat, "repeat", "make each run `N` times, at different phases of the handler's poll")
	flags.Uint64Var(&job.Plan.Seed, "seed", suite.DefaultSeed, "the `N` from which every random choice follows")
	flags.BoolVar(&job.Plan.Shuffle, "shuffle", false, "start the runs in an order that follows from --seed, not the longest first")
	strictFlag(cmd, &job.Lab.Strict)
	flags.StringVar(&job.Lab.Defects, "defects", "", "the `file` that accepts defects or marks them fixed (default: the nearest "+repofile.Name+")")
	flags.BoolVar(&job.Lab.Cover, "cover", false, "write the handler's statement coverage as "+suite.CoverageFile)
	flags.BoolVar(&job.Lab.Race, "race", false, "run the handler under Go's race detector, and fail on a race")
	flags.StringSliceVar(&job.Lab.AllowEnv, "allow-env", nil, "let the variable of this `name` reach the handler, although drainlab does not know it")
	flags.StringVar(&job.Lab.From.Handler, "from-handler", "", "the `build` that scenarios with upgradeHandler begin with")
	flags.StringVar(&job.Lab.From.Chart, "from-chart", "", "the `chart` that they begin with")
	flags.BoolVar(&job.FailFast, "fail-fast", false, "stop at the first failure")
	flags.BoolVar(&job.Keep, "keep", false, "hold the first failed run's cluster and mocks open until Ctrl-C")
	outFlag(cmd, &job.Out)
	flags.BoolVar(&job.Overwrite, "overwrite", false, "replace drainlab's own files in --out")
	return cmd
}
