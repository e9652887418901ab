package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestCacheKeepsTheCheckoutsUsedLastAndThoseInUse(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("DRAINLAB_CACHE", cache)
	var compiled []string
	clock := time.Now().Add(-time.Hour)
	// Each Build opens the lock for itself, just as another process does.
	use := func(key string) *Build {
		b := &Build{progress: func(string) {}, code: &code{key: key, compile: func(_ context.Context, to target) error {
			compiled = append(compiled, key)
			return os.WriteFile(to.path, nil, 0o600)
		}}}
		if _, err := b.Image(t.Context()); err != nil {
			t.Fatal(err)
		}
		return b
	}
	// age stands for the time that passes after a use, which a file system's clock may be too coarse to show.
	age := func(b *Build) *Build {
		clock = clock.Add(time.Second)
		if err := os.Chtimes(filepath.Join(cache, b.code.key), clock, clock); err != nil {
			t.Fatal(err)
		}
		return b
	}
	state := func(name any) string { return fmt.Sprint(checkoutsKey, "/", name) }
	runOnce := func(name any) { age(use(state(name))).code.inUse.Close() }

	age(use("handler/v1.20.0"))
	held := age(use(state("held")))
	defer held.code.inUse.Close()
	for i := range keptCheckouts + 2 {
		runOnce(i)
	}
	// Using the oldest again saves it, and the next goes in its place.
	use(state(2)).code.inUse.Close()
	runOnce("new")

	want := []string{"2", "4", "5", "6", "7", "8", "9", "held", "new"}
	var got []string
	entries, err := os.ReadDir(filepath.Join(cache, checkoutsKey))
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the cache holds %q (%v), want %q", got, err, want)
	}
	compiled = nil
	for _, key := range []string{"handler/v1.20.0", state("held"), state(0)} {
		use(key)
	}
	if want := []string{state(0)}; !slices.Equal(compiled, want) {
		t.Errorf("built %q again, want %q", compiled, want)
	}
}
