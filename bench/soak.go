package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/scenarios"
)

const (
	soakPeriod = 10 * time.Second
	// soakWindow is the samples in five minutes. Their median hides how many nodes there are at one moment.
	soakWindow = 30
)

// soakSample is what the engine and its children hold at one moment.
type soakSample struct {
	goroutines    int
	heap          uint64
	own, children usage
}

// soak plays half an hour of churn in both modes at once. It runs the engine in this process, where its
// goroutines and live heap can be counted.
func (b *bench) soak() (figure, error) {
	plan, err := suite.Load(scenarios.Selection{Args: []string{"bench/scenarios/soak.yaml"}}, suite.PlanOptions{Seed: suite.DefaultSeed})
	if err != nil {
		return figure{}, err
	}
	lab, err := suite.Open(b.ctx, suite.Config{Executable: b.program, RealTime: true})
	if err != nil {
		return figure{}, err
	}
	defer lab.Close()
	outcomes := make([]*suite.Outcome, len(plan.Runs))
	var runs sync.WaitGroup
	for i, run := range plan.Runs {
		runs.Go(func() { outcomes[i] = lab.Run(b.ctx, run) })
	}
	samples := sampleUntil(runs.Wait, *plan.Runs[0].Scenario.Steps[0].Wait)

	launches, events := 0, 0
	for _, o := range outcomes {
		if !o.Result.Judged() || len(o.Result.Culprits()) > 0 {
			return figure{}, fmt.Errorf("%s is %s: %s %+v\n%s", o.Result.Title(), o.Result.Verdict, o.Result.Message, o.Result.Culprits(), growth(samples))
		}
		events += len(o.Events)
		launches += len(o.Events.Of(history.InstanceLaunched))
	}
	withHistories := liveHeap()
	for _, o := range outcomes {
		o.Events = nil
	}
	histories := mebibytes(withHistories - liveHeap())
	return figure{text: fmt.Sprintf("%d launches; %s; the histories' %d events take %d MiB", launches, growth(samples), events, histories)}, nil
}

// sampleUntil returns once wait has, with the samples of the first span of that time.
func sampleUntil(wait func(), span time.Duration) []soakSample {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()
	var samples []soakSample
	for ticks := time.Tick(soakPeriod); ; {
		select {
		case <-ticks:
			own, children := usageOf(os.Getpid())
			samples = append(samples, soakSample{runtime.NumGoroutine(), liveHeap(), own, children})
		case <-done:
			return samples[:min(len(samples), int(span/soakPeriod))]
		}
	}
}

// growth gives each quantity's median over every five minutes.
func growth(samples []soakSample) string {
	series := func(name string, read func(soakSample) int) string {
		for window := range slices.Chunk(samples, soakWindow) {
			var values []int
			for _, s := range window {
				values = append(values, read(s))
			}
			slices.Sort(values)
			name += fmt.Sprint(" ", values[len(values)/2])
		}
		return name
	}
	return strings.Join([]string{
		series("goroutines", func(s soakSample) int { return s.goroutines }),
		series("open files", func(s soakSample) int { return s.own.files }),
		series("MiB of heap", func(s soakSample) int { return mebibytes(s.heap) }),
		series("children's open files", func(s soakSample) int { return s.children.files }),
		series("children's MiB", func(s soakSample) int { return mebibytes(s.children.memory) }),
	}, "; ")
}

func liveHeap() uint64 {
	// The second collection empties what sync.Pools kept through the first.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func mebibytes(bytes uint64) int { return int(bytes >> 20) }
