// Package karpenter runs the real Karpenter core as a child process, and is the AWS that it talks to.
// Only the child links Karpenter's module.
package karpenter

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/plumbing/kubeconfig"
	"github.com/drainlab/drainlab/internal/plumbing/logtail"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/timeskip"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// Config is what Karpenter needs.
type Config struct {
	Cloud    *cloud.Cloud
	Recorder *history.Recorder
	Scope    proc.Scope
	// Kube has the credentials whose acts are charged to Karpenter.
	Kube *rest.Config
	// Launch starts an instance that joins the cluster, and returns its short name.
	Launch func(spec cloud.Spec, labels map[string]string, taints []corev1.Taint) (string, error)
	// DefaultTags are those of a node class that a pool names and nobody wrote.
	DefaultTags map[string]string
}

// Karpenter is one run's Karpenter.
type Karpenter struct {
	config  Config
	objects dynamic.Interface
	// started ends when the child has installed its CRDs.
	started     context.Context
	markStarted context.CancelFunc

	mu      sync.Mutex
	pools   map[string]nodepool.Pool
	classes map[string]nodepool.Class
	// launched holds its instances by short name.
	launched map[string]Instance
	// avoided holds when each offering may be used again.
	avoided map[Offering]time.Time
	chosen  map[Choice]bool
	// firstChosen holds when the core first chose to remove each node, and refusals why it has no node for each pod.
	firstChosen map[string]time.Duration
	refusals    map[types.UID]string
}

// New returns a Karpenter that is not yet running.
func New(config Config) (*Karpenter, error) {
	objects, err := dynamic.NewForConfig(config.Kube)
	k := &Karpenter{
		config: config, objects: objects, pools: map[string]nodepool.Pool{}, classes: map[string]nodepool.Class{},
		launched: map[string]Instance{}, avoided: map[Offering]time.Time{}, chosen: map[Choice]bool{},
		firstChosen: map[string]time.Duration{}, refusals: map[types.UID]string{},
	}
	k.started, k.markStarted = context.WithCancel(context.Background())
	return k, err
}

// Run runs the core until ctx ends. It always returns an error, which holds the end of the log.
func (k *Karpenter) Run(ctx context.Context) error {
	folder, err := k.config.Scope.TempDir("karpenter")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := kubeconfig.Write(k.config.Kube, filepath.Join(folder, KubeconfigFile)); err != nil {
		return err
	}
	listener, err := net.Listen("unix", filepath.Join(folder, SocketFile))
	if err != nil {
		return err
	}
	defer listener.Close()
	server := rpc.NewServer()
	if err := server.RegisterName("Cloud", service{k}); err != nil {
		return err
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			server.ServeConn(conn)
		}
	}()

	var log logtail.Tail
	child := k.config.Scope.Child(Child, folder)
	child.Stdout, child.Stderr = &log, &log
	wait, err := timeskip.Start(child, timeskip.Karpenter)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Kill() })()
	err = errors.Join(errors.New("the process ended"), wait())
	return fmt.Errorf("%w%s", err, log.Quote())
}
