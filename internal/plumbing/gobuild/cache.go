// Package gobuild runs the Go toolchain, and keeps what it builds in the user's cache.
package gobuild

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 50 * time.Millisecond

// CacheDir is the absolute path of the cache: DRAINLAB_CACHE, else drainlab in the user's cache folder.
func CacheDir() (string, error) {
	if dir := os.Getenv("DRAINLAB_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder, so set DRAINLAB_CACHE: %w", err)
	}
	return filepath.Join(dir, "drainlab"), nil
}

// Cached returns the cache's folder for key, a relative path with slashes. If there is none yet, build
// fills an empty folder, which takes that name once build succeeds. Callers that race, in this process or
// another, wait for the first. No key may lie inside another.
func Cached(ctx context.Context, key string, build func(outDir string) error) (string, error) {
	if !filepath.IsLocal(key) {
		return "", fmt.Errorf("cache key %q lies outside the cache", key)
	}
	root, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, key)
	if exists(dir) {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return "", fmt.Errorf("waiting for %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if !exists(dir) {
		if err := fill(dir, build); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func exists(dir string) bool {
	_, err := os.Stat(dir)
	return err == nil
}

func fill(dir string, build func(outDir string) error) error {
	// Removing the staging folder also clears what a killed process left in it.
	staging := dir + ".partial"
	if err := os.MkdirAll(staging, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	// The name is fresh because a killed process's compiler may still be writing to its own.
	out, err := os.MkdirTemp(staging, "")
	if err != nil {
		return err
	}
	if err := build(out); err != nil {
		return err
	}
	return os.Rename(out, dir)
}
