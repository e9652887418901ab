package kind

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest/protocol"
)

//go:embed scripts/prepare-host.sh
var prepareHostScript string

// hostsMade numbers the pod CIDRs. Pods are masqueraded, so no harm comes when the numbers wrap.
var hostsMade atomic.Uint32

// host is a container that plays one machine after another.
type host struct {
	node    nodes.Node
	ip      string
	podCIDR string
}

func (p *provider) newHosts(ctx context.Context, n int) ([]*host, error) {
	p.progress(fmt.Sprintf("preparing kind nodes: %d more", n))
	name, made, err := p.containers.create(ctx, n)
	if err != nil {
		return nil, err
	}
	hosts := make([]*host, len(made))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.engine.cores + 1)
	for i, node := range made {
		hosts[i] = &host{node: node, podCIDR: fmt.Sprintf("10.244.%d.0/24", uint8(hostsMade.Add(1)))}
		group.Go(func() error { return p.prepareHost(ctx, hosts[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare a kind node: %w", err), p.containers.delete(name))
	}
	return hosts, nil
}

func (p *provider) prepareHost(ctx context.Context, h *host) (err error) {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	if err := p.awaitBoot(ctx, h.node); err != nil {
		return err
	}
	if h.ip, _, err = h.node.IP(); err != nil {
		return explain(err)
	}
	if err := p.payload.install(ctx, h.node, p.callbacks.urlFor(h.node.String())); err != nil {
		return err
	}
	_, err = shell(ctx, h.node, nil, prepareHostScript, h.podCIDR, p.callbacks.dial)
	return err
}

// agent is the connection to a host's agent, which lives from a machine's boot to its halt.
type agent struct {
	client *rpc.Client
	// ended closes when the agent has exited, and err says how.
	ended chan struct{}
	err   error
}

// startAgent runs the agent, with calls on its standard input and replies on its standard output.
func (h *host) startAgent() (*agent, error) {
	// With any other reader, exec would wait for our next call before noticing that the agent has died.
	stdin, calls, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout := io.Pipe()
	a := &agent{client: rpc.NewClient(protocol.Pipes{Reader: replies, WriteCloser: calls}), ended: make(chan struct{})}
	go func() {
		defer close(a.ended)
		defer stdin.Close()
		defer stdout.Close()
		var stderr bytes.Buffer
		if err := h.node.Command(agentPath).SetStdin(stdin).SetStdout(stdout).SetStderr(&stderr).Run(); err != nil {
			a.err = fmt.Errorf("the agent in %s ended: %s", h.node, lastLines(stderr.Bytes()))
		}
	}()
	return a, nil
}

// call runs one of the methods that package protocol names. Reply may be nil.
func (a *agent) call(ctx context.Context, method string, args, reply any) error {
	call := a.client.Go(method, args, reply, nil)
	select {
	case <-call.Done:
		return call.Error
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// halt kills the machine and ends the agent.
func (a *agent) halt() error {
	ctx, cancel := context.WithTimeout(context.Background(), haltTimeout)
	defer cancel()
	return errors.Join(a.call(ctx, protocol.Halt, protocol.Nothing{}, nil), a.client.Close())
}
