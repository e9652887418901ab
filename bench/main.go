// Command bench measures drainlab beside its baselines and prints a table. `make bench` runs it from the
// repository's root, and docs/performance.md gives the method of each row.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// row is one line of the table. Its baseline may be nil.
type row struct {
	name, target      string
	measure, baseline func(*bench) (figure, error)
}

// figure is what a cell says. A row and its baseline are compared by took.
type figure struct {
	took time.Duration
	text string
}

var rows = []row{
	{"commands", "0.2 s", (*bench).commands, nil},
	bothClocks("spot", "1.5 s", spotRun...),
	{"reclaim", "2.5 s", command("run", "bench/scenarios/reclaim.yaml"), nil},
	{"hour", "30 s", command("run", "bench/scenarios/hour.yaml"), nil},
	bothClocks("check", "3 s", "check", "bench/scenarios/stack.template.json"),
	{"applications", "20 s, and linear", checkOf(100), checkOf(25)},
	bothClocks("upstream", "12 s", "run", "--profile", "upstream"),
	{"core", "60 s", command("run", "--profile", "core"), nil},
	{"fleet", "20 s", fleetOf(fleetSize), fleetOf(fleetSize, realTime)},
	{"growth", "linear", fleetOf(fleetSize / 2), fleetOf(fleetSize * 2)},
	{"kwok", "2 times faster", (*bench).fleetReady, (*bench).kwok},
	{"burst", "our share under 5%", (*bench).burst, nil},
	{"imds", "200 nodes", (*bench).imds, nil},
	{"judge", "5 s, and linear", (*bench).judge, nil},
	{"timing", "under 20 ms", timing(), timing(realTime)},
	{"kind", "3 times faster", (*bench).sampleOnOneKind, (*bench).sampleOnFreshKinds},
	{"kind-timing", "under 20 ms", (*bench).timingOnKind, nil},
	{soakRow, "no growth beyond the history", (*bench).soak, nil},
}

const realTime = "--real-time"

// bothClocks times a command as it is, and in real time.
func bothClocks(name, target string, args ...string) row {
	return row{name, target, command(args...), command(append(slices.Clip(args), realTime)...)}
}

func command(args ...string) func(*bench) (figure, error) {
	return func(b *bench) (figure, error) { return b.runs(args...) }
}

// soakRow takes half an hour, so it runs only when it is named.
const soakRow = "soak"

func main() {
	klog.SetLogger(logr.Discard())
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: bench DRAINLAB [ROW...]")
	}
	chosen, err := choose(strings.Fields(strings.ReplaceAll(strings.Join(args[1:], " "), ",", " ")))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx}
	if b.program, err = filepath.Abs(args[0]); err != nil {
		return err
	}
	if b.janitor, err = proc.Start(b.program); err != nil {
		return err
	}
	return errors.Join(b.table(chosen), b.janitor.Close())
}

func choose(names []string) ([]row, error) {
	var all []string
	for _, r := range rows {
		all = append(all, r.name)
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(all, ", "))
		}
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(all, func(name string) bool { return name == soakRow })
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.Contains(names, r.name) }), nil
}

// table prints each row, in Markdown, as soon as it is measured.
func (b *bench) table(chosen []row) error {
	// An untimed run builds the handler, if this is its first use.
	if _, err := b.play(spotRun...); err != nil {
		return err
	}
	var failures []error
	cell := func(name string, measure func(*bench) (figure, error)) figure {
		if measure == nil {
			return figure{}
		}
		f, err := measure(b)
		switch {
		case errors.Is(err, errNoKind):
			return figure{text: "not measured: " + err.Error()}
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			return figure{text: "failed"}
		}
		return f
	}
	fmt.Println("| Row | Measured | Baseline | Times faster | Target |\n|---|---|---|---|---|")
	for _, r := range chosen {
		ours, baseline, ratio := cell(r.name, r.measure), cell(r.name, r.baseline), ""
		if b.ctx.Err() != nil {
			return context.Cause(b.ctx)
		}
		if ours.took > 0 && baseline.took > 0 {
			ratio = fmt.Sprintf("%.1f", baseline.took.Seconds()/ours.took.Seconds())
		}
		fmt.Printf("| `%s` | %s | %s | %s | %s |\n", r.name, ours.text, baseline.text, ratio, r.target)
	}
	return errors.Join(failures...)
}
