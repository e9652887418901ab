// Package protocol is what drainlab and the programs on kind's nodes agree on.
package protocol

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"
)

// The agent's methods, for net/rpc.
const (
	Boot     = "Machine.Boot"
	ShutDown = "Machine.ShutDown"
	Halt     = "Machine.Halt"
	Kill     = "Machine.Kill"
	Metrics  = "Machine.Metrics"
)

// ReportEnv holds, in the workload's image, the address below which it posts to POD/EVENT.
const ReportEnv = "DRAINLAB_REPORT_URL"

// BootRequest describes the machine to boot.
type BootRequest struct {
	// Fresh wipes the disk first.
	Fresh bool
	// Files are the kubelet's, by path.
	Files      map[string][]byte
	UptimeFile string
	Uptime     time.Duration
	// ReportURL is the address below which the agent posts to POD/log.
	ReportURL string
}

// Nothing stands for an argument or a reply that a method does not need.
type Nothing struct{}

// Pipes joins two pipes into a connection.
type Pipes struct {
	io.Reader
	io.WriteCloser
}

// Client ignores the proxy that kind passes on from the user's environment.
var Client = &http.Client{Transport: &http.Transport{}}

// Post returns once drainlab has taken the report.
func Post(url string, body []byte) error {
	response, err := Client.Post(url, "text/plain", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
