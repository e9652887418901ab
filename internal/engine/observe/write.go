package observe

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drainlab/drainlab/harness/history"
)

// Write is a request to change a node or remove a pod, on its way to the API server. An object has one
// at a time, and the watch charges a change to it only if the answer shows that it made that change.
type Write struct {
	observer *Observer
	key      string
	actor    history.Actor
	// removal is Evicted, PodDeleted or NodeDeleted if the request removes its object.
	removal history.Kind

	answered, succeeded bool
	// version is the node's resource version after the write.
	version uint64
	// seen reports that the watch has caught up with the write.
	seen func() bool
}

func nodeKey(name string) string { return "node " + name }

func podKey(namespace, name string) string { return namespace + "/" + name }

// ChangeNode announces a patch or an update.
func (o *Observer) ChangeNode(name string, actor history.Actor) *Write {
	w := &Write{key: nodeKey(name), actor: actor}
	w.seen = func() bool {
		node := o.nodes[name]
		return node != nil && (node.gone || versionOf(node.latest.ResourceVersion) >= w.version)
	}
	return o.begin(w)
}

// DeleteNode announces a node's deletion.
func (o *Observer) DeleteNode(name string, actor history.Actor) *Write {
	w := &Write{key: nodeKey(name), actor: actor, removal: history.NodeDeleted}
	w.seen = func() bool { return o.nodes[name] != nil && o.nodes[name].deletedBy != "" }
	return o.begin(w)
}

// RemovePod announces an eviction (history.Evicted) or a deletion (history.PodDeleted).
func (o *Observer) RemovePod(namespace, name string, actor history.Actor, removal history.Kind) *Write {
	w := &Write{key: podKey(namespace, name), actor: actor, removal: removal}
	o.mu.Lock()
	pod := o.named[w.key]
	o.mu.Unlock()
	w.seen = func() bool {
		if pod == nil {
			pod = o.named[w.key]
		}
		return pod == nil || pod.removed
	}
	return o.begin(w)
}

func (o *Observer) begin(w *Write) *Write {
	w.observer = o
	o.update(func() {
		for o.writes[w.key] != nil && !o.stopped {
			o.changed.Wait()
		}
		o.writes[w.key] = w
	})
	return w
}

// Answered gives the write's result, and returns once the history holds what it did.
func (w *Write) Answered(succeeded bool, resourceVersion string) {
	o := w.observer
	o.update(func() {
		w.answered, w.succeeded, w.version = true, succeeded, versionOf(resourceVersion)
		o.changed.Broadcast()
		if succeeded {
			o.await(w.seen)
		}
		delete(o.writes, w.key)
	})
}

// writeTo returns the successful write that is under way for an object, waiting for its answer.
func (o *Observer) writeTo(key string) *Write {
	w := o.writes[key]
	if w == nil {
		return nil
	}
	if o.await(func() bool { return w.answered }); !w.succeeded {
		return nil
	}
	return w
}

// versionOf reads a resource version as the etcd revision that it is on both clusters.
func versionOf(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

// SawInstead returns once the history agrees with an answer that showed, under a known pod's name,
// the pod with this uid, or none.
func (o *Observer) SawInstead(known PodRef, uid types.UID) {
	if known.uid != "" && known.uid != uid {
		o.update(func() { o.await(func() bool { return o.pods[known.uid].gone }) })
	}
}

// SawPods returns once the history agrees with a list of all the pods on a node.
func (o *Observer) SawPods(nodeName string, list *corev1.PodList) {
	listed := map[types.UID]bool{}
	for _, pod := range list.Items {
		listed[pod.UID] = true
	}
	o.update(func() {
		o.await(func() bool {
			for uid := range listed {
				if o.pods[uid] == nil || o.pods[uid].label == "" {
					return false
				}
			}
			node := o.nodes[nodeName]
			if node == nil || list.Continue != "" {
				return true
			}
			for uid, pod := range node.pods {
				if !listed[uid] && pod.placedAt <= versionOf(list.ResourceVersion) {
					return false
				}
			}
			return true
		})
	})
}

// SawNodes returns once the history has caught up with these nodes.
func (o *Observer) SawNodes(nodes []corev1.Node) {
	o.update(func() {
		for _, shown := range nodes {
			o.await(func() bool {
				node := o.nodes[shown.Name]
				return node != nil && versionOf(node.latest.ResourceVersion) >= versionOf(shown.ResourceVersion)
			})
		}
	})
}
