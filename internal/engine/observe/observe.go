// Package observe turns what the API server shows of nodes and pods into history events.
//
// Watches lag a little behind the API server. So that causes precede effects in the history, whoever
// passes an answer on to the handler first waits here until the history holds what that answer shows.
package observe

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
)

// longestLag bounds every wait for a watch. Past it the history's order is in doubt, so the run has no verdict.
const longestLag = time.Minute

// Observer watches one cluster. It is also that cluster's Reporter.
type Observer struct {
	recorder *history.Recorder

	mu sync.Mutex
	// changed is signalled whenever anything under mu changes.
	changed *sync.Cond
	stopped bool
	nodes   map[string]*nodeState
	pods    map[types.UID]*podState
	// named holds the pod that now has each namespace/name.
	named map[string]*podState
	// labelsUsed counts the pods that have had each name, to tell them apart in the history.
	labelsUsed map[string]int
	// seeded holds the pods that will be running when they are first seen.
	seeded map[types.UID]bool
	writes map[string]*Write
	// budgets holds, by workload, the names of those that cover its pods.
	budgets map[string]string
	// endpoints holds the ready pods in each EndpointSlice.
	endpoints map[types.UID][]types.UID
	logged    int
}

// New returns an observer that watches nothing yet.
func New(recorder *history.Recorder) *Observer {
	o := &Observer{
		recorder:   recorder,
		nodes:      map[string]*nodeState{},
		pods:       map[types.UID]*podState{},
		named:      map[string]*podState{},
		labelsUsed: map[string]int{},
		seeded:     map[types.UID]bool{},
		writes:     map[string]*Write{},
		budgets:    map[string]string{},
		endpoints:  map[types.UID][]types.UID{},
	}
	o.changed = sync.NewCond(&o.mu)
	return o
}

// Watch follows nodes and pods until ctx ends. It returns once both watches are open.
func (o *Observer) Watch(ctx context.Context, client kubernetes.Interface) error {
	context.AfterFunc(ctx, func() { o.update(func() { o.stopped = true }) })
	nodes := cluster.Follow(ctx, client, "nodes", func(node *corev1.Node, gone bool) { o.update(func() { o.sawNode(node, gone) }) })
	pods := cluster.Follow(ctx, client, "pods", func(pod *corev1.Pod, gone bool) { o.update(func() { o.sawPod(pod, gone) }) })
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return nodes() && pods(), nil
	})
}

func (o *Observer) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	o.changed.Broadcast()
}

// await releases mu, which the caller holds, until the condition is true or longestLag has passed.
func (o *Observer) await(condition func() bool) {
	if condition() {
		return
	}
	began, expired := time.Now(), false
	timer := time.AfterFunc(longestLag, func() { o.update(func() { expired = true }) })
	defer timer.Stop()
	for !condition() && !expired && !o.stopped {
		o.changed.Wait()
	}
	o.recorder.RecordStall("watch", time.Since(began))
	if expired {
		o.recorder.Record(history.Event{Kind: history.HarnessError, Text: "the watch on the cluster fell a minute behind the API server"})
	}
}
