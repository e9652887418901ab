package build_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/drainlab/drainlab/internal/nth/build"
)

func imageFor(arch string, entrypoint ...string) v1.Image {
	image := must(random.Image(64, 1))
	config := must(image.ConfigFile())
	config.OS, config.Architecture, config.Config.Entrypoint = "linux", arch, entrypoint
	return must(mutate.ConfigFile(image, config))
}

// multiArch holds an image for another machine, then ours.
func multiArch(ours v1.Image) v1.ImageIndex {
	entry := func(image v1.Image) mutate.IndexAddendum {
		return mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: must(image.ConfigFile()).Platform()}}
	}
	return mutate.AppendManifests(empty.Index, entry(imageFor("mips", "/nth")), entry(ours))
}

func tinyChart(t *testing.T) string {
	return filepath.Join(write(t, t.TempDir(), tinyHandler("0.22.0", "1.20.0")), filepath.Dir(chartFile))
}

// wantImage checks that the source gives the very image, whole, and no program.
func wantImage(t *testing.T, source string, want v1.Image) *build.Build {
	t.Helper()
	b := get(t, build.Source{Handler: source, Chart: tinyChart(t)})
	got := must(b.Image(t.Context()))
	if err := validate.Image(got); err != nil || must(got.ConfigName()) != must(want.ConfigName()) {
		t.Errorf("%s gave another image: %v", source, err)
	}
	if b.Version != "v1.20.0" || b.ChartVersion != "0.22.0" || b.Source != source {
		t.Errorf("got %+v", b)
	}
	_, err := b.Program(t.Context())
	wantError(t, err, true, "--cluster kind")
	return b
}

func TestImageHoldsTheUnchangedProgram(t *testing.T) {
	emptyCache(t)
	b := get(t, build.Source{Handler: write(t, t.TempDir(), tinyHandler("0.27.6", "1.25.6"))})
	image := must(b.Image(t.Context()))
	if err := validate.Image(image); err != nil {
		t.Fatal(err)
	}
	files := tar.NewReader(mutate.Extract(image))
	header, program := must(files.Next()), must(io.ReadAll(files))
	if !bytes.HasPrefix(program, []byte("\x7fELF")) || !bytes.Contains(program, []byte(tokenPath)) || header.Mode != 0o755 {
		t.Errorf("%s (mode %o) is not the Linux program as it was built", header.Name, header.Mode)
	}
	if config := must(image.ConfigFile()).Config; config.User != "1000" || config.Entrypoint[0] != "/"+header.Name {
		t.Errorf("got %+v", config)
	}
	if extra, err := files.Next(); err == nil {
		t.Errorf("the image also holds %s", extra.Name)
	}
}

func TestImageArchives(t *testing.T) {
	emptyCache(t)
	image, dir := imageFor(runtime.GOARCH, "/nth"), t.TempDir()
	must(layout.Write(dir, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: multiArch(image)})))
	var docker, zipped, oci bytes.Buffer
	zipper, archive := gzip.NewWriter(&zipped), tar.NewWriter(&oci)
	err := errors.Join(
		tarball.Write(must(name.NewTag("nth:dev")), image, io.MultiWriter(&docker, zipper)), zipper.Close(),
		archive.AddFS(os.DirFS(dir)), archive.Close())
	if err != nil {
		t.Fatal(err)
	}
	archives := map[string]string{"docker.tar": docker.String(), "docker.tgz": zipped.String(), "oci.tar": oci.String()}
	write(t, dir, archives)
	for file := range archives {
		wantImage(t, filepath.Join(dir, file), image)
	}
}

// serveRegistry is a registry on loopback that takes one password, and fails the test if it sees another.
func serveRegistry(t *testing.T, password string) (host string) {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, sent := r.BasicAuth()
		if given == password {
			store.ServeHTTP(w, r)
			return
		}
		if sent {
			t.Errorf("the registry whose password is %q was sent %q", password, given)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestImageReferences(t *testing.T) {
	emptyCache(t)
	host, stranger := serveRegistry(t, "ours"), serveRegistry(t, "theirs")
	logins := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("user:ours")))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", write(t, t.TempDir(), map[string]string{"config.json": logins}))
	push := func(tag string, image remote.Taggable) string {
		reference := must(name.NewTag(host + "/nth:" + tag))
		if err := remote.Push(reference, image, remote.WithAuth(&authn.Basic{Username: "user", Password: "ours"})); err != nil {
			t.Fatal(err)
		}
		return reference.String()
	}

	// The tag moves, and the cache must not hide that.
	for range 2 {
		image := imageFor(runtime.GOARCH, "/nth")
		b := wantImage(t, push("rc", image), image)
		if digest := must(image.Digest()).String(); b.Digest != digest {
			t.Errorf("got digest %s, want %s", b.Digest, digest)
		}
		wantImage(t, host+"/nth@"+b.Digest, image)
		wantImage(t, push("multi", multiArch(image)), image)
	}
	for reference, want := range map[string]string{
		host + "/nth:missing":                  "is not available",
		stranger + "/nth:rc":                   "is not available",
		push("mips", imageFor("mips", "/nth")): "it is for linux/mips",
		push("bare", imageFor(runtime.GOARCH)): "no entrypoint",
	} {
		_, err := build.Get(t.Context(), build.Source{Handler: reference, Chart: tinyChart(t)}, nil)
		wantError(t, err, true, want)
	}
}
