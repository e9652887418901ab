// Package sandbox runs the handler's pods as plain processes. Each sees only its pod's environment, and
// finds its pod's volumes under a folder of its own.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// ErrNotYet marks a start that failed for want of something from the API server, such as a Secret.
// A kubelet tries such a start again.
var ErrNotYet = errors.New("cannot start yet")

// Runner starts the processes of one cluster.
type Runner struct {
	Scope proc.Scope
	// Program is what a pod runs, unless its image is cluster.EarlierImage. Both read their token relative to their working folder.
	Program, Earlier string
	Env              cluster.HandlerEnv
	// Dir holds the pods' folders.
	Dir    string
	Client kubernetes.Interface
}

// Start runs the pod's first container on a node that booted at the given time. Log gets its output, a
// line at a time.
func (r Runner) Start(ctx context.Context, pod *corev1.Pod, booted time.Time, log func(line string)) (*Process, error) {
	dir, err := os.MkdirTemp(r.Dir, "pod-")
	if err != nil {
		return nil, err
	}
	b := box{client: r.Client, pod: pod, container: &pod.Spec.Containers[0], booted: booted, dir: dir}
	process, err := r.startIn(ctx, b, log)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return process, nil
}

// box is one start of one container.
type box struct {
	client    kubernetes.Interface
	pod       *corev1.Pod
	container *corev1.Container
	booted    time.Time
	dir       string
}

func (r Runner) startIn(ctx context.Context, b box, log func(string)) (*Process, error) {
	env, err := b.environment(ctx)
	if err != nil {
		return nil, err
	}
	if err := guard(b.container, env, r.Env); err != nil {
		return nil, err
	}
	if err := b.mountVolumes(ctx); err != nil {
		return nil, err
	}
	for _, name := range r.Env.Paths {
		if env[name] == "" {
			continue
		}
		if env[name], err = under(b.dir, env[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	// A port that cannot be bound keeps old releases from listening when their metrics are off.
	if env[r.Env.MetricsPort] != "-1" {
		if env[r.Env.MetricsPort], err = reservePort(); err != nil {
			return nil, err
		}
	}
	env["HOME"] = b.dir

	program := r.Program
	if b.container.Image == cluster.EarlierImage {
		program = r.Earlier
	}
	program, err = filepath.Abs(program)
	if err != nil {
		return nil, err
	}
	cmd := r.Scope.Command(program)
	cmd.Dir = b.dir
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return run(cmd, env[r.Env.MetricsPort], log)
}

// under maps a path in the container to its place below dir.
func under(dir, path string) (string, error) {
	if !filepath.IsLocal("./" + path) {
		return "", fmt.Errorf("the path %q leaves the pod's folder", path)
	}
	return filepath.Join(dir, path), nil
}

func notYet(err error) error { return fmt.Errorf("%w: %w", ErrNotYet, err) }
