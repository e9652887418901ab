package main

import (
	"time"

	"github.com/prometheus/procfs"
)

// usage is what some processes hold. It is read from /proc, and is zero where there is none.
type usage struct {
	// memory is anonymous memory, in bytes. That leaves out the executables' pages, which the processes share.
	memory uint64
	files  int
}

// usageOf gives what a process holds, and what its children hold together.
func usageOf(pid int) (own, children usage) {
	all, _ := procfs.AllProcs()
	for _, process := range all {
		// A process that has just ended counts as nothing.
		stat, _ := process.Stat()
		total := &children
		if process.PID == pid {
			total = &own
		} else if stat.PPID != pid {
			continue
		}
		status, _ := process.NewStatus()
		files, _ := process.FileDescriptorsLen()
		total.memory += status.RssAnon
		total.files += files
	}
	return own, children
}

// watchMemory samples a process and its children each second, until peak is called.
func watchMemory(pid int) (peak func() uint64) {
	stop, most := make(chan struct{}), make(chan uint64)
	go func() {
		for seen := uint64(0); ; {
			select {
			case <-time.After(time.Second):
				own, children := usageOf(pid)
				seen = max(seen, own.memory+children.memory)
			case <-stop:
				most <- seen
				return
			}
		}
	}()
	return func() uint64 {
		close(stop)
		return <-most
	}
}
