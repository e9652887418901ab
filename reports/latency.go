package reports

import (
	"cmp"
	"math"
	"math/big"
	"slices"
)

const (
	// falseDiscoveryRate is the share of reported shifts that may be chance.
	falseDiscoveryRate = 0.05
	// minShift, in seconds, is a quarter of the handler's poll. Less is not worth an alarm, however certain.
	minShift = 0.5
	// mostExact is the most repeats that get the exact test, whose cost grows faster than their cube.
	mostExact = 100
)

// LatencyComparison holds the checks whose latency moved.
type LatencyComparison struct {
	Checks         int
	Slower, Faster []Shift
	// TooFew counts the other checks that have fewer repeats than RepeatsNeeded. With that many, even a
	// shift in one check alone can be told from chance.
	TooFew, RepeatsNeeded int
}

// Shift is a change in one check's latency.
type Shift struct {
	Name    string
	Repeats int
	// Seconds is the median change between like repeats; Base and Candidate are each side's median.
	Seconds, Base, Candidate float64
	// P is the chance of so clear a shift if nothing changed.
	P float64
}

// series holds one check's latency in each repeat that both reports have. Those repeats meet the
// handler's poll at the same phases, so neither side is favoured.
type series struct {
	name            string
	base, candidate []float64
}

func seriesOf(name string, was, is []Result) []series {
	before := map[int]Result{}
	for _, result := range was {
		before[result.Repeat] = result
	}
	var all []series
	for _, result := range is {
		old := before[result.Repeat]
		if !old.Judged() || !result.Judged() || len(old.Checks) != len(result.Checks) {
			continue
		}
		if all == nil {
			for _, label := range checkLabels(result) {
				all = append(all, series{name: name + ", " + label})
			}
		}
		for i, c := range result.Checks[:min(len(all), len(result.Checks))] {
			// The nodes of one run share a handler and a machine, so together they are one sample.
			if len(c.Latencies) > 0 && len(old.Checks[i].Latencies) > 0 {
				all[i].base = append(all[i].base, median(old.Checks[i].Latencies))
				all[i].candidate = append(all[i].candidate, median(c.Latencies))
			}
		}
	}
	return slices.DeleteFunc(all, func(s series) bool { return len(s.base) == 0 })
}

// compareLatency reports the shifts that pass the Benjamini-Hochberg correction for testing many checks.
func compareLatency(all []series) LatencyComparison {
	comparison := LatencyComparison{Checks: len(all), RepeatsNeeded: 1}
	if len(all) == 0 {
		return comparison
	}
	for rankSumP(comparison.RepeatsNeeded, 0) >= falseDiscoveryRate/float64(len(all)) {
		comparison.RepeatsNeeded++
	}
	var shifts []Shift
	for _, s := range all {
		shifts = append(shifts, s.shift())
	}
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(a.P, b.P) })
	significant := len(shifts)
	for significant > 0 && shifts[significant-1].P >= falseDiscoveryRate*(float64(significant)/float64(len(all))) {
		significant--
	}
	for i, shift := range shifts {
		switch {
		case i < significant && shift.Seconds > 0:
			comparison.Slower = append(comparison.Slower, shift)
		case i < significant:
			comparison.Faster = append(comparison.Faster, shift)
		case shift.Repeats < comparison.RepeatsNeeded:
			comparison.TooFew++
		}
	}
	return comparison
}

func (s series) shift() Shift {
	var changes []float64
	for i := range s.base {
		changes = append(changes, s.candidate[i]-s.base[i])
	}
	shift := Shift{Name: s.name, Repeats: len(changes), Seconds: median(changes), Base: median(s.base), Candidate: median(s.candidate), P: 1}
	if math.Abs(shift.Seconds) < minShift {
		return shift
	}
	lower, higher := s.base, s.candidate
	if shift.Seconds < 0 {
		lower, higher = higher, lower
	}
	if contrary := contraryPairs(lower, higher); shift.Repeats <= mostExact {
		shift.P = rankSumP(shift.Repeats, contrary)
	} else {
		shift.P = normalRankSumP(shift.Repeats, contrary)
	}
	return shift
}

// contraryPairs counts the pairs of values in which the one from lower is not the less.
func contraryPairs(lower, higher []float64) (count int) {
	sorted := slices.Sorted(slices.Values(lower))
	for _, value := range higher {
		less, _ := slices.BinarySearch(sorted, value)
		count += len(sorted) - less
	}
	return count
}

// normalRankSumP is the normal approximation to rankSumP. Where that is small, this errs on the high side.
func normalRankSumP(n, contrary int) float64 {
	pairs := float64(n) * float64(n)
	deviation := math.Sqrt(pairs * float64(2*n+1) / 12)
	return math.Erfc((pairs/2-float64(contrary)-0.5)/deviation/math.Sqrt2) / 2
}

// rankSumP is the exact one-sided Mann-Whitney test for two samples of n: the share of all ways to
// interleave them in which at most this many pairs are in the contrary order.
func rankSumP(n, contrary int) float64 {
	// ways[k], the interleavings with k such pairs, is the coefficient of q^k in the product over i
	// from 1 to n of (1-q^(n+i)) / (1-q^i).
	ways := make([]big.Int, contrary+1)
	ways[0].SetInt64(1)
	for i := 1; i <= n; i++ {
		for k := contrary; k >= n+i; k-- {
			ways[k].Sub(&ways[k], &ways[k-n-i])
		}
		for k := i; k <= contrary; k++ {
			ways[k].Add(&ways[k], &ways[k-i])
		}
	}
	var sum big.Int
	for k := range ways {
		sum.Add(&sum, &ways[k])
	}
	p, _ := new(big.Rat).SetFrac(&sum, new(big.Int).Binomial(int64(2*n), int64(n))).Float64()
	return p
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
