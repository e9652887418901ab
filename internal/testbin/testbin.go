// Package testbin gives tests a drainlab executable, from which the engine starts its children.
package testbin

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Path returns $DRAINLAB_BIN if that is set. Otherwise it builds cmd/drainlab, once for each test binary.
func Path(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("DRAINLAB_BIN"); path != "" {
		return path
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build always writes to the same file, because go build skips the link if that file is up to date.
var build = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	module := filepath.Dir(strings.TrimSpace(string(goMod)))
	path := filepath.Join(module, "bin", "test", "drainlab")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Several packages' tests run at once.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-C", module, "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/drainlab")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build drainlab: %w\n%s", err, output)
	}
	return path, nil
})
