package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/nth"
)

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
