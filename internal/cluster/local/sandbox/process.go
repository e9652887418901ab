package sandbox

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/timeskip"
)

// maxLine is where a line of output is cut.
const maxLine = 16 << 10

// Process is a running container.
type Process struct {
	cmd         *exec.Cmd
	metricsPort string
	done        chan struct{}
}

func run(cmd *exec.Cmd, metricsPort string, log func(string)) (*Process, error) {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout // One pipe keeps the lines in order.
	wait, err := timeskip.Start(cmd, timeskip.Handler)
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, metricsPort: metricsPort, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		readLines(output, log)
		_ = wait()                // ExitCode tells how it ended.
		_ = os.RemoveAll(cmd.Dir) // Whatever stays goes with the cluster's folder.
	}()
	return p, nil
}

func readLines(output io.Reader, log func(string)) {
	reader := bufio.NewReaderSize(output, maxLine)
	for skipping := false; ; {
		line, unfinished, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !skipping {
			log(strings.ToValidUTF8(string(line), "\uFFFD"))
		}
		skipping = unfinished
	}
}

// Terminate sends SIGTERM, unless the process has ended.
func (p *Process) Terminate() { _ = p.cmd.Process.Signal(syscall.SIGTERM) }

// Kill sends SIGKILL, unless the process has ended.
func (p *Process) Kill() {
	// A build that counts its statements writes them out on this signal, and then kills itself.
	if slices.ContainsFunc(p.cmd.Env, func(variable string) bool { return strings.HasPrefix(variable, cluster.CoverEnv+"=") }) {
		_ = p.cmd.Process.Signal(syscall.SIGUSR1)
		const patience = 10 * time.Second
		select {
		case <-p.done:
		case <-time.After(patience):
		}
	}
	_ = p.cmd.Process.Kill()
}

// Done is closed once the process has ended and all its output is logged.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode is what a container runtime would report after Done: 128 plus the signal, if one ended it.
func (p *Process) ExitCode() int {
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}
