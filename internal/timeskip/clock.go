package timeskip

import (
	"context"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// longestHop bounds the harm if a process ever waits for something that we cannot see.
	longestHop = time.Second
	// shortestHop is less than it costs to look.
	shortestHop = 200 * time.Microsecond
	// While something works we look again after a quarter of the time that it has worked, within these bounds.
	shortestPause, longestPause = 20 * time.Microsecond, 2 * time.Millisecond
)

// Clock is the time of one run.
type Clock struct {
	// StuckAfter is how long, in real time, a process other than the handler may go without ever resting.
	StuckAfter time.Duration
	// OnBusy, if set, hears when time has not skipped for StuckAfter/6, and which process has been the reason.
	OnBusy func(Role)

	shared    *shared
	kernel    kernel
	processes []*process
}

// process is what the clock knows of a slot's process.
type process struct {
	*slot
	threads
	// seenSleeps is the slot's count when it last changed, which was at the real time seenAt.
	seenSleeps int64
	seenAt     time.Duration
}

// New makes a clock, whose page is a new file in dir.
func New(dir string) (*Clock, error) {
	s, err := mapPage(filepath.Join(dir, "clock"))
	return &Clock{shared: s, StuckAfter: time.Minute}, err
}

// Start starts the clock's first process, which starts any others through the function Start.
func (c *Clock) Start(cmd *exec.Cmd) (wait func() error, err error) {
	return c.shared.start(cmd, Engine)
}

// Close frees the page. Call it after Run and wait have returned.
func (c *Clock) Close() error { return unix.Munmap(c.shared.memory) }

// Run skips idle time until ctx ends or a process calls Stop. An error means that a process is stuck.
func (c *Clock) Run(ctx context.Context) error {
	defer c.forget()
	told := false
	for moved, offset := RealNow(), int64(0); ctx.Err() == nil && c.shared.stopped.Load() == 0; {
		busy := c.hop()
		c.wake(c.now())
		now := RealNow()
		if latest := c.shared.offset.Load(); latest != offset {
			moved, offset = now, latest
		}
		if err := c.findStuck(now); err != nil {
			return err
		}
		if busy != nil && now-moved > c.StuckAfter/6 && !told && c.OnBusy != nil {
			told = true
			c.OnBusy(Role(busy.role.Load()))
		}
		RealSleep(min(max((now-moved)/4, shortestPause), longestPause))
	}
	// Each sleeper's wait was worked out before the last hops, and would end too late.
	for range 3 {
		c.wake(math.MaxInt64)
		RealSleep(shortestHop)
	}
	return nil
}

// now reads the clock as the run's processes do.
func (c *Clock) now() int64 { return int64(RealNow()) + c.shared.offset.Load() }

// hop moves the clock to the earliest timer if everything is asleep. Otherwise it returns a process that is not.
func (c *Clock) hop() (busy *process) {
	offset := c.shared.offset.Load()
	live := c.live()
	if i := slices.IndexFunc(live, func(p *process) bool { return p.poller.Load() == 0 }); i >= 0 {
		return live[i]
	}
	if _, first, _ := earliest(live); first < c.now()+int64(shortestHop) {
		return nil
	}

	// The processes' own word is not enough: one that has been sent something, but has had no CPU yet, still says that it
	// sleeps. The kernel calls it runnable. Threads are read one by one, so one could wake another behind our back, but
	// not without using CPU time.
	for _, p := range live {
		p.noteCPU()
	}
	for _, p := range live {
		if !p.asleep() {
			return p
		}
	}
	if c.kernel.delivering() {
		return nil
	}
	next, first, second := earliest(live)
	for _, p := range live {
		if p.usedCPU() || p.poller.Load() == 0 {
			return p
		}
	}

	now := int64(RealNow()) + offset
	if hop := min(first-now, int64(longestHop)); hop > 0 && len(c.live()) == len(live) && c.shared.offset.CompareAndSwap(offset, offset+hop) && next != nil {
		next.limit.Store(min(second-1, now+int64(longestHop)))
	}
	return nil
}

// earliest finds the process with the first timer, that timer, and the first timer of any other process.
func earliest(live []*process) (next *process, first, second int64) {
	first, second = math.MaxInt64, math.MaxInt64
	for _, p := range live {
		switch until := p.until.Load(); {
		case until == 0:
		case until < first:
			next, first, second = p, until, first
		default:
			second = min(second, until)
		}
	}
	return next, first, second
}

// live lists the processes that have a slot now.
func (c *Clock) live() (live []*process) {
	for i := range int(c.shared.used.Load()) {
		if i == len(c.processes) {
			c.processes = append(c.processes, &process{slot: &c.shared.slots[i], seenAt: RealNow()})
		}
		p := c.processes[i]
		if pid := int(p.pid.Load()); pid != p.id {
			p.follow(pid)
			p.seenAt = RealNow()
		}
		if p.role.Load() != 0 {
			live = append(live, p)
		}
	}
	return live
}

// wake interrupts the sleep of each process that has a timer due by then. It works its next wait out again.
func (c *Clock) wake(by int64) {
	for _, p := range c.live() {
		if thread, until := p.poller.Load(), p.until.Load(); thread != 0 && until != 0 && until <= by {
			p.interrupt(int(thread))
		}
	}
}

// findStuck names a process of the harness that spins, or does not wake for its timers. A handler that does so only
// makes the run go in real time, where the checks judge it.
func (c *Clock) findStuck(now time.Duration) error {
	for _, p := range c.live() {
		role, until := Role(p.role.Load()), p.until.Load()
		resting := p.poller.Load() != 0 && (until == 0 || until > c.now())
		if sleeps := p.sleeps.Load(); sleeps != p.seenSleeps || resting {
			p.seenSleeps, p.seenAt = sleeps, now
		}
		if role != Handler && role != 0 && now-p.seenAt > c.StuckAfter {
			return fmt.Errorf("%s is stuck: for %s it has been spinning, or has not woken for its timers", role, c.StuckAfter)
		}
	}
	return nil
}

func (c *Clock) forget() {
	for _, p := range c.processes {
		p.follow(0)
	}
	c.kernel.close()
}
