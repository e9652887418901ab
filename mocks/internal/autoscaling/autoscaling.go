// Package autoscaling answers the Auto Scaling calls that any release of the handler makes.
package autoscaling

import (
	"context"
	"net/http"
	"net/url"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

// Version is the API version that marks a request as Auto Scaling's.
const Version = "2011-01-01"

const validationError = "ValidationError"

var refusals = wire.Refusals{
	fault.Throttle:    {Status: http.StatusBadRequest, Code: "Throttling", Message: "Rate exceeded"},
	fault.ServerError: {Status: http.StatusInternalServerError, Code: "InternalFailure", Message: "An internal error has occurred."},
	fault.NotFound:    {Status: http.StatusBadRequest, Code: validationError, Message: "No active Lifecycle Action found"},
	fault.Denied:      {Status: http.StatusForbidden, Code: "AccessDenied", Message: "You are not authorized to perform this operation."},
}

// API is the Auto Scaling endpoint.
type API struct {
	Middleware wire.Middleware
	Cloud      *cloud.Cloud
}

// ServeHTTP answers a request whose form has been parsed.
func (a API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action := r.Form.Get("Action")
	call := wire.Call{
		Name:   "autoscaling:" + action,
		Refuse: func(effect string) wire.Reply { return wire.QueryError(refusals.For(effect)) },
	}
	var answer func(url.Values) wire.Reply
	switch action {
	case "CompleteLifecycleAction":
		answer, call.Node, call.Text = a.complete, a.Cloud.ActionNode(actionRef(r.Form)), r.Form.Get("LifecycleActionResult")
	case "RecordLifecycleActionHeartbeat":
		answer, call.Node = a.heartbeat, a.Cloud.ActionNode(actionRef(r.Form))
	case "DescribeLifecycleHooks":
		answer, call.Text = a.describeHooks, r.Form.Get("AutoScalingGroupName")
	case "DescribeAutoScalingInstances":
		answer = a.describeInstances
		if ids := instanceIDs(r.Form); len(ids) == 1 {
			inst, _ := a.Cloud.InstanceByID(ids[0])
			call.Node = inst.Name
		}
	case "DescribeTags":
		answer = a.describeTags
	default:
		call.Name, call.Text = "autoscaling:other", action
		answer = func(url.Values) wire.Reply { return wire.QueryError(wire.NotSimulated(action)) }
	}
	call.Answer = func(context.Context) wire.Reply { return answer(r.Form) }
	a.Middleware.Serve(w, r, call)
}

func actionRef(form url.Values) cloud.ActionRef {
	return cloud.ActionRef{
		Group: form.Get("AutoScalingGroupName"), Hook: form.Get("LifecycleHookName"),
		Token: form.Get("LifecycleActionToken"), InstanceID: form.Get("InstanceId"),
	}
}

func (a API) complete(form url.Values) wire.Reply {
	result := cloud.Result(form.Get("LifecycleActionResult"))
	if result != cloud.Continue && result != cloud.Abandon {
		return invalid("LifecycleActionResult must be CONTINUE or ABANDON, not %q", result)
	}
	return actionReply(form, a.Cloud.CompleteHook(history.Handler, actionRef(form), result))
}

func (a API) heartbeat(form url.Values) wire.Reply {
	return actionReply(form, a.Cloud.Heartbeat(history.Handler, actionRef(form)))
}

func actionReply(form url.Values, err error) wire.Reply {
	ref := actionRef(form)
	switch {
	case err == nil:
		return success(form, struct{}{})
	case ref.Token != "":
		return invalid("No active Lifecycle Action found with token %s", ref.Token)
	}
	return invalid("No active Lifecycle Action found with instance ID %s", ref.InstanceID)
}

func success[T any](form url.Values, result T) wire.Reply {
	return wire.QueryResult(form.Get("Action"), result)
}

func invalid(format string, args ...any) wire.Reply {
	return wire.QueryError(wire.BadRequest(validationError, format, args...))
}
