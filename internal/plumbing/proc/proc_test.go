package proc_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// The test binary plays drainlab: the parent, its janitor and its children.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != proc.ChildCommand {
		os.Exit(m.Run())
	}
	switch args := os.Args[3:]; os.Args[2] {
	case proc.JanitorChild:
		check(proc.RunJanitor(args))
	case "parent":
		beParent(args[0])
	case "note":
		// An OnExit child can still use the folders.
		check(os.WriteFile(filepath.Join(args[2], "file"), nil, 0o600))
		notes := must(os.OpenFile(args[0], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
		must(notes.WriteString(args[1] + ";"))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// beParent makes one of everything, and closes the janitor when its input ends.
func beParent(notes string) {
	janitor := must(proc.Start(must(os.Executable())))
	dir := must(janitor.TempDir("work-"))
	janitor.OnExit("note", notes, "first", dir)
	janitor.OnExit("note", notes, "cancelled", dir)()
	janitor.OnExit("note", notes, "last", dir)
	child := janitor.Command("/bin/sh", "-c", `trap '' INT TERM HUP; sleep 600 & echo "$0"; wait`, dir)
	child.Stdout = os.Stdout
	check(child.Start())
	must(io.Copy(io.Discard, os.Stdin))
	check(janitor.Close())
}

type parent struct {
	cmd   *exec.Cmd
	input io.Closer
	// output ends only when the parent, its janitor, its child and its grandchild have all ended.
	output     *bufio.Reader
	dir, notes string
}

func startParent(t *testing.T, temp string) *parent {
	p := &parent{notes: filepath.Join(t.TempDir(), "notes")}
	p.cmd = exec.Command(must(os.Executable()), proc.ChildCommand, "parent", p.notes)
	p.cmd.Env = append(os.Environ(), "TMPDIR="+temp)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.input = must(p.cmd.StdinPipe())
	output := must(p.cmd.StdoutPipe())
	p.cmd.Stderr = p.cmd.Stdout
	check(output.(*os.File).SetReadDeadline(time.Now().Add(time.Minute)))
	check(p.cmd.Start())
	t.Cleanup(func() { _, _ = p.input.Close(), p.cmd.Wait() })
	p.output = bufio.NewReader(output)
	p.dir = strings.TrimSpace(must(p.output.ReadString('\n')))
	if mode := must(os.Stat(p.dir)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the folder has mode %v", mode)
	}
	return p
}

func (p *parent) awaitEnd(t *testing.T) {
	t.Helper()
	if rest, err := io.ReadAll(p.output); err != nil || len(rest) > 0 {
		t.Fatalf("not every process ended quietly: %v\n%s", err, rest)
	}
}

func TestNothingOutlivesTheParent(t *testing.T) {
	for name, end := range map[string]func(*parent) error{
		"Close":   func(p *parent) error { return p.input.Close() },
		"SIGKILL": func(p *parent) error { return p.cmd.Process.Kill() },
		// A terminal or a CI runner signals the parent's whole group.
		"SIGKILL to its group": func(p *parent) error { return syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			temp := t.TempDir()
			p := startParent(t, temp)
			check(end(p))
			p.awaitEnd(t)
			if left := must(os.ReadDir(temp)); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
			if notes := string(must(os.ReadFile(p.notes))); notes != "last;first;" {
				t.Errorf("the OnExit children wrote %q", notes)
			}
		})
	}
}

// janitorOf finds the janitor among the parent's own children.
func janitorOf(t *testing.T, p *parent) int {
	for line := range strings.Lines(string(must(exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,args=").Output()))) {
		var pid, ppid int
		must(fmt.Sscan(line, &pid, &ppid))
		if ppid == p.cmd.Process.Pid && strings.Contains(line, " internal janitor ") {
			return pid
		}
	}
	t.Fatal("the parent has no janitor")
	return 0
}

func TestSweepTakesOnlyWhatTheDeadLeft(t *testing.T) {
	temp := t.TempDir()
	living, dead := startParent(t, temp), startParent(t, temp)
	usersOwn := filepath.Join(temp, "drainlab-out")
	check(os.Mkdir(usersOwn, 0o700))

	// Even with no janitor the children end, but the folder stays.
	check(syscall.Kill(janitorOf(t, dead), syscall.SIGKILL))
	check(dead.cmd.Process.Kill())
	dead.awaitEnd(t)
	_ = dead.cmd.Wait()

	t.Setenv("TMPDIR", temp)
	if swept := must(proc.Sweep()); !slices.Equal(swept, []string{filepath.Dir(dead.dir)}) {
		t.Errorf("swept %v, want the folder that holds %s", swept, dead.dir)
	}
	for path, want := range map[string]bool{living.dir: true, usersOwn: true, dead.dir: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: want it there: %t, got %v", path, want, err)
		}
	}
}

func TestChildrenAreOutOfTheTerminalsReach(t *testing.T) {
	janitor := must(proc.Start(must(os.Executable())))
	child := janitor.Command("sleep", "600")
	check(child.Start())
	if must(syscall.Getpgid(child.Process.Pid)) == syscall.Getpgrp() {
		t.Error("the child is in our process group")
	}
	check(janitor.Close())
	if err := child.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Errorf("the child ended with %v", err)
	}
}

func TestStartWithNoExecutable(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	if _, err := proc.Start(filepath.Join(temp, "missing")); err == nil {
		t.Error("it started")
	}
	if left := must(os.ReadDir(temp)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
