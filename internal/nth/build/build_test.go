package build_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

const (
	module    = "github.com/aws/aws-node-termination-handler"
	chartFile = "config/helm/aws-node-termination-handler/Chart.yaml"
	tokenPath = "/var/run/secrets/kubernetes.io/serviceaccount/token"
)

// tinyHandler has the handler's layout and compiles in a moment. Its program prints a greeting and its paths.
func tinyHandler(chartVersion, appVersion string) map[string]string {
	return map[string]string{
		"go.mod":  "module " + module + "\n\ngo 1.21\n",
		chartFile: fmt.Sprintf("apiVersion: v2\nname: tiny\nversion: %s\nappVersion: %s\n", chartVersion, appVersion),
		"cmd/main.go": `package main

func main() { println(greeting, "` + tokenPath + `", "` + path.Dir(tokenPath) + `/ca.crt") }
`,
		"cmd/greeting.go": greeting("hello"),
	}
}

func greeting(word string) string { return fmt.Sprintf("package main\n\nvar greeting = %q\n", word) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func emptyCache(t *testing.T) { t.Setenv("DRAINLAB_CACHE", t.TempDir()) }

func get(t testing.TB, source build.Source) *build.Build {
	t.Helper()
	b, err := build.Get(t.Context(), source, nil)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func output(t *testing.T, b *build.Build) string {
	t.Helper()
	program, err := b.Program(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return string(must(exec.Command(program).CombinedOutput()))
}

func wantError(t *testing.T, err error, input bool, text string) {
	t.Helper()
	_, isInput := errors.AsType[*build.InputError](err)
	if err == nil || isInput != input || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (bad input: %t), want %q (bad input: %t)", err, isInput, text, input)
	}
}

// serveReleases points go at a module proxy on loopback. v1.30.0's chart is out of step, and v1.31.0 is an outage.
func serveReleases(t *testing.T) {
	releases := map[string]map[string]string{
		"v1.20.0": tinyHandler("0.22.0", "1.20.0"),
		"v1.22.1": tinyHandler("0.24.1", "1.22.1"),
		"v1.30.0": tinyHandler("0.99.0", "1.30.0"),
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		suffix := path.Ext(r.URL.Path)
		version := strings.TrimSuffix(path.Base(r.URL.Path), suffix)
		files, ok := releases[version]
		switch {
		case version == "v1.31.0":
			http.Error(w, "down", http.StatusBadGateway)
		case !ok:
			http.NotFound(w, r)
		case suffix == ".info":
			fmt.Fprintf(w, `{"Version": %q}`, version)
		case suffix == ".mod":
			fmt.Fprint(w, files["go.mod"])
		default:
			archive := zip.NewWriter(w)
			defer archive.Close()
			for name, text := range files {
				fmt.Fprint(must(archive.Create(module+"@"+version+"/"+name)), text)
			}
		}
	}))
	t.Cleanup(proxy.Close)
	emptyCache(t)
	modules := t.TempDir()
	for name, value := range map[string]string{"GOPROXY": proxy.URL, "GONOPROXY": "none", "GOSUMDB": "off", "GOMODCACHE": modules} {
		t.Setenv(name, value)
	}
	t.Cleanup(func() {
		// Go makes a module's folders read-only.
		err := filepath.WalkDir(modules, func(name string, _ fs.DirEntry, _ error) error { return os.Chmod(name, 0o700) })
		if err != nil {
			t.Error(err)
		}
	})
}

func TestReleases(t *testing.T) {
	serveReleases(t)
	for source, want := range map[build.Source]string{
		{Handler: "v1.20.0"}:                  "v1.20.0 0.22.0",
		{Handler: "1.20.0"}:                   "v1.20.0 0.22.0",
		{Handler: "0.24.1"}:                   "v1.22.1 0.24.1",
		{Chart: "0.24.1"}:                     "v1.22.1 0.24.1",
		{Handler: "v1.20.0", Chart: "0.24.1"}: "v1.20.0 0.24.1",
	} {
		b := get(t, source)
		if got := b.Version + " " + b.ChartVersion; got != want || b.Source != module+"@"+b.Version || !strings.HasPrefix(b.Digest, "h1:") {
			t.Errorf("%v: got %s from %s (%s), want %s", source, got, b.Source, b.Digest, want)
		}
	}
}

func TestWarmCacheNeedsNoGo(t *testing.T) {
	serveReleases(t)
	source := build.Source{Handler: "v1.20.0"}
	cold := output(t, get(t, source))
	t.Setenv("PATH", t.TempDir())
	b := must(build.Get(t.Context(), source, func(step string) { t.Errorf("warm, yet %s", step) }))
	if warm := output(t, b); warm != cold {
		t.Errorf("got %q, then %q", cold, warm)
	}
	_, err := build.Get(t.Context(), build.Source{Handler: "v1.22.1"}, nil)
	wantError(t, err, false, gobuild.ErrNoToolchain.Error())
}

