// Package sqs serves the handler's queue over SQS's JSON and query protocols.
package sqs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

// SQS's defaults and limits, in seconds and messages.
const (
	defaultVisibility = 30
	maxVisibility     = 43200
	maxWait           = 20
	maxBatch          = 10
)

var errNoQueue = wire.BadRequest(codePrefix+"NonExistentQueue", "The specified queue does not exist.")

var refusals = wire.Refusals{
	fault.Throttle:    {Status: http.StatusBadRequest, Code: "RequestThrottled", Message: "Request is throttled."},
	fault.ServerError: {Status: http.StatusInternalServerError, Code: "InternalError", Message: "An internal error has occurred."},
	fault.NotFound:    errNoQueue,
	fault.Denied:      {Status: http.StatusForbidden, Code: "AccessDenied", Message: "Access to the queue is denied."},
}

// API is the SQS endpoint.
type API struct {
	Middleware wire.Middleware
	Cloud      *cloud.Cloud
	// QueueURL is the only address at which the handler's queue is found.
	QueueURL string
}

// Serve answers a request from the named pod. Its form must have been parsed.
func (a API) Serve(w http.ResponseWriter, r *http.Request, pod string) {
	req, err := parse(r)
	queue, exists := a.Cloud.Queue(history.HandlerQueue)
	var call wire.Call
	switch req.action {
	case "ReceiveMessage":
		call = receive(req, queue)
		call.Pod = pod
	case "DeleteMessage":
		call.Answer = func(context.Context) wire.Reply {
			return req.receiptReply(queue.Delete(history.Handler, req.ReceiptHandle))
		}
	case "ChangeMessageVisibility":
		call = changeVisibility(req, queue)
	default:
		call = wire.Call{Name: "sqs:other", Text: req.action, Answer: req.failing(wire.NotSimulated(req.action))}
	}
	if call.Name == "" {
		call.Name = "sqs:" + req.action
		switch {
		case err != nil:
			call.Answer = req.failing(wire.BadRequest("InvalidParameterValue", "%v", err))
		case !exists || req.QueueURL != a.QueueURL:
			call.Answer = req.failing(errNoQueue)
		default:
			call.Node = queue.ReceiptNode(req.ReceiptHandle)
		}
	}
	call.Refuse = func(effect string) wire.Reply { return req.failure(refusals.For(effect)) }
	a.Middleware.Serve(w, r, call)
}

func receive(req request, queue *cloud.Queue) wire.Call {
	wait, visibility, batch := req.WaitTimeSeconds, req.VisibilityTimeout, req.MaxNumberOfMessages
	over := time.Now().Add(seconds(wait))
	return wire.Call{
		Poll: true,
		Text: fmt.Sprintf("wait=%d visibility=%d max=%d", wait, visibility, batch),
		Answer: func(ctx context.Context) wire.Reply {
			options := cloud.ReceiveOptions{Max: batch, Wait: time.Until(over), Visibility: seconds(visibility)}
			messages := queue.Receive(ctx, history.Handler, options)
			if len(messages) == 0 && ctx.Err() != nil {
				return wire.Reply{}
			}
			return req.success(messages)
		},
	}
}

func changeVisibility(req request, queue *cloud.Queue) wire.Call {
	return wire.Call{
		Text: fmt.Sprintf("visibility=%d", req.VisibilityTimeout),
		Answer: func(context.Context) wire.Reply {
			return req.receiptReply(queue.ChangeVisibility(req.ReceiptHandle, seconds(req.VisibilityTimeout)))
		},
	}
}

func (r request) receiptReply(err error) wire.Reply {
	switch {
	case errors.Is(err, cloud.ErrNotInFlight):
		return r.failure(wire.BadRequest(codePrefix+"MessageNotInflight", "%v", err))
	case err != nil:
		return r.failure(wire.Error{Status: http.StatusNotFound, Code: "ReceiptHandleIsInvalid", Message: err.Error()})
	}
	return r.success(nil)
}

func (r request) failing(e wire.Error) func(context.Context) wire.Reply {
	return func(context.Context) wire.Reply { return r.failure(e) }
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
