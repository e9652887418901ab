package proc

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
)

// JanitorChild is the child name under which a drainlab executable calls RunJanitor.
const JanitorChild = "janitor"

// command adds an OnExit child, or with no Args cancels it.
type command struct {
	ID   int      `json:"id"`
	Args []string `json:"args,omitempty"`
}

// RunJanitor is the janitor process. It reads commands until its parent is gone, then tidies up.
func RunJanitor(args []string) error {
	if len(args) != 3 {
		return errors.New("want an executable, a process group and a folder")
	}
	self, folder := args[0], args[2]
	group, err := strconv.Atoi(args[1])
	if err != nil || group <= 1 {
		return fmt.Errorf("%q is not a process group", args[1])
	}
	if !isRoot(folder) {
		return fmt.Errorf("%s is not a temporary folder of drainlab's", folder)
	}
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE, syscall.SIGTTOU)

	onExit := readCommands()
	_ = syscall.Kill(-group, syscall.SIGKILL) // The group's leader may have got there first.
	var errs []error
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(onExit))) {
		if output, err := exec.Command(self, onExit[id]...).CombinedOutput(); err != nil {
			errs = append(errs, fmt.Errorf("%v: %w: %s", onExit[id], err, output))
		}
	}
	return errors.Join(append(errs, removeFolder(folder))...)
}

func readCommands() map[int][]string {
	onExit := map[int][]string{}
	for commands := json.NewDecoder(os.Stdin); ; {
		var o command
		switch {
		case commands.Decode(&o) != nil:
			return onExit
		case o.Args == nil:
			delete(onExit, o.ID)
		default:
			onExit[o.ID] = o.Args
		}
	}
}
