package timeskip_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/internal/timeskip"
	"github.com/drainlab/drainlab/internal/timeskip/overlay"
)

// act runs testdata/actor on a clock, and returns the durations that it printed.
func act(t *testing.T, what string, stuckAfter time.Duration, env ...string) (printed []time.Duration, stuck error) {
	t.Helper()
	if err := timeskip.Supported(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	program := filepath.Join(dir, "actor")
	toolchain, err := overlay.For(t.Context(), ".")
	if err == nil {
		_, err = gobuild.Run(t.Context(), toolchain.Go(), ".", toolchain.Env, "build", "-o", program, "./testdata/actor")
	}
	clock, noClock := timeskip.New(dir)
	if err = cmp.Or(err, noClock); err != nil {
		t.Fatal(err)
	}
	defer clock.Close()
	clock.StuckAfter = stuckAfter

	var output strings.Builder
	cmd := exec.Command(program, what)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = env, &output, os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	wait, err := clock.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	defer kill()
	ctx, cancel := context.WithCancel(t.Context())
	ran := make(chan error)
	go func() {
		stuck := clock.Run(ctx)
		if stuck != nil {
			kill()
		}
		ran <- stuck
	}()
	err = wait()
	cancel()
	if stuck = <-ran; stuck == nil && err != nil {
		t.Fatal(err)
	}
	for word := range strings.FieldsSeq(output.String()) {
		d, _ := time.ParseDuration(word)
		printed = append(printed, d)
	}
	return printed, stuck
}

// With one core a process passes its own timers, and with more it waits for the clock.
var cores = []string{"GOMAXPROCS=1", "GOMAXPROCS=2"}

func TestIdleTimeIsSkippedAndNoTimerIsShortened(t *testing.T) {
	for _, env := range cores {
		printed, stuck := act(t, "sleep", time.Minute, env)
		if stuck != nil || len(printed) != 120 {
			t.Fatalf("%s: %v, %v", env, printed, stuck)
		}
		var total time.Duration
		for i := 0; i < len(printed); i += 2 {
			skipped, slept := printed[i], printed[i+1]
			if total += skipped; slept < time.Second || skipped > time.Second {
				t.Errorf("%s: a sleep of 1s lasted %s, of which %s was skipped", env, slept, skipped)
			}
		}
		if total == 0 {
			t.Errorf("%s: nothing was skipped", env)
		}
	}
}

func TestTimeStandsStillWhileACallIsUnderWay(t *testing.T) {
	for _, env := range cores {
		printed, stuck := act(t, "call", time.Minute, env)
		if stuck != nil || len(printed) != 500 {
			t.Fatalf("%s: %v, %v", env, printed, stuck)
		}
		for i, skipped := range printed {
			if skipped != 0 {
				t.Errorf("%s: %s was skipped in call %d", env, skipped, i)
			}
		}
	}
}

func TestStopLeavesRealTime(t *testing.T) {
	if printed, stuck := act(t, "stop", time.Minute); stuck != nil || len(printed) != 1 || printed[0] != 0 {
		t.Errorf("skipped %v (%v)", printed, stuck)
	}
}

func TestAStuckProcessIsNamed(t *testing.T) {
	for _, what := range []string{"wait for a spinner", "wait for a stopped one"} {
		if _, stuck := act(t, what, 2*time.Second); stuck == nil || !strings.HasPrefix(stuck.Error(), "the control plane is stuck") {
			t.Errorf("%s: got %v", what, stuck)
		}
	}
}
