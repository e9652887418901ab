package htmlreport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/plumbing/stats"
	"github.com/drainlab/drainlab/reports"
)

// A histogram's size, in the units of its picture.
const (
	histogramBins   = 30
	histogramHeight = 20
)

// subject is what a distribution is of. Name is empty where scenarios are pooled.
type subject struct{ Name, Check, Mode string }

// distribution holds seconds from notices, in order.
type distribution struct {
	subject
	Samples []float64
	Slowest sample
}

// sample is one node's time in one run.
type sample struct {
	Run     run
	Node    string
	Seconds float64
}

// samplesOf gives a check's times, the slowest first. A report need not name their nodes.
func samplesOf(r run, c check.Result) (samples []sample) {
	for i, seconds := range c.Latencies {
		if samples = append(samples, sample{Run: r, Seconds: seconds}); i < len(c.Nodes) {
			samples[i].Node = c.Nodes[i]
		}
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return samples
}

// nodeTimes is the times of one check that has several nodes.
type nodeTimes struct {
	Check   string
	Nodes   int
	Samples []sample
}

// NodeTimes lists the slowest nodes of each such check.
func (r run) NodeTimes() (all []nodeTimes) {
	const most = 100
	for _, c := range r.Checks {
		if samples := samplesOf(r, c); len(samples) > 1 && samples[0].Node != "" && r.position < drawnRuns {
			all = append(all, nodeTimes{cmp.Or(c.Expected, c.Name), len(samples), samples[:min(len(samples), most)]})
		}
	}
	return all
}

// distributions pools latencies by check and mode, and lists apart each scenario's check that has more than one.
func distributions(results []reports.Result) (byCheck, byScenarioCheck []distribution) {
	samples, slowest := map[subject][]float64{}, map[subject]sample{}
	for _, result := range results {
		for _, c := range result.Checks {
			if len(c.Latencies) == 0 {
				continue
			}
			worst := samplesOf(run{Result: result}, c)[0]
			for _, s := range []subject{{"", c.Name, result.Mode}, {result.Name, cmp.Or(c.Expected, c.Name), result.Mode}} {
				if samples[s] = append(samples[s], c.Latencies...); worst.Seconds >= slowest[s].Seconds {
					slowest[s] = worst
				}
			}
		}
	}
	for _, s := range slices.SortedFunc(maps.Keys(samples), func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Mode, b.Mode))
	}) {
		slices.Sort(samples[s])
		if d := (distribution{s, samples[s], slowest[s]}); s.Name == "" {
			byCheck = append(byCheck, d)
		} else if len(d.Samples) > 1 {
			byScenarioCheck = append(byScenarioCheck, d)
		}
	}
	return byCheck, byScenarioCheck
}

// Percentile is by nearest rank, as in the checks' own messages.
func (d distribution) Percentile(p int) float64 { return stats.Percentile(d.Samples, p) }

// ViewBox is the extent of the histogram's picture.
func (distribution) ViewBox() string { return fmt.Sprintf("0 0 %d %d", histogramBins, histogramHeight) }

type bin struct{ Index, Height, Samples int }

// Bins is the histogram from zero to the slowest sample, less its empty bins.
func (d distribution) Bins() []bin {
	var counts [histogramBins]int
	width := max(d.Percentile(100), 0.01) / histogramBins
	for _, sample := range d.Samples {
		counts[min(int(max(sample, 0)/width), histogramBins-1)]++
	}
	tallest := slices.Max(counts[:])
	var bins []bin
	for i, n := range counts {
		if n > 0 {
			bins = append(bins, bin{i, (n*histogramHeight + tallest - 1) / tallest, n})
		}
	}
	return bins
}
