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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest/protocol"
)

const (
	haltTimeout = time.Minute
	// lastStatuses is how long a kubelet gets, after a graceful shutdown, to report how its pods ended.
	lastStatuses = 5 * time.Second
)

// runCluster is one run's use of a control plane and some hosts.
type runCluster struct {
	provider     *provider
	controlPlane *controlPlane
	hosts        []*host
	handlerEnv   cluster.HandlerEnv
	failed       chan error
	unwatch      func() bool
	close        func() error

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
	// These are nil while it is off, and are guarded by the cluster's mu as well.
	host  *host
	agent *agent
}

func newRunCluster(p *provider, controlPlane *controlPlane, hosts []*host, needs cluster.Needs) *runCluster {
	c := &runCluster{
		provider: p, controlPlane: controlPlane, hosts: hosts, handlerEnv: needs.HandlerEnv, failed: make(chan error, 1),
		free: slices.Clone(hosts), machines: map[string]*machine{}, disks: map[*host]string{},
	}
	for _, h := range hosts {
		p.callbacks.route(h.node.String(), needs.Reporter)
	}
	c.unwatch = context.AfterFunc(controlPlane.alive, func() { c.fail(context.Cause(controlPlane.alive)) })
	c.close = sync.OnceValue(c.release)
	return c
}

func (c *runCluster) Config() *rest.Config { return rest.CopyConfig(c.controlPlane.config) }

func (c *runCluster) HostIP() (listen, dial string) {
	return c.provider.callbacks.listen, c.provider.callbacks.dial
}

func (c *runCluster) Isolated() bool { return true }

func (c *runCluster) Failed() <-chan error { return c.failed }

func (c *runCluster) fail(err error) {
	select {
	case c.failed <- err:
	default:
	}
}

func (c *runCluster) StartNode(ctx context.Context, node cluster.Node) error {
	m := c.machine(node.Name)
	m.power.Lock()
	defer m.power.Unlock()
	if m.agent != nil {
		return fmt.Errorf("node %s is already running", node.Name)
	}
	fresh, err := c.connect(m, node.Name)
	if err != nil {
		return fmt.Errorf("start node %s: %w", node.Name, err)
	}
	if err := c.boot(ctx, m, node, fresh); err != nil {
		return errors.Join(fmt.Errorf("start node %s: %w", node.Name, err), c.halt(m))
	}
	return nil
}

func (c *runCluster) machine(name string) *machine {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.machines[name] == nil {
		c.machines[name] = &machine{}
	}
	return c.machines[name]
}

// connect gives the machine a host, its old one if that still has its disk, and an agent there.
func (c *runCluster) connect(m *machine, name string) (fresh bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false, errors.New("the cluster is closed")
	}
	if len(c.free) == 0 {
		return false, fmt.Errorf("the run asked for %d nodes, and all are running", len(c.hosts))
	}
	i := slices.IndexFunc(c.free, func(h *host) bool { return c.disks[h] == name })
	fresh, i = i < 0, max(i, 0)
	agent, err := c.free[i].startAgent()
	if err != nil {
		return false, err
	}
	m.host, m.agent = c.free[i], agent
	c.disks[m.host] = name
	c.free = slices.Delete(c.free, i, i+1)
	go func() {
		if <-agent.ended; agent.err != nil {
			c.fail(fmt.Errorf("node %s broke: %w", name, agent.err))
		}
	}()
	return fresh, nil
}

