package local

import (
	"fmt"

	"github.com/drainlab/drainlab/internal/cluster"
)

const (
	// runsPerCore is high because a run mostly waits on the handler's timers.
	runsPerCore = 10
	// runMemory covers a control plane, a few handlers and our own share of a small run.
	runMemory = 400 << 20
	// handlerMemory is what each further process of the handler holds of its own, and costs us.
	handlerMemory = 20 << 20
	// manyHandlers is where a run outgrows runMemory by so much that two should not overlap.
	manyHandlers = 64
)

// parallel leaves half of the memory to everything else on the machine.
func parallel(cores int, memory uint64) int {
	return max(1, min(cores*runsPerCore, int(memory/2/runMemory)))
}

// holds refuses a run whose handlers would leave less than a quarter of the memory, if that is known.
func holds(handlers int, memory uint64) error {
	if most := int(memory / 4 * 3 / handlerMemory); memory > 0 && handlers > most {
		return fmt.Errorf("%w: IMDS mode runs a handler on each of %d nodes, and this machine's %.1f GiB of memory hold %d",
			cluster.ErrTooLarge, handlers, float64(memory)/(1<<30), most)
	}
	return nil
}
