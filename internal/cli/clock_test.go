package cli

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/internal/timeskip"
	"github.com/drainlab/drainlab/internal/timeskip/overlay"
	"github.com/drainlab/drainlab/reports"
)

func needSkipping(t *testing.T) {
	if timeskip.Supported() != nil || !overlay.In(testbin.Path(t)) {
		t.Skip("this drainlab cannot skip time here")
	}
	t.Parallel()
}

func TestReportsNameTheClockAndBothTimes(t *testing.T) {
	needSkipping(t)
	for clock, c := range map[string]struct {
		flag, wait string
		least      float64
	}{history.SkippingClock: {"--real-time=false", "5m", 300}, history.RealClock: {"--real-time", "1s", 1}} {
		r := startRun(t, nil, []string{passes + "steps: [wait: " + c.wait + "]"}, c.flag)
		r.end("<nil>, passes pass")
		r.said("clock " + clock)
		report, err := reports.ReadFile(filepath.Join(r.dir, "out", reports.FileName))
		ok(t, err)
		run := report.Results[0]
		skipped, saysSo := run.SimulatedSeconds > run.Seconds, !strings.Contains(run.Command, "--real-time")
		if report.Clock != clock || run.SimulatedSeconds < c.least || skipped != (clock == history.SkippingClock) || saysSo != skipped {
			t.Errorf("on the %s clock, %s took %s and is repeated by %s", report.Clock, c.wait, run.Took(), run.Command)
		}
	}
}

func TestAHandlerThatSpinsFails(t *testing.T) {
	needSkipping(t)
	r := startRun(t, emptyCache(t), []string{passes}, "--handler", brokenHandler(t, "_ = time.Now()"))
	r.end("exit status 1, passes fail")
	r.said(`the handler on spot-0 made no poll for`)
}

func TestAKilledEngineEndsOnlyItsOwnRun(t *testing.T) {
	needSkipping(t)
	r := startRun(t, nil, []string{passes, neverEnds}, "--parallel", "2")
	r.await(`^\S \S+ +passes/imds`)
	for pid, words := range r.processes() {
		if strings.Contains(words, "internal run") {
			ok(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	r.end("exit status 3, never-ends error, passes pass")
	r.said(`the run's process died \(signal: killed\)`)
}
