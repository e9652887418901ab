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
	"syscall"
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
	Launch func(spec cloud.Spec, labels map[string]string, taints, startupTaints []corev1.Taint) (string, error)
	// DefaultTags are those of a node class that a pool names and nobody wrote.
	DefaultTags map[string]string
	// StatusChecks is as in a scenario.
	StatusChecks bool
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
	// types holds the names of the instance types that each pool has allowed at any time.
	types map[string][]string
	// launched holds its instances by short name.
	launched map[string]Instance
	// origins holds the pool of each as it was at the launch, which decides its expiry.
	origins map[string]nodepool.Pool
	// avoided holds when each offering may be used again.
	avoided map[cloud.Offering]time.Time
	// retryBy is when the core will have tried again for capacity that is sure to come back.
	retryBy time.Time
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
		launched: map[string]Instance{}, avoided: map[cloud.Offering]time.Time{}, chosen: map[Choice]bool{},
		origins: map[string]nodepool.Pool{}, types: map[string][]string{}, firstChosen: map[string]time.Duration{}, refusals: map[types.UID]string{},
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
	access := filepath.Join(folder, "kubeconfig")
	if err := kubeconfig.Write(k.config.Kube, access); err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer ours.Close()
	defer theirs.Close()
	server := rpc.NewServer()
	if err := server.RegisterName("Cloud", service{k}); err != nil {
		return err
	}
	go server.ServeConn(ours)

	var log logtail.Tail
	child := k.config.Scope.Child(Child, access)
	child.Stdin, child.Stdout, child.Stderr = theirs, &log, &log
	wait, err := timeskip.Start(child, timeskip.Karpenter)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Kill() })()
	err = errors.Join(errors.New("the process ended"), wait())
	return fmt.Errorf("%w%s", err, log.Quote())
}

// socketPair needs no path, which for a socket may be only a hundred bytes long.
func socketPair() (ours net.Conn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(ends[1])
	own := os.NewFile(uintptr(ends[0]), "karpenter")
	defer own.Close()
	ours, err = net.FileConn(own)
	return ours, os.NewFile(uintptr(ends[1]), "cloud"), err
}
