package controlplane

import (
	"context"
	"net/http"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/transport"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// The API server answers the first of these once it serves the built-in APIs, and the second once it serves all.
const (
	servingPath = "/readyz/informer-sync"
	readyPath   = "/readyz"
)

func awaitHealth(ctx context.Context, access host.Access, path string) error {
	client, err := kubernetes.NewForConfig(access.Config())
	if err != nil {
		return err
	}
	return until(ctx, func() bool { return client.RESTClient().Get().AbsPath(path).Do(ctx).Error() == nil })
}

// healthyOnceServing lets the controllers start beside the API server's last hooks. They would ask
// again only a second later.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/staging/src/k8s.io/controller-manager/app/helper.go#L32
func healthyOnceServing(request *http.Request) {
	if request.URL.Path == "/healthz" {
		request.URL.Path = servingPath
	}
}

// before has a client call the function before it sends each request. The function may wait, or change the request.
func before(do func(*http.Request)) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			request = request.Clone(request.Context())
			do(request)
			return next.RoundTrip(request)
		})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
