package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

var spotRun = []string{"run", "spot-drains-only-its-node", "--mode", "imds"}

func (b *bench) commands() (figure, error) {
	var cells []string
	for _, args := range [][]string{{"validate", "spot-drains-only-its-node"}, {"list"}, {"--help"}} {
		times := make([]time.Duration, 5)
		for i := range times {
			p, err := b.command(args...)
			if err != nil {
				return figure{}, err
			}
			times[i] = p.took
		}
		slices.Sort(times)
		cells = append(cells, fmt.Sprintf("`%s` %.2f s", args[0], times[len(times)/2].Seconds()))
	}
	return figure{text: strings.Join(cells, ", ")}, nil
}

func (b *bench) runs(args ...string) (figure, error) {
	p, err := b.play(args...)
	if err != nil {
		return figure{}, err
	}
	return figure{p.took, fmt.Sprintf("%s: %s of %s", seconds(p.took), words.Count(len(p.report.Results), "run"), p.simulated())}, nil
}

// judge times the command, which also writes the page, on a real history that is padded to two sizes.
func (b *bench) judge() (figure, error) {
	saved, events, err := b.playOne(spotRun...)
	if err != nil {
		return figure{}, err
	}
	var cells []string
	for _, size := range []int{250_000, 1_000_000} {
		var text bytes.Buffer
		if err := history.Write(&text, padded(events, size)); err != nil {
			return figure{}, err
		}
		if err := os.WriteFile(saved.historyFile(), text.Bytes(), 0o600); err != nil {
			return figure{}, err
		}
		p, err := b.play("judge", filepath.Dir(saved.historyFile()))
		if err != nil {
			return figure{}, err
		}
		cells = append(cells, fmt.Sprintf("%d events in %s", size, p.cost()))
	}
	return figure{text: strings.Join(cells, ", ")}, nil
}

// padded repeats polls, calls and log lines, which are most of any long history, until there are size events.
func padded(events []history.Event, size int) []history.Event {
	copies := make([]int, len(events))
	for i, missing := 0, size-len(events); missing > 0; i = (i + 1) % len(events) {
		if kind := events[i].Kind; kind == history.Poll || kind == history.Call || kind == history.Log {
			copies[i]++
			missing--
		}
	}
	long := make([]history.Event, 0, size)
	for i := range events {
		long = append(long, slices.Repeat(events[i:i+1], 1+copies[i])...)
	}
	return long
}
