// Package standin puts a small program in the handler's place, for measurements and tests that need a
// subject which behaves as the real one never does.
package standin

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

// WriteCheckout makes the empty folder dir fit for --handler, with the real chart and the given main package.
// That may import only the standard library, and must name the service account's token and ca.crt.
func WriteCheckout(ctx context.Context, dir, source string) error {
	module, err := gobuild.Download(ctx, nth.Module+"@"+nth.DefaultVersion)
	if err != nil {
		return err
	}
	return errors.Join(
		os.CopyFS(filepath.Join(dir, nth.ChartPath), os.DirFS(filepath.Join(module.Dir, nth.ChartPath))),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module standin\n\ngo 1.26\n"), 0o600),
		os.Mkdir(filepath.Join(dir, "cmd"), 0o700),
		os.WriteFile(filepath.Join(dir, "cmd", "main.go"), []byte(source), 0o600),
	)
}