func (c *runCluster) boot(ctx context.Context, m *machine, node cluster.Node, fresh bool) error {
	// We register it, because a kubelet may not give itself most labels.
	_, err := c.controlPlane.client.CoreV1().Nodes().Create(ctx, nodeObject(node, m.host.podCIDR), metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		if err = nil; !m.booted {
			patch := fmt.Appendf(nil, `{"spec":{"podCIDR":%q}}`, m.host.podCIDR)
			_, err = c.controlPlane.client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}
	if err != nil {
		return err
	}
	request := protocol.BootRequest{Fresh: fresh, UptimeFile: cluster.UptimeFile, ReportURL: c.provider.callbacks.urlFor(m.host.node.String())}
	if !m.booted {
		request.Uptime = node.Uptime
	}
	m.booted = true
	if request.Files, err = c.controlPlane.kubelets.files(node.Name, m.host.ip); err != nil {
		return err
	}
	return m.agent.call(ctx, protocol.Boot, request, nil)
}

func (c *runCluster) StopNode(ctx context.Context, name string, graceful bool) error {
	var err error
	if graceful {
		err = c.shutDown(ctx, name)
	}
	m := c.machine(name)
	m.power.Lock()
	defer m.power.Unlock()
	if err = errors.Join(err, c.halt(m)); err != nil {
		return fmt.Errorf("stop node %s: %w", name, err)
	}
	return nil
}

// shutDown has the kubelet stop its pods. It holds no lock, so that another stop can cut it short.
func (c *runCluster) shutDown(ctx context.Context, name string) error {
	agent := c.agentOf(name)
	if agent == nil {
		return nil
	}
	if err := agent.call(ctx, protocol.ShutDown, protocol.Nothing{}, nil); err != nil {
		if ctx.Err() != nil || c.agentOf(name) != agent {
			return nil
		}
		return err
	}
	// A real machine takes a moment to go down too, and may also lose a status.
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, lastStatuses, true, func(ctx context.Context) (bool, error) {
		pods, err := c.controlPlane.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running,spec.nodeName=" + name})
		return err == nil && len(pods.Items) == 0, nil
	})
	return nil
}

// halt cuts the power, if it is on. The caller holds m.power. A host that fails to halt is never used again.
func (c *runCluster) halt(m *machine) error {
	c.mu.Lock()
	host, agent := m.host, m.agent
	m.host, m.agent = nil, nil
	c.mu.Unlock()
	if agent == nil {
		return nil
	}
	if err := agent.halt(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.free = append(c.free, host)
	return nil
}

func (c *runCluster) agentOf(name string) *agent {
	m := c.machine(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	return m.agent
}

func (c *runCluster) callNode(ctx context.Context, name, method, arg string, reply any) error {
	agent := c.agentOf(name)
	if agent == nil {
		return fmt.Errorf("node %q is not running", name)
	}
	return agent.call(ctx, method, arg, reply)
}

func (c *runCluster) KillHandler(ctx context.Context, pod *corev1.Pod) error {
	return c.callNode(ctx, pod.Spec.NodeName, protocol.Kill, string(pod.UID), nil)
}

func (c *runCluster) Metrics(ctx context.Context, pod *corev1.Pod) ([]byte, error) {
	if pod.Status.PodIP == "" {
		return nil, fmt.Errorf("pod %s has no address yet", pod.Name)
	}
	port := c.handlerEnv.DefaultMetricsPort
	for _, env := range pod.Spec.Containers[0].Env {
		if env.Name == c.handlerEnv.MetricsPort && env.Value != "" {
			port = env.Value
		}
	}
	var page []byte
	if err := c.callNode(ctx, pod.Spec.NodeName, protocol.Metrics, net.JoinHostPort(pod.Status.PodIP, port), &page); err != nil {
		return nil, err
	}
	return page, nil
}

func (c *runCluster) Close() error { return c.close() }

// release returns what is fit for another run to the pools. Hosts are wiped when they next boot.
func (c *runCluster) release() error {
	p := c.provider
	c.unwatch()
	var halting sync.WaitGroup
	c.mu.Lock()
	c.closed = true
	for name := range c.machines {
		halting.Go(func() { _ = c.StopNode(context.Background(), name, false) }) // A failure only loses the host.
	}
	c.mu.Unlock()
	halting.Wait()
	for _, h := range c.hosts {
		p.callbacks.route(h.node.String(), nil)
	}
	p.hosts.put(c.free...)
	p.hostQuota.Release(int64(len(c.hosts)))

	if err := c.resetControlPlane(); err != nil {
		p.progress(fmt.Sprintf("discarding a kind control plane: %v", err))
		return p.containers.delete(c.controlPlane.name)
	}
	p.controlPlanes.put(c.controlPlane)
	return nil
}

func (c *runCluster) resetControlPlane() error {
	if len(c.free) < len(c.hosts) {
		return errors.New("one of its nodes did not halt")
	}
	err := reset(c.controlPlane.alive, c.controlPlane.config, c.controlPlane.pristine)
	return cmp.Or(context.Cause(c.controlPlane.alive), err)
}
