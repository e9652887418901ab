package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
)

func compareCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "compare BASE CANDIDATE",
		Short: "Show how two output folders differ in verdicts and latency",
		Long: `Show how two output folders differ in verdicts and latency.

Exits 1 if the candidate is worse, and 3 if it has no verdict where the base has one.
Latency can be compared only over repeats: make both with run --repeat.`,
		Args: cobra.ExactArgs(2),
		Run: a.do(func(_ context.Context, args []string) (int, error) {
			comparison, err := suite.Compare(args[0], args[1])
			if err != nil {
				return 0, err
			}
			return comparison.ExitCode(), comparison.Write(a.stdout)
		}),
	}
}
