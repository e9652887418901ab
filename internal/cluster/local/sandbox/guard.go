package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/internal/cluster"
)

// guard refuses a container that could reach anything but this machine. Rendering the chart already sees
// to that, but left to its defaults the handler calls the real metadata service and the real AWS.
func guard(container *corev1.Container, env map[string]string, names cluster.HandlerEnv) error {
	if len(container.Command) > 0 || len(container.Args) > 0 {
		return errors.New("the handler may have no command and no arguments")
	}
	for _, name := range names.URLs {
		u, err := url.Parse(env[name])
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || !isLoopback(u.Hostname()) {
			return fmt.Errorf("%s is %q, which is not a loopback URL", name, env[name])
		}
	}
	if host := env[names.APIServerHost]; !isLoopback(host) {
		return fmt.Errorf("%s is %q, which is not a loopback address", names.APIServerHost, host)
	}
	return nil
}

// isLoopback takes only addresses, since a name could resolve to anything.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
