package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/internal/plumbing/ociimage"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/testbin"
)

const nodeImageEnv = "DRAINLAB_NODE_IMAGE"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needEngine(t testing.TB) {
	if os.Getenv(nodeImageEnv) == "" {
		t.Skip("needs a container engine and " + nodeImageEnv)
	}
}

// newProvider makes a provider whose handler is testdata/handler.
func newProvider(t testing.TB) *provider {
	needEngine(t)
	janitor, err := proc.Start(testbin.Path(t))
	must(t, err)
	t.Cleanup(func() { must(t, janitor.Close()) })
	p, err := New(t.Context(), Config{
		Janitor: janitor, NodeImage: os.Getenv(nodeImageEnv), HandlerImage: handlerImage(t),
		Progress: func(text string) { t.Log(text) },
	})
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p.(*provider)
}

func handlerImage(t testing.TB) v1.Image {
	path := filepath.Join(t.TempDir(), "handler")
	_, err := gobuild.Go(t.Context(), ".", []string{"GOOS=linux"}, "build", "-ldflags=-s -w", "-o", path, "./testdata/handler")
	must(t, err)
	program, err := os.ReadFile(path)
	must(t, err)
	image, err := ociimage.Of(program, v1.Config{Entrypoint: []string{"/handler"}})
	must(t, err)
	return image
}

// diary is a reporter that keeps each pod's events and log lines in one list.
type diary struct {
	mu    sync.Mutex
	heard map[types.UID][]string
}

func (d *diary) Process(pod types.UID, what cluster.ProcessEvent) { d.HandlerLog(pod, string(what)) }

func (d *diary) HandlerLog(pod types.UID, line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.heard == nil {
		d.heard = map[types.UID][]string{}
	}
	d.heard[pod] = append(d.heard[pod], line)
}

func (d *diary) of(pod types.UID) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.heard[pod])
}

// world is one run's cluster, with a test's conveniences.
type world struct {
	*runCluster
	diary
	t      testing.TB
	client kubernetes.Interface
}

func open(t testing.TB, p *provider, nodes int) *world {
	w := &world{t: t}
	opened, err := p.Open(t.Context(), cluster.Needs{HandlerEnv: render.ClusterEnv, Nodes: nodes, Reporter: &w.diary})
	must(t, err)
	w.runCluster = opened.(*runCluster)
	t.Cleanup(func() { must(t, w.Close()) })
	w.client, err = kubernetes.NewForConfig(w.Config())
	must(t, err)
	return w
}

// eventually waits until the check returns nil.
func (w *world) eventually(check func() error) {
	w.t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(w.t.Context(), 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		select {
		case err := <-w.Failed():
			return false, err
		default:
			last = check()
			return last == nil, nil
		}
	})
	must(w.t, errors.Join(err, last))
}

func (w *world) awaitHeard(pod *corev1.Pod, want ...string) {
	w.t.Helper()
	w.eventually(func() error {
		if got := w.of(pod.UID); !slices.Equal(got, want) {
			return fmt.Errorf("pod %s reported %q, want %q", pod.Name, got, want)
		}
		return nil
	})
}

func instance(name string) cluster.Node {
	return cluster.Node{Name: name, ProviderID: "aws:///us-east-1a/i-" + name, Uptime: time.Hour, Capacity: corev1.ResourceList{
		"cpu": resource.MustParse("512"), "memory": resource.MustParse("4Ti"), "pods": resource.MustParse("29"),
	}}
}

// start boots the node and returns it once it is Ready.
func (w *world) start(spec cluster.Node) (node *corev1.Node) {
	w.t.Helper()
	must(w.t, w.StartNode(w.t.Context(), spec))
	w.eventually(func() (err error) {
		if node, err = w.client.CoreV1().Nodes().Get(w.t.Context(), spec.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			return fmt.Errorf("node %s is not Ready: %v", spec.Name, node.Status.Conditions)
		}
		return nil
	})
	return node
}

func workloadPod(name, node, shutdown string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{
			Name: "main", Image: cluster.WorkloadImage, ImagePullPolicy: corev1.PullNever,
			Env: []corev1.EnvVar{
				{Name: cluster.ShutdownEnv, Value: shutdown},
				{Name: cluster.PodUIDEnv, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}},
			},
		}}},
	}
}

func handlerPod(name, node string, env ...corev1.EnvVar) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"},
		Spec: corev1.PodSpec{
			NodeName: node,
			Volumes:  []corev1.Volume{{Name: "uptime", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: cluster.UptimeFile}}}},
			Containers: []corev1.Container{{
				Name: "main", Image: cluster.HandlerImage, ImagePullPolicy: corev1.PullNever,
				Env:          append(env, corev1.EnvVar{Name: "PROMETHEUS_SERVER_PORT", Value: "9100"}),
				VolumeMounts: []corev1.VolumeMount{{Name: "uptime", MountPath: "/uptime", ReadOnly: true}},
			}},
		},
	}
}

func (w *world) create(pod *corev1.Pod) *corev1.Pod {
	w.t.Helper()
	pod, err := w.client.CoreV1().Pods(pod.Namespace).Create(w.t.Context(), pod, metav1.CreateOptions{})
	must(w.t, err)
	return pod
}

// awaitPod returns the pod once the condition holds.
func (w *world) awaitPod(pod *corev1.Pod, holds func(*corev1.Pod) bool) (latest *corev1.Pod) {
	w.t.Helper()
	w.eventually(func() (err error) {
		if latest, err = w.client.CoreV1().Pods(pod.Namespace).Get(w.t.Context(), pod.Name, metav1.GetOptions{}); err == nil && !holds(latest) {
			return fmt.Errorf("pod %s is still %+v", pod.Name, latest.Status)
		}
		return err
	})
	return latest
}

func running(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }

// uptime reads the uptime file as a handler pod sees it.
func (w *world) uptime(pod *corev1.Pod) (seconds float64) {
	w.t.Helper()
	w.eventually(func() error {
		page, err := w.Metrics(w.t.Context(), w.awaitPod(pod, running))
		if err == nil {
			_, err = fmt.Sscan(string(page), &seconds)
		}
		return err
	})
	return seconds
}

// on runs a script on one of the run's hosts.
func (w *world) on(h *host, script string) string {
	w.t.Helper()
	out, err := shell(w.t.Context(), h.node, nil, script)
	must(w.t, err)
	return string(out)
}
