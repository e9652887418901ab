// Package local is the cluster that needs no root and no container engine: a real control plane in a
// child process, and simulated kubelets in this one.
package local

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/controlplane"
	"github.com/drainlab/drainlab/internal/cluster/local/kubelet"
	"github.com/drainlab/drainlab/internal/cluster/local/sandbox"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// Config is what a provider works with.
type Config struct {
	Scope proc.Scope
	// HandlerProgram is what pods of cluster.HandlerImage run, and EarlierProgram those of cluster.EarlierImage.
	HandlerProgram, EarlierProgram string
}

// New returns a provider that starts a new cluster for every run.
func New(config Config) *Provider {
	return &Provider{config: config, starting: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))), large: semaphore.NewWeighted(1)}
}

// Provider is a cluster.Provider.
type Provider struct {
	config Config
	// starting holds a token for each control plane that is starting. A start keeps a core busy, so more
	// at once would only starve the runs under way.
	starting *semaphore.Weighted
	// large holds a token while a run with more than manyHandlers is open.
	large *semaphore.Weighted
}

func (*Provider) Name() string { return "local" }

func (*Provider) Parallel() int { return parallel(runtime.GOMAXPROCS(0), memory()) }

func (*Provider) Close() error { return nil }

// Admit waits until the machine's memory has room for the run. Its error may be cluster.ErrTooLarge.
func (p *Provider) Admit(ctx context.Context, needs cluster.Needs) (release func(), err error) {
	if err := holds(needs.Handlers, memory()); err != nil || needs.Handlers <= manyHandlers {
		return func() {}, err
	}
	return func() { p.large.Release(1) }, p.large.Acquire(ctx, 1)
}

func (p *Provider) Open(ctx context.Context, needs cluster.Needs) (cluster.Cluster, error) {
	release, err := p.Admit(ctx, needs)
	if err != nil {
		return nil, err
	}
	c := &localCluster{failed: make(chan error, 1), closing: make(chan struct{}), release: release}
	err = p.starting.Acquire(ctx, 1)
	if err == nil {
		defer p.starting.Release(1)
		err = c.start(ctx, p.config, needs)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

type localCluster struct {
	*kubelet.Kubelets
	dir          string
	controlPlane *controlplane.Process
	client       kubernetes.Interface
	release      func()
	failed       chan error
	closing      chan struct{}
	closeOnce    sync.Once
}

func (c *localCluster) start(ctx context.Context, config Config, needs cluster.Needs) (err error) {
	if c.dir, err = config.Scope.TempDir("local-"); err != nil {
		return err
	}
	var extras []string
	if needs.Services {
		extras = append(extras, controlplane.Services)
	}
	if needs.Volumes {
		extras = append(extras, controlplane.Volumes)
	}
	if c.controlPlane, err = controlplane.Start(ctx, config.Scope, c.dir, extras...); err != nil {
		return err
	}
	go func() {
		<-c.controlPlane.Ended()
		c.fail(c.controlPlane.Err())
	}()
	if c.client, err = kubernetes.NewForConfig(c.controlPlane.Access.Config()); err != nil {
		return err
	}
	c.Kubelets, err = kubelet.Start(kubelet.Config{
		Client:   c.client,
		Reporter: needs.Reporter,
		Sandbox:  sandbox.Runner{Scope: config.Scope, Program: config.HandlerProgram, Earlier: config.EarlierProgram, Env: needs.HandlerEnv, Dir: c.dir, Client: c.client},
		Fail:     c.fail,
	})
	return err
}

// fail keeps the first error, and none that comes of closing.
func (c *localCluster) fail(err error) {
	select {
	case <-c.closing:
		return
	default:
	}
	select {
	case c.failed <- err:
	default:
	}
}

// Config leaves the encoding to each client, since custom resources have no protobuf form.
func (c *localCluster) Config() *rest.Config {
	config := c.controlPlane.Access.Config()
	config.ContentType = ""
	return config
}

func (*localCluster) HostIP() (listen, dial string) { return sandbox.IP, sandbox.IP }

func (*localCluster) Isolated() bool { return false }

func (c *localCluster) Failed() <-chan error { return c.failed }

func (c *localCluster) Close() error {
	c.closeOnce.Do(func() {
		close(c.closing)
		if c.Kubelets != nil {
			c.Stop()
		}
		if c.controlPlane != nil {
			c.controlPlane.Stop()
		}
		c.release()
	})
	return os.RemoveAll(c.dir)
}
