package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/nth/standin"
)

func TestAKilledControlPlaneEndsOnlyItsOwnRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the process is found in /proc")
	}
	t.Parallel()
	r := startRun(t, nil, []string{passes, neverEnds}, "--parallel", "2")
	r.await(`^\S \S+ +passes/imds`)
	for pid, words := range r.processes() {
		if strings.Contains(words, "internal controlplane") {
			ok(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	r.end("exit status 3, never-ends error, passes pass")
	r.said(`the control plane died \(signal: killed\)`)
}

func TestTwoProcessesFillAnEmptyCacheSideBySide(t *testing.T) {
	t.Parallel()
	cache := emptyCache(t)
	first, second := startRun(t, cache, []string{passes}), startRun(t, cache, []string{fails})
	first.end("<nil>, passes pass")
	second.end("exit status 1, fails fail")
	if builds := strings.Count(first.seen.String()+second.seen.String(), "building handler"); builds != 1 {
		t.Errorf("the handler was built %d times", builds)
	}
}

// brokenHandler is a checkout of a handler that ignores SIGTERM, never polls, and does one thing for ever.
func brokenHandler(t *testing.T, act string) string {
	dir := t.TempDir()
	ok(t, standin.WriteCheckout(t.Context(), dir, fmt.Sprintf(`package main

import ("os/signal"; "time")

func main() {
	signal.Ignore()
	println("/var/run/secrets/kubernetes.io/serviceaccount/token", "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt")
	for { %s }
}`, act)))
	return dir
}

func TestAHandlerThatHangsFails(t *testing.T) {
	t.Parallel()
	r := startRun(t, emptyCache(t), []string{passes}, "--handler", brokenHandler(t, "time.Sleep(time.Hour)"))
	r.end("exit status 1, passes fail")
	r.said(`the handler on spot-0 made no poll for`)
}

func TestAHandlerThatFloodsItsLogIsCutOff(t *testing.T) {
	t.Parallel()
	r := startRun(t, emptyCache(t), []string{passes}, "--handler", brokenHandler(t, `println(time.Now().String(), "and again")`))
	r.end("exit status 1, passes fail")
	r.said(`made no poll for`)
	text, err := os.ReadFile(filepath.Join(r.dir, "out", "passes-imds", history.FileName))
	ok(t, err)
	if cut := strings.Contains(string(text), `"kind":"`+string(history.LogCut)); !cut || len(text) > 64<<20 {
		t.Errorf("the history has %d bytes, and its log is cut: %t", len(text), cut)
	}
}
