// Package worker makes a run in a process of its own, on a clock that skips idle time. A clock's offset belongs to a
// whole process, so runs that shared one could skip only when all of them were idle.
package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster/local"
	"github.com/drainlab/drainlab/internal/cluster/local/controlplane"
	"github.com/drainlab/drainlab/internal/engine"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// Child is the name under which a drainlab executable calls Main.
const Child = "run"

// request is the worker's standard input. Closing that ends the run.
type request struct {
	Spec     engine.Spec
	Programs Programs
}

// Programs are the handler under test, and any build that runs are upgraded from.
type Programs struct{ Handler, Earlier string }

// reply is a line of the worker's standard output: a phase, or else the end of the run.
type reply struct {
	Phase string
	// Access and Addresses lead to a world that is still up.
	Access    *controlplane.Access
	Addresses map[string]string
}

// historyFile is in the run's folder. It is complete before the last reply.
func historyFile(scope proc.Scope) string { return filepath.Join(scope.Dir, history.FileName) }

// Main is the worker process.
func Main([]string) error {
	klog.SetLogger(logr.Discard()) // The end of our log has to explain a death.
	var asked request
	if err := json.NewDecoder(os.Stdin).Decode(&asked); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // Any end of it means the same.
		cancel()
	}()
	replies, spec := json.NewEncoder(os.Stdout), asked.Spec
	finish := func(events []history.Event, last reply) error {
		file, err := os.Create(historyFile(spec.Scope))
		if err != nil {
			return err
		}
		return cmp.Or(history.Write(file, events), file.Close(), replies.Encode(last))
	}
	spec.Provider = local.New(local.Config{Scope: spec.Scope, HandlerProgram: asked.Programs.Handler, EarlierProgram: asked.Programs.Earlier})
	spec.Progress = func(phase string) { _ = replies.Encode(reply{Phase: phase}) } // If nobody reads, we are about to be killed.
	var err error
	inspected := false
	spec.Inspect = func(ctx context.Context, live engine.Live) {
		access := controlplane.Access{Host: live.Config.Host, CA: live.Config.CAData, Token: live.Config.BearerToken}
		if inspected, err = true, finish(live.Events, reply{Access: &access, Addresses: live.Addresses}); err == nil {
			<-ctx.Done()
		}
	}
	events, refusal := engine.Run(ctx, spec)
	if inspected || refusal != nil {
		return cmp.Or(err, refusal)
	}
	return finish(events, reply{})
}
