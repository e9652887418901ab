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
