package suite

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/reports"
)

const interrupted = `version: 1
name: interrupted
nodeGroups: [{name: spot, count: 2}]
workloads: [{name: web, startOn: [spot-0], shutdown: 1s}]
steps:
  - spotInterruption: {node: spot-0}
  - await: {cordoned: {node: spot-0}}
expect:
  - drained: {node: spot-0}
`

// phases are the beginnings of what a run of that scenario says that it is doing. The last never comes.
var phases = []string{
	"starting the cluster", "starting the mocks", "starting the nodes", "installing", "getting ready",
	"waiting for the handler's first poll", "playing the steps", "watching", "waiting for one more poll", "no interrupt",
}

func TestARunThatEndsInAnyPhaseLeavesNothingBehind(t *testing.T) {
	executable, temp := testbin.Path(t), t.TempDir()
	t.Setenv("TMPDIR", temp)
	s, parseErr := scenario.Parse("interrupted.yaml", []byte(interrupted))
	lab, err := Open(t.Context(), Config{Executable: executable})
	if err := errors.Join(parseErr, err); err != nil {
		t.Fatal(err)
	}
	defer lab.Close()
	if _, err := lab.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	goroutines, files := runtime.NumGoroutine(), openFiles()

	t.Run("interrupted at", func(t *testing.T) {
		for i, phase := range phases {
			t.Run(phase, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithCancelCause(t.Context())
				defer cancel(nil)
				result := lab.Run(ctx, Run{Scenario: s, Mode: s.Handler.Mode[i%2], Progress: func(now string) {
					if strings.HasPrefix(now, phase) {
						cancel(errors.New("Ctrl-C"))
					}
				}}).Result
				want, message := reports.Inconclusive, "cut short: Ctrl-C"
				if i == len(phases)-1 {
					want, message = reports.Pass, ""
				}
				if result.Verdict != want || result.Message != message {
					t.Errorf("got %s: %s", result.Verdict, result.Message)
				}
			})
		}
	})

	if left, _ := filepath.Glob(filepath.Join(temp, "drainlab-*", "local-*")); len(left) > 0 {
		t.Errorf("folders are left: %v", left)
	}
	// A goroutine's end is no event, so this has to poll.
	err = wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return runtime.NumGoroutine() <= goroutines && openFiles() <= files, nil
	})
	if err != nil {
		t.Errorf("%d goroutines and %d open files became %d and %d", goroutines, files, runtime.NumGoroutine(), openFiles())
		_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
	}
}

func openFiles() int {
	files, _ := os.ReadDir("/dev/fd")
	return len(files)
}
