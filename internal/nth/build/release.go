package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/internal/timeskip/overlay"
)

const (
	// oldestRelease is the first whose settings and chart drainlab knows.
	oldestRelease = "v1.13.0"
	// chartMinorLead: chart 0.15.x came with v1.13.x, and the two have moved in step since.
	chartMinorLead = 2
)

// releaseOf reads a match of versionPattern. It returns the chart version too, if that is what was given.
func releaseOf(version string) (release, chartVersion string) {
	parts := versionPattern.FindStringSubmatch(version)
	version = strings.TrimPrefix(version, "v")
	if parts[1] != "0" {
		return "v" + version, ""
	}
	minor, _ := strconv.Atoi(parts[2])
	return fmt.Sprintf("v1.%d.%s", max(minor-chartMinorLead, 0), parts[3]), version
}

func getRelease(ctx context.Context, version string, progress func(string)) (*Build, error) {
	release, chartVersion := releaseOf(version)
	if semver.Compare(release, oldestRelease) < 0 {
		brief := fmt.Sprintf("version %s is too old: drainlab runs the handler from %s (chart 0.15.0) on", version, oldestRelease)
		return nil, &InputError{errors.New(brief + "; choose another with --handler"), brief}
	}
	key := "handler/" + release
	dir, err := gobuild.Cached(ctx, key+"/release", func(out string) error {
		progress("downloading handler " + release)
		return saveRelease(ctx, release, out)
	})
	if err != nil {
		if chartVersion != "" {
			err = fmt.Errorf("chart %s: %w", chartVersion, err)
		}
		return nil, err
	}
	sum, err := os.ReadFile(filepath.Join(dir, "sum"))
	if err != nil {
		return nil, err
	}
	own, err := loadChart(filepath.Join(dir, "chart"))
	if err != nil {
		return nil, err
	}
	if chartVersion != "" && own.Metadata.Version != chartVersion {
		return nil, badInput("chart %s should come with handler %s, which has chart %s instead: name the "+
			"handler's release, and pass the chart with --chart", chartVersion, release, own.Metadata.Version)
	}
	compileRelease := func(ctx context.Context, t target) error {
		// Go's module cache may have been emptied since ours was filled.
		module, err := download(ctx, release)
		if err != nil {
			return err
		}
		return compile(ctx, module.Dir, t)
	}
	return &Build{Source: nth.Module + "@" + release, Digest: string(sum), chart: own, code: &code{key: key, compile: compileRelease}}, nil
}

// saveRelease keeps all that a warm Get needs.
func saveRelease(ctx context.Context, release, out string) error {
	module, err := download(ctx, release)
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(out, "chart"), os.DirFS(filepath.Join(module.Dir, nth.ChartPath))); err != nil {
		return fmt.Errorf("copying the chart of handler %s: %w", release, err)
	}
	return os.WriteFile(filepath.Join(out, "sum"), []byte(module.Sum), 0o600)
}

// noSuchVersion matches a proxy's or a repository's refusal, and not a failure to reach it.
var noSuchVersion = regexp.MustCompile(`unknown revision|major version|403 Forbidden|404 Not Found|410 Gone`)

func download(ctx context.Context, release string) (gobuild.Module, error) {
	module, err := gobuild.Download(ctx, nth.Module+"@"+release)
	if err != nil && noSuchVersion.MatchString(module.Error) {
		brief := "handler " + release + " is not available"
		return module, &InputError{errors.New(brief + ": " + module.Error), brief}
	}
	return module, err
}

func compile(ctx context.Context, dir string, t target) error {
	// An interrupted go leaves its work folder behind, so that goes where the cache tidies up.
	command, env := "go", []string{"GOOS=" + t.goos, "GOTMPDIR=" + filepath.Dir(t.path)}
	if t.skipping {
		toolchain, err := overlay.For(ctx, dir)
		if err != nil {
			return err
		}
		command, env = toolchain.Go(), append(env, toolchain.Env...)
	}
	args := []string{"build", "-o", t.path}
	if t.Race {
		args, env = append(args, "-race"), append(env, "CGO_ENABLED=1")
	}
	if t.Cover {
		linked := t.path + "-source"
		defer os.RemoveAll(linked)
		if err := withFlush(dir, linked); err != nil {
			return err
		}
		dir, args = linked, append(args, "-cover", "-covermode=atomic")
	}
	_, err := gobuild.Run(ctx, command, dir, env, append(args, "./cmd")...)
	return err
}
