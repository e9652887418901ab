// Package engine runs one scenario, in one mode, and returns what happened.
package engine

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// Spec is one run.
type Spec struct {
	Scenario *scenario.Scenario
	Mode     scenario.Mode
	// Install is the rendered handler. It is nil in mode none.
	Install *render.Install
	// Upgrades holds what each upgradeHandler step installs.
	Upgrades       []*render.Install
	HandlerVersion string
	// World identifies the scenario, less its expectations.
	World    string
	Provider cluster.Provider `json:"-"`
	Scope    proc.Scope
	Seed     uint64
	// Repeat counts from 0, and sets the phase of the first step against the handler's poll.
	Repeat int
	// Progress, if set, hears what the run is doing or waiting for.
	Progress func(phase string) `json:"-"`
	// Inspect, if set, is called when the history is complete and the world is still up.
	Inspect func(context.Context, Live) `json:"-"`
}

// Live is a finished run whose world is still up.
type Live struct {
	Events []history.Event
	// Config has an administrator's credentials for the cluster.
	Config *rest.Config
	// Addresses holds the mocks' URLs, by name.
	Addresses map[string]string
}

// errDecided ends a run whose verdict nothing can change.
var errDecided = errors.New("the handler crashed at its start")

// Run builds the scenario's world, plays its steps and returns the history, for check.Judge to read.
// The only errors are those of cluster.CannotHold. Any other failure is a HarnessError in the history, and if
// ctx ends first the history just stops.
func Run(ctx context.Context, spec Spec) ([]history.Event, error) {
	ctx, w := newWorld(ctx, spec)
	defer w.close()

	for _, stage := range []struct {
		name string
		do   func(context.Context) error
	}{
		{"starting the cluster", w.openCluster},
		{"starting the mocks", w.startMocks},
		{"starting the nodes", w.startNodes},
		{"installing", w.install},
		{"getting ready", w.awaitReady},
		{"playing the steps", w.playSteps},
		{"watching", w.awaitEnd},
	} {
		w.progress(stage.name)
		err := stage.do(ctx)
		if cluster.CannotHold(err) {
			return nil, err
		}
		if errors.Is(err, errDecided) {
			break
		}
		if err != nil {
			w.fail(ctx, stage.name, err)
			return w.finish(), nil
		}
	}
	w.recorder.Record(history.Event{Kind: history.Ended})
	events := w.finish()
	if spec.Inspect != nil {
		spec.Inspect(ctx, Live{Events: events, Config: w.cluster.Config(), Addresses: w.addresses()})
	}
	return events, nil
}
