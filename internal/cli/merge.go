package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
)

func mergeCommand(a *app) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Join the output folders of a run's shards",
		Long: `Join the output folders of a run's shards.

A shard that is missing, repeated or from another test is refused. The exit code is that of the whole run.`,
		Args: cobra.MinimumNArgs(1),
		Run: a.do(func(_ context.Context, args []string) (int, error) {
			merged, err := suite.Merge(args)
			if err != nil {
				return 0, err
			}
			return a.publish(merged, out)
		}),
	}
	outFlag(cmd, &out)
	return cmd
}
