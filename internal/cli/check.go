package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/audit"
	"github.com/drainlab/drainlab/internal/repofile"
	"github.com/drainlab/drainlab/internal/sheet"
	"github.com/drainlab/drainlab/reports"
)

func checkCommand(a *app) *cobra.Command {
	var job audit.Job
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find out whether your own nodes and applications survive an interruption",
		Long: `Find out whether your own nodes and applications survive an interruption.
A PATH is a repository, a folder, a file, or - for standard input. drainlab reads Helm values and
charts, manifests, Kustomize, Argo CD, Flux, helmfile, k3s, kOps, eksctl, Karpenter's pools, cdk.out
and the output of terraform show -json. Each install is answered for by itself, in its own version
unless --handler names another.`,
		Example: `  drainlab check .
  drainlab check values.yaml values-prod.yaml --set cordonOnly=false
  drainlab check clusters/prod --without-handler
  helm template addons | drainlab check - nodepools.yaml
  drainlab check values.yaml shop.yaml --assume shop.shutdown=20s`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Run = a.do(func(ctx context.Context, args []string) (int, error) {
		job.Input.Paths, job.Input.Stdin = args, os.Stdin
		job.Lab.Progress = reports.NewProgress(a.stderr)
		answer, err := job.Run(ctx)
		job.Lab.Progress.Close()
		if problems, refused := errors.AsType[scenario.Problems](err); refused {
			return 0, errors.Join(err, annotate(a.stdout, audit.Refusal(problems)))
		} else if err != nil {
			return 0, err
		}
		shown := answer.Sheet()
		shown.Summary += " The page and the runs are in " + answer.Dir
		return answer.Exit, errors.Join(annotate(a.stdout, shown), shown.WriteText(a.stdout))
	})

	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&job.Input.Set, "set", nil, "a Helm value, as `key=value`; wins over the files")
	flags.StringArrayVar(&job.Input.SetString, "set-string", nil, "the same, for a `key=value` that must stay text")
	flags.StringArrayVar(&job.Input.Assume, "assume", nil, "an application's startup, preStop, shutdown or lag, as `app.key=duration`")
	flags.StringArrayVar(&job.Input.Exclude, "exclude", nil, "a `pattern` for what to leave out of the folders, such as examples or '**/*.tf'")
	flags.BoolVar(&job.Without, "without-handler", false, "also show what would happen with no handler")
	flags.BoolVar(&job.Strict, "strict", false, "fail on warnings too")
	flags.StringVar(&job.Waivers, "waivers", "", "the `file` of accepted findings (default: the nearest "+repofile.Name+")")
	a.labFlags(cmd, &job.Lab)
	cmd.Flag("handler").Usage = "the handler `build`, in place of the install's own: a release, a checkout's folder, or on kind an image"
	outFlag(cmd, &job.Out)
	flags.BoolVar(&job.Overwrite, "overwrite", false, "replace drainlab's own files in --out")
	return cmd
}

// annotate marks the findings' lines, if this is a step of a GitHub workflow.
func annotate(w io.Writer, answer sheet.Sheet) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	return answer.WriteAnnotations(w, os.Getenv("GITHUB_WORKSPACE"))
}
