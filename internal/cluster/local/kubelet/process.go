package kubelet

import (
	"errors"
	"time"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/sandbox"
)

// process is what runs in a pod's container.
type process interface {
	// Terminate sends SIGTERM.
	Terminate()
	// KillAfter sends SIGKILL now, to a process that has had this long since SIGTERM.
	KillAfter(warning time.Duration)
	Done() <-chan struct{}
	// ExitCode is valid after Done.
	ExitCode() int
}

var errUnknownImage = errors.New("the image is not on the node, and none is ever pulled")

// startProcess also returns how long the process takes to turn ready.
func (w *worker) startProcess() (process, time.Duration, error) {
	m, config, spec, uid := w.machine, w.machine.kubelets.config, &w.pod.Spec, w.pod.UID
	switch image := spec.Containers[0].Image; {
	case image != cluster.WorkloadImage && image != cluster.HandlerImage:
		return nil, 0, errUnknownImage
	case len(spec.Containers) > 1 || len(spec.InitContainers) > 0:
		return nil, 0, errors.New("a pod may have only one container")
	case image == cluster.WorkloadImage:
		return startWorkload(&spec.Containers[0], func(what cluster.ProcessEvent) {
			if w.powered() && (what != cluster.Started || !w.seeded) {
				config.Reporter.Process(uid, what)
			}
		})
	}
	p, err := config.Sandbox.Start(m.power, w.pod, m.booted, func(line string) { config.Reporter.HandlerLog(uid, line) })
	if err != nil {
		return nil, 0, err
	}
	w.handler.Store(p)
	return handlerProcess{p}, 0, nil
}

type handlerProcess struct{ *sandbox.Process }

func (p handlerProcess) KillAfter(time.Duration) { p.Kill() }
