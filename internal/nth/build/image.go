package build

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/internal/plumbing/ociimage"
)

// nodePlatform is what kind's nodes run on this machine.
var nodePlatform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// Image returns the handler's container image: the one that the Source named, or else the unchanged
// Linux program on an empty base, compiled on first use.
func (b *Build) Image(ctx context.Context) (v1.Image, error) {
	if b.code == nil {
		return b.image, nil
	}
	b.code.reserve(ctx)
	image, err := cachedImage(ctx, b.code.key+"/image-"+runtime.GOARCH, func(scratch string) (v1.Image, error) {
		b.progress("building the image of handler " + b.Version + " (once; this can take minutes)")
		program := filepath.Join(scratch, nth.Program)
		if err := b.code.compile(ctx, target{goos: nodePlatform.OS, path: program}); err != nil {
			return nil, err
		}
		data, err := os.ReadFile(program)
		if err != nil {
			return nil, err
		}
		b.code.built(program)
		return ociimage.Of(data, v1.Config{Entrypoint: []string{"/" + nth.Program}, User: "1000", WorkingDir: "/", Labels: map[string]string{goLabel: b.GoVersion()}})
	})
	if err != nil {
		return nil, err
	}
	config, err := image.ConfigFile()
	if err == nil {
		b.code.goVersion.Store(config.Config.Labels[goLabel])
	}
	return image, err
}

// cachedImage keeps an image as an OCI layout, so that a later run compresses and fetches nothing.
// produce may use scratch, a folder that is removed afterwards.
func cachedImage(ctx context.Context, key string, produce func(scratch string) (v1.Image, error)) (v1.Image, error) {
	dir, err := gobuild.Cached(ctx, key, func(out string) error {
		scratch, err := os.MkdirTemp(out, "")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		image, err := produce(scratch)
		if err != nil {
			return err
		}
		if err := checkRunnable(image); err != nil {
			return err
		}
		_, err = layout.Write(out, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: image}))
		return err
	})
	if err != nil {
		return nil, err
	}
	return imageInLayout(dir)
}

// checkRunnable refuses an image that would crash in the cluster, where the handler would get the blame.
func checkRunnable(image v1.Image) error {
	config, err := image.ConfigFile()
	if err != nil {
		return err
	}
	if config.OS != nodePlatform.OS || config.Architecture != nodePlatform.Architecture {
		return badInput("it is for %s/%s, and kind's nodes here are %s", config.OS, config.Architecture, nodePlatform)
	}
	if len(config.Config.Entrypoint)+len(config.Config.Cmd) == 0 {
		return badInput("it has no entrypoint")
	}
	return nil
}

// imageReference wants the registry and the tag written out, so that a mistyped folder is never looked up
// on Docker Hub.
func imageReference(text string) (name.Reference, bool) {
	reference, err := name.ParseReference(text, name.StrictValidation)
	return reference, err == nil && !strings.HasPrefix(text, ".")
}

func pullImage(ctx context.Context, reference name.Reference, progress func(string)) (*Build, error) {
	// The keychain gives the credentials that the user holds for this registry, and no others.
	found, err := remote.Get(reference, remote.WithContext(ctx), remote.WithPlatform(nodePlatform),
		remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if refusal, ok := errors.AsType[*transport.Error](err); ok &&
		refusal.StatusCode < http.StatusInternalServerError && refusal.StatusCode != http.StatusTooManyRequests {
		return nil, badInput("image %s is not available: %w", reference, err)
	}
	if err != nil {
		return nil, fmt.Errorf("pulling %s: %w", reference, err)
	}
	image, err := cachedImage(ctx, imageKey(found.Digest), func(string) (v1.Image, error) {
		progress("pulling " + reference.String())
		if !found.MediaType.IsIndex() {
			return found.Image()
		}
		index, err := found.ImageIndex()
		if err != nil {
			return nil, err
		}
		return imageInIndex(index)
	})
	if err != nil {
		return nil, fmt.Errorf("image %s: %w", reference, err)
	}
	return &Build{Source: reference.String(), Digest: found.Digest.String(), image: image}, nil
}

func imageKey(digest v1.Hash) string {
	return "handler/images/" + digest.Hex + "-" + runtime.GOARCH
}

// goLabel holds the Go version in an image that we built.
const goLabel = "drainlab.io/go"
