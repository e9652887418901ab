package build

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

// Instruments are what a build for the local cluster may have compiled in.
type Instruments struct{ Cover, Race bool }

// Instrumented gives the same build with instruments.
func (b *Build) Instrumented(with Instruments) *Build {
	copied := *b
	copied.instruments = with
	return &copied
}

func (i Instruments) key() (key string) {
	if i.Cover {
		key += "-cover"
	}
	if i.Race {
		key += "-race"
	}
	return key
}

// flushOnSignal goes into the handler's main package. Go writes its counters only when a program ends by itself,
// and a run kills the handler. So a run sends this signal instead.
//
//go:embed flush.go.txt
var flushOnSignal string

// withFlush makes a module of links in a new folder, whose main package also has flushOnSignal. Go's cover tool takes no overlay.
func withFlush(module, folder string) error {
	var errs []error
	for _, within := range []string{".", "cmd"} {
		entries, err := os.ReadDir(filepath.Join(module, within))
		errs = append(errs, err, os.MkdirAll(filepath.Join(folder, within), 0o700))
		for _, entry := range entries {
			if name := filepath.Join(within, entry.Name()); name != "cmd" {
				errs = append(errs, os.Symlink(filepath.Join(module, name), filepath.Join(folder, name)))
			}
		}
	}
	return errors.Join(append(errs, os.WriteFile(filepath.Join(folder, "cmd", "drainlab_flush.go"), []byte(flushOnSignal), 0o600))...)
}

// Profile joins the counters in a folder into the text that go tool cover reads.
func Profile(ctx context.Context, counters string) ([]byte, error) {
	out := filepath.Join(counters, "profile")
	if _, err := gobuild.Go(ctx, os.TempDir(), nil, "tool", "covdata", "textfmt", "-i", counters, "-o", out); err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}
