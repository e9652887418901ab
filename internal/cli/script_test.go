package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/drainlab/drainlab/internal/testbin"
)

// environment is the test's own, with dir as the temporary folder and with no container engine on PATH,
// so that doctor and clean meet nothing of the machine's.
func environment(t *testing.T, dir string) []string {
	t.Helper()
	bin := t.TempDir()
	for name, path := range map[string]string{"drainlab": testbin.Path(t), "go": "go", "git": "git"} {
		if found, err := exec.LookPath(path); err == nil {
			found, err = filepath.Abs(found)
			ok(t, err, os.Symlink(found, filepath.Join(bin, name)))
		}
	}
	return append(os.Environ(), "PATH="+bin, "TMPDIR="+dir, "PWD=", "DRAINLAB_NODE_IMAGE=", "KIND_EXPERIMENTAL_PROVIDER=")
}

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environment(t, env.Getenv("TMPDIR"))...)
			env.Setenv("DRAINLAB_BIN", testbin.Path(t))
			env.Setenv("NEWLINE", "\n")
			return os.CopyFS(filepath.Join(env.WorkDir, "saved"), os.DirFS("testdata/saved"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace},
	})
}

// exits CODE PROGRAM ARG... is exec for a program that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}
