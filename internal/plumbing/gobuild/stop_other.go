//go:build !linux

package gobuild

import "syscall"

// stopWithUs has no means here: if this process is killed, go finishes its build and then exits.
func stopWithUs() *syscall.SysProcAttr { return nil }
