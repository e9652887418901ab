// Package cli turns drainlab's command line into calls.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/reports"
)

var commands = []func(*app) *cobra.Command{
	runCommand,
	checkCommand,
	exploreCommand,
	shrinkCommand,
	judgeCommand,
	mergeCommand,
	compareCommand,
	listCommand,
	validateCommand,
	schemaCommand,
	doctorCommand,
	cleanCommand,
	versionCommand,
}

// app is what every command shares.
type app struct {
	stdout, stderr io.Writer
	// name is how the user called drainlab, so that the commands which it prints can be pasted.
	name string
	exit int
}

// Main runs a command line, less the program's name, and returns the exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the process at once, and the janitor tidies up.
	context.AfterFunc(ctx, stop)

	// Kubernetes packages register flags here when they are linked in, and cobra would adopt them.
	pflag.CommandLine = pflag.NewFlagSet("", pflag.ContinueOnError)

	a := &app{stdout: stdout, stderr: stderr, name: os.Args[0]}
	root := a.root()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra reads os.Args.
	// Commands report their own errors, so what comes back here is cobra's, about usage.
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		a.complain(fmt.Sprintf("drainlab: %v\nSee '%s --help'.", err, cmd.CommandPath()))
		return reports.ExitBadInput
	}
	return a.exit
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "drainlab",
		Short: "Test the AWS Node Termination Handler against a mocked AWS and a real Kubernetes",
		Long: `drainlab runs the real AWS Node Termination Handler against a mocked AWS and a real Kubernetes
control plane, and says whether it drained the right nodes, in time, without hurting pods.

Exit codes: 0 passed, 1 the handler failed a check, 2 bad input, 3 no verdict.`,
		Version:       suite.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// A script whose command came out empty must not pass.
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprint(a.stderr, cmd.Long, "\n\n", cmd.UsageString())
			a.exit = reports.ExitBadInput
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("drainlab {{.Version}}\n")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			command.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
		}
	}
	return root
}

// do makes a command of a function that gives an exit code, or an error that decides one.
func (a *app) do(action func(ctx context.Context, args []string) (exit int, err error)) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, args []string) {
		var err error
		switch a.exit, err = action(cmd.Context(), args); {
		case err == nil:
		case errors.Is(err, suite.ErrOccupied) && cmd.Flag("overwrite") != nil:
			a.exit = reports.ExitBadInput
			a.complain(err.Error() + "; choose another --out, or add --overwrite")
		case suite.IsBadInput(err):
			a.exit = reports.ExitBadInput
			a.complain(err.Error())
		default:
			if cmd.Context().Err() != nil {
				err = context.Cause(cmd.Context())
			}
			if a.exit != reports.ExitFailed {
				a.exit = reports.ExitNoVerdict
			}
			a.complain("drainlab: " + err.Error())
		}
	}
}

func (a *app) complain(text string) {
	for _, line := range reports.HarmlessLines(text) {
		fmt.Fprintln(a.stderr, line)
	}
}

// conclude shows a report that has been written to dir.
func (a *app) conclude(report *reports.Report, dir string) (exit int, err error) {
	return report.ExitCode(), report.WriteSummary(a.stdout, dir)
}
