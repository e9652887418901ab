package controlplane

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"sync"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// seeder writes Deployments, their ReplicaSets and their pods straight to etcd. An owner goes in only once the controllers
// know of all that it owns, so they create nothing. Meanwhile the garbage collector must not learn that it is missing.
type seeder struct {
	etcd *etcdserver.EtcdServer
	// known is what the controllers know.
	known informers.SharedInformerFactory
	// writing is locked while owners are missing.
	writing sync.RWMutex
}

// serve answers each seed once it is written. It returns only with an error.
func (s *seeder) serve(ctx context.Context, seeds *gob.Decoder, answers *json.Encoder) error {
	for {
		var seed host.Seed
		err := seeds.Decode(&seed)
		if err == nil {
			err = s.write(ctx, seed)
		}
		if err == nil {
			err = answers.Encode(struct{}{})
		}
		if err != nil {
			return fmt.Errorf("seeding: %w", err)
		}
	}
}

func (s *seeder) write(ctx context.Context, seed host.Seed) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return errors.Join(
		s.put(ctx, "pods", seed.Pods, s.known.Core().V1().Pods().Informer()),
		s.put(ctx, "replicasets", seed.ReplicaSets, s.known.Apps().V1().ReplicaSets().Informer()),
		s.put(ctx, "deployments", seed.Deployments, s.known.Apps().V1().Deployments().Informer()),
	)
}

// put returns once the controllers know of the objects.
func (s *seeder) put(ctx context.Context, resource string, objects []host.Stored, known cache.SharedInformer) error {
	var last string
	// Each object gets a revision of its own, since a watch that resumes within one would lose the rest.
	for _, object := range objects {
		last = path.Join(object.Namespace, object.Name)
		if _, err := s.etcd.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(path.Join("/registry", resource, last)), Value: object.Value}); err != nil {
			return err
		}
	}
	return until(ctx, func() bool {
		_, found, _ := known.GetStore().GetByKey(last) // An informer's store never fails.
		return found || last == ""
	})
}

// holdLookups makes a read of a single ReplicaSet or Deployment wait until a seed is whole. It is how the garbage collector looks for an owner:
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controller/garbagecollector/garbagecollector.go#L383
func (s *seeder) holdLookups(request *http.Request) {
	if of := path.Base(path.Dir(request.URL.Path)); request.Method == http.MethodGet && (of == "replicasets" || of == "deployments") {
		s.writing.RLock()
		defer s.writing.RUnlock()
	}
}
