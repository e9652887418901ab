package controlplane

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// taintLag is how long the taint controller gets to hear that a NoExecute taint has gone.
const taintLag = 500 * time.Millisecond

// bindHold keeps the scheduler from binding pods just after a node has lost its NoExecute taints, as each
// new Karpenter node does. Here a bind takes a millisecond, and could reach the taint controller before the
// node's change does; it would then remove the pod.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controller/tainteviction/taint_eviction.go#L492
type bindHold struct {
	// tainted is used only by the informer that calls saw.
	tainted map[types.UID]bool
	until   atomic.Pointer[time.Time]
}

// saw is an informer's transform, because that runs before the scheduler hears of the node.
func (b *bindHold) saw(object any) (any, error) {
	node, ok := object.(*corev1.Node)
	switch {
	case !ok:
	case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }):
		b.tainted[node.UID] = true
	case b.tainted[node.UID]:
		delete(b.tainted, node.UID)
		b.until.Store(new(time.Now().Add(taintLag)))
	}
	return object, nil
}

func (b *bindHold) hold(request *http.Request) {
	if until := b.until.Load(); until != nil && strings.HasSuffix(request.URL.Path, "/binding") {
		time.Sleep(time.Until(*until))
	}
}
