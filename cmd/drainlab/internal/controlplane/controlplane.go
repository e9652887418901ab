// Package controlplane runs etcd, the API server, the controller manager and the scheduler in one process.
//
// Every run gets a new one, so whatever a run cannot notice is left out to make starting cheap. No
// timer that decides what the cluster does, or when, is changed.
package controlplane

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// Run is the child process. It keeps its files in the folder args[0], adds the extras that follow, writes a host.Access to standard
// output once it is ready, and then serves, and takes seeds from standard input, until it is killed.
func Run(args []string) error {
	if len(args) == 0 {
		return errors.New("want a folder")
	}
	addExtras(args[1:])
	// Relative names keep etcd's socket under the limit on a socket's path, wherever the folder is.
	if err := os.Chdir(args[0]); err != nil {
		return err
	}
	// The end of the log has to explain a death, so it holds only errors.
	klog.SetSlogLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	seeds, answers := &seeder{}, json.NewEncoder(os.Stdout)
	access, err := start(ctx, seeds, fail)
	if err == nil {
		err = answers.Encode(access)
	}
	if err != nil {
		fail(err)
	} else {
		go func() { fail(seeds.serve(ctx, gob.NewDecoder(os.Stdin), answers)) }()
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// start returns once every part acts. A part that stops later calls fail.
func start(ctx context.Context, seeds *seeder, fail func(error)) (host.Access, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return host.Access{}, err
	}
	access, err := writeCredentials(listener.Addr())
	if err != nil {
		return access, fmt.Errorf("credentials: %w", err)
	}
	if seeds.etcd, err = startEtcd(ctx, fail); err != nil {
		return access, fmt.Errorf("etcd: %w", err)
	}
	if err := startAPIServer(ctx, listener, access, fail); err != nil {
		return access, fmt.Errorf("API server: %w", err)
	}
	if err := bootstrap(ctx, access.Config()); err != nil {
		return access, fmt.Errorf("bootstrap: %w", err)
	}
	var parts errgroup.Group
	parts.Go(func() error { return awaitHealth(ctx, access, readyPath) })
	parts.Go(func() error { return startControllers(ctx, access.Config(), seeds, fail) })
	parts.Go(func() error { return startScheduler(ctx, access.Config()) })
	return access, parts.Wait()
}

// until waits for done. Kubernetes' own waits look every 100 ms or every second, which would add up to
// most of a start.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/staging/src/k8s.io/client-go/tools/cache/shared_informer.go#L337
func until(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return done(), nil
	})
}
