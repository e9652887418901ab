package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/cluster"
	"github.com/drainlab/drainlab/harness/cluster/kind/internal/guest/orders"
)

const (
	haltTimeout = time.Minute
	// lastStatuses is how long a kubelet gets, after a graceful shutdown, to report how its pods ended.
	lastStatuses = 5 * time.Second
)

// lease is one run's use of a control plane and some hosts.
type lease struct {
	provider *provider
	plane    *plane
	hosts    []*host
	failed   chan error
	unwatch  func() bool
	close    func() error

	mu sync.Mutex
	// free holds the hosts with no running machine: the unused first, then the longest stopped.
	free     []*host
	machines map[string]*machine
	// disks holds, by host, the node whose state is on its disk.
	disks  map[*host]string
	closed bool
}

// machine is a node that has been started, through all its reboots.
type machine struct {
	// power is held while it boots or halts.
	power  sync.Mutex
	booted bool
	// These are nil while it is off, and are guarded by the lease's mu as well.
	host  *host
	agent *agent
}

func newLease(p *provider, plane *plane, hosts []*host, reporter cluster.Reporter) *lease {
	l := &lease{
		provider: p, plane: plane, hosts: hosts, failed: make(chan error, 1),
		free: slices.Clone(hosts), machines: map[string]*machine{}, disks: map[*host]string{},
	}
	for _, h := range hosts {
		p.inbox.route(h.node.String(), reporter)
	}
	l.unwatch = context.AfterFunc(plane.alive, func() { l.fail(context.Cause(plane.alive)) })
	l.close = sync.OnceValue(l.giveBack)
	return l
}

func (l *lease) Config() *rest.Config { return rest.CopyConfig(l.plane.config) }

func (l *lease) HostIP() (listen, dial string) { return l.provider.inbox.listen, l.provider.inbox.dial }

func (l *lease) Isolated() bool { return true }

func (l *lease) Failed() <-chan error { return l.failed }

func (l *lease) fail(err error) {
	select {
	case l.failed <- err:
	default:
	}
}

func (l *lease) StartNode(ctx context.Context, node cluster.Node) error {
	m := l.machine(node.Name)
	m.power.Lock()
	defer m.power.Unlock()
	if m.agent != nil {
		return fmt.Errorf("node %s is already running", node.Name)
	}
	fresh, err := l.connect(m, node.Name)
	if err != nil {
		return fmt.Errorf("start node %s: %w", node.Name, err)
	}
	if err := l.boot(ctx, m, node, fresh); err != nil {
		return errors.Join(fmt.Errorf("start node %s: %w", node.Name, err), l.halt(m))
	}
	return nil
}

func (l *lease) machine(name string) *machine {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.machines[name] == nil {
		l.machines[name] = &machine{}
	}
	return l.machines[name]
}

// connect gives the machine a host, its old one if that still has its disk, and an agent there.
func (l *lease) connect(m *machine, name string) (fresh bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return false, errors.New("the cluster is closed")
	}
	if len(l.free) == 0 {
		return false, fmt.Errorf("the run asked for %d nodes, and all are running", len(l.hosts))
	}
	i := slices.IndexFunc(l.free, func(h *host) bool { return l.disks[h] == name })
	fresh, i = i < 0, max(i, 0)
	agent, err := l.free[i].startAgent()
	if err != nil {
		return false, err
	}
	m.host, m.agent = l.free[i], agent
	l.disks[m.host] = name
	l.free = slices.Delete(l.free, i, i+1)
	go func() {
		if <-agent.ended; agent.err != nil {
			l.fail(fmt.Errorf("node %s broke: %w", name, agent.err))
		}
	}()
	return fresh, nil
}

