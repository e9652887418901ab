package gobuild

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// ErrNoToolchain means that there is no go command to run.
var ErrNoToolchain = errors.New("no go command on PATH: install Go from https://go.dev/dl")

// neutral overrides the settings by which a user's own work would change what we build. GOFLAGS is not
// empty because go would then read it from the `go env -w` file; and stamping runs git in the source folder.
var neutral = []string{
	"GOFLAGS=-buildvcs=false",
	"GOWORK=off",
	"GO111MODULE=on",
	"CGO_ENABLED=0",
	"GOOS=" + runtime.GOOS,
	"GOARCH=" + runtime.GOARCH,
}

// Go runs the go command in dir and returns its standard output, even when it fails. It builds static
// programs for this machine unless env, a list of NAME=VALUE, says otherwise. The user's module proxy and
// caches apply. An error holds the command's standard error.
func Go(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	return Run(ctx, "go", dir, env, args...)
}

// Run is Go with a given go command.
func Run(ctx context.Context, program, dir string, env []string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(cmd.Environ(), neutral, env)
	cmd.Stderr = &stderr
	cmd.WaitDelay = 2 * time.Second
	cmd.SysProcAttr = stopWithUs()
	// Linux sends that signal when the thread that started the child ends, so the thread must last.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	out, err := cmd.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return out, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return out, ErrNoToolchain
	}
	return out, fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
}

// Module is what `go mod download -json` prints. Dir is read-only.
type Module struct{ Dir, Sum, Error string }

// Download fetches MODULE@VERSION.
func Download(ctx context.Context, name string) (module Module, err error) {
	// Go ignores a go.mod in the temporary folder, so no module of the user's is read or edited.
	answer, err := Go(ctx, os.TempDir(), nil, "mod", "download", "-json", name)
	if err = cmp.Or(err, json.Unmarshal(answer, &module)); module.Error != "" && ctx.Err() == nil {
		err = fmt.Errorf("downloading %s: %s", name, module.Error)
	}
	return module, err
}
