package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
)

func judgeCommand(a *app) *cobra.Command {
	var out string
	var strict bool
	cmd := &cobra.Command{
		Use:   "judge DIR",
		Short: "Judge saved runs again, with no cluster",
		Long: `Judge saved runs again, with no cluster.

DIR is an output folder, or one run's folder. Each history is judged against the scenario.yaml
beside it, so edit that file to try other expectations. Results go to a new folder.`,
		Args: cobra.ExactArgs(1),
		Run: a.do(func(ctx context.Context, args []string) (int, error) {
			saved, err := suite.Judge(ctx, args[0], a.name, strict)
			if err != nil {
				return 0, err
			}
			return a.publish(saved, out)
		}),
	}
	strictFlag(cmd, &strict)
	outFlag(cmd, &out)
	return cmd
}

// publish gives a report that was made from other folders one of its own, and shows it.
func (a *app) publish(saved *suite.Saved, dir string) (int, error) {
	out, err := suite.NewOutput(dir, false)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	saved.WriteTo(out)
	return a.conclude(saved.Report, out.Dir)
}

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