func (l *lease) boot(ctx context.Context, m *machine, node cluster.Node, fresh bool) error {
	// We register it, because a kubelet may not give itself most labels.
	_, err := l.plane.client.CoreV1().Nodes().Create(ctx, nodeObject(node, m.host.podCIDR), metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	order := orders.BootOrder{Fresh: fresh, UptimeFile: cluster.UptimeFile, ReportURL: l.provider.inbox.urlFor(m.host.node.String())}
	if !m.booted {
		order.Uptime = node.Uptime
	}
	m.booted = true
	if order.Files, err = l.plane.kubelets.files(node.Name, m.host.ip); err != nil {
		return err
	}
	return m.agent.call(ctx, orders.Boot, order, nil)
}

func (l *lease) StopNode(ctx context.Context, name string, graceful bool) error {
	var err error
	if graceful {
		err = l.shutDown(ctx, name)
	}
	m := l.machine(name)
	m.power.Lock()
	defer m.power.Unlock()
	if err = errors.Join(err, l.halt(m)); err != nil {
		return fmt.Errorf("stop node %s: %w", name, err)
	}
	return nil
}

// shutDown has the kubelet stop its pods. It holds no lock, so that another stop can cut it short.
func (l *lease) shutDown(ctx context.Context, name string) error {
	agent := l.agentOf(name)
	if agent == nil {
		return nil
	}
	if err := agent.call(ctx, orders.ShutDown, orders.Nothing{}, nil); err != nil {
		if ctx.Err() != nil || l.agentOf(name) != agent {
			return nil
		}
		return err
	}
	// A real machine takes a moment to go down too, and may also lose a status.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, lastStatuses, true, func(ctx context.Context) (bool, error) {
		pods, err := l.plane.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running,spec.nodeName=" + name})
		return err == nil && len(pods.Items) == 0, nil
	})
	return nil
}

// halt cuts the power, if it is on. The caller holds m.power. A host that fails to halt is never used again.
func (l *lease) halt(m *machine) error {
	l.mu.Lock()
	host, agent := m.host, m.agent
	m.host, m.agent = nil, nil
	l.mu.Unlock()
	if agent == nil {
		return nil
	}
	if err := agent.halt(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, host)
	return nil
}

func (l *lease) agentOf(name string) *agent {
	m := l.machine(name)
	l.mu.Lock()
	defer l.mu.Unlock()
	return m.agent
}

func (l *lease) callNode(ctx context.Context, name, method, arg string, reply any) error {
	agent := l.agentOf(name)
	if agent == nil {
		return fmt.Errorf("node %q is not running", name)
	}
	return agent.call(ctx, method, arg, reply)
}

func (l *lease) KillHandler(ctx context.Context, pod *corev1.Pod) error {
	return l.callNode(ctx, pod.Spec.NodeName, orders.Kill, string(pod.UID), nil)
}

func (l *lease) Metrics(ctx context.Context, pod *corev1.Pod) ([]byte, error) {
	if pod.Status.PodIP == "" {
		return nil, fmt.Errorf("pod %s has no address yet", pod.Name)
	}
	port := "9092"
	for _, env := range pod.Spec.Containers[0].Env {
		if env.Name == "PROMETHEUS_SERVER_PORT" && env.Value != "" {
			port = env.Value
		}
	}
	var page []byte
	if err := l.callNode(ctx, pod.Spec.NodeName, orders.Metrics, net.JoinHostPort(pod.Status.PodIP, port), &page); err != nil {
		return nil, err
	}
	return page, nil
}

func (l *lease) Close() error { return l.close() }

// giveBack returns what is fit for another run to the pools. Hosts are wiped when they next boot.
func (l *lease) giveBack() error {
	p := l.provider
	l.unwatch()
	var halting sync.WaitGroup
	l.mu.Lock()
	l.closed = true
	for name := range l.machines {
		halting.Go(func() { _ = l.StopNode(context.Background(), name, false) }) // A failure only loses the host.
	}
	l.mu.Unlock()
	halting.Wait()
	for _, h := range l.hosts {
		p.inbox.route(h.node.String(), nil)
	}
	p.hosts.put(l.free...)
	p.hostQuota.Release(int64(len(l.hosts)))

	if err := l.resetPlane(); err != nil {
		p.progress(fmt.Sprintf("discarding a kind control plane: %v", err))
		return p.containers.delete(l.plane.name)
	}
	p.planes.put(l.plane)
	return nil
}

func (l *lease) resetPlane() error {
	if len(l.free) < len(l.hosts) {
		return errors.New("one of its nodes did not halt")
	}
	err := reset(l.plane.alive, l.plane.config, l.plane.pristine)
	return cmp.Or(context.Cause(l.plane.alive), err)
}
