package gobuild

import "syscall"

// stopWithUs kills go if this process is killed. A compiler under it ends with the package at hand.
func stopWithUs() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
