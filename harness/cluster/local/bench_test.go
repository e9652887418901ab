package local_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/harness/cluster"
	"github.com/drainlab/drainlab/internal/testbin"
)

// meter reports the CPU time of this process and of the control planes that have ended since it began.
func meter(b *testing.B) (report func()) {
	cpu := func(who int) float64 {
		var usage syscall.Rusage
		check(syscall.Getrusage(who, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	own, children := cpu(syscall.RUSAGE_SELF), cpu(syscall.RUSAGE_CHILDREN)
	return func() {
		b.ReportMetric((cpu(syscall.RUSAGE_SELF)-own)/float64(b.N), "own-cpu-s/op")
		b.ReportMetric((cpu(syscall.RUSAGE_CHILDREN)-children)/float64(b.N), "plane-cpu-s/op")
	}
}

func BenchmarkOpen(b *testing.B) {
	provider := newProvider(b, testbin.Path(b))
	defer meter(b)()
	for b.Loop() {
		check(must(provider.Open(b.Context(), cluster.Needs{})).Close())
	}
}

type deaf struct{}

func (deaf) Process(types.UID, cluster.ProcessEvent) {}
func (deaf) HandlerLog(types.UID, string)            {}

// BenchmarkLarge brings 1,000 nodes and a Deployment of 10,000 pods to Ready, through the real scheduler.
func BenchmarkLarge(b *testing.B) {
	const nodes, pods = 1000, 10_000
	ctx, provider := b.Context(), newProvider(b, testbin.Path(b))
	defer meter(b)()
	for b.Loop() {
		c := must(provider.Open(ctx, cluster.Needs{Nodes: nodes, Reporter: deaf{}}))
		var boots errgroup.Group
		boots.SetLimit(16)
		for i := range nodes {
			boots.Go(func() error { return c.StartNode(ctx, machine(fmt.Sprint("node-", i))) })
		}
		check(boots.Wait())

		config, labels := c.Config(), map[string]string{"app": "web"}
		config.ContentType = runtime.ContentTypeProtobuf
		deployments := must(kubernetes.NewForConfig(config)).AppsV1().Deployments(metav1.NamespaceDefault)
		must(deployments.Create(ctx, &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec: appsv1.DeploymentSpec{
				Replicas: new(int32(pods)),
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: workload("", "0s").Spec},
			},
		}, metav1.CreateOptions{}))
		for must(deployments.Get(ctx, "web", metav1.GetOptions{})).Status.ReadyReplicas < pods {
			time.Sleep(100 * time.Millisecond)
		}
		check(c.Close())
	}
}
