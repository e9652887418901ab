package local_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/testbin"
)

// meter reports the CPU time of this process and of the control planes that have ended since it began.
func meter(b *testing.B) (report func()) {
	cpu := func(who int) float64 {
		var usage syscall.Rusage
		check(syscall.Getrusage(who, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	own, children := cpu(syscall.RUSAGE_SELF), cpu(syscall.RUSAGE_CHILDREN)
	return func() {
		b.ReportMetric((cpu(syscall.RUSAGE_SELF)-own)/float64(b.N), "own-cpu-s/op")
		b.ReportMetric((cpu(syscall.RUSAGE_CHILDREN)-children)/float64(b.N), "plane-cpu-s/op")
	}
}

func BenchmarkOpen(b *testing.B) {
	provider := newProvider(b, testbin.Path(b))
	defer meter(b)()
	for b.Loop() {
		check(must(provider.Open(b.Context(), cluster.Needs{})).Close())
	}
}
