package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

func validateCommand(a *app) *cobra.Command {
	var selection scenarios.Selection
	var source build.Source
	cmd := &cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Find every mistake in scenario files, without running them",
		Long: `Find every mistake in scenario files, without running them.

Helm values are checked against the chart, which may have to be downloaded. Nothing is built.`,
		Run: a.do(func(ctx context.Context, args []string) (int, error) {
			selected, warnings, err := suite.ValidateSelection(ctx, orEverything(selection, args), source)
			for _, s := range selected {
				fmt.Fprintf(a.stdout, "%s: valid\n", cell(s.Source.File))
			}
			for _, warning := range warnings {
				fmt.Fprintln(a.stdout, "warning:", reports.Harmless(warning))
			}
			return 0, err
		}),
	}
	selectionFlags(cmd, &selection)
	sourceFlags(cmd, &source)
	cmd.Flag("handler").Usage = "check Helm values against the chart of this `build`, such as " + nth.DefaultVersion
	return cmd
}

func schemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files, for editors",
		Args:  cobra.NoArgs,
		Run: a.do(func(context.Context, []string) (int, error) {
			_, err := a.stdout.Write(scenario.Schema())
			return 0, err
		}),
	}
}
