// Command with runs a command, such as go build, with the overlay in force. If the toolchain cannot take the overlay,
// it says so and runs the command without.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/drainlab/drainlab/internal/timeskip/overlay"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	toolchain, err := overlay.For(context.Background(), ".")
	switch {
	case errors.Is(err, overlay.ErrUnfit):
		fmt.Fprintf(os.Stderr, "%v, so this drainlab will run in real time\n", err)
	case err != nil:
		return err
	default:
		args = slices.Concat(toolchain.Env, []string{"PATH=" + filepath.Dir(toolchain.Go()) + ":" + os.Getenv("PATH")}, args)
	}
	return syscall.Exec("/usr/bin/env", append([]string{"env"}, args...), os.Environ())
}
