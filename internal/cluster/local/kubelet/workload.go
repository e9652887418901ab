package kubelet

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/internal/cluster"
)

// workload simulates cluster.WorkloadProgram.
type workload struct {
	report   func(cluster.ProcessEvent)
	shutdown time.Duration
	exiting  *time.Timer

	end  sync.Once
	code int
	done chan struct{}
}

const never = time.Duration(math.MaxInt64)

func startWorkload(container *corev1.Container, report func(cluster.ProcessEvent)) (process, time.Duration, error) {
	startup, badStartup := setting(container, cluster.StartupEnv)
	shutdown, badShutdown := setting(container, cluster.ShutdownEnv)
	if err := errors.Join(badStartup, badShutdown); err != nil {
		return nil, 0, err
	}
	if container.ReadinessProbe == nil {
		startup = 0 // With nothing to ask, a kubelet calls a running container ready.
	}
	report(cluster.Started)
	return &workload{report: report, shutdown: shutdown, done: make(chan struct{})}, startup, nil
}

func setting(container *corev1.Container, name string) (time.Duration, error) {
	for _, variable := range container.Env {
		switch {
		case variable.Name != name:
		case variable.Value == "never":
			return never, nil
		default:
			value, err := time.ParseDuration(variable.Value)
			if err != nil {
				return 0, fmt.Errorf("%s: %w", name, err)
			}
			return value, nil
		}
	}
	return 0, nil
}

// preStop is how long the container's hook takes. Any hook but the workload's sleep fails at once, as it
// would in images that hold one program.
func preStop(container *corev1.Container) time.Duration {
	if container.Lifecycle == nil || container.Lifecycle.PreStop == nil || container.Lifecycle.PreStop.Exec == nil {
		return 0
	}
	command := container.Lifecycle.PreStop.Exec.Command
	if len(command) != 3 || command[0] != cluster.WorkloadProgram || command[1] != "sleep" {
		return 0
	}
	length, _ := time.ParseDuration(command[2])
	return max(length, 0)
}

func (p *workload) Terminate() {
	p.report(cluster.Sigterm)
	p.exiting = time.AfterFunc(p.shutdown, func() { p.exit(0) })
}

// KillAfter goes by the two lengths of time and not by which timer fired first, so that a busy machine
// cannot change the outcome. A tie is too late.
func (p *workload) KillAfter(warning time.Duration) {
	if p.exiting != nil {
		p.exiting.Stop()
	}
	if p.exiting != nil && p.shutdown < warning {
		p.exit(0)
	} else {
		p.exit(exitKilled)
	}
}

func (p *workload) exit(code int) {
	p.end.Do(func() {
		if p.code = code; code == 0 {
			p.report(cluster.Exited)
		}
		close(p.done)
	})
}

func (p *workload) Done() <-chan struct{} { return p.done }

func (p *workload) ExitCode() int { return p.code }
