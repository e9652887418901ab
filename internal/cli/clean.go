package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
)

func cleanCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove the clusters and temporary folders that a killed drainlab left",
		Long: `Remove the clusters and temporary folders that a killed drainlab left.

It leaves alone running drainlab processes, other users' things, output folders and the cache.`,
		Args: cobra.NoArgs,
		Run: a.do(func(ctx context.Context, _ []string) (int, error) {
			removed, err := suite.Clean(ctx)
			for _, name := range removed {
				fmt.Fprintln(a.stdout, "removed", cell(name))
			}
			if len(removed) == 0 && err == nil {
				fmt.Fprintln(a.stdout, "nothing to remove")
			}
			return 0, err
		}),
	}
}
