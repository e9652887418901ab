package local

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// memory is the machine's, or the limit of the container that we are in. It is zero if unknown.
func memory() uint64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	total := uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // It is narrower on 32-bit machines.
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	var limit uint64
	if _, err := fmt.Sscan(string(text), &limit); err != nil {
		return total
	}
	return min(total, limit)
}
