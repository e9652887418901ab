package kubeproxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/engine/observe"
)

// RoundTrip passes one request on, and holds its answer until the history has what the answer shows.
func (p *Proxy) RoundTrip(request *http.Request) (*http.Response, error) {
	actor, upstream := p.identify(request)
	c := p.classify(request, actor)
	began := time.Now()
	if actor == history.Handler {
		if response, refusal, err := p.injectFault(request, c); response != nil || err != nil {
			p.recordCall(c, began, response, refusal)
			return response, err
		}
	}
	write := c.announce(p.config.Observer)
	if c.info.Verb == "watch" || (write == nil && actor != history.Handler) {
		return upstream.RoundTrip(request)
	}

	sent := time.Now()
	// A caller that dies in mid-write has still written, and only the answer tells us so.
	response, object, err := exchange(upstream, request.WithContext(context.WithoutCancel(request.Context())))
	// Evictions that race for one budget are made to wait half a second each, on an idle API server too.
	if c.name != evictPod {
		p.config.Recorder.RecordStall("controlPlane", time.Since(sent))
	}
	if write != nil {
		version := ""
		if node, ok := object.(*corev1.Node); ok {
			version = node.ResourceVersion
		}
		write.Answered(err == nil && response.StatusCode < http.StatusMultipleChoices, version)
	} else if err == nil {
		p.catchUp(c, response.StatusCode, object)
	}
	p.recordCall(c, began, response, object)
	return response, err
}

// exchange reads the whole answer, and decodes it if it is of a built-in type.
func exchange(upstream http.RoundTripper, request *http.Request) (*http.Response, runtime.Object, error) {
	response, err := upstream.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	object, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	return response, object, nil
}

// catchUp waits for the observer to see what a read has shown the handler.
func (p *Proxy) catchUp(c call, status int, object runtime.Object) {
	observer := p.config.Observer
	switch shown := object.(type) {
	case *corev1.Node:
		observer.SawNodes([]corev1.Node{*shown})
	case *corev1.NodeList:
		observer.SawNodes(shown.Items)
	case *corev1.Pod:
		observer.SawInstead(c.pod, shown.UID)
	case *corev1.PodList:
		if c.podsOf != "" {
			observer.SawPods(c.podsOf, shown)
		}
	default:
		if c.name == getPod && status == http.StatusNotFound {
			observer.SawInstead(c.pod, "")
		}
	}
}

// recordCall records a refused eviction of anyone's, and every call of the handler's. With no
// response, the connection broke.
func (p *Proxy) recordCall(c call, began time.Time, response *http.Response, object runtime.Object) {
	called := c.event(history.Call)
	called.Name, called.Span = c.name, time.Since(began)
	if response != nil {
		called.Status = response.StatusCode
	}
	if status, ok := object.(*metav1.Status); ok && status.Status == metav1.StatusFailure {
		called.Value, called.Text = string(status.Reason), status.Message
		if c.name == evictPod && called.Status != http.StatusNotFound {
			refused := c.event(history.EvictionRefused)
			refused.Status, refused.Text = called.Status, status.Message
			p.config.Recorder.Record(refused)
		}
	}
	if c.actor != history.Handler {
		return
	}
	if c.name == otherCall {
		called.Text = c.info.Verb + " " + c.info.Path
	}
	p.config.Recorder.Record(called)
	if written, ok := object.(*corev1.Event); ok && c.name == writeEvent {
		p.recordEvent(written)
	}
}

func (p *Proxy) recordEvent(written *corev1.Event) {
	about := observe.PodRef{Node: p.config.Observer.ShortName(written.InvolvedObject.Name)}
	if written.InvolvedObject.Kind == "Pod" {
		about = p.config.Observer.Ref(written.InvolvedObject.Namespace, written.InvolvedObject.Name)
	}
	p.config.Recorder.Record(history.Event{
		Kind: history.KubernetesEvent, By: history.Handler, Node: about.Node, Pod: about.Pod, Workload: about.Workload,
		Name: written.Reason, Value: written.Type, Text: written.Message, Attrs: written.Annotations,
	})
}
