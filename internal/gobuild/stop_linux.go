package gobuild

import "syscall"

// stopWithUs interrupts go if this process is killed, upon which it removes its work folder and exits.
func stopWithUs() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGINT}
}
