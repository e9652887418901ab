package local

import "golang.org/x/sys/unix"

// memory is the machine's. It is zero if unknown.
func memory() uint64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return total
}
