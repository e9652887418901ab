// Package imds is the instance metadata service, versions 1 and 2, of every instance in the cloud model.
package imds

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/mocks/cloud"
	"github.com/drainlab/drainlab/mocks/internal/wire"
)

const (
	tokenPath   = "/latest/api/token"
	tokenHeader = "X-Aws-Ec2-Metadata-Token"
	ttlHeader   = "X-Aws-Ec2-Metadata-Token-Ttl-Seconds"
	maxTTL      = 21600
)

// Service is the metadata service.
type Service struct {
	Middleware wire.Middleware
	Cloud      *cloud.Cloud
}

// Serve answers a request for a path, such as /latest/meta-data/, as the node of that name would see it.
func (s Service) Serve(w http.ResponseWriter, r *http.Request, nodeName, path string) {
	path = strings.TrimSuffix(path, "/")
	inst, exists := s.Cloud.InstanceByNodeName(nodeName)
	call := wire.Call{Name: "imds:other", Node: inst.Name, Text: "token=no"}
	if r.Header.Get(tokenHeader) != "" {
		call.Text = "token=yes"
	}
	switch name, polled := polls[path]; {
	case polled:
		call.Name, call.Poll = name, exists
	case path == tokenPath:
		call.Name = "imds:token"
	default:
		call.Text += " path=" + path
	}
	noteNews := func(reply wire.Reply) wire.Reply {
		reply.Empty = call.Poll && isEmpty(reply)
		return reply
	}
	call.Refuse = func(effect string) wire.Reply { return noteNews(failure(wire.PlainStatus(effect))) }
	call.Answer = func(context.Context) wire.Reply {
		switch {
		case !exists:
			return failure(http.StatusNotFound)
		case path == tokenPath:
			return s.issueToken(r, inst)
		}
		return noteNews(s.read(r, inst, path))
	}
	s.Middleware.Serve(w, r, call)
}

func (s Service) issueToken(r *http.Request, inst cloud.Instance) wire.Reply {
	ttl, err := strconv.Atoi(r.Header.Get(ttlHeader))
	switch {
	case inst.Tokens == cloud.TokensUnsupported:
		return failure(http.StatusNotFound)
	case r.Method != http.MethodPut:
		return failure(http.StatusMethodNotAllowed)
	case r.Header.Get("X-Forwarded-For") != "":
		return failure(http.StatusForbidden)
	case err != nil || ttl < 1 || ttl > maxTTL:
		return failure(http.StatusBadRequest)
	}
	token, err := s.Cloud.IssueToken(inst.Name, time.Duration(ttl)*time.Second)
	if err != nil {
		return failure(http.StatusInternalServerError)
	}
	reply := text(token)
	reply.Header.Set(ttlHeader, strconv.Itoa(ttl))
	return reply
}

func (s Service) read(r *http.Request, inst cloud.Instance, path string) wire.Reply {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return failure(http.StatusMethodNotAllowed)
	}
	// Of several tokens only the first counts, as in Amazon's mock.
	token := r.Header.Get(tokenHeader)
	if inst.Tokens == cloud.TokensUnsupported || inst.Tokens == cloud.TokensOptional && token == "" {
		return s.item(inst, path)
	}
	life := s.Cloud.TokenLife(inst.Name, token)
	if life == 0 {
		return failure(http.StatusUnauthorized)
	}
	reply := s.item(inst, path)
	// The handler keeps no timer: it learns from this header when to renew.
	reply.Header.Set(ttlHeader, strconv.Itoa(int(math.Ceil(life.Seconds()))))
	return reply
}

func (s Service) item(inst cloud.Instance, path string) wire.Reply {
	var body string
	if signal := signals[path]; signal != nil {
		body = signal(func(kind string) cloud.Signals { return s.Cloud.Fetch(inst.Name, kind) })
	} else {
		body = fixedItem(inst, path)
	}
	if body == "" {
		return failure(http.StatusNotFound)
	}
	return text(body)
}

func text(body string) wire.Reply {
	return wire.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain"}}, Body: []byte(body)}
}

func failure(status int) wire.Reply {
	body := fmt.Appendf(nil, "<html><body><h1>%d - %s</h1></body></html>\n", status, http.StatusText(status))
	return wire.Reply{Status: status, Header: http.Header{"Content-Type": {"text/html"}}, Body: body}
}
