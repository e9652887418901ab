package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

const largeFleet = "bench/scenarios/large-fleet.yaml"

func (b *bench) large() (figure, error) { return b.fleet(largeFleet) }

func (b *bench) imds() (figure, error) { return b.fleet("bench/scenarios/imds-fleet.yaml") }

func (b *bench) fleet(file string) (figure, error) {
	p, err := b.play("run", file)
	if err != nil {
		return figure{}, err
	}
	ready := p.report.Results[0].ReadyAt
	return figure{ready, fmt.Sprintf("ready in %s, a verdict in %s", seconds(ready), p.cost())}, nil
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
