package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
	"github.com/drainlab/drainlab/internal/repofile"
	"github.com/drainlab/drainlab/reports"
)

// Run is one scenario in one mode, once.
type Run struct {
	// Scenario comes from scenario.Load or scenario.Parse.
	Scenario *scenario.Scenario
	Mode     scenario.Mode
	// Repeat counts from 0.
	Repeat int
	// Seed is as --seed. The run's own seed derives from it.
	Seed uint64
	// Selector is the argument by which drainlab run finds the scenario. Without one, the command that
	// repeats the run names the copy in the run's folder.
	Selector string

	// Alone waits for the lab's other runs to end, and keeps new ones out.
	Alone bool
	// Long leaves the run out unless idle time is skipped.
	Long bool
	// Progress, if set, hears of each phase.
	Progress func(phase string)
	// Inspect, if set, is called once the run is judged. The world stays up until it returns.
	Inspect func(context.Context, Live, *Outcome)

	// install knows the lines of the files that the handler's values came from.
	install *install.Install
}

// Title names the run as reports do.
func (r Run) Title() string { return r.result().Title() }

func (r Run) result() reports.Result {
	return reports.Result{Name: r.Scenario.Name, Mode: string(r.Mode), Repeat: r.Repeat}
}

// Outcome is a run's result, and what it was judged on.
type Outcome struct {
	Result reports.Result
	// Events is nil if the run never began.
	Events history.List
	Tested reports.Tested

	scenario         *scenario.Scenario
	command          string
	strict, realTime bool
	defects          repofile.File
	// ignored holds the warnings about the install.
	ignored []string
}

func (l *Lab) newOutcome(run Run) *Outcome {
	o := &Outcome{Result: run.result(), Tested: l.Tested(run.Seed), command: l.config.Command, strict: l.config.Strict, realTime: l.config.RealTime}
	o.defects = l.defects
	o.Result.Cluster, o.Result.Seed = l.config.Cluster, run.ownSeed()
	o.describe(run.Scenario)
	if run.Selector != "" {
		o.selectBy(run.Selector)
	}
	return o
}

func (o *Outcome) describe(s *scenario.Scenario) {
	o.scenario = s
	r := &o.Result
	r.Description, r.Labels, r.File, r.Digest = s.Description, s.Labels, s.Source.File, digestOf(s)
}

// selectBy writes the command that repeats the run.
func (o *Outcome) selectBy(selector string) {
	o.Result.Selector, o.Result.Command = selector, o.CommandFor(selector)
}

// CommandFor is the command that makes the run, with the scenario that the selector finds.
func (o *Outcome) CommandFor(selector string) string {
	if strings.HasPrefix(selector, "-") {
		selector = "./" + selector
	}
	words := []string{cmp.Or(o.command, "drainlab"), "run", selector, "--mode", o.Result.Mode}
	flag := func(name, value, usual string) {
		if value != usual {
			words = append(words, name, value)
		}
	}
	flag("--cluster", o.Tested.Cluster, Local)
	flag("--node-image", o.Tested.NodeImage, "")
	flag("--handler", o.Tested.Handler.Flag, "")
	flag("--chart", o.Tested.Chart.Flag, "")
	flag("--seed", fmt.Sprint(o.Tested.Seed), fmt.Sprint(DefaultSeed))
	// Of N repeats in N shards, the last shard is the last repeat alone.
	repeats := o.Result.Repeat + 1
	flag("--repeat", fmt.Sprint(repeats), "1")
	flag("--shard", reports.Shard{Index: repeats, Count: repeats}.String(), "1/1")
	if o.realTime {
		words = append(words, "--real-time")
	}
	if o.strict {
		words = append(words, "--strict")
	}
	return shellescape.QuoteCommand(append(words, o.Tested.Flags.Args()...))
}

// notRun records why the run never began.
func (o *Outcome) notRun(ctx context.Context, err error) *Outcome {
	switch {
	case cluster.CannotHold(err):
		o.Result.Verdict, o.Result.Message = reports.Skipped, err.Error()
	case ctx.Err() != nil:
		o.Result.Verdict, o.Result.Message = reports.Inconclusive, "not run: "+context.Cause(ctx).Error()
	default:
		o.Result.Verdict, o.Result.Message = reports.Error, err.Error()
	}
	return o
}

func (o *Outcome) judge(ctx context.Context, events history.List, took time.Duration) *Outcome {
	judgement := stanceOn(o.defects, o.scenario).Judge(o.scenario, events)
	if !events.Of(history.Ended).Any() && ctx.Err() != nil && judgement.Verdict != reports.Fail && judgement.Verdict != reports.Error {
		judgement.Verdict, judgement.Message = reports.Inconclusive, "cut short: "+context.Cause(ctx).Error()
	}
	began, ready := events.Of(history.Began).First(), events.Of(history.Ready).First()
	o.Events, o.Tested.Kubernetes = events, began.Attrs["kubernetesVersion"]

	r := &o.Result
	r.Verdict, r.Message, r.Checks = judgement.Verdict, judgement.Message, judgement.Checks
	r.Warnings = slices.Concat(o.ignored, staleEntries(o.defects, o.scenario, *r))
	for _, w := range judgement.Warnings {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s:%d: %s", r.File, w.Line, w.Text))
	}
	r.SimulatedSeconds = seconds(events.Last().At)
	r.Seconds, r.ReadyAt, r.Excerpts = seconds(took), ready.At, map[int][]string{}
	for _, c := range r.Checks {
		if c.Line > 0 && c.Verdict != reports.Pass && c.Verdict != reports.Skipped {
			r.Excerpts[c.Line] = excerpt(o.scenario.Source.Text, c.Line)
		}
	}
	return o
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// excerpt returns a line, and the first few of those that are indented under it.
func excerpt(text []byte, line int) []string {
	const maxLines = 8
	lines := strings.Split(string(text), "\n")
	lines = lines[min(line-1, len(lines)):]
	depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	var shown []string
	for i, text := range lines[:min(maxLines, len(lines))] {
		if i > 0 && depth(text) <= depth(lines[0]) || yamlfile.MayHoldSecrets(text) {
			break
		}
		shown = append(shown, fmt.Sprintf("%.200s", text[depth(lines[0]):]))
	}
	return shown
}
