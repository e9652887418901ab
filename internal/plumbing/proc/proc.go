// Package proc makes sure that no child process or temporary folder outlives drainlab, even after SIGKILL.
//
// Children run in one process group. A janitor process outside that group reads a pipe from us; the
// kernel closes the pipe however we end, and the janitor then kills the group and tidies up.
package proc

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// Janitor starts children and makes folders that end with this process. It is safe for concurrent use.
type Janitor struct {
	Scope
	root    *root
	group   *group
	janitor *exec.Cmd

	mu       sync.Mutex
	commands io.WriteCloser
	lastID   int

	closeOnce sync.Once
	closeErr  error
}

// Scope is a process group and a folder that somebody else will clean up. It can be handed to a child in that group.
type Scope struct {
	// Self is a drainlab executable.
	Self  string
	Group int
	Dir   string
	// Cores, if set, limits each Child to so many.
	Cores int
}

// Nested returns a scope that lasts until end is called, and no longer than this process.
func (s Scope) Nested() (nested Scope, end func(), err error) {
	dir, err := s.TempDir("run-")
	if err != nil {
		return nested, nil, err
	}
	group, err := newGroup()
	if err != nil {
		return nested, nil, err
	}
	return Scope{Self: s.Self, Group: group.id, Dir: dir}, sync.OnceFunc(func() {
		group.end()
		_ = removeFolder(dir) // What stays goes with the outer folder.
	}), nil
}

// Start starts the janitor. Self is a drainlab executable.
func Start(self string) (*Janitor, error) {
	root, err := newRoot()
	if err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	group, err := newGroup()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start a process group: %w", err), root.remove())
	}
	j := &Janitor{Scope: Scope{Self: self, Group: group.id, Dir: root.path}, root: root, group: group}
	j.janitor = exec.Command(self, childArgs(JanitorChild, []string{self, strconv.Itoa(group.id), root.path})...)
	// A group of its own keeps it from the terminal's signals, and from its own SIGKILL.
	j.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	j.janitor.Stderr = os.Stderr
	// It shares the lock, so that Sweep leaves the folder alone while OnExit children use it.
	j.janitor.ExtraFiles = []*os.File{root.lock}
	if j.commands, err = j.janitor.StdinPipe(); err == nil {
		err = j.janitor.Start()
	}
	if err != nil {
		group.end()
		return nil, errors.Join(fmt.Errorf("start the janitor: %w", err), root.remove())
	}
	return j, nil
}

// Command is exec.Command for a process that dies with us and does not hear the terminal's Ctrl-C.
// It inherits our environment unless the caller sets Env.
func (s Scope) Command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: s.Group}
	return cmd
}

// TempDir makes a folder that only this user can enter. It is removed at the end, if it is still there.
func (s Scope) TempDir(prefix string) (string, error) {
	return os.MkdirTemp(s.Dir, prefix)
}

// OnExit has the janitor run `drainlab internal NAME ARGS...` when we die or Close, unless cancel is
// called first. Such children run newest first, after the others are killed and before folders go.
func (j *Janitor) OnExit(name string, args ...string) (cancel func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastID++
	id := j.lastID
	j.send(command{ID: id, Args: childArgs(name, args)})
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.send(command{ID: id})
	}
}

func (j *Janitor) send(o command) {
	// The write fails only if the janitor is gone, which Close reports.
	_ = json.NewEncoder(j.commands).Encode(o)
}

// Close kills the children that are left, runs the OnExit children and removes the folders.
func (j *Janitor) Close() error {
	j.closeOnce.Do(func() {
		_ = j.commands.Close()
		if err := j.janitor.Wait(); err != nil {
			j.closeErr = fmt.Errorf("janitor: %w", err)
		}
		j.group.end()
		j.closeErr = errors.Join(j.closeErr, j.root.remove())
	})
	return j.closeErr
}
