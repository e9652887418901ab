package kubeproxy

import (
	"cmp"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/engine/observe"
)

// The calls that the proxy treats specially. history.Calls lists them all.
const (
	patchNode  = "kubernetes:patchNode"
	updateNode = "kubernetes:updateNode"
	deleteNode = "kubernetes:deleteNode"
	getPod     = "kubernetes:getPod"
	evictPod   = "kubernetes:evictPod"
	deletePod  = "kubernetes:deletePod"
	writeEvent = "kubernetes:writeEvent"
	otherCall  = "kubernetes:other"
)

var callNames = map[string]string{
	"get nodes": "kubernetes:getNode", "list nodes": "kubernetes:listNodes",
	"patch nodes": patchNode, "update nodes": updateNode, "delete nodes": deleteNode,
	"patch nodes/status": patchNode, "update nodes/status": updateNode,
	"get pods": getPod, "list pods": "kubernetes:listPods", "create pods/eviction": evictPod, "delete pods": deletePod,
	"get daemonsets": "kubernetes:getDaemonSet",
	"create events":  writeEvent, "patch events": writeEvent, "update events": writeEvent,
}

var requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// call is one request, in the history's terms.
type call struct {
	name  string
	actor history.Actor
	info  *request.RequestInfo
	pod   observe.PodRef
	// node is the short name of the node that the call is about, if there is one.
	node string
	// podsOf is the node, by its name in the cluster, whose pods the call lists in full.
	podsOf string
}

func (p *Proxy) classify(r *http.Request, actor history.Actor) call {
	// A path that makes no sense still gives an info, and the API server will answer it.
	info, _ := requestInfos.NewRequestInfo(r)
	resource := strings.TrimSuffix(info.Resource+"/"+info.Subresource, "/")
	c := call{name: cmp.Or(callNames[info.Verb+" "+resource], otherCall), actor: actor, info: info}
	query := r.URL.Query()
	switch {
	case query.Has("dryRun"):
		c.name = otherCall
	case info.Resource == "nodes":
		c.node = p.config.Observer.ShortName(info.Name)
	case info.Resource == "pods" && info.Name != "":
		c.pod = p.config.Observer.Ref(info.Namespace, info.Name)
		c.node = c.pod.Node
	case info.Resource == "pods":
		if selector, err := fields.ParseSelector(query.Get("fieldSelector")); err == nil {
			name, _ := selector.RequiresExactMatch("spec.nodeName")
			c.node = p.config.Observer.ShortName(name)
			if info.Namespace == "" && len(selector.Requirements()) == 1 && query.Get("labelSelector")+query.Get("continue") == "" {
				c.podsOf = name
			}
		}
	}
	return c
}

// event starts an event about the call's subject.
func (c call) event(kind history.Kind) history.Event {
	return history.Event{Kind: kind, By: c.actor, Node: c.node, Pod: c.pod.Pod, Workload: c.pod.Workload}
}

// announce tells the observer of a call that changes a node or removes a pod. For any other it returns nil.
func (c call) announce(observer *observe.Observer) *observe.Write {
	switch c.name {
	case patchNode, updateNode:
		return observer.ChangeNode(c.info.Name, c.actor)
	case deleteNode:
		return observer.DeleteNode(c.info.Name, c.actor)
	case evictPod:
		return observer.RemovePod(c.info.Namespace, c.info.Name, c.actor, history.Evicted)
	case deletePod:
		return observer.RemovePod(c.info.Namespace, c.info.Name, c.actor, history.PodDeleted)
	}
	return nil
}
