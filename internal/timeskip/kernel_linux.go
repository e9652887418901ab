package timeskip

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

func Supported() error {
	var own threads
	defer own.follow(0)
	// A look fails if this process starts a thread meanwhile.
	for range 100 {
		own.follow(os.Getpid())
		own.noteCPU()
		// Some sandboxes imitate /proc, and count CPU time only in ticks.
		if !own.asleep() && len(own.stats) > 0 {
			if own.usedCPU() {
				return nil
			}
			break
		}
	}
	return errors.New("this kernel does not show which threads are running")
}

// threads is the kernel's view of a process.
type threads struct {
	id int
	// stats holds each thread's open /proc/PID/task/TID/stat.
	stats []int
	cpu   int64
}

// follow turns to another process, or with 0 to none.
func (t *threads) follow(pid int) {
	for _, fd := range t.stats {
		_ = unix.Close(fd)
	}
	t.id, t.stats = pid, nil
}

// asleep reports that no thread is running, runnable, waiting for a disk, stopped or dead.
func (t *threads) asleep() bool {
	if t.stats == nil {
		names, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", t.id))
		for _, name := range names {
			if fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
				t.stats = append(t.stats, fd)
			}
		}
	}
	var text [1024]byte
	for i, fd := range t.stats {
		n, err := unix.Pread(fd, text[:], 0)
		// The state follows the program's name, and the number of threads is 17 fields later: see proc_pid_stat(5).
		fields := text[bytes.LastIndexByte(text[:max(n, 0)], ')')+2 : max(n, 1)]
		if err != nil || i == 0 && string(bytes.Fields(fields)[17]) != strconv.Itoa(len(t.stats)) {
			t.follow(t.id)
			return false
		}
		if fields[0] != 'S' {
			return false
		}
	}
	return len(t.stats) > 0
}

func (t *threads) readCPU() int64 {
	const scheduled = 2 // This is how clock_getcpuclockid(3) makes a clock's id.
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^t.id<<3|scheduled), &used) // asleep fails for a process that is gone.
	return used.Nano()
}

func (t *threads) noteCPU() { t.cpu = t.readCPU() }

// usedCPU reports that a thread has run since noteCPU.
func (t *threads) usedCPU() bool { return t.readCPU() != t.cpu }

// interrupt sends the signal that Go uses for preemption, which every Go program tolerates.
func (t *threads) interrupt(thread int) { _ = unix.Tgkill(t.id, thread, unix.SIGURG) }

// kernel watches for work that belongs to no process.
type kernel struct {
	backlog *os.File
	text    []byte
}

// delivering reports that packets are queued for a CPU. On a busy machine, a loopback packet can wait there after its
// sender has gone to sleep. Linux shows the queues from 5.10 on.
func (k *kernel) delivering() bool {
	if k.text == nil {
		k.backlog, _ = os.Open("/proc/net/softnet_stat") // Reading a nil file fails, like reading any other.
		k.text = make([]byte, 64<<10)
	}
	n, _ := k.backlog.ReadAt(k.text, 0)
	const column, width = 11, 9
	for line := range bytes.Lines(k.text[:n]) {
		if len(line) > (column+1)*width && string(line[column*width:][:width]) != "00000000 " {
			return true
		}
	}
	return false
}

func (k *kernel) close() { _ = k.backlog.Close() }
