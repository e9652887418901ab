package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/controlplane"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
)

const (
	kwokModule   = "sigs.k8s.io/kwok@v0.8.0"
	kwokPatience = 15 * time.Minute
)

// kwokStages are KWOK's own quickest ways to Ready.
var kwokStages = []string{
	"node/fast/node-initialize.yaml", "node/heartbeat-with-lease/node-heartbeat-with-lease.yaml", "pod/fast/pod-ready.yaml",
}

// kwok times our control plane's start, and KWOK bringing the large fleet's nodes and pods to Ready on it.
func (b *bench) kwok() (figure, error) {
	s, err := scenario.Load(largeFleet)
	if err != nil {
		return figure{}, err
	}
	dir, err := b.janitor.TempDir("kwok-")
	if err != nil {
		return figure{}, err
	}
	program, args, err := buildKWOK(b.ctx)
	if err != nil {
		return figure{}, err
	}
	ctx, cancel := context.WithTimeout(b.ctx, kwokPatience)
	defer cancel()

	began := time.Now()
	control, err := controlplane.Start(ctx, b.janitor, dir)
	if err != nil {
		return figure{}, err
	}
	defer control.Stop()
	var log strings.Builder
	cmd := b.janitor.Command(program, append(args, "--kubeconfig", filepath.Join(dir, controlplane.KubeconfigFile))...)
	// With this home it finds none of the user's own settings or clusters.
	cmd.Env, cmd.Stderr = []string{"HOME=" + dir}, &log
	if err := cmd.Start(); err != nil {
		return figure{}, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // Its log says why.
		cancel()
		close(ended)
	}()
	err = fill(ctx, control.Access, s.NodeGroups[0].Count, int32(s.Workloads[0].Replicas))
	took := time.Since(began)
	_ = cmd.Process.Kill() // It fails only if the process has ended.
	<-ended
	if err != nil {
		return figure{}, fmt.Errorf("KWOK: %w\n%s", err, log.String()[max(log.Len()-2000, 0):])
	}
	return figure{took, "KWOK: ready in " + seconds(took)}, nil
}

// buildKWOK builds the program in its own module.
func buildKWOK(ctx context.Context) (program string, args []string, err error) {
	module, err := gobuild.Download(ctx, kwokModule)
	if err != nil {
		return "", nil, err
	}
	args = []string{"--manage-all-nodes", "--node-lease-duration-seconds=40", "--cidr=10.0.0.0/16"}
	for _, stage := range kwokStages {
		args = append(args, "--config", filepath.Join(module.Dir, "kustomize/stage", stage))
	}
	built, err := gobuild.Cached(ctx, "bench/"+filepath.Base(kwokModule), func(out string) error {
		_, err := gobuild.Go(ctx, module.Dir, nil, "build", "-o", filepath.Join(out, "kwok"), "./cmd/kwok")
		return err
	})
	return filepath.Join(built, "kwok"), args, err
}

// fill creates the nodes and then a Deployment, and waits until all its pods are ready.
func fill(ctx context.Context, access controlplane.Access, nodes int, pods int32) error {
	client, err := kubernetes.NewForConfig(access.Config())
	if err != nil {
		return err
	}
	size := corev1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("110")}
	var creates errgroup.Group
	creates.SetLimit(32)
	for i := range nodes {
		creates.Go(func() error {
			name := fmt.Sprint("node-", i)
			_, err := client.CoreV1().Nodes().Create(ctx, &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
				Status:     corev1.NodeStatus{Capacity: size, Allocatable: size},
			}, metav1.CreateOptions{})
			return err
		})
	}
	noNodes := creates.Wait()
	labels, deployments := map[string]string{"app": "web"}, client.AppsV1().Deployments(metav1.NamespaceDefault)
	_, err = deployments.Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{Replicas: &pods, Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{
				AutomountServiceAccountToken: new(false), Containers: []corev1.Container{{Name: "workload", Image: cluster.WorkloadImage}},
			},
		}},
	}, metav1.CreateOptions{})
	if err := errors.Join(noNodes, err); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		web, err := deployments.Get(ctx, "web", metav1.GetOptions{})
		return err == nil && web.Status.ReadyReplicas == pods, err
	})
}
