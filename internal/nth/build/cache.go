package build

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

const (
	// checkoutsKey holds a folder for each state of a checkout, named by its hash.
	checkoutsKey = "handler/checkouts"
	// keptCheckouts is how many of those stay when nothing uses them.
	keptCheckouts = 8
	// inUseFile, in such a folder, is locked by each process that may yet run what is there.
	inUseFile = "in-use.lock"
)

// reserve keeps a checkout's folder in the cache for as long as c is in use, and evicts those that have
// gone unused longest. It reports no error: a cache that cannot be written may still hold the build.
func (c *code) reserve(ctx context.Context) {
	root, err := gobuild.CacheDir()
	if err != nil || filepath.Dir(c.key) != checkoutsKey {
		return
	}
	checkouts, own := filepath.Join(root, checkoutsKey), filepath.Join(root, c.key)
	if os.MkdirAll(checkouts, 0o700) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Taking turns means that nobody reserves a folder while it is being removed.
	turn := flock.New(checkouts + ".lock")
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return
	}
	defer turn.Close()
	if c.inUse == nil {
		c.inUse = flock.New(filepath.Join(own, inUseFile))
	}
	if os.MkdirAll(own, 0o700) == nil && c.inUse.RLock() == nil && os.Chtimes(own, time.Time{}, time.Now()) == nil {
		evict(checkouts)
	}
}

// evict removes the folders beyond the newest keptCheckouts, but for those in use.
func evict(checkouts string) {
	var folders []os.FileInfo
	entries, _ := os.ReadDir(checkouts)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	// A folder leaves its name in one step, since half of one would pass for a build.
	trash := checkouts + ".evicted"
	_ = os.RemoveAll(trash) // A killed process may have left one.
	for _, folder := range folders[min(keptCheckouts, len(folders)):] {
		dir := filepath.Join(checkouts, folder.Name())
		inUse := flock.New(filepath.Join(dir, inUseFile))
		if idle, _ := inUse.TryLock(); idle && os.Rename(dir, trash) == nil {
			_ = os.RemoveAll(trash)
		}
		_ = inUse.Close()
	}
}
