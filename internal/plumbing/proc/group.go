package proc

import (
	"io"
	"os/exec"
	"syscall"
)

// group is the children's process group. A group exists only while it has a member, so a waiting shell
// leads it. The shell also kills the group if we and the janitor die together, as after `killall drainlab`.
type group struct {
	id     int
	leader *exec.Cmd
	hold   io.Closer
}

func newGroup() (*group, error) {
	leader := exec.Command("/bin/sh", "-c", "read line; kill -s KILL 0")
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	hold, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	return &group{id: leader.Process.Pid, leader: leader, hold: hold}, nil
}

func (g *group) end() {
	_ = g.hold.Close()
	_ = g.leader.Wait() // It always dies of SIGKILL.
}
