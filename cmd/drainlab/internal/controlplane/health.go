package controlplane

import (
	"context"
	"net/http"

	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/harness/cluster/local/plane"
)

// The API server answers the first of these once it serves the built-in APIs, and the second once it serves all.
const (
	servingPath = "/readyz/informer-sync"
	readyPath   = "/readyz"
)

func awaitHealth(ctx context.Context, access plane.Access, path string) error {
	client, err := kubernetes.NewForConfig(access.Config())
	if err != nil {
		return err
	}
	return until(ctx, func() bool { return client.RESTClient().Get().AbsPath(path).Do(ctx).Error() == nil })
}

// healthyOnceServing lets the controllers start beside the API server's last hooks. They would ask
// again only a second later.
type healthyOnceServing struct{ next http.RoundTripper }

func (h healthyOnceServing) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path == "/healthz" {
		request = request.Clone(request.Context())
		request.URL.Path = servingPath
	}
	return h.next.RoundTrip(request)
}
