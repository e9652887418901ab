package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/engine"
	"github.com/drainlab/drainlab/internal/plumbing/logtail"
	"github.com/drainlab/drainlab/internal/timeskip"
)

// fewNodes is as many as a control plane serves well with one core.
const fewNodes = 50

// stopLimit is how long a worker gets to take its world down.
const stopLimit = 10 * time.Second

// Run is engine.Run on the local cluster, with a clock that skips idle time. The program of spec.Scope and the
// handler's must both have the overlay. busy hears of a process that keeps time from skipping for long.
func Run(ctx context.Context, spec engine.Spec, programs Programs, busy func(timeskip.Role)) ([]history.Event, error) {
	scope, end, err := spec.Scope.Nested()
	if err != nil {
		return nil, err
	}
	defer end()
	clock, err := timeskip.New(scope.Dir)
	if err != nil {
		return nil, err
	}
	defer clock.Close()
	spec.Scope, clock.OnBusy = scope, busy
	// Only a process that has one core can pass its own timers without asking the clock.
	if spec.Needs().Nodes <= fewNodes {
		spec.Scope.Cores = 1
	}

	var log logtail.Tail
	cmd := scope.Child(Child)
	cmd.Stderr = &log
	stdin, noStdin := cmd.StdinPipe()
	stdout, noStdout := cmd.StdoutPipe()
	if err := errors.Join(noStdin, noStdout); err != nil {
		return nil, err
	}
	wait, err := clock.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("starting the run's process: %w", err)
	}
	wait = sync.OnceValue(wait)
	// A worker that is well stops its own children, and so knows when they are gone.
	defer func() {
		defer time.AfterFunc(stopLimit, end).Stop()
		_ = stdin.Close()
		_ = wait() // Its history says what went wrong.
	}()

	// Until it has the whole request, the worker would be waiting for something that is not on its clock.
	err = json.NewEncoder(stdin).Encode(request{spec, programs})
	defer context.AfterFunc(ctx, func() { _ = stdin.Close() })()
	ticking, stop := context.WithCancel(context.WithoutCancel(ctx))
	var skipping errgroup.Group
	skipping.Go(func() error {
		stuck := clock.Run(ticking)
		if stuck != nil {
			end()
		}
		return stuck
	})
	var last reply
	if err == nil {
		last, err = follow(stdout, spec.Progress)
	}
	stop()
	if stuck := skipping.Wait(); stuck != nil {
		return nil, stuck
	}
	if err != nil {
		end()
		return nil, fmt.Errorf("the run's process died (%w)%s", wait(), log.Quote())
	}
	events, err := history.ReadFile(historyFile(scope))
	if err == nil && last.Access != nil && spec.Inspect != nil {
		config := last.Access.Config()
		config.ContentType = "" // Custom resources have no protobuf form.
		spec.Inspect(ctx, engine.Live{Events: events, Config: config, Addresses: last.Addresses})
	}
	return events, err
}

// follow passes phases on, and returns the last reply.
func follow(stdout io.Reader, progress func(string)) (reply, error) {
	for replies := json.NewDecoder(stdout); ; {
		var r reply
		if err := replies.Decode(&r); err != nil || r.Phase == "" {
			return r, err
		}
		if progress != nil {
			progress(r.Phase)
		}
	}
}
