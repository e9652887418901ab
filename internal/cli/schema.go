package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/scenario"
)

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
