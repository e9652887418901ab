package kind

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/selfsign"
)

// The scripts that print an address at which a container may reach this machine.
const (
	gatewayScript = `ip -4 route show default | awk '{ print $3; exit }'`
	// For engines that run in a virtual machine, such as Docker Desktop.
	hostAliasScript = `{ getent ahostsv4 host.docker.internal || getent ahostsv4 host.containers.internal; } | awk 'NR == 1 { print $1 }'`
)

// callbacks serves what the containers send to this machine: workloads' reports, the handler's log, and the API
// servers' admission reviews. Other local users can connect to it, so every path begins with a secret.
type callbacks struct {
	secret string
	server *http.Server

	opening sync.Mutex
	// These are set once open has succeeded.
	listen, dial string
	url          string
	webhook      *registrationv1.MutatingWebhookConfiguration

	mu sync.Mutex
	// reporters holds, by host, the reporter of the run that has it.
	reporters map[string]cluster.Reporter
}

func newCallbacks() *callbacks {
	c := &callbacks{secret: "/" + rand.Text(), reporters: map[string]cluster.Reporter{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+c.secret, func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST "+c.secret+"/pin", pinNode)
	mux.HandleFunc("POST "+c.secret+"/{host}/{pod}/{what}", c.report)
	c.server = &http.Server{Handler: mux, ErrorLog: log.New(io.Discard, "", 0)}
	return c
}

// open starts listening, the first time, at an address that the container proves it can reach.
func (c *callbacks) open(ctx context.Context, node nodes.Node) error {
	c.opening.Lock()
	defer c.opening.Unlock()
	if c.webhook != nil {
		return nil
	}
	viaGateway := c.openAt(ctx, node, "", gatewayScript)
	if viaGateway == nil {
		return nil
	}
	if viaAlias := c.openAt(ctx, node, "127.0.0.1", hostAliasScript); viaAlias != nil {
		return fmt.Errorf("kind's containers cannot reach this machine; is there a firewall, or a remote or rootless engine? "+
			"By the network's gateway: %w. By the engine's host alias: %w", viaGateway, viaAlias)
	}
	return nil
}

// openAt tries the address that the script prints. It listens on that too, unless listen is given.
func (c *callbacks) openAt(ctx context.Context, node nodes.Node, listen, script string) error {
	out, err := shell(ctx, node, nil, script)
	dial := strings.TrimSpace(string(out))
	if err != nil || net.ParseIP(dial) == nil {
		return errors.Join(errors.New("it has no address"), err)
	}
	if listen == "" {
		listen = dial
	}
	plain, err := net.Listen("tcp", net.JoinHostPort(listen, "0"))
	if err != nil {
		return err
	}
	url := "http://" + c.serve(plain, dial)
	if _, err := shell(ctx, node, nil, `curl --silent --show-error --fail --max-time 10 "$1"`, url); err != nil {
		return errors.Join(err, plain.Close())
	}
	pair, certificate, err := selfsign.Certificate(dial)
	if err != nil {
		return err
	}
	secure, err := tls.Listen("tcp", net.JoinHostPort(listen, "0"), &tls.Config{Certificates: []tls.Certificate{pair}})
	if err != nil {
		return err
	}
	c.listen, c.dial, c.url = listen, dial, url
	c.webhook = pinWebhook("https://"+c.serve(secure, dial)+"/pin", certificate)
	return nil
}

// serve returns the listener's address and path as containers see them.
func (c *callbacks) serve(listener net.Listener, dial string) string {
	go func() { _ = c.server.Serve(listener) }() // It ends with the listener or the server.
	return fmt.Sprintf("%s:%d%s", dial, listener.Addr().(*net.TCPAddr).Port, c.secret)
}

// urlFor is where a host posts to POD/log and POD/EVENT.
func (c *callbacks) urlFor(host string) string { return c.url + "/" + host }

// route sends a host's reports to the reporter, or with nil to nobody.
func (c *callbacks) route(host string, reporter cluster.Reporter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reporters[host] = reporter
}

func (c *callbacks) report(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	reporter := c.reporters[r.PathValue("host")]
	c.mu.Unlock()
	if reporter == nil {
		return
	}
	pod := types.UID(r.PathValue("pod"))
	switch what := cluster.ProcessEvent(r.PathValue("what")); what {
	case cluster.Started, cluster.Sigterm, cluster.Finished, cluster.Exited:
		reporter.Process(pod, what)
	case "log":
		text, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		for line := range strings.Lines(string(text)) {
			reporter.HandlerLog(pod, strings.TrimSuffix(line, "\n"))
		}
	default:
		http.NotFound(w, r)
	}
}

func (c *callbacks) close() error { return c.server.Close() }
