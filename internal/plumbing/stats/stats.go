// Package stats summarises samples.
package stats

// Percentile is the nearest-rank percentile of sorted samples, of which there must be one.
func Percentile(sorted []float64, p int) float64 { return sorted[(len(sorted)*p+99)/100-1] }
