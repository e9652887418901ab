// Package kubelet plays the kubelets of a local cluster. It simulates the processes of workload pods and
// runs those of the handler's pods.
package kubelet

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/sandbox"
)

// Config is what the kubelets work with.
type Config struct {
	Client   kubernetes.Interface
	Reporter cluster.Reporter
	Sandbox  sandbox.Runner
	// Fail hears of anything that makes the simulation untrue.
	Fail func(error)
}

// Kubelets are all the kubelets of one cluster. They share one watch of its pods.
type Kubelets struct {
	config Config
	ctx    context.Context
	cancel context.CancelFunc
	pods   cache.Indexer
	// writers holds a token for each write under way, so that thousands of pods do not swamp the API server.
	writers chan struct{}

	// mu guards machines, seeded, and each machine's workers and phase. Nothing slow happens under it.
	mu       sync.Mutex
	machines map[string]*machine
	// seeded holds the pods that are written as running, until their machines take them up.
	seeded map[types.UID]bool
}

const (
	nodeIndex  = "node"
	maxWriters = 32
)

// Start begins to watch pods. No node runs yet.
func Start(config Config) (*Kubelets, error) {
	bound := cache.NewListWatchFromClient(config.Client.CoreV1().RESTClient(), "pods", corev1.NamespaceAll,
		fields.OneTermNotEqualSelector("spec.nodeName", ""))
	informer := cache.NewSharedIndexInformer(bound, &corev1.Pod{}, 0, cache.Indexers{
		nodeIndex: func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Spec.NodeName}, nil },
	})
	k := &Kubelets{
		config: config, pods: informer.GetIndexer(), writers: make(chan struct{}, maxWriters),
		machines: map[string]*machine{}, seeded: map[types.UID]bool{},
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    k.podChanged,
		DeleteFunc: k.podChanged,
		// After a broken watch, the two can be different pods of one name.
		UpdateFunc: func(before, after any) { k.podChanged(before); k.podChanged(after) },
	})
	if err != nil {
		return nil, err
	}
	// client-go would log its retries to the user's terminal.
	k.ctx, k.cancel = context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	go informer.RunWithContext(k.ctx)
	_, nodes := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(config.Client.CoreV1().RESTClient(), "nodes", corev1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Node{},
		Handler:       cache.ResourceEventHandlerFuncs{UpdateFunc: func(_, node any) { k.nodeChanged(node.(*corev1.Node)) }},
	})
	go nodes.RunWithContext(k.ctx)
	return k, nil
}

func (k *Kubelets) podChanged(object any) {
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	pod := object.(*corev1.Pod)
	k.mu.Lock()
	defer k.mu.Unlock()
	if m := k.machines[pod.Spec.NodeName]; m != nil {
		m.notify(pod)
	}
}

// latest returns the newest known version of the pod, or nil if it is gone.
func (k *Kubelets) latest(pod *corev1.Pod) *corev1.Pod {
	object, _, _ := k.pods.GetByKey(cache.MetaObjectToName(pod).String()) // An informer's store never fails.
	if now, ok := object.(*corev1.Pod); ok && now.UID == pod.UID {
		return now
	}
	return nil
}

// StartNode is cluster.Cluster's.
func (k *Kubelets) StartNode(ctx context.Context, node cluster.Node) error {
	m, err := k.powerOn(node)
	if err != nil {
		return err
	}
	err = m.boot(ctx)
	m.tasks.Done()
	if err != nil {
		m.powerOff()
		return fmt.Errorf("register node %s: %w", node.Name, err)
	}
	return nil
}

// StopNode is cluster.Cluster's. A node that is not running is left as it is.
func (k *Kubelets) StopNode(ctx context.Context, name string, graceful bool) error {
	k.mu.Lock()
	m := k.machines[name]
	k.mu.Unlock()
	if m == nil {
		return nil
	}
	if graceful {
		m.shutDown(ctx)
	}
	m.powerOff()
	return nil
}

// KillHandler is cluster.Cluster's.
func (k *Kubelets) KillHandler(_ context.Context, pod *corev1.Pod) error {
	handler, err := k.handler(pod)
	if err == nil {
		handler.Kill()
	}
	return err
}

// Metrics is cluster.Cluster's.
func (k *Kubelets) Metrics(ctx context.Context, pod *corev1.Pod) ([]byte, error) {
	handler, err := k.handler(pod)
	if err != nil {
		return nil, err
	}
	return handler.Metrics(ctx)
}

func (k *Kubelets) handler(pod *corev1.Pod) (*sandbox.Process, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if m := k.machines[pod.Spec.NodeName]; m != nil && m.workers[pod.UID] != nil {
		if handler := m.workers[pod.UID].handler.Load(); handler != nil {
			return handler, nil
		}
	}
	return nil, fmt.Errorf("pod %s has no running handler", pod.Name)
}

// Stop cuts every machine's power, and returns once nothing runs on any.
func (k *Kubelets) Stop() {
	k.cancel()
	k.mu.Lock()
	var stops sync.WaitGroup
	for _, m := range k.machines {
		stops.Go(m.powerOff)
	}
	k.mu.Unlock()
	stops.Wait()
}
