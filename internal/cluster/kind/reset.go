package kind

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/internal/cluster"
)

const (
	resetTimeout = time.Minute
	// resetCalls is how many requests a reset has in flight.
	resetCalls = 8
)

var (
	namespaces  = schema.GroupResource{Resource: "namespaces"}
	events      = schema.GroupResource{Resource: "events"}
	leases      = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}
	crds        = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
	apiServices = schema.GroupResource{Group: "apiregistration.k8s.io", Resource: "apiservices"}
	// eventsAgain is the same objects as events.
	eventsAgain = schema.GroupResource{Group: "events.k8s.io", Resource: "events"}
)

// inventory is every object in a cluster.
type inventory map[types.UID]object

type object struct {
	resource        schema.GroupVersionResource
	namespace, name string
	version         string
	hasFinalizers   bool
}

func (o object) String() string { return o.resource.Resource + " " + o.namespace + "/" + o.name }

func (o object) is(resource schema.GroupResource) bool { return o.resource.GroupResource() == resource }

// definesType holds for a CRD, and for the APIService that the API server keeps beside it.
func (o object) definesType() bool { return o.is(crds) || o.is(apiServices) }

// sweeper lists and removes objects of every type.
type sweeper struct {
	client    kubernetes.Interface
	objects   metadata.Interface
	resources map[schema.GroupVersionResource]struct{}
}

func newSweeper(config *rest.Config) (s *sweeper, err error) {
	s = &sweeper{}
	if s.client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if s.objects, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	lists, err := s.client.Discovery().ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	s.resources, err = discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	return s, err
}

func (s *sweeper) list(ctx context.Context) (inventory, error) {
	found := inventory{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(resetCalls)
	for resource := range s.resources {
		if resource.GroupResource() == eventsAgain {
			continue
		}
		group.Go(func() error {
			list, err := s.objects.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return cluster.IgnoreGone(err)
			}
			mu.Lock()
			defer mu.Unlock()
			for _, item := range list.Items {
				o := object{resource, item.Namespace, item.Name, item.ResourceVersion, len(item.Finalizers) > 0}
				if o.is(leases) {
					o.version = "" // The API server keeps renewing its own.
				}
				found[item.UID] = o
			}
			return nil
		})
	}
	return found, group.Wait()
}

// settledInventory lists a new cluster once its controllers have stopped adding to it.
func settledInventory(ctx context.Context, config *rest.Config) (inventory, error) {
	s, err := newSweeper(config)
	if err != nil {
		return nil, err
	}
	for last := (inventory{}); ; time.Sleep(500 * time.Millisecond) {
		now, err := s.list(ctx)
		// Events expire, so they cannot be part of what must stay.
		maps.DeleteFunc(now, func(_ types.UID, o object) bool { return o.is(events) })
		if err != nil || maps.Equal(now, last) {
			return now, err
		}
		last = now
	}
}

// reset removes every object that is not in pristine, and fails if one that is has changed.
func reset(ctx context.Context, config *rest.Config, pristine inventory) error {
	ctx, cancel := context.WithTimeout(ctx, resetTimeout)
	defer cancel()
	s, err := newSweeper(config)
	if err != nil {
		return err
	}
	// Controllers make more while we delete, so go round until twice in a row there is nothing.
	var left []object
	for clean := 0; clean < 2; time.Sleep(50 * time.Millisecond) {
		extra, err := s.list(ctx)
		if err != nil {
			return fmt.Errorf("%w, with %v left", err, left[:min(len(left), 5)])
		}
		for uid, was := range pristine {
			if extra[uid] != was {
				return fmt.Errorf("the run changed %s", was)
			}
			delete(extra, uid)
		}
		left = slices.Collect(maps.Values(extra))
		if clean++; len(left) > 0 {
			clean = 0
		}
		if err := s.removeAll(ctx, left); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweeper) removeAll(ctx context.Context, objects []object) error {
	// A namespace or a definition that went before its contents would leave them in etcd, unseen.
	emptied := !slices.ContainsFunc(objects, func(o object) bool { return !o.is(namespaces) && !o.definesType() })
	var group errgroup.Group
	group.SetLimit(resetCalls)
	for _, o := range objects {
		if o.definesType() && !emptied {
			continue
		}
		group.Go(func() error {
			if err := cluster.IgnoreGone(s.remove(ctx, o, emptied)); err != nil {
				return fmt.Errorf("remove %s: %w", o, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *sweeper) remove(ctx context.Context, o object, emptied bool) error {
	client := s.objects.Resource(o.resource).Namespace(o.namespace)
	if o.hasFinalizers {
		if _, err := client.Patch(ctx, o.name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	err := client.Delete(ctx, o.name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if err != nil || !o.is(namespaces) || !emptied {
		return err
	}
	// The namespace controller would take 5 s to do this.
	namespace, err := s.client.CoreV1().Namespaces().Get(ctx, o.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	namespace.Spec = corev1.NamespaceSpec{}
	_, err = s.client.CoreV1().Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{})
	return err
}
