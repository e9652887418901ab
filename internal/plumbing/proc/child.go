package proc

import (
	"math"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strconv"
)

// ChildCommand is the first argument of every child's command line.
const ChildCommand = "internal"

func childArgs(name string, args []string) []string {
	return append([]string{ChildCommand, name}, args...)
}

// Child is Command for `drainlab internal NAME ARGS...`, with none of our environment. The child must call CollectLate.
func (s Scope) Child(name string, args ...string) *exec.Cmd {
	cmd := s.Command(s.Self, childArgs(name, args)...)
	cmd.Env = []string{"GOGC=off", "GOMAXPROCS=" + strconv.Itoa(s.Cores)} // Go ignores a count of zero.
	return cmd
}

// CollectLate puts the first collection off. Nearly all that a child allocates at its start stays in use, and most
// runs end before a collection would free anything worth having.
func CollectLate() {
	const firstAt, percent = 160 << 20, 200
	debug.SetMemoryLimit(firstAt)
	runtime.AddCleanup(new(*int), func(int) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(math.MaxInt64)
	}, 0)
}
