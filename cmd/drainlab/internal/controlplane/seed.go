package controlplane

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"k8s.io/client-go/informers"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// seeder writes a ReplicaSet and its pods straight to etcd. The set goes last, once the controllers know
// of all its pods, so they create none. Meanwhile the garbage collector must not learn that it is missing.
type seeder struct {
	etcd *etcdserver.EtcdServer
	// known is what the controllers know.
	known informers.SharedInformerFactory
	// writing is locked while pods have no owner.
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
	// Each object gets a revision of its own, since a watch that resumes within one would lose the rest.
	put := func(resource string, object host.Stored) error {
		key := path.Join("/registry", resource, seed.Namespace, object.Name)
		_, err := s.etcd.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(key), Value: object.Value})
		return err
	}
	for _, pod := range seed.Pods {
		if err := put("pods", pod); err != nil {
			return err
		}
	}
	pods := s.known.Core().V1().Pods().Lister().Pods(seed.Namespace)
	for _, pod := range seed.Pods {
		if err := until(ctx, func() bool { return found(pods.Get(pod.Name)) }); err != nil {
			return err
		}
	}
	if err := put("replicasets", seed.ReplicaSet); err != nil {
		return err
	}
	sets := s.known.Apps().V1().ReplicaSets().Lister().ReplicaSets(seed.Namespace)
	return until(ctx, func() bool { return found(sets.Get(seed.ReplicaSet.Name)) })
}

func found[T any](_ T, err error) bool { return err == nil }

// holdLookups makes a read of a single ReplicaSet wait until a seed is whole. It is how the garbage collector looks for an owner:
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controller/garbagecollector/garbagecollector.go#L383
func (s *seeder) holdLookups(request *http.Request) {
	if request.Method == http.MethodGet && strings.HasSuffix(path.Dir(request.URL.Path), "/replicasets") {
		s.writing.RLock()
		defer s.writing.RUnlock()
	}
}