func TestSourcesThatCannotBeHad(t *testing.T) {
	serveReleases(t)
	notAnImage := filepath.Join(write(t, t.TempDir(), map[string]string{"notes.txt": "hello"}), "notes.txt")
	for _, c := range []struct {
		handler, chart string
		input          bool
		want           string
	}{
		{"v1.21.0", "", true, "handler v1.21.0 is not available"},
		{"0.23.0", "", true, "chart 0.23.0: handler v1.21.0 is not available"},
		{"0.32.0", "", true, "has chart 0.99.0 instead"},
		{"v1.12.0", "", true, "too old"},
		{"0.9.5", "", true, "too old"},
		{"v1.31.0", "", false, "502"},
		{"v1.20", "", true, "is not a release"},
		{"my/chekout", "", true, "is not a release"},
		{"../nth:v1", "0.22.0", true, "is not a release"},
		{t.TempDir(), "", true, "is not a checkout"},
		{"v1.20.0", "no-such-chart", true, "chart no-such-chart"},
		{notAnImage, "", true, "pass --chart"},
		{notAnImage, "0.22.0", true, "cannot read it as a Docker or OCI image archive"},
	} {
		_, err := build.Get(t.Context(), build.Source{Handler: c.handler, Chart: c.chart}, nil)
		wantError(t, err, c.input, c.want)
	}
}

func TestCheckoutIsRebuiltWhenItChangesAndNeverWrittenTo(t *testing.T) {
	emptyCache(t)
	files := tinyHandler("0.27.6", "1.25.6")
	source := build.Source{Handler: write(t, t.TempDir(), files)}
	first := get(t, source)
	want := "hello var//run/secrets/kubernetes.io/serviceaccount/token var//run/secrets/kubernetes.io/serviceaccount/ca.crt\n"
	if got := output(t, first); got != want || first.Version != "v1.25.6" {
		t.Errorf("%s printed %q", first.Version, got)
	}
	write(t, source.Handler, map[string]string{"cmd/greeting.go": greeting("howdy")})
	if got := output(t, get(t, source)); !strings.HasPrefix(got, "howdy") {
		t.Errorf("after an edit it printed %q", got)
	}
	err := fs.WalkDir(os.DirFS(source.Handler), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, ours := files[name]; err == nil && !ours && !entry.IsDir() {
			t.Errorf("the build left %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatChangesACheckoutsDigest(t *testing.T) {
	for file, counts := range map[string]bool{
		"nth/pkg/new/new.go":        true,
		"nth/cmd/embedded/data.txt": true,
		"nth/go.sum":                true,
		"nth/config/helm/aws-node-termination-handler/values.yaml": true,
		"replacement/lib.go":           true,
		"linked/lib.go":                true,
		"nth/build/handler":            false,
		"nth/drainlab-out/report.json": false,
		"nth/.git/index":               false,
	} {
		root := write(t, t.TempDir(), map[string]string{"replacement/go.mod": "module lib\n", "linked/doc.go": "package lib\n"})
		files := tinyHandler("0.27.6", "1.25.6")
		files["go.mod"] += "\nreplace lib => ../replacement\n"
		source := build.Source{Handler: write(t, filepath.Join(root, "nth"), files)}
		for link, target := range map[string]string{"linked": "../linked", "cmd/loop": "..", "cmd/dangling": "nowhere"} {
			if err := os.Symlink(target, filepath.Join(source.Handler, link)); err != nil {
				t.Fatal(err)
			}
		}
		before := get(t, source).Digest
		write(t, root, map[string]string{file: "# new\n"})
		if changed := get(t, source).Digest != before; changed != counts {
			t.Errorf("%s changed the digest: %t", file, changed)
		}
	}
}

func TestCheckoutsThatGiveNoProgram(t *testing.T) {
	emptyCache(t)
	for want, edit := range map[string]map[string]string{
		"does not compile":           {"cmd/greeting.go": "package main\n"},
		"does not read " + tokenPath: {"cmd/main.go": "package main\n\nfunc main() {}\n"},
	} {
		files := tinyHandler("0.27.6", "1.25.6")
		maps.Copy(files, edit)
		_, err := get(t, build.Source{Handler: write(t, t.TempDir(), files)}).Program(t.Context())
		wantError(t, err, true, want)
	}

	dir := write(t, t.TempDir(), tinyHandler("0.27.6", "1.25.6"))
	b := get(t, build.Source{Handler: dir})
	write(t, dir, map[string]string{"cmd/greeting.go": greeting("late")})
	_, err := b.Program(t.Context())
	wantError(t, err, false, "changed while it was being built")
}

func BenchmarkWarmGet(b *testing.B) {
	get(b, build.Source{})
	for b.Loop() {
		get(b, build.Source{})
	}
}
