package kubelet

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/internal/cluster"
)

// machine is a node from one boot to the next loss of power.
type machine struct {
	kubelets *Kubelets
	node     cluster.Node
	booted   time.Time
	bootID   string
	// power ends when the machine halts.
	power    context.Context
	cutPower context.CancelFunc
	tasks    sync.WaitGroup

	phase   phase
	workers map[types.UID]*worker

	// mounts holds the volumes of each pod, under mounting.
	mounts   map[types.UID][]corev1.UniqueVolumeName
	mounting sync.Mutex
}

type phase int

const (
	booting phase = iota
	running
	shuttingDown
	halted
)

// powerOn returns a machine with one task under way: the caller's call to boot.
func (k *Kubelets) powerOn(node cluster.Node) (*machine, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.machines[node.Name] != nil {
		return nil, fmt.Errorf("node %s is already running", node.Name)
	}
	m := &machine{kubelets: k, node: node, bootID: rand.Text(), booted: time.Now().Add(-node.Uptime), workers: map[types.UID]*worker{}}
	m.mounts = map[types.UID][]corev1.UniqueVolumeName{}
	m.power, m.cutPower = context.WithCancel(k.ctx)
	m.tasks.Add(1)
	k.machines[node.Name] = m
	return m, nil
}

// whilePowered returns a context that ends with ctx or with the machine.
func (m *machine) whilePowered(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(m.power, cancel)
	return ctx, func() { stop(); cancel() }
}

// boot registers the node and takes up the pods that are bound to it already.
func (m *machine) boot(ctx context.Context) error {
	ctx, cancel := m.whilePowered(ctx)
	defer cancel()
	node, err := m.register(ctx)
	if err != nil {
		return err
	}
	m.tasks.Go(func() { m.renewLease(node) })

	m.kubelets.mu.Lock()
	defer m.kubelets.mu.Unlock()
	m.phase = max(m.phase, running)
	pods, err := m.kubelets.pods.ByIndex(nodeIndex, m.node.Name)
	for _, pod := range pods {
		m.notify(pod.(*corev1.Pod))
	}
	return err
}

// notify tells the pod's worker to look again, or gives a new pod a worker. The caller holds the lock.
func (m *machine) notify(pod *corev1.Pod) {
	if w := m.workers[pod.UID]; w != nil {
		w.wake()
		return
	}
	if pod = m.kubelets.latest(pod); pod == nil || m.phase == booting || m.phase == halted {
		return
	}
	w := newWorker(m, pod, m.kubelets.seeded[pod.UID])
	delete(m.kubelets.seeded, pod.UID)
	m.workers[pod.UID] = w
	admitted, uid := m.phase == running, pod.UID
	m.tasks.Go(func() {
		w.run(admitted)
		m.kubelets.mu.Lock()
		defer m.kubelets.mu.Unlock()
		delete(m.workers, uid)
	})
}

// Graceful node shutdown as the EKS images set it: 150 s, of which the last 30 s are for critical pods.
const (
	ordinaryShare    = 120 * time.Second
	criticalShare    = 30 * time.Second
	criticalPriority = 2_000_000_000
)

// shutDown turns the node NotReady and stops its pods, the critical ones last.
func (m *machine) shutDown(ctx context.Context) {
	ctx, cancel := m.whilePowered(ctx)
	defer cancel()
	var ordinary, critical []*worker
	m.kubelets.mu.Lock()
	m.phase = max(m.phase, shuttingDown)
	for _, w := range m.workers {
		if ptr.Deref(w.priority, 0) >= criticalPriority {
			critical = append(critical, w)
		} else {
			ordinary = append(ordinary, w)
		}
	}
	m.kubelets.mu.Unlock()

	m.kubelets.write(ctx, "node "+m.node.Name, func() error {
		_, err := m.updateStatus(ctx, false)
		return err
	})
	stopPods(ctx, ordinary, ordinaryShare)
	stopPods(ctx, critical, criticalShare)
}

func stopPods(ctx context.Context, workers []*worker, share time.Duration) {
	if ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, share)
	defer cancel()
	for _, w := range workers {
		w.shutdownShare.Store(int64(share))
		w.wake()
	}
	for _, w := range workers {
		select {
		case <-w.finished:
		case <-ctx.Done():
		}
	}
}

// powerOff returns once nothing more is reported or written.
func (m *machine) powerOff() {
	k := m.kubelets
	k.mu.Lock()
	m.phase = halted
	k.mu.Unlock()
	m.cutPower()
	m.tasks.Wait()

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.machines[m.node.Name] == m {
		delete(k.machines, m.node.Name)
	}
}
