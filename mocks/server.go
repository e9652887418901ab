// Package mocks serves one cloud model as IMDS, SQS, EC2 and Auto Scaling, with a webhook sink beside them.
//
// All are on one port, under a random path. A request for another service gets InvalidAction, and is not in the history.
// The sink takes a POST of up to 1 MiB. Throttling has the codes that the AWS SDK for Go retries, and botocore's statuses;
// IMDS's 429 is assumed. A notice is recorded before anyone can see it, a poll when it arrives, and a call just before its answer leaves.
package mocks

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/autoscaling"
	"github.com/drainlab/drainlab/mocks/internal/ec2"
	"github.com/drainlab/drainlab/mocks/internal/imds"
	"github.com/drainlab/drainlab/mocks/internal/sqs"
	"github.com/drainlab/drainlab/mocks/internal/webhook"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

const maxRequestBytes = 1 << 20

// Config says what to serve, and where.
type Config struct {
	// Listen is the one IP address to bind. The port is any free one.
	Listen string
	// Dial is the host at which clients reach that address, if not the address itself.
	Dial     string
	Cloud    *cloud.Cloud
	Recorder *history.Recorder
	// Faults may be nil.
	Faults *fault.Set
}

// Server is one run's mocks. Every URL but the proxy's holds a secret, so that other users of the machine
// cannot drive it, and the proxy leads only to such a URL.
type Server struct {
	http *http.Server
	// origin is the scheme, host and port, and prefix the secret path.
	origin, prefix string
}

// Serve starts the mocks.
func Serve(config Config) (*Server, error) {
	if ip, err := netip.ParseAddr(config.Listen); err != nil || ip.Unmap().IsUnspecified() {
		return nil, fmt.Errorf("the mocks need one IP address to listen on, not %q", config.Listen)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(config.Listen, "0"))
	if err != nil {
		return nil, fmt.Errorf("starting the mocks: %w", err)
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	server := &Server{origin: "http://" + net.JoinHostPort(cmp.Or(config.Dial, config.Listen), port), prefix: "/" + rand.Text()}
	server.http = &http.Server{Handler: server.routes(config), ReadHeaderTimeout: time.Minute}
	go func() {
		if err := server.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Recorder.Record(history.Event{Kind: history.HarnessError, Text: "the mocks stopped: " + err.Error()})
		}
	}()
	return server, nil
}

func (s *Server) routes(config Config) http.Handler {
	middleware := wire.Middleware{Recorder: config.Recorder, Faults: cmp.Or(config.Faults, fault.NewSet(config.Recorder))}
	metadata := imds.Service{Middleware: middleware, Cloud: config.Cloud}
	queue := sqs.API{Middleware: middleware, Cloud: config.Cloud, QueueURL: s.QueueURL()}
	byVersion := map[string]http.Handler{
		ec2.Version:         ec2.API{Middleware: middleware, Cloud: config.Cloud},
		autoscaling.Version: autoscaling.API{Middleware: middleware, Cloud: config.Cloud},
	}
	sink := webhook.Sink{Middleware: middleware, Path: s.prefix + "/webhook"}

	// One endpoint serves three services, as the handler has one setting for them all.
	aws := func(w http.ResponseWriter, r *http.Request) {
		err := r.ParseForm()
		switch api := byVersion[r.Form.Get("Version")]; {
		case err != nil:
			wire.QueryError(wire.BadRequest("MalformedQueryString", "%v", err)).Send(w)
		case sqs.Addressed(r):
			queue.Serve(w, r, r.PathValue("pod"))
		case api != nil:
			api.ServeHTTP(w, r)
		default:
			wire.QueryError(wire.BadRequest("InvalidAction", "drainlab simulates only SQS, EC2 and Auto Scaling")).Send(w)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc(s.prefix+"/aws/{pod}", aws)
	mux.HandleFunc(s.prefix+"/aws/{pod}/{$}", aws)
	mux.HandleFunc(s.prefix+"/imds/{node}/{path...}", func(w http.ResponseWriter, r *http.Request) {
		metadata.Serve(w, r, r.PathValue("node"), "/"+r.PathValue("path"))
	})
	mux.Handle(sink.Path, sink)
	return http.MaxBytesHandler(sink.Proxy(mux), maxRequestBytes)
}

// IMDSURL is the metadata service of the node with that name in the cluster. The name is not escaped, so
// it can be a reference that the kubelet expands.
func (s *Server) IMDSURL(nodeName string) string { return s.origin + s.prefix + "/imds/" + nodeName }

// AWSURL is the endpoint of SQS, EC2 and Auto Scaling for that pod. The name is not escaped either.
func (s *Server) AWSURL(podName string) string { return s.origin + s.prefix + "/aws/" + podName }

// QueueURL names the handler's queue. It holds the region, which a handler with none set looks for there.
func (s *Server) QueueURL() string {
	return s.origin + s.prefix + "/" + cloud.DefaultRegion + "/" + cloud.Account + "/" + history.HandlerQueue
}

// WebhookURL is the webhook sink.
func (s *Server) WebhookURL() string { return s.origin + s.prefix + "/webhook" }

// WebhookProxyURL is a forward proxy that leads to WebhookURL and nowhere else.
func (s *Server) WebhookProxyURL() string { return s.origin }

// Close drops every connection, long polls included.
func (s *Server) Close() error { return s.http.Close() }
