package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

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

// kwok times our control plane's start, and KWOK bringing the fleet's nodes and pods to Ready on it.
func (b *bench) kwok() (figure, error) {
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
	control, err := controlplane.Start(ctx, b.janitor.Scope, dir)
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
	err = fill(ctx, control.Access)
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

// fill creates the nodes, the Deployments and, once all pods are ready, the budgets. It returns when those count their pods.
func fill(ctx context.Context, access controlplane.Access) error {
	client, err := kubernetes.NewForConfig(access.Config())
	if err != nil {
		return err
	}
	deployments, budgets := client.AppsV1().Deployments(metav1.NamespaceDefault), client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceDefault)
	size := corev1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("110")}
	for _, stage := range []func(meta metav1.ObjectMeta, selector *metav1.LabelSelector) (done bool, err error){
		func(meta metav1.ObjectMeta, _ *metav1.LabelSelector) (bool, error) {
			meta.Labels = map[string]string{corev1.LabelHostname: meta.Name}
			_, err := client.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: meta, Status: corev1.NodeStatus{Capacity: size, Allocatable: size}}, metav1.CreateOptions{})
			return true, err
		},
		func(meta metav1.ObjectMeta, selector *metav1.LabelSelector) (bool, error) {
			pod := corev1.PodSpec{AutomountServiceAccountToken: new(false), Containers: []corev1.Container{{Name: "workload", Image: cluster.WorkloadImage}}}
			_, err := deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
				Replicas: new(int32(podsEach)), Selector: selector, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}, Spec: pod},
			}}, metav1.CreateOptions{})
			return true, err
		},
		func(meta metav1.ObjectMeta, _ *metav1.LabelSelector) (bool, error) {
			deployment, err := deployments.Get(ctx, meta.Name, metav1.GetOptions{})
			return deployment.Status.ReadyReplicas == podsEach, err
		},
		func(meta metav1.ObjectMeta, selector *metav1.LabelSelector) (bool, error) {
			spec := policyv1.PodDisruptionBudgetSpec{Selector: selector, MaxUnavailable: new(intstr.FromInt32(1))}
			_, err := budgets.Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
			return true, err
		},
		func(meta metav1.ObjectMeta, _ *metav1.LabelSelector) (bool, error) {
			budget, err := budgets.Get(ctx, meta.Name, metav1.GetOptions{})
			return budget.Status.CurrentHealthy == podsEach, err
		},
	} {
		var each errgroup.Group
		each.SetLimit(16)
		for i := range fleetSize {
			name := fmt.Sprint("app-", i)
			each.Go(func() error {
				return wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
					return stage(metav1.ObjectMeta{Name: name}, &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}})
				})
			})
		}
		if err := each.Wait(); err != nil {
			return err
		}
	}
	return nil
}
