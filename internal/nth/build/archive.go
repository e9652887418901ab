package build

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// getArchive reads what `docker save` or an OCI exporter wrote, gzipped or not.
func getArchive(ctx context.Context, file string, progress func(string)) (*Build, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, &InputError{Err: err}
	}
	digest, _, err := v1.SHA256(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	image, err := cachedImage(ctx, imageKey(digest), func(scratch string) (v1.Image, error) {
		progress("reading " + file)
		image, err := imageInArchive(content, scratch)
		if err != nil {
			return nil, badInput("cannot read it as a Docker or OCI image archive: %w", err)
		}
		return image, nil
	})
	if err != nil {
		return nil, fmt.Errorf("image %s: %w", file, err)
	}
	return &Build{Source: file, Digest: digest.String(), image: image}, nil
}

func imageInArchive(content []byte, scratch string) (v1.Image, error) {
	if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		if content, err = io.ReadAll(unzipped); err != nil {
			return nil, err
		}
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	if _, err := tarball.LoadManifest(open); err == nil {
		return tarball.Image(open, nil)
	}
	if err := unpackLayout(tar.NewReader(bytes.NewReader(content)), scratch); err != nil {
		return nil, err
	}
	return imageInLayout(scratch)
}

// layoutFile matches the files of an OCI layout, and so no path that could leave its folder.
var layoutFile = regexp.MustCompile(`^(index\.json|blobs/sha256/[0-9a-f]{64})$`)

func unpackLayout(archive *tar.Reader, dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "blobs", "sha256"), 0o700); err != nil {
		return err
	}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if name := path.Clean(header.Name); layoutFile.MatchString(name) {
			data, err := io.ReadAll(archive)
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				return err
			}
		}
	}
}

func imageInLayout(dir string) (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, err
	}
	return imageInIndex(index)
}

// imageInIndex finds the one entry for nodePlatform, through any nested indexes.
func imageInIndex(index v1.ImageIndex) (v1.Image, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	matches := map[v1.Hash]bool{}
	var match v1.Descriptor
	for _, entry := range manifest.Manifests {
		if entry.Platform == nil || entry.Platform.Satisfies(nodePlatform) {
			matches[entry.Digest], match = true, entry
		}
	}
	if len(matches) != 1 {
		return nil, badInput("it holds %d images for %s, and drainlab needs exactly one", len(matches), nodePlatform)
	}
	if !match.MediaType.IsIndex() {
		return index.Image(match.Digest)
	}
	nested, err := index.ImageIndex(match.Digest)
	if err != nil {
		return nil, err
	}
	return imageInIndex(nested)
}
