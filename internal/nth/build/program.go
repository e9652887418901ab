package build

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/internal/timeskip/overlay"
)

// ServiceAccountDir is the only place where client-go looks for a pod's credentials.
const ServiceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// Program returns the handler as an executable for this machine, compiling it on first use. It reads
// its service account from var/run/secrets/kubernetes.io/serviceaccount under its working folder.
// The file is sure to stay only while the caller keeps the Build.
func (b *Build) Program(ctx context.Context) (string, error) { return b.program(ctx, false) }

// SkippingProgram is Program with the overlay that lets it skip idle time. The error may be overlay.ErrUnfit.
func (b *Build) SkippingProgram(ctx context.Context) (string, error) { return b.program(ctx, true) }

func (b *Build) program(ctx context.Context, skipping bool) (string, error) {
	if b.code == nil {
		return "", badInput("%s is a container image, which only kind can run: pass --cluster kind", b.Source)
	}
	b.code.reserve(ctx)
	key := fmt.Sprintf("%s/program-%s-%s", b.code.key, runtime.GOOS, runtime.GOARCH) + b.instruments.key()
	if skipping {
		key += "-" + overlay.Tag
	}
	dir, err := gobuild.Cached(ctx, key, func(out string) error {
		b.progress("building handler " + b.Version + " (once; this can take minutes)")
		program := filepath.Join(out, nth.Program)
		if err := b.code.compile(ctx, target{runtime.GOOS, program, skipping, b.instruments}); err != nil {
			return err
		}
		if err := relocateServiceAccount(program); err != nil {
			return err
		}
		return sign(ctx, program)
	})
	if err != nil {
		return "", err
	}
	b.code.built(filepath.Join(dir, nth.Program))
	return filepath.Join(dir, nth.Program), nil
}

// relocateServiceAccount makes two paths in the program relative. That gives each process its own
// credentials with no mount namespace, which macOS lacks and Ubuntu denies to users.
func relocateServiceAccount(program string) error {
	data, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	for _, file := range []string{"token", "ca.crt"} {
		absolute := ServiceAccountDir + "/" + file
		if !bytes.Contains(data, []byte(absolute)) {
			return badInput("this build of the handler does not read %s, so only kind can run it: pass --cluster kind", absolute)
		}
		// Moving the slash keeps the length, and so every offset in the program.
		relative := strings.Replace(absolute, "/var/", "var//", 1)
		data = bytes.ReplaceAll(data, []byte(absolute), []byte(relative))
	}
	return os.WriteFile(program, data, 0o700)
}

// sign renews the ad-hoc signature, since macOS kills a program that was edited after it was signed.
func sign(ctx context.Context, program string) error {
	if runtime.GOOS != "darwin" {
		return nil
	}
	out, err := exec.CommandContext(ctx, "/usr/bin/codesign", "--force", "--sign", "-", program).CombinedOutput()
	if err != nil {
		return fmt.Errorf("signing the handler: %w: %s", err, out)
	}
	return nil
}
