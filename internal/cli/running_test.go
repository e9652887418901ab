package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/reports"
)

// A slow pod that is never evicted makes this the longest by estimate, so it starts first, yet it ends at once.
const passes = `version: 1
name: passes
handler: {mode: imds}
nodeGroups: [{name: spot}]
workloads: [{name: web, shutdown: never}]
expect: [untouched: {node: spot-0}]
`

const neverEnds = `version: 1
name: never-ends
handler: {mode: imds}
nodeGroups: [{name: spot}]
timeout: 1000h
steps: [await: {happens: {event: webhook}}]
`

const fails = `version: 1
name: fails
handler: {mode: imds}
nodeGroups: [{name: spot}]
steps: [spotInterruption: {node: spot-0}]
expect: [untouched: {node: spot-0}]
`

// running is a drainlab run in a folder of its own.
type running struct {
	t         *testing.T
	cmd       *exec.Cmd
	dir, temp string
	lines     *bufio.Scanner
	seen      strings.Builder
}

func emptyCache(t *testing.T) []string { return []string{"DRAINLAB_CACHE=" + t.TempDir()} }

func startRun(t *testing.T, env, texts []string, flags ...string) *running {
	r := &running{t: t, dir: t.TempDir(), temp: t.TempDir()}
	for i, text := range texts {
		ok(t, os.WriteFile(filepath.Join(r.dir, fmt.Sprint(i, ".yaml")), []byte(text), 0o600))
	}
	r.cmd = exec.CommandContext(t.Context(), testbin.Path(t), append([]string{"run", ".", "--out", "out"}, flags...)...)
	r.cmd.Dir, r.cmd.Env = r.dir, append(environment(t, r.temp), env...)
	output, err := r.cmd.StdoutPipe()
	r.cmd.Stderr = r.cmd.Stdout
	ok(t, err, r.cmd.Start())
	r.lines = bufio.NewScanner(io.TeeReader(output, &r.seen))
	return r
}

// await reads up to a line that matches, and returns the pattern's last group.
func (r *running) await(pattern string) string {
	r.t.Helper()
	for r.lines.Scan() {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(r.lines.Text()); match != nil {
			return match[len(match)-1]
		}
	}
	r.t.Fatalf("no line matches %s in:\n%s", pattern, &r.seen)
	return ""
}

func (r *running) signal(signal os.Signal) { ok(r.t, r.cmd.Process.Signal(signal)) }

// said checks the output so far.
func (r *running) said(pattern string) {
	r.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(r.seen.String()) {
		r.t.Errorf("nothing matches %s in:\n%s", pattern, &r.seen)
	}
}

// end checks the exit code, the verdicts, and that nothing is left.
func (r *running) end(want string) {
	r.t.Helper()
	r.await(`^  results +out \(open index.html\)$`)
	got := fmt.Sprint(r.cmd.Wait())
	report, err := reports.ReadFile(filepath.Join(r.dir, "out", reports.FileName))
	ok(r.t, err)
	for _, result := range report.Results {
		got += fmt.Sprintf(", %s %s", result.Name, result.Verdict)
	}
	if got != want {
		r.t.Errorf("got %q, want %q, after:\n%s", got, want, &r.seen)
	}

	if left, err := os.ReadDir(r.temp); len(left) > 0 || err != nil {
		r.t.Errorf("temporary files are left: %v, %v", left, err)
	}
	for _, words := range r.processes() {
		r.t.Errorf("a process is left: %s", words)
	}
}

// processes gives the command line of each process that works in the run's folders, by id. Only Linux lists any.
func (r *running) processes() map[int]string {
	found := map[int]string{}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		args, _ := process.CmdLine()
		folder, _ := process.Cwd()
		if words := strings.Join(args, " "); strings.Contains(words+folder, r.temp) || strings.HasPrefix(folder, r.dir) {
			found[process.PID] = words
		}
	}
	return found
}
