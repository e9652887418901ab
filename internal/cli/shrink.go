package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/explore"
)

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
