package kubeproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

var errInjected = errors.New("a fault in the scenario")

// injectFault answers the call as the scenario's faults say. With no answer and no error, the call goes on.
func (p *Proxy) injectFault(request *http.Request, c call) (*http.Response, runtime.Object, error) {
	rule, hit := p.config.Faults.Hit(c.name, c.node)
	if !hit {
		return nil, nil, nil
	}
	resource := schema.GroupResource{Group: c.info.APIGroup, Resource: c.info.Resource}
	header := http.Header{"Content-Type": {runtime.ContentTypeJSON}}
	var refusal *apierrors.StatusError
	switch rule.Effect {
	case fault.Delay:
		return nil, nil, clock.Sleep(request.Context(), rule.Delay)
	case fault.Reset:
		return nil, nil, errInjected
	case fault.Throttle:
		refusal = apierrors.NewTooManyRequests("Too many requests, please try again later.", 1)
		header.Set("Retry-After", "1")
	case fault.NotFound:
		refusal = apierrors.NewNotFound(resource, c.info.Name)
	case fault.Denied:
		refusal = apierrors.NewForbidden(resource, c.info.Name, errInjected)
	case fault.Conflict:
		refusal = apierrors.NewConflict(resource, c.info.Name, errInjected)
	default:
		refusal = apierrors.NewInternalError(errInjected)
	}
	status := refusal.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	body, err := json.Marshal(status)
	return &http.Response{
		StatusCode: int(status.Code), Header: header, Request: request,
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}, &status, err
}
