package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/drainlab/drainlab/internal/cluster/kind"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/timeskip/overlay"
)

// Need is something that runs need of the machine.
type Need struct {
	Name, Found string
	// Err says why the need is not met.
	Err error
	// Optional needs are those of a cluster that was not asked about.
	Optional bool
}

// Diagnose looks for what runs on the cluster need. It starts nothing, and builds no handler.
func Diagnose(ctx context.Context, cluster string) []Need {
	goVersion, goErr := gobuild.Go(ctx, os.TempDir(), nil, "version")
	cache, cacheErr := gobuild.CacheDir()
	if cacheErr == nil {
		cacheErr = tryWriting(cache)
	}
	engine, engineErr := kind.Available(ctx)
	return []Need{
		{Name: "Go, to build the handler", Found: strings.TrimSpace(string(goVersion)), Err: goErr},
		{Name: "a cache folder", Found: cache, Err: cacheErr},
		{Name: "a temporary folder", Found: os.TempDir(), Err: tryWriting(os.TempDir())},
		{Name: "a container engine, for kind", Found: engine, Err: engineErr, Optional: cluster != Kind},
		inotifyNeed(cluster),
		{Name: "the clock", Found: describeClock(ctx, cluster)},
	}
}

func inotifyNeed(cluster string) Need {
	// mostInCore is the most nodes that a run of the core profile has.
	const mostInCore = 12
	limit, nodes := kind.Inotify()
	need := Need{Name: "inotify instances, for kind", Found: fmt.Sprintf("%d, which is enough for %d nodes", limit, nodes), Optional: cluster != Kind}
	if limit == 0 {
		need.Found = "not this kernel's concern"
	} else if nodes < mostInCore {
		need.Err = fmt.Errorf("%d is enough for only %d nodes; raise it with sysctl fs.inotify.max_user_instances=1024", limit, nodes)
	}
	return need
}

func describeClock(ctx context.Context, cluster string) string {
	self, _ := os.Executable() // Without it there is no overlay to find.
	why := whyRealTime(Config{Cluster: cluster, Executable: self})
	if why == nil {
		if _, why = overlay.For(ctx, os.TempDir()); why == nil {
			return "runs skip idle time"
		}
		why = fmt.Errorf("the handler is built with %w", why)
	}
	return "runs take real time, because " + why.Error()
}

func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "doctor")
	if err != nil {
		return err
	}
	_, err = file.WriteString("a full disk still takes an empty file")
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// Clean removes the clusters and folders that this user's dead drainlab processes left, and lists them.
func Clean(ctx context.Context) ([]string, error) {
	var clusters []string
	var kindErr error
	if _, err := kind.Available(ctx); err == nil {
		clusters, kindErr = kind.Sweep(ctx)
	}
	folders, procErr := proc.Sweep()
	return append(clusters, folders...), errors.Join(kindErr, procErr)
}
