// Package webhook is a sink for the handler's webhooks, and a forward proxy that leads only to that sink.
package webhook

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

// Sink accepts any body: the handler's default one is not valid JSON.
type Sink struct {
	Middleware wire.Middleware
	// Path is where the sink is served.
	Path string
}

// ServeHTTP takes a webhook that came straight to the sink.
func (s Sink) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.take(w, r, "direct") }

// Proxy answers requests that are meant for a forward proxy, and passes the rest to next. It opens no
// connection: a request for the sink is delivered in place, and any other is refused.
func (s Sink) Proxy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !r.URL.IsAbs() && r.Method != http.MethodConnect:
			next.ServeHTTP(w, r)
		case r.URL.Path == s.Path:
			s.take(w, r, "proxy")
		default:
			http.Error(w, "this proxy leads only to drainlab's webhook sink", http.StatusForbidden)
		}
	})
}

func (s Sink) take(w http.ResponseWriter, r *http.Request, route string) {
	body, err := io.ReadAll(r.Body)
	s.Middleware.Serve(w, r, wire.Call{
		Name:   "webhook:post",
		Text:   route,
		Refuse: func(effect string) wire.Reply { return wire.Reply{Status: wire.PlainStatus(effect)} },
		Answer: func(context.Context) wire.Reply {
			switch {
			case r.Method != http.MethodPost:
				return wire.Reply{Status: http.StatusMethodNotAllowed}
			case err != nil:
				return wire.Reply{Status: http.StatusBadRequest}
			}
			headers := make(map[string]string, len(r.Header))
			for name, values := range r.Header {
				headers[name] = strings.Join(values, ", ")
			}
			s.Middleware.Recorder.Record(history.Event{Kind: history.Webhook, By: history.Handler, Value: route, Text: string(body), Attrs: headers})
			return wire.Reply{Status: http.StatusOK}
		},
	})
}
