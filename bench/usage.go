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

// usageOf gives what a process holds, and what its descendants hold together.
func usageOf(pid int) (own, children usage) {
	all, _ := procfs.AllProcs()
	parents := map[int]int{}
	for _, process := range all {
		stat, _ := process.Stat() // A process that has just ended counts as nothing.
		parents[process.PID] = stat.PPID
	}
	for _, process := range all {
		total := &children
		if process.PID == pid {
			total = &own
		} else if parent := parents[process.PID]; parent != pid && parents[parent] != pid {
			continue
		}
		status, _ := process.NewStatus()
		files, _ := process.FileDescriptorsLen()
		total.memory += status.RssAnon
		total.files += files
	}
	return own, children
}

// watchMemory samples a process and its descendants each second, until peak is called.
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
