// Package overlay edits a copy of the Go runtime's source, so that a program built with it can be on a timeskip.Clock.
// With no clock, such a program behaves like any other.
package overlay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

var (
	//go:embed time.go.txt
	timeCode string
	//go:embed netpoll.go.txt
	netpollCode string
)

// edits each replace one line of a file in the runtime, and append to it.
var edits = []struct{ file, old, new, more string }{
	{"time_nofake.go", "return nanotime1()", "return nanotime1() + skipped()", ""},
	{"time.go", "return time_now()", "return skipNow()", timeCode},
	{"netpoll_epoll.go", "linux.EpollWait(epfd, events[:], int32(len(events)), waitms)", "skipWait(events[:], waitms)", netpollCode},
}

// Tag is the build tag of programs that have this overlay. It changes with the overlay, and so with the page's layout.
var Tag = fmt.Sprintf("timeskip_%.4x", sha256.Sum256(fmt.Append(nil, edits)))

// In reports that the program was built with the overlay.
func In(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-tags", Value: Tag})
}

// ErrUnfit means that the toolchain's runtime differs too much from those that the overlay was written for.
var ErrUnfit = errors.New("its runtime does not take the overlay")

// Toolchain is a Go toolchain with the overlay.
type Toolchain struct {
	// Root holds bin/go, and Env is what that must be run with.
	Root string
	Env  []string
}

// For prepares the toolchain that builds the module in dir. The overlay is made in drainlab's cache.
func For(ctx context.Context, dir string) (Toolchain, error) {
	answer, err := gobuild.Go(ctx, dir, nil, "env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE")
	var env struct{ GOROOT, GOVERSION, GOMODCACHE string }
	if err = cmp.Or(err, json.Unmarshal(answer, &env)); err != nil {
		return Toolchain{}, err
	}
	cache, err := gobuild.CacheDir()
	if err != nil {
		return Toolchain{}, err
	}
	key := fmt.Sprintf("overlay/%s-%.8x", Tag, sha256.Sum256(answer))
	home := filepath.Join(cache, key)
	root := env.GOROOT
	// An overlay may not replace files in the module cache, where a downloaded toolchain is. It may through a link.
	if strings.HasPrefix(root, env.GOMODCACHE+string(filepath.Separator)) {
		root = filepath.Join(home, "goroot")
	}
	if _, err := gobuild.Cached(ctx, key, func(out string) error { return write(env.GOROOT, root, out, home) }); err != nil {
		return Toolchain{}, fmt.Errorf("%s: %w", env.GOVERSION, err)
	}
	flags := fmt.Sprintf("GOFLAGS=-buildvcs=false -tags=%s '-overlay=%s'", Tag, filepath.Join(home, "overlay.json"))
	t := Toolchain{root, []string{flags, "GOROOT=" + root, "GOTOOLCHAIN=local"}}
	// Lines that still match are no proof that the rest compiles. Whatever is built next needs this package anyway.
	if _, err := gobuild.Run(ctx, t.Go(), os.TempDir(), t.Env, "build", "runtime"); err != nil {
		return Toolchain{}, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", env.GOVERSION, ErrUnfit))
	}
	return t, nil
}

// Go is the toolchain's go command.
func (t Toolchain) Go() string { return filepath.Join(t.Root, "bin", "go") }

// write fills the folder out, which will then be moved to home.
func write(goroot, root, out, home string) error {
	replace := map[string]string{}
	for _, edit := range edits {
		source, err := os.ReadFile(filepath.Join(goroot, "src", "runtime", edit.file))
		if err != nil || strings.Count(string(source), edit.old) != 1 {
			return ErrUnfit
		}
		edited := strings.Replace(string(source), edit.old, edit.new, 1) + edit.more
		if err := os.WriteFile(filepath.Join(out, edit.file+".txt"), []byte(edited), 0o600); err != nil {
			return err
		}
		replace[filepath.Join(root, "src", "runtime", edit.file)] = filepath.Join(home, edit.file+".txt")
	}
	list, err := json.Marshal(struct{ Replace map[string]string }{replace})
	return errors.Join(err, os.WriteFile(filepath.Join(out, "overlay.json"), list, 0o600), os.Symlink(goroot, filepath.Join(out, "goroot")))
}
