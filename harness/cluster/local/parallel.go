package local

const (
	// runsPerCore is high because a run mostly waits on the handler's timers.
	runsPerCore = 10
	// runMemory covers a control plane, a few handlers and our own share of a small run.
	runMemory = 400 << 20
)

// parallel leaves half of the memory to everything else on the machine.
func parallel(cores int, memory uint64) int {
	return max(1, min(cores*runsPerCore, int(memory/2/runMemory)))
}
