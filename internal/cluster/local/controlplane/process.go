// Package controlplane starts a control plane as a child process.
package controlplane

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/internal/plumbing/logtail"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/timeskip"
)

// Child is the child name under which a drainlab executable runs the control plane.
const Child = "controlplane"

// KubeconfigFile, in the control plane's folder, holds the same as Access.
const KubeconfigFile = "kubeconfig"

// The extras: parts of a control plane that start only when asked for.
const (
	Services = "services"
	Volumes  = "volumes"
)

// startLimit is far more than a start takes on a busy machine.
const startLimit = 2 * time.Minute

// Access is an administrator's way in. The child writes it to standard output once it is ready.
type Access struct {
	Host  string `json:"host"`
	CA    []byte `json:"ca"`
	Token string `json:"token"`
}

// Config is for clients of the built-in APIs, with no rate limit.
func (a Access) Config() *rest.Config {
	return &rest.Config{
		Host:               a.Host,
		BearerToken:        a.Token,
		TLSClientConfig:    rest.TLSClientConfig{CAData: a.CA},
		ContentConfig:      rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		QPS:                -1,
		DisableCompression: true,
		WarningHandler:     rest.NoWarnings{},
	}
}

// Process is a running control plane.
type Process struct {
	Access Access

	cmd *exec.Cmd
	// seeds and answers are the child's standard input and output.
	seeds   *gob.Encoder
	answers *json.Decoder
	log     logtail.Tail
	ended   chan struct{}
}

// Start returns once the controllers and the scheduler act. The control plane keeps its files in dir.
func Start(ctx context.Context, scope proc.Scope, dir string, extras ...string) (*Process, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	p := &Process{cmd: scope.Child(Child, append([]string{dir}, extras...)...), ended: make(chan struct{})}
	p.cmd.Stderr = &p.log
	stdin, noStdin := p.cmd.StdinPipe()
	stdout, noStdout := p.cmd.StdoutPipe()
	p.seeds, p.answers = gob.NewEncoder(stdin), json.NewDecoder(stdout)
	err := errors.Join(noStdin, noStdout)
	var wait func() error
	if err == nil {
		wait, err = timeskip.Start(p.cmd, timeskip.ControlPlane)
	}
	if err != nil {
		return nil, fmt.Errorf("start the control plane: %w", err)
	}
	ready := make(chan struct{})
	go func() {
		defer close(p.ended)
		if p.answers.Decode(&p.Access) == nil {
			close(ready)
		}
		_ = wait() // Err tells how it ended.
	}()
	select {
	case <-ready:
		return p, nil
	case <-p.ended:
		return nil, p.Err()
	case <-ctx.Done():
		p.Stop()
		return nil, fmt.Errorf("the control plane is not ready: %w%s", context.Cause(ctx), p.log.Quote())
	}
}

// Ended is closed once the process is gone.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Err says how the process ended, with the end of its log. Call it only after Ended.
func (p *Process) Err() error {
	return fmt.Errorf("the control plane died (%s)%s", p.cmd.ProcessState, p.log.Quote())
}

// Stop kills the process, which holds nothing worth saving, and returns once it is gone.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // It fails only if the process has ended.
	<-p.ended
}

// Seed holds objects to write straight to etcd. The child reads it from standard input.
type Seed struct{ Pods, ReplicaSets, Deployments []Stored }

// Stored is an object as the API server keeps it.
type Stored struct {
	Namespace, Name string
	Value           []byte
}

// Seed returns once the controllers know of every object. Calls must not overlap, and none may follow a failure.
func (p *Process) Seed(ctx context.Context, seed Seed) error {
	answered := make(chan error, 1)
	go func() {
		err := p.seeds.Encode(seed)
		if err == nil {
			err = p.answers.Decode(&struct{}{})
		}
		answered <- err
	}()
	select {
	case err := <-answered:
		if err != nil {
			return fmt.Errorf("the control plane did not answer: %w", err)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
