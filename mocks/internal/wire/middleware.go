// Package wire holds what the mocks' HTTP APIs share: recording, faults, and AWS's query protocol.
package wire

import (
	"context"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

// Middleware takes every request: it records it and lets the faults at it.
type Middleware struct {
	Recorder *history.Recorder
	Faults   *fault.Set
}

// Call is a request that an API has understood.
type Call struct {
	// Name is one of history.Calls.
	Name            string
	Node, Pod, Text string
	// Poll marks a request for news.
	Poll bool
	// Answer does the work. If it waits and ctx ends, it returns the zero Reply with nothing done.
	Answer func(ctx context.Context) Reply
	// Refuse gives a fault's effect the service's own shape.
	Refuse func(effect string) Reply
}

// Reply is the answer to a call. Status 0 means that there is none, and the connection is reset.
type Reply struct {
	Status int
	// Code is the error code.
	Code   string
	Header http.Header
	Body   []byte
	// Empty keeps the call out of the history, which idle polls would otherwise fill.
	Empty bool
}

// Send writes a reply that has a status.
func (r Reply) Send(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.Header)
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body) // Nobody is left to tell of a failure.
}

// hungUp is the code of a call whose client stopped waiting.
const hungUp = "hungUp"

// Serve answers the call. The history has it before the client does, so it precedes whatever the client does next.
func (d Middleware) Serve(w http.ResponseWriter, r *http.Request, call Call) {
	arrived := time.Now()
	event := history.Event{Kind: history.Poll, By: history.Handler, Name: call.Name, Node: call.Node, Pod: call.Pod}
	if call.Poll {
		d.Recorder.Record(event)
	}
	var reply Reply
	for reply.Status == 0 && reply.Code == "" {
		reply = d.try(r.Context(), call)
	}
	if !reply.Empty {
		event.Kind, event.Text, event.Span = history.Call, call.Text, time.Since(arrived)
		event.Status, event.Value = reply.Status, reply.Code
		d.Recorder.Record(event)
	}
	if reply.Status == 0 {
		reset(w)
		return
	}
	reply.Send(w)
}

// try returns the zero Reply if a new rule or the client's leaving cut a wait short.
func (d Middleware) try(client context.Context, call Call) Reply {
	if client.Err() != nil {
		return Reply{Code: hungUp}
	}
	ctx, stop := d.Faults.UntilRule(client, call.Name)
	defer stop()
	rule, hit := d.Faults.Hit(call.Name, call.Node)
	switch {
	case !hit:
	case rule.Effect == fault.Delay:
		if clock.Sleep(client, rule.Delay) != nil {
			return Reply{}
		}
	case rule.Effect == fault.Reset:
		return Reply{Code: fault.Reset}
	default:
		return call.Refuse(rule.Effect)
	}
	return call.Answer(ctx)
}

// reset drops the connection with a TCP RST, where a plain close would send FIN.
func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // It fails only if the client has already gone.
	}
	conn.Close()
}

// PlainStatus is the HTTP status of a fault's effect, for services with no error codes of their own.
func PlainStatus(effect string) int {
	switch effect {
	case fault.Throttle:
		return http.StatusTooManyRequests
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Denied:
		return http.StatusForbidden
	case fault.Conflict:
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
