// Package kind runs scenarios on real kubelets and containers, through kind's library.
//
// kind cannot add a node to a cluster, so it makes two sorts of container here: control planes, and hosts,
// each of which plays one machine after another for any control plane. Both are kept between runs.
package kind

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// DefaultNodeImage is kind's stock image of the Kubernetes version that our CI runs.
const DefaultNodeImage = "docker.io/kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48"

// setUpTimeout bounds the making of one control plane or host, on a machine that may be very busy.
const setUpTimeout = 10 * time.Minute

// Config is what a provider needs.
type Config struct {
	Janitor *proc.Janitor
	// NodeImage is DefaultNodeImage if empty.
	NodeImage string
	// HandlerImage becomes cluster.HandlerImage. It may be nil if no run installs a handler.
	HandlerImage v1.Image
	// Progress, if set, hears of slow work. It may be called from any goroutine.
	Progress func(string)
}

type provider struct {
	engine     engine
	containers *containers
	payload    *payload
	callbacks  *callbacks
	progress   func(string)

	// hostQuota keeps the hosts that are in use within the engine's limit.
	hostQuota     *semaphore.Weighted
	controlPlanes pool[*controlPlane]
	hosts         pool[*host]
}

// New finds the engine, pulls the node image if it is missing and builds what goes on the nodes.
// Containers are made when a run first needs them.
func New(ctx context.Context, config Config) (cluster.Provider, error) {
	if config.NodeImage == "" {
		config.NodeImage = DefaultNodeImage
	}
	if config.Progress == nil {
		config.Progress = func(string) {}
	}
	engine, err := findEngine(ctx)
	if err != nil {
		return nil, err
	}
	if err := engine.pull(ctx, config); err != nil {
		return nil, err
	}
	dir, err := config.Janitor.TempDir("kind")
	if err != nil {
		return nil, err
	}
	payload, err := newPayload(ctx, dir, config)
	if err != nil {
		return nil, err
	}
	return &provider{
		engine:     engine,
		containers: newContainers(engine, config.Janitor, config.NodeImage, dir),
		payload:    payload,
		callbacks:  newCallbacks(),
		progress:   config.Progress,
		hostQuota:  semaphore.NewWeighted(int64(engine.maxHosts())),
	}, nil
}

func (p *provider) Name() string { return "kind" }

func (p *provider) Parallel() int { return p.engine.parallel() }

func (p *provider) Open(ctx context.Context, needs cluster.Needs) (cluster.Cluster, error) {
	if needs.Volumes {
		return nil, fmt.Errorf("%w: kind's kubelets would need a real CSI driver to mount its volumes; use --cluster local", cluster.ErrUnsupported)
	}
	if limit := p.engine.maxHosts(); needs.Nodes > limit {
		return nil, fmt.Errorf("%w: it needs %d nodes at once, and kind holds %d on %s",
			cluster.ErrTooLarge, needs.Nodes, limit, p.engine)
	}
	if err := p.hostQuota.Acquire(ctx, int64(needs.Nodes)); err != nil {
		return nil, err
	}
	var controlPlanes []*controlPlane
	var hosts []*host
	var group errgroup.Group
	group.Go(func() (err error) {
		controlPlanes, err = p.controlPlanes.take(1, func(int) ([]*controlPlane, error) { return p.newControlPlane(ctx) })
		return err
	})
	group.Go(func() (err error) {
		hosts, err = p.hosts.take(needs.Nodes, func(n int) ([]*host, error) { return p.newHosts(ctx, n) })
		return err
	})
	if err := group.Wait(); err != nil {
		p.controlPlanes.put(controlPlanes...)
		p.hosts.put(hosts...)
		p.hostQuota.Release(int64(needs.Nodes))
		return nil, errors.Join(ctx.Err(), err)
	}
	return newRunCluster(p, controlPlanes[0], hosts, needs), nil
}

// awaitBoot waits until a new container can be used and can reach us. On cgroup v1, kind returns before
// systemd has started.
func (p *provider) awaitBoot(ctx context.Context, node nodes.Node) error {
	if _, err := shell(ctx, node, nil, `until systemctl --quiet is-active containerd 2>/dev/null; do sleep 0.1; done`); err != nil {
		return fmt.Errorf("wait for containerd in %s: %w", node, err)
	}
	return p.callbacks.open(ctx, node)
}

func (p *provider) Close() error {
	return errors.Join(p.containers.deleteAll(), p.callbacks.close())
}

// pool holds the control planes, or the hosts, that no run is using.
type pool[T any] struct {
	mu   sync.Mutex
	idle []T
}

// take returns n items, and creates those that the pool lacks.
func (p *pool[T]) take(n int, create func(n int) ([]T, error)) ([]T, error) {
	items := p.takeIdle(n)
	if len(items) == n {
		return items, nil
	}
	created, err := create(n - len(items))
	if err != nil {
		p.put(items...)
		return nil, err
	}
	return append(items, created...), nil
}

func (p *pool[T]) takeIdle(most int) []T {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := min(most, len(p.idle))
	items := p.idle[:n:n]
	p.idle = p.idle[n:]
	return items
}

func (p *pool[T]) put(items ...T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, items...)
}
