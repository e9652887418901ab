package main

import (
	_ "embed"
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/internal/nth/standin"
)

//go:embed stopwatch/main.go
var stopwatch string

// stopwatchDelay is the delay in stopwatch/main.go.
const stopwatchDelay = time.Second

var timingRun = []string{"run", "bench/scenarios/timing.yaml", "--repeat", "3", "--parallel", "1"}

func timing(flags ...string) func(*bench) (figure, error) {
	return func(b *bench) (figure, error) { return b.timingError(slices.Concat(timingRun, flags)...) }
}

func (b *bench) timingOnKind() (figure, error) { return onKind(b.timingError, timingRun...) }

// timingError is how far the reported latencies lie from the delay that the stopwatch is known to take.
func (b *bench) timingError(args ...string) (figure, error) {
	checkout, err := b.janitor.TempDir("stopwatch-")
	if err != nil {
		return figure{}, err
	}
	if err := standin.WriteCheckout(b.ctx, checkout, stopwatch); err != nil {
		return figure{}, err
	}
	p, err := b.play(slices.Concat(args, []string{"--handler", checkout})...)
	if err != nil {
		return figure{}, err
	}
	var late []float64
	for _, result := range p.report.Results {
		for _, c := range result.Checks {
			for _, latency := range c.Latencies {
				late = append(late, 1000*(latency-stopwatchDelay.Seconds()))
			}
		}
	}
	slices.Sort(late)
	return figure{text: fmt.Sprintf("%+.0f to %+.0f ms, median %+.0f ms, over %d notices", late[0], late[len(late)-1], late[len(late)/2], len(late))}, nil
}
