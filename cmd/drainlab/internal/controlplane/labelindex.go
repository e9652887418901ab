package controlplane

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/core"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

const labelIndex = "drainlab-label"

// withLabelIndex makes the controllers' lists of pods by selector use an index. They find the same pods. Without it, the
// controller of each budget and Deployment reads every pod of its namespace, so a fleet twice the size costs four times as much.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controller/disruption/disruption.go#L629
func withLabelIndex(factory informers.SharedInformerFactory) (informers.SharedInformerFactory, error) {
	return indexedFactory{factory}, factory.Core().V1().Pods().Informer().AddIndexers(cache.Indexers{labelIndex: func(object any) (keys []string, _ error) {
		pod := object.(*corev1.Pod)
		for key, value := range pod.Labels {
			keys = append(keys, labelKey(pod.Namespace, key, value))
		}
		return keys, nil
	}})
}

func labelKey(namespace, key, value string) string { return namespace + " " + key + " " + value }

// These lead from the factory to the one method that differs.
type (
	indexedFactory struct {
		informers.SharedInformerFactory
	}
	indexedCore   struct{ core.Interface }
	indexedV1     struct{ coreinformers.Interface }
	indexedPods   struct{ coreinformers.PodInformer }
	indexedLister struct {
		corelisters.PodLister
		index cache.Indexer
	}
	indexedNamespace struct {
		corelisters.PodNamespaceLister
		index     cache.Indexer
		namespace string
	}
)

func (f indexedFactory) Core() core.Interface       { return indexedCore{f.SharedInformerFactory.Core()} }
func (c indexedCore) V1() coreinformers.Interface   { return indexedV1{c.Interface.V1()} }
func (v indexedV1) Pods() coreinformers.PodInformer { return indexedPods{v.Interface.Pods()} }

func (p indexedPods) Lister() corelisters.PodLister {
	return indexedLister{p.PodInformer.Lister(), p.Informer().GetIndexer()}
}

func (l indexedLister) Pods(namespace string) corelisters.PodNamespaceLister {
	return indexedNamespace{l.PodLister.Pods(namespace), l.index, namespace}
}

func (n indexedNamespace) List(selector labels.Selector) (pods []*corev1.Pod, err error) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if value, exact := selector.RequiresExactMatch(r.Key()); exact && n.namespace != corev1.NamespaceAll {
			found, err := n.index.ByIndex(labelIndex, labelKey(n.namespace, r.Key(), value))
			for _, object := range found {
				if pod := object.(*corev1.Pod); selector.Matches(labels.Set(pod.Labels)) {
					pods = append(pods, pod)
				}
			}
			return pods, err
		}
	}
	return n.PodNamespaceLister.List(selector)
}
