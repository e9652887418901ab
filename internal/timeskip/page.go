// Package timeskip moves the clock of a run's processes forward whenever all of them are asleep.
//
// Each process is a Go program built with an overlay on the runtime (package overlay). The overlay adds an offset to
// the clock, and tells when the process sleeps and until when. Both go through a page of memory that the processes
// share. A Clock, in a process that is not one of them, waits until the kernel agrees that none has work to do, and
// then adds the time that is left until the earliest timer. So no timer is shortened, and work takes the time it takes.
package timeskip

import (
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// page is the shared memory. overlay/netpoll.go.txt has the runtime's view of it, which must match.
type page struct {
	// offset is the time skipped so far, in nanoseconds.
	offset atomic.Int64
	// stopped is set once the clock is to run in real time for good.
	stopped atomic.Int64
	// used is how many of the slots have ever held a process.
	used  atomic.Int64
	slots [maxProcesses]slot
}

// maxProcesses is above what any machine's memory holds of handlers.
const maxProcesses = 8192

// slot describes one process.
type slot struct {
	// The runtime writes these. poller is the thread that waits for timers and the network, or 0 while none does.
	// until is its next timer, or 0 if it has none. sleeps counts its waits.
	poller, until, sleeps atomic.Int64
	// limit lets the process move the clock to its own timers, up to this moment, for as long as it makes no system call.
	limit atomic.Int64
	// role is 0 for a free slot. pid is 0 until the process has been started.
	role, pid atomic.Int64
}

// Role says what a process is for.
type Role int64

// The roles.
const (
	Engine Role = iota + 1
	ControlPlane
	Karpenter
	Handler
)

func (r Role) String() string {
	return [...]string{"", "drainlab's engine", "the control plane", "Karpenter", "the handler"}[r]
}

// The variables that tell a process where the page is, and which slot is its own.
const (
	pageEnv = "DRAINLAB_CLOCK"
	slotEnv = "DRAINLAB_CLOCK_SLOT"
)

// shared is a mapped page.
type shared struct {
	*page
	path   string
	memory []byte
	// mu guards the choice of a free slot. Only one process at a time starts others.
	mu sync.Mutex
}

func mapPage(path string) (*shared, error) {
	const size = int(unsafe.Sizeof(page{}))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// On a full disk, a write to a sparse mapping would be a crash.
	if info, err := file.Stat(); err != nil || info.Size() == 0 {
		if _, err := file.Write(make([]byte, size)); err != nil {
			return nil, err
		}
	}
	memory, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return &shared{page: (*page)(unsafe.Pointer(&memory[0])), path: path, memory: memory}, nil
}

// start gives the process a slot before it exists, and takes that back only once it has been waited for.
// A process that is starting or dead never counts as asleep, so time stands still across both.
func (s *shared) start(cmd *exec.Cmd, role Role) (wait func() error, err error) {
	s.mu.Lock()
	free := 0
	for free < maxProcesses-1 && s.slots[free].role.Load() != 0 {
		free++
	}
	own := &s.slots[free]
	own.poller.Store(0)
	own.pid.Store(0)
	own.limit.Store(0)
	own.role.Store(int64(role))
	s.used.Store(max(s.used.Load(), int64(free+1)))
	s.mu.Unlock()

	cmd.Env = append(cmd.Environ(), pageEnv+"="+s.path, slotEnv+"="+strconv.Itoa(free))
	if err := cmd.Start(); err != nil {
		own.role.Store(0)
		return nil, err
	}
	own.pid.Store(int64(cmd.Process.Pid))
	return func() error {
		defer own.role.Store(0)
		return cmd.Wait()
	}, nil
}

// joined is the page of the clock that this process is on. It is nil in real time.
var joined = sync.OnceValues(func() (*shared, error) {
	if path := os.Getenv(pageEnv); path != "" {
		return mapPage(path)
	}
	return nil, nil
})

// On reports that this process is on a Clock.
func On() bool { return os.Getenv(pageEnv) != "" }

// Start starts a child on this process's clock. Call wait in place of cmd.Wait.
func Start(cmd *exec.Cmd, role Role) (wait func() error, err error) {
	s, err := joined()
	if s == nil {
		if err == nil {
			err = cmd.Start()
		}
		return cmd.Wait, err
	}
	return s.start(cmd, role)
}

// Stop has this process's clock run in real time from now on, as it must before anything outside the run takes part.
func Stop() {
	if s, _ := joined(); s != nil {
		s.stopped.Store(1)
	}
}

// RealNow reads a monotonic clock that never skips.
func RealNow() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every system has this clock.
	return time.Duration(now.Nano())
}

// RealSleep waits in real time. Go's timers would let a Clock skip the wait.
func RealSleep(d time.Duration) {
	timeout := unix.NsecToTimeval(d.Nanoseconds())
	_, _ = unix.Select(0, nil, nil, nil, &timeout) // A signal only shortens the wait.
}
