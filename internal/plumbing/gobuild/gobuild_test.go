package gobuild_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

func TestRacingCallersBuildOnce(t *testing.T) {
	t.Setenv("DRAINLAB_CACHE", t.TempDir())
	var builds atomic.Int32
	var callers sync.WaitGroup
	// Each caller opens the lock file for itself, just as another process does.
	for range 8 {
		callers.Go(func() {
			dir, err := gobuild.Cached(t.Context(), "a/b", func(out string) error {
				builds.Add(1)
				return os.WriteFile(filepath.Join(out, "file"), []byte("whole"), 0o600)
			})
			if data, _ := os.ReadFile(filepath.Join(dir, "file")); err != nil || string(data) != "whole" {
				t.Errorf("got %q, %v", data, err)
			}
		})
	}
	callers.Wait()
	if builds.Load() != 1 {
		t.Errorf("built %d times", builds.Load())
	}
}

func TestFailedBuildLeavesNothing(t *testing.T) {
	t.Setenv("DRAINLAB_CACHE", t.TempDir())
	broken := errors.New("broken")
	_, err := gobuild.Cached(t.Context(), "key", func(out string) error {
		return errors.Join(os.WriteFile(filepath.Join(out, "half"), nil, 0o600), broken)
	})
	if !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
	dir, err := gobuild.Cached(t.Context(), "key", func(string) error { return nil })
	if entries, readErr := os.ReadDir(dir); err != nil || readErr != nil || len(entries) > 0 {
		t.Errorf("the second build got %v, %v, %v", entries, err, readErr)
	}
}

func TestWaitingForTheLockCanBeCancelled(t *testing.T) {
	t.Setenv("DRAINLAB_CACHE", t.TempDir())
	_, err := gobuild.Cached(t.Context(), "key", func(string) error {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		_, err := gobuild.Cached(ctx, "key", func(string) error { return errors.New("built under another's lock") })
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestKeyCannotLeaveTheCache(t *testing.T) {
	t.Setenv("DRAINLAB_CACHE", filepath.Join(t.TempDir(), "cache"))
	if dir, err := gobuild.Cached(t.Context(), "../out", func(string) error { return nil }); err == nil {
		t.Errorf("got %s", dir)
	}
}

func TestUsersGoSettingsDoNotReachTheBuild(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":  "module example.test/m\n",
		"main.go": "package main\n\nfunc main() { print(\"ran\") }\n",
		"go.work": "go 1.21\n\nuse ./missing\n",
		"go.env":  "GOFLAGS=-mod=nonsense\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GOENV", filepath.Join(dir, "go.env"))
	t.Setenv("GOFLAGS", "-nonsense")
	t.Setenv("GOOS", "windows")
	t.Setenv("GO111MODULE", "off")
	if _, err := gobuild.Go(t.Context(), dir, nil, "build", "-o", "program", "."); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(filepath.Join(dir, "program")).CombinedOutput(); string(out) != "ran" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestGoErrors(t *testing.T) {
	if _, err := gobuild.Go(t.Context(), t.TempDir(), nil, "nonsense"); err == nil || !strings.Contains(err.Error(), "unknown command") {
		t.Errorf("want go's own message, got %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := gobuild.Go(t.Context(), t.TempDir(), nil, "version"); !errors.Is(err, gobuild.ErrNoToolchain) {
		t.Errorf("got %v", err)
	}
}
