package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/reports"
)

func doctorCommand(a *app) *cobra.Command {
	var cluster string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say whether this machine has what runs need",
		Args:  cobra.NoArgs,
		Run: a.do(func(ctx context.Context, _ []string) (exit int, _ error) {
			for _, need := range suite.Diagnose(ctx, cluster) {
				state, detail := "ok", need.Found
				switch {
				case need.Err != nil && need.Optional:
					state, detail = "absent", need.Err.Error()
				case need.Err != nil:
					state, detail, exit = "MISSING", need.Err.Error(), reports.ExitNoVerdict
				}
				fmt.Fprintf(a.stdout, "%-8s %s: %s\n", state, need.Name, cell(detail))
			}
			return exit, nil
		}),
	}
	clusterFlag(cmd, &cluster)
	return cmd
}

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

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print drainlab's version, and the handler that it tests by default",
		Args:  cobra.NoArgs,
		Run: a.do(func(context.Context, []string) (int, error) {
			_, err := fmt.Fprintf(a.stdout, "drainlab %s\ndefault handler %s\n", suite.Version(), nth.DefaultVersion)
			return 0, err
		}),
	}
}
