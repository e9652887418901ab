package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/reports"
)

// bench runs one drainlab program, as a user would.
type bench struct {
	ctx     context.Context
	program string
	janitor *proc.Janitor
}

// played is a command that has ended well, and the folder that it wrote.
type played struct {
	took, cpu time.Duration
	// memory is the most that its processes held together, in bytes.
	memory uint64
	out    string
	report *reports.Report
}

// command runs drainlab from start to exit.
func (b *bench) command(args ...string) (played, error) {
	var output strings.Builder
	cmd := exec.CommandContext(b.ctx, b.program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return played{}, err
	}
	peak := watchMemory(cmd.Process.Pid)
	err := cmd.Wait()
	p := played{took: time.Since(began), memory: peak()}
	// What check is given has a mistake for it to find.
	if found := args[0] == "check" && cmd.ProcessState.ExitCode() == reports.ExitFailed; err != nil && !found {
		return p, fmt.Errorf("drainlab %s: %w\n%s", strings.Join(args, " "), err, &output)
	}
	p.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return p, nil
}

// play runs a command that writes a report. Every run in it must be judged, and none may fail.
func (b *bench) play(args ...string) (played, error) {
	out, err := b.janitor.TempDir("out-")
	if err != nil {
		return played{}, err
	}
	p, err := b.command(append(args[:len(args):len(args)], "--out", out)...)
	if err != nil {
		return p, err
	}
	p.out = out
	if p.report, err = reports.ReadFile(filepath.Join(out, reports.FileName)); err != nil {
		return p, err
	}
	for _, result := range p.report.Results {
		if !result.Judged() {
			return p, fmt.Errorf("%s is %s: %s", result.Title(), result.Verdict, result.Message)
		}
	}
	return p, nil
}

func (p played) historyFile() string {
	return filepath.Join(p.out, p.report.Results[0].Folder, history.FileName)
}

// playOne is play for a single run, and also returns its history.
func (b *bench) playOne(args ...string) (played, history.List, error) {
	p, err := b.play(args...)
	if err != nil {
		return p, nil, err
	}
	events, err := history.ReadFile(p.historyFile())
	return p, events, err
}

// cost describes all that the command used.
func (p played) cost() string {
	return fmt.Sprintf("%s (%.0f CPU s, %.1f GiB)", seconds(p.took), p.cpu.Seconds(), float64(p.memory)/(1<<30))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func (p played) simulated() string {
	return fmt.Sprintf("%.0f s on the %s clock", p.report.SimulatedSeconds(), p.report.Clock)
}
