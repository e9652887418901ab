//go:build !linux

package timeskip

import "errors"

// Supported says why this system cannot skip time.
func Supported() error {
	return errors.New("only Linux shows when every thread of a process is asleep")
}

type (
	threads struct{ id int }
	kernel  struct{}
)

func (t *threads) follow(pid int) { t.id = pid }
func (*threads) asleep() bool     { return false }
func (*threads) noteCPU()         {}
func (*threads) usedCPU() bool    { return true }
func (*threads) interrupt(int)    {}
func (kernel) delivering() bool   { return true }
func (kernel) close()             {}
