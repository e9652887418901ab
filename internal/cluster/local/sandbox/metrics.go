package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
)

// reservePort finds a free port and keeps it free until the handler binds it. Closing a connection leaves
// the port in TIME_WAIT, where the kernel offers it to nobody but still lets a server ask for it by number.
func reservePort() (string, error) {
	listener, err := net.Listen("tcp", IP+":0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return "", err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), server.Close()
}

var metricsClient = http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Metrics fetches the process's metrics page.
func (p *Process) Metrics(ctx context.Context) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s:%s/metrics", IP, p.metricsPort), nil)
	if err != nil {
		return nil, err
	}
	reply, err := metricsClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the metrics page answers %s", reply.Status)
	}
	return io.ReadAll(reply.Body)
}
