package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/internal/audit"
	"github.com/drainlab/drainlab/reports"
)

func checkCommand(a *app) *cobra.Command {
	var job audit.Job
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Find out whether your own install of the handler drains your nodes",
		Long: `Find out whether your own install of the handler drains your nodes.

A FILE holds Helm values, rendered manifests, an Argo CD Application, a Flux HelmRelease, the
output of terraform show -json, a CDK template or Karpenter's pools. It may be a cdk.out folder.
Add your applications' manifests to learn what each interruption does to them.
The install's own version is tested, unless --handler names another.`,
		Example: `  drainlab check values.yaml values-prod.yaml --set cordonOnly=false
  drainlab check plan.json nodepools.yaml
  drainlab check values.yaml shop.yaml --assume shop.shutdown=20s
  drainlab check cdk.out --handler v1.25.6`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Run = a.do(func(ctx context.Context, args []string) (int, error) {
		job.Input.Paths = args
		job.Lab.Progress = reports.NewProgress(a.stderr)
		answer, err := job.Run(ctx)
		job.Lab.Progress.Close()
		if err != nil {
			return 0, err
		}
		return answer.Exit, answer.WriteText(a.stdout)
	})

	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&job.Input.Set, "set", nil, "a Helm value, as `key=value`; wins over the files")
	flags.StringArrayVar(&job.Input.SetString, "set-string", nil, "the same, for a `key=value` that must stay text")
	flags.StringArrayVar(&job.Input.Assume, "assume", nil, "an application's startup, preStop, shutdown or lag, as `app.key=duration`")
	a.labFlags(cmd, &job.Lab)
	cmd.Flag("handler").Usage = "the handler `build`, in place of the install's own: a release, a checkout's folder, or on kind an image"
	outFlag(cmd, &job.Out)
	flags.BoolVar(&job.Overwrite, "overwrite", false, "replace drainlab's own files in --out")
	return cmd
}
