package cli

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/explore"
	"github.com/drainlab/drainlab/reports"
)

func exploreCommand(a *app) *cobra.Command {
	job := explore.Job{For: 5 * time.Minute}
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Search for failures with random scenarios, and shrink them",
		Long: `Search for failures with random scenarios, and shrink them.

Each new failure is saved as a short scenario under found/ in the output folder. Defects that the
suite lists as known are reported apart, and do not fail the search.`,
		Example: `  drainlab explore
  drainlab explore --for 30m --seed 7 --handler ../aws-node-termination-handler`,
		Args: cobra.NoArgs,
	}
	cmd.Run = a.do(func(ctx context.Context, _ []string) (int, error) {
		if !cmd.Flags().Changed("seed") {
			job.Seed = rand.Uint64N(1e6)
		}
		return a.find(&job, func() (*explore.Summary, error) { return job.Explore(ctx) })
	})
	flags := cmd.Flags()
	flags.SortFlags = false
	durationFlag(cmd, &job.For, "for", time.Second, "search for this `time`")
	flags.Uint64Var(&job.Seed, "seed", 0, "the `N` from which the scenarios follow (default a new one)")
	flags.BoolVar(&job.FailFast, "fail-fast", false, "end the search at the first new failure")
	a.shrinkFlags(cmd, &job)
	return cmd
}

// shrinkFlags adds the flags that explore and shrink share.
func (a *app) shrinkFlags(cmd *cobra.Command, job *explore.Job) {
	job.ShrinkFor, job.Repeat = 5*time.Minute, 5
	durationFlag(cmd, &job.ShrinkFor, "shrink-for", 0, "shrink for at most this `time` in all")
	countFlag(cmd, &job.Repeat, "repeat", "run each result `N` times, to see how often it fails (default 5)")
	a.labFlags(cmd, &job.Lab)
	countFlag(cmd, &job.Parallel, "parallel", "at most `N` runs at once (default as many as the machine holds)")
	outFlag(cmd, &job.Out)
	cmd.Flags().BoolVar(&job.Overwrite, "overwrite", false, "replace drainlab's own files in --out")
}

func durationFlag(cmd *cobra.Command, value *time.Duration, name string, least time.Duration, usage string) {
	cmd.Flags().Func(name, usage+" (default "+value.String()+")", func(text string) (err error) {
		if *value, err = time.ParseDuration(text); err != nil || *value < least {
			return errors.New("write a time of at least " + least.String() + ", such as 90s or 10m")
		}
		return nil
	})
}

// find shows the progress of a job, and then its summary. A failure that was found outranks a later error.
func (a *app) find(job *explore.Job, work func() (*explore.Summary, error)) (int, error) {
	job.Lab.Progress = reports.NewProgress(a.stdout)
	summary, err := work()
	job.Lab.Progress.Close()
	if summary == nil {
		return 0, err
	}
	return summary.ExitCode(), errors.Join(err, summary.Write(a.stdout))
}

func shrinkCommand(a *app) *cobra.Command {
	var job explore.Job
	var modes []scenario.Mode
	cmd := &cobra.Command{
		Use:   "shrink FILE",
		Short: "Cut a failing scenario down to what makes it fail",
		Long: `Cut a failing scenario down to what makes it fail.

The result fails the same check for the same cause. It is saved under found/ in the output folder,
and FILE stays as it is.`,
		Example: `  drainlab shrink my-scenario.yaml --mode queue`,
		Args:    cobra.ExactArgs(1),
	}
	cmd.Run = a.do(func(ctx context.Context, args []string) (int, error) {
		return a.find(&job, func() (*explore.Summary, error) { return job.Shrink(ctx, args[0], modes) })
	})
	cmd.Flags().SortFlags = false
	choices := []string{string(scenario.IMDS), string(scenario.QueueMode), string(scenario.None)}
	choiceFlag(cmd, "mode", "only runs in this handler `mode`: imds, queue or none", choices, func(mode string) {
		modes = append(modes, scenario.Mode(mode))
	})
	cmd.Flags().Uint64Var(&job.Seed, "seed", suite.DefaultSeed, "the `N` from which every random choice follows")
	a.shrinkFlags(cmd, &job)
	return cmd
}
