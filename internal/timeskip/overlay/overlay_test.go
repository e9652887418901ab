package overlay

import (
	"errors"
	"go/build"
	"os"
	"path/filepath"
	"testing"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

func TestAToolchainInTheModuleCacheTakesTheOverlay(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "program")
	goroot, err := filepath.EvalSymlinks(build.Default.GOROOT)
	if err := errors.Join(err, os.WriteFile(program+".go", []byte("package main\nfunc main() {}"), 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOROOT", goroot)
	t.Setenv("GOMODCACHE", filepath.Dir(goroot))
	toolchain, err := For(t.Context(), dir)
	if err == nil {
		_, err = gobuild.Run(t.Context(), toolchain.Go(), dir, toolchain.Env, "build", "program.go")
	}
	if err != nil || !In(program) {
		t.Errorf("the program lacks the overlay: %v", err)
	}
	if In(filepath.Join(goroot, "bin", "go")) {
		t.Error("the go command has the overlay")
	}
}

func TestARuntimeThatHasChangedIsUnfit(t *testing.T) {
	t.Setenv("DRAINLAB_CACHE", t.TempDir())
	first := edits[0]
	defer func() { edits[0] = first }()
	edits[0].old = "a line that it no longer has"
	if _, err := For(t.Context(), t.TempDir()); !errors.Is(err, ErrUnfit) {
		t.Errorf("with a missing line, got %v", err)
	}
	edits[0].old, edits[0].new = first.old, "return aNameThatItNoLongerHas()"
	if _, err := For(t.Context(), t.TempDir()); !errors.Is(err, ErrUnfit) {
		t.Errorf("with code that does not compile, got %v", err)
	}
}
