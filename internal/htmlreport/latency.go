package htmlreport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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
}

// distributions pools latencies by check and mode, and lists apart each scenario's check that has more than one.
func distributions(results []reports.Result) (byCheck, byScenarioCheck []distribution) {
	samples := map[subject][]float64{}
	for _, result := range results {
		for _, c := range result.Checks {
			if len(c.Latencies) == 0 {
				continue
			}
			pooled, own := subject{"", c.Name, result.Mode}, subject{result.Name, cmp.Or(c.Expected, c.Name), result.Mode}
			samples[pooled] = append(samples[pooled], c.Latencies...)
			samples[own] = append(samples[own], c.Latencies...)
		}
	}
	for _, s := range slices.SortedFunc(maps.Keys(samples), func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Mode, b.Mode))
	}) {
		slices.Sort(samples[s])
		if d := (distribution{s, samples[s]}); s.Name == "" {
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
