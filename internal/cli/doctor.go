package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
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
