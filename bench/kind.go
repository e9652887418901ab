package main

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/scenarios"
)

// Naming an image is how one asks for kind, so that a benchmark pulls and starts none unasked.
const nodeImageEnv = "DRAINLAB_NODE_IMAGE"

var errNoKind = errors.New("kind needs an engine and " + nodeImageEnv)

// sampleRuns is the size of the sample of core that is run on kind.
const sampleRuns = 10

var bothModes = []scenario.Mode{scenario.IMDS, scenario.QueueMode}

// onKind measures a command on kind. Each command makes clusters of its own, and deletes them.
func onKind(measure func(args ...string) (figure, error), args ...string) (figure, error) {
	if os.Getenv(nodeImageEnv) == "" {
		return figure{}, errNoKind
	}
	return measure(slices.Concat(args, []string{"--cluster", "kind"})...)
}

// sample picks evenly among core's scenarios that run in both modes.
func sample() (names []string, err error) {
	core, err := scenarios.Select(scenarios.Selection{})
	if err != nil {
		return nil, err
	}
	core = slices.DeleteFunc(core, func(s *scenario.Scenario) bool { return !slices.Equal(s.Handler.Mode, bothModes) })
	wanted := sampleRuns / len(bothModes)
	for i := range wanted {
		names = append(names, core[i*len(core)/wanted].Name)
	}
	return names, nil
}

func (b *bench) sampleOnOneKind() (figure, error) {
	names, err := sample()
	if err != nil {
		return figure{}, err
	}
	return onKind(b.runs, append([]string{"run"}, names...)...)
}

func (b *bench) sampleOnFreshKinds() (figure, error) {
	names, err := sample()
	if err != nil {
		return figure{}, err
	}
	took, err := b.oneByOne(names)
	return figure{took, seconds(took) + " with a fresh cluster for each"}, err
}

func (b *bench) oneByOne(names []string) (total time.Duration, err error) {
	for _, name := range names {
		for _, mode := range bothModes {
			f, err := onKind(b.runs, "run", name, "--mode", string(mode))
			if err != nil {
				return 0, err
			}
			total += f.took
		}
	}
	return total, nil
}
