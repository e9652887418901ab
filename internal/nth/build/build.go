// Package build gets a build of the handler and its chart: a release, a checkout or an image.
package build

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/mod/semver"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/drainlab/drainlab/internal/nth"
)

// Source says which build to test.
type Source struct {
	// Handler is a release (v1.25.6), a chart version (0.27.6), a checkout's folder, or an image's
	// reference or archive. Empty means the release that Chart installs, else DefaultVersion.
	Handler string
	// Chart is a chart's folder, archive or version, in place of the build's own. An image needs one.
	Chart string
}

// Build is one handler and the chart that installs it. It is safe for concurrent use.
type Build struct {
	// Version is the handler's release, such as v1.25.6: the appVersion of its chart.
	Version string
	// ChartVersion is the version of the chart in use, such as 0.27.6.
	ChartVersion string
	// Source is the module and version, the checkout's folder, or the image's name.
	Source string
	// Digest identifies the content: a release's module sum, a checkout's hash, or an image's digest.
	Digest string
	// Commit is that of a checkout, with -dirty after it if the checkout has changes.
	Commit string

	chart       *chart.Chart
	progress    func(string)
	instruments Instruments
	// A build has either code or an image.
	code  *code
	image v1.Image
}

// code is a handler that is still to be compiled.
type code struct {
	// key is the folder in the cache for what is made from it.
	key     string
	compile func(context.Context, target) error

	mu sync.Mutex
	// inUse is the lock that reserve took. It goes with the process, or once nothing refers to the Build.
	inUse *flock.Flock
	// goVersion is that of the program that was last asked for.
	goVersion atomic.Value
}

// target is a program to compile.
type target struct {
	goos, path string
	// skipping asks for the overlay that lets the program skip idle time.
	skipping bool
	Instruments
}

// InputError means that the Source is at fault. Any other error is a failure of the harness or its machine.
type InputError struct {
	Err error
	// Brief, if set, says why a version cannot be used, with no advice and no address of a module proxy.
	Brief string
}

func (e *InputError) Error() string { return e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }

func badInput(format string, args ...any) error {
	return &InputError{Err: fmt.Errorf(format, args...)}
}

var versionPattern = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})$`)

// Get finds the build and its chart; Program and Image compile it. progress, which may be nil, hears of
// each slow step, theirs too.
func Get(ctx context.Context, source Source, progress func(string)) (*Build, error) {
	if progress == nil {
		progress = func(string) {}
	}
	var chosen *chart.Chart
	if source.Chart != "" {
		var err error
		if chosen, err = getChart(ctx, source.Chart, progress); err != nil {
			return nil, err
		}
		source.Handler = cmp.Or(source.Handler, appVersion(chosen))
	}
	b, err := getHandler(ctx, cmp.Or(source.Handler, nth.DefaultVersion), chosen != nil, progress)
	if err != nil {
		return nil, err
	}
	// Code is the version that its own chart says, whichever chart installs it.
	b.Version = appVersion(cmp.Or(b.chart, chosen))
	b.chart = cmp.Or(chosen, b.chart)
	b.ChartVersion = b.chart.Metadata.Version
	b.progress = progress
	return b, nil
}

func getHandler(ctx context.Context, handler string, hasChart bool, progress func(string)) (*Build, error) {
	if versionPattern.MatchString(handler) {
		return getRelease(ctx, handler, progress)
	}
	info, err := os.Stat(handler)
	if err == nil && info.IsDir() {
		return getCheckout(handler)
	}
	reference, isReference := imageReference(handler)
	switch {
	case err != nil && !isReference:
		return nil, badInput("handler %q is not a release (v1.25.6), a chart version (0.27.6), a folder or "+
			"file that exists, or an image reference with its registry and tag (registry.example/nth:v1)", handler)
	case !hasChart:
		return nil, badInput("image %s holds no chart: pass --chart with a chart's folder, archive or version", handler)
	case err == nil:
		return getArchive(ctx, handler, progress)
	}
	return pullImage(ctx, reference, progress)
}

func getChart(ctx context.Context, name string, progress func(string)) (*chart.Chart, error) {
	if !versionPattern.MatchString(name) {
		return loadChart(name)
	}
	release, err := getRelease(ctx, name, progress)
	if err != nil {
		return nil, err
	}
	return release.chart, nil
}

func loadChart(path string) (*chart.Chart, error) {
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, badInput("chart %s: %w", path, err)
	}
	if !semver.IsValid(appVersion(loaded)) {
		return nil, badInput("chart %s: its appVersion is %q, and must be the handler's release, such as 1.25.6",
			path, loaded.AppVersion())
	}
	return loaded, nil
}

func appVersion(c *chart.Chart) string {
	return "v" + strings.TrimPrefix(c.AppVersion(), "v")
}

// Chart is the chart in use. Callers must not change it.
func (b *Build) Chart() *chart.Chart { return b.chart }

// GoVersion names the Go release that compiled the handler. It is empty until then, and for an image.
func (b *Build) GoVersion() (version string) {
	if b.code != nil {
		version, _ = b.code.goVersion.Load().(string)
	}
	return version
}

func (c *code) built(program string) {
	if info, err := buildinfo.ReadFile(program); err == nil {
		c.goVersion.Store(info.GoVersion)
	}
}
