// Package ec2 answers DescribeInstances from the cloud model.
package ec2

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

// Version is the API version that marks a request as EC2's.
const Version = "2016-11-15"

const notFound = "InvalidInstanceID.NotFound"

var wellFormedID = regexp.MustCompile(`^i-([0-9a-f]{8}|[0-9a-f]{17})$`)

var refusals = wire.Refusals{
	fault.Throttle:    {Status: http.StatusServiceUnavailable, Code: "RequestLimitExceeded", Message: "Request limit exceeded."},
	fault.ServerError: {Status: http.StatusInternalServerError, Code: "InternalError", Message: "An internal error has occurred."},
	fault.NotFound:    {Status: http.StatusBadRequest, Code: notFound, Message: "The instance ID does not exist"},
	fault.Denied:      {Status: http.StatusForbidden, Code: "UnauthorizedOperation", Message: "You are not authorized to perform this operation."},
}

// API is the EC2 endpoint.
type API struct {
	Middleware wire.Middleware
	Cloud      *cloud.Cloud
}

// ServeHTTP answers a request whose form has been parsed.
func (a API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action := r.Form.Get("Action")
	call := wire.Call{
		Name:   "ec2:other",
		Text:   action,
		Answer: func(context.Context) wire.Reply { return failure(wire.NotSimulated(action)) },
		Refuse: func(effect string) wire.Reply { return failure(refusals.For(effect)) },
	}
	if action == "DescribeInstances" {
		ids, filters := wire.List(r.Form, "InstanceId"), wire.Filters(r.Form, "Filter", "Value")
		call.Name, call.Text = "ec2:DescribeInstances", summary(ids, filters)
		call.Answer = func(context.Context) wire.Reply { return a.describe(ids, filters) }
		if len(ids) == 1 {
			inst, _ := a.Cloud.InstanceByID(ids[0])
			call.Node = inst.Name
		}
	}
	a.Middleware.Serve(w, r, call)
}

func summary(ids []string, filters []wire.Filter) string {
	parts := slices.Clone(ids)
	for _, filter := range filters {
		parts = append(parts, filter.Name+"="+strings.Join(filter.Values, ","))
	}
	return strings.Join(parts, " ")
}

func (a API) describe(ids []string, filters []wire.Filter) wire.Reply {
	var instances []cloud.Instance
	if len(ids) == 0 {
		instances = a.Cloud.Instances()
	}
	for _, id := range ids {
		inst, ok := a.Cloud.InstanceByID(id)
		switch {
		case ok:
			instances = append(instances, inst)
		case wellFormedID.MatchString(id):
			return failure(wire.BadRequest(notFound, "The instance ID '%s' does not exist", id))
		default:
			return failure(wire.BadRequest("InvalidInstanceID.Malformed", "Invalid id: %q", id))
		}
	}
	for _, filter := range filters {
		values := filterValues(filter.Name)
		if values == nil {
			return failure(wire.BadRequest("InvalidParameterValue", "drainlab does not simulate the filter %q", filter.Name))
		}
		instances = slices.DeleteFunc(instances, func(inst cloud.Instance) bool {
			return !slices.ContainsFunc(values(inst), filter.Accepts)
		})
	}
	return description(instances)
}
