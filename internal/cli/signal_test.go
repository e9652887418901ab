package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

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
timeout: 1h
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

func startRun(t *testing.T, texts []string, flags ...string) *running {
	r := &running{t: t, dir: t.TempDir(), temp: t.TempDir()}
	for i, text := range texts {
		ok(t, os.WriteFile(filepath.Join(r.dir, fmt.Sprint(i, ".yaml")), []byte(text), 0o600))
	}
	r.cmd = exec.CommandContext(t.Context(), testbin.Path(t), append([]string{"run", ".", "--out", "out"}, flags...)...)
	r.cmd.Dir, r.cmd.Env = r.dir, environment(t, r.temp)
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

// end sends the signal, and checks the exit code, the verdicts, and that nothing is left.
func (r *running) end(signal os.Signal, want string) {
	r.t.Helper()
	ok(r.t, r.cmd.Process.Signal(signal))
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
	processes, _ := filepath.Glob("/proc/[0-9]*") // Only Linux has any.
	for _, process := range processes {
		words, _ := os.ReadFile(process + "/cmdline")
		folder, _ := os.Readlink(process + "/cwd")
		if bytes.Contains(words, []byte(r.temp)) || strings.HasPrefix(folder, filepath.Dir(r.dir)) {
			r.t.Errorf("a process is left: %q", words)
		}
	}
}

func TestCtrlCKeepsResultsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	r := startRun(t, []string{passes, neverEnds}, "--parallel", "2")
	if verdict := r.await(`^\S (\S+) +passes/imds`); verdict != "pass" {
		t.Fatalf("before the signal:\n%s", &r.seen)
	}
	r.end(os.Interrupt, "exit status 3, never-ends inconclusive, passes pass")
}

func TestKeepHoldsAFailedWorldOpen(t *testing.T) {
	t.Parallel()
	r := startRun(t, []string{fails}, "--keep", "--fail-fast")
	if verdict := r.await(`^\S (\S+) +fails/imds`); verdict != "fail" {
		t.Fatalf("before the hold:\n%s", &r.seen)
	}
	kubeconfig := r.await(`^  kubeconfig +(.*)`)
	if info, err := os.Stat(kubeconfig); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the kubeconfig is %v, %v", info, err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	ok(t, err)
	nodes, err := corev1.NewForConfigOrDie(config).Nodes().List(t.Context(), metav1.ListOptions{})
	if err != nil || len(nodes.Items) != 1 || !nodes.Items[0].Spec.Unschedulable {
		t.Fatalf("want one cordoned node, got %v, %v", nodes, err)
	}
	imds := strings.Replace(r.await(`^  imds +(http://127\.\S+)`), "NODE_NAME", nodes.Items[0].Name, 1)
	answer, err := http.Get(imds + "/latest/meta-data/spot/instance-action")
	ok(t, err)
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		t.Errorf("IMDS answers %s", answer.Status)
	}
	r.end(syscall.SIGTERM, "exit status 1, fails fail")
}
