// Package guest builds the two programs that run inside kind's containers. They use only the standard
// library, so the build downloads nothing.
package guest

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

//go:embed agent protocol workload
var source embed.FS

// goMod gives the copy of the source the import paths that it has here.
const goMod = "module github.com/drainlab/drainlab/internal/cluster/kind/internal/guest\n\ngo 1.24\n"

// Programs are Linux executables for this machine's architecture.
type Programs struct {
	Agent, Workload []byte
}

// Build returns the programs, from the user's cache after the first time.
func Build(ctx context.Context, progress func(string)) (Programs, error) {
	digest := sha256.New()
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := source.ReadFile(path)
		digest.Write(text)
		return err
	})
	if err != nil {
		return Programs{}, err
	}
	dir, err := gobuild.Cached(ctx, fmt.Sprintf("kind/%x-%s", digest.Sum(nil)[:8], runtime.GOARCH), func(out string) error {
		progress("building the programs for kind's nodes")
		return build(ctx, out)
	})
	if err != nil {
		return Programs{}, fmt.Errorf("build the programs for kind's nodes: %w", err)
	}
	agent, agentErr := os.ReadFile(filepath.Join(dir, "agent"))
	workload, workloadErr := os.ReadFile(filepath.Join(dir, "workload"))
	return Programs{Agent: agent, Workload: workload}, errors.Join(agentErr, workloadErr)
}

func build(ctx context.Context, out string) error {
	module := filepath.Join(out, "source")
	if err := os.CopyFS(module, source); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(module, "go.mod"), []byte(goMod), 0o600); err != nil {
		return err
	}
	_, err := gobuild.Go(ctx, module, []string{"GOOS=linux"}, "build", "-ldflags=-s -w", "-o", out, "./agent", "./workload")
	return errors.Join(err, os.RemoveAll(module))
}
