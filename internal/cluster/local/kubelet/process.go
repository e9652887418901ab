package kubelet

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/sandbox"
)

// workload simulates cluster.WorkloadProgram.
type workload struct {
	report   func(cluster.ProcessEvent)
	shutdown time.Duration
	exiting  *time.Timer
	// stopCode is its exit code after SIGTERM.
	stopCode int

	end  sync.Once
	code int
	done chan struct{}
}

const never = time.Duration(math.MaxInt64)

func startWorkload(container *corev1.Container, report func(cluster.ProcessEvent)) (process, time.Duration, error) {
	startup, badStartup := setting(container, cluster.StartupEnv)
	shutdown, badShutdown := setting(container, cluster.ShutdownEnv)
	runTime, badRunTime := setting(container, cluster.RunTimeEnv)
	if err := errors.Join(badStartup, badShutdown, badRunTime); err != nil {
		return nil, 0, err
	}
	if container.ReadinessProbe == nil {
		startup = 0 // With nothing to ask, a kubelet calls a running container ready.
	}
	report(cluster.Started)
	p := &workload{report: report, shutdown: shutdown, done: make(chan struct{})}
	if runTime > 0 {
		p.stopCode = exitTerminated
		time.AfterFunc(runTime, func() { p.exit(0, cluster.Finished, cluster.Exited) })
	}
	return p, startup, nil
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
	p.exiting = time.AfterFunc(p.shutdown, func() { p.exit(p.stopCode, cluster.Exited) })
}

// KillAfter goes by the two lengths of time and not by which timer fired first, so that a busy machine
// cannot change the outcome. A tie is too late.
func (p *workload) KillAfter(warning time.Duration) {
	if p.exiting != nil {
		p.exiting.Stop()
	}
	if p.exiting != nil && p.shutdown < warning {
		p.exit(p.stopCode, cluster.Exited)
	} else {
		p.exit(exitKilled)
	}
}

func (p *workload) exit(code int, reports ...cluster.ProcessEvent) {
	p.end.Do(func() {
		p.code = code
		for _, what := range reports {
			p.report(what)
		}
		close(p.done)
	})
}

func (p *workload) Done() <-chan struct{} { return p.done }

func (p *workload) ExitCode() int { return p.code }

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

var (
	errUnknownImage = errors.New("the image is not on the node, and none is ever pulled")
	errRoot         = errors.New("runAsNonRoot forbids runAsUser 0")
)

// startProcess also returns how long the process takes to turn ready.
func (w *worker) startProcess() (process, time.Duration, error) {
	m, config, spec, uid := w.machine, w.machine.kubelets.config, &w.pod.Spec, w.pod.UID
	switch image := spec.Containers[0].Image; {
	case image != cluster.WorkloadImage && image != cluster.HandlerImage && image != cluster.EarlierImage:
		return nil, 0, errUnknownImage
	case len(spec.Containers) > 1 || len(spec.InitContainers) > 0:
		return nil, 0, errors.New("a pod may have only one container")
	case cluster.RefusesRoot(spec):
		return nil, 0, errRoot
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
