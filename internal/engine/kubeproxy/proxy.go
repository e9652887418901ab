// Package kubeproxy stands between the API server and everyone whose acts must be attributed. It
// records the handler's calls, and applies Kubernetes faults to those alone.
package kubeproxy

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/engine/observe"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/internal/plumbing/selfsign"
)

// Config is what a proxy needs.
type Config struct {
	// Upstream has an administrator's credentials. The handler's requests go out with its own.
	Upstream     *rest.Config
	Listen, Dial string
	Recorder     *history.Recorder
	Observer     *observe.Observer
	Faults       *fault.Set
}

// Proxy is a running proxy.
type Proxy struct {
	// Port and CA are what the handler needs to reach it.
	Port string
	CA   []byte

	config           Config
	server           *http.Server
	tokens           map[history.Actor]string
	asAdmin, asGiven http.RoundTripper
}

// Start listens on a free port.
func Start(config Config) (*Proxy, error) {
	p := &Proxy{config: config, tokens: map[history.Actor]string{}}
	for _, actor := range []history.Actor{history.Karpenter, history.EKS, history.Cloud, history.Operator} {
		p.tokens[actor] = rand.Text()
	}
	upstream, err := url.Parse(config.Upstream.Host)
	if err != nil {
		return nil, err
	}
	admin := rest.CopyConfig(config.Upstream)
	admin.DisableCompression = true
	if p.asAdmin, err = rest.TransportFor(admin); err != nil {
		return nil, err
	}
	if p.asGiven, err = rest.TransportFor(rest.AnonymousClientConfig(admin)); err != nil {
		return nil, err
	}
	var certificate tls.Certificate
	if certificate, p.CA, err = selfsign.Certificate(config.Listen, config.Dial); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(config.Listen, "0"))
	if err != nil {
		return nil, err
	}
	p.Port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)

	// Callers that hang up are routine here: handlers are killed, and machines die.
	quiet := log.New(io.Discard, "", 0)
	p.server = &http.Server{
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
		Handler: &httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(upstream)
				r.Out.Header.Del("Accept-Encoding")
			},
			Transport:     p,
			FlushInterval: -1,
			ErrorLog:      quiet,
			// A reset, like a dead API server, reaches the caller as a broken connection.
			ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		},
	}
	go func() {
		_ = p.server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}))
	}()
	return p, nil
}

// As returns an administrator's config whose acts are charged to the actor.
func (p *Proxy) As(actor history.Actor) *rest.Config {
	return &rest.Config{
		Host:            "https://" + net.JoinHostPort(p.config.Listen, p.Port),
		BearerToken:     p.tokens[actor],
		TLSClientConfig: rest.TLSClientConfig{CAData: p.CA},
		QPS:             -1,
	}
}

// Close stops the proxy and cuts its connections.
func (p *Proxy) Close() error { return p.server.Close() }

// identify says who sent the request, and picks the credentials that it goes on with.
func (p *Proxy) identify(request *http.Request) (history.Actor, http.RoundTripper) {
	given := []byte(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	for actor, token := range p.tokens {
		if subtle.ConstantTimeCompare(given, []byte(token)) == 1 {
			request.Header.Del("Authorization")
			return actor, p.asAdmin
		}
	}
	return history.Handler, p.asGiven
}
