package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

func listCommand(a *app) *cobra.Command {
	var selection scenarios.Selection
	cmd := &cobra.Command{
		Use:   "list [PATH...]",
		Short: "List scenarios; with no arguments, all that are built in",
		Run: a.do(func(_ context.Context, args []string) (int, error) {
			selected, err := scenarios.Select(orEverything(selection, args))
			if err != nil {
				return 0, err
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tMODES\tLABELS\tDESCRIPTION")
			for _, s := range selected {
				var modes []string
				for _, mode := range s.Handler.Mode {
					modes = append(modes, string(mode))
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.Name, strings.Join(modes, ","), cell(strings.Join(s.Labels, ",")), cell(s.Description))
			}
			return 0, table.Flush()
		}),
	}
	selectionFlags(cmd, &selection)
	return cmd
}

func cell(text string) string { return reports.Harmless(strings.Join(strings.Fields(text), " ")) }

// orEverything is for commands that only look: to them, no selection means every profile.
func orEverything(selection scenarios.Selection, args []string) scenarios.Selection {
	if selection.Args = args; len(args)+len(selection.Profiles)+len(selection.Labels) == 0 {
		selection.Profiles = scenarios.Profiles
	}
	return selection
}
