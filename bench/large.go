package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// A fleet has as many Deployments as nodes.
const fleetSize, podsEach = 1000, 10

// playFleet gives one of so many nodes a spot notice.
func (b *bench) playFleet(size int, flags ...string) (played, error) {
	text := fmt.Appendf(nil, `version: 1
name: fleet
handler: {mode: queue}
nodeGroups: [{name: spot, count: %d}]
steps: [spotInterruption: {node: spot-0}]
expect: [cordoned: {node: spot-0, within: 10s}, drained: {node: spot-0}, untouched: {node: spot-1}]
workloads:
`, size)
	for i := range size {
		text = fmt.Appendf(text, "  - {name: app-%d, replicas: %d, shutdown: 1s, pdb: {maxUnavailable: 1}}\n", i, podsEach)
	}
	file := filepath.Join(b.janitor.Dir, "fleet.yaml")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return played{}, err
	}
	return b.play(append([]string{"run", file}, flags...)...)
}

func fleetOf(size int, flags ...string) func(*bench) (figure, error) {
	return func(b *bench) (figure, error) {
		p, err := b.playFleet(size, flags...)
		return figure{p.took, fmt.Sprintf("%d nodes in %s", size, p.cost())}, err
	}
}

func (b *bench) fleetReady() (figure, error) {
	p, err := b.playFleet(fleetSize, realTime)
	if err != nil {
		return figure{}, err
	}
	ready := p.report.Results[0].ReadyAt
	return figure{ready, "ready in " + seconds(ready)}, nil
}

func (b *bench) imds() (figure, error) {
	p, err := b.play("run", "bench/scenarios/imds-fleet.yaml")
	return figure{p.took, "a verdict in " + p.cost()}, err
}

func (b *bench) burst() (figure, error) {
	p, events, err := b.playOne("run", "bench/scenarios/large-burst.yaml")
	if err != nil {
		return figure{}, err
	}
	var cells []string
	for _, c := range p.report.Results[0].Checks {
		if len(c.Latencies) > 0 {
			cells = append(cells, c.Message)
		}
	}
	cells = append(cells, fmt.Sprintf("our share at most %.1f%%", 100*ourShare(events)), "a verdict in "+p.cost())
	return figure{text: strings.Join(cells, "; ")}, nil
}

// ourShare is the part of the time from the first notice to the last cordon in which we were answering
// any call of the handler's. A long poll waits by design, and does not count.
func ourShare(events history.List) float64 {
	from, until := events.Of(history.Notice).First().At, events.Of(history.Cordoned).Last().At
	calls := events.Of(history.Call).Where(func(e history.Event) bool { return e.Name != "sqs:ReceiveMessage" })
	slices.SortFunc(calls, func(a, b history.Event) int { return cmp.Compare(a.At-a.Span, b.At-b.Span) })
	ours, counted := time.Duration(0), from
	for _, call := range calls {
		ours += max(min(call.At, until)-max(call.At-call.Span, counted), 0)
		counted = max(counted, call.At)
	}
	return ours.Seconds() / (until - from).Seconds()
}
