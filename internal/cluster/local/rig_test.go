package local_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local"
	"github.com/drainlab/drainlab/internal/nth/render"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/testbin"
)

// patience is how long a test waits for something that should come in a few seconds.
const patience = time.Minute

// rig is a cluster, with all that it has reported and every version of its pods.
type rig struct {
	cluster.Cluster
	client kubernetes.Interface
	pods   typedcorev1.PodInterface

	mu       sync.Mutex
	reports  map[types.UID][]report
	versions map[types.UID][]*corev1.Pod
	gone     map[types.UID]time.Time
}

// report is a process event or a line of the handler's log.
type report struct {
	what string
	at   time.Time
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// check is for set-up steps. Its panic names the step's line.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newProvider(t testing.TB, self string) cluster.Provider {
	janitor := must(proc.Start(self))
	t.Cleanup(func() { check(janitor.Close()) })
	return local.New(local.Config{Scope: janitor.Scope, HandlerProgram: must(os.Executable())})
}

func newRig(t testing.TB) *rig { return openRig(t, newProvider(t, testbin.Path(t))) }

func openRig(t testing.TB, provider cluster.Provider) *rig {
	r := &rig{reports: map[types.UID][]report{}, versions: map[types.UID][]*corev1.Pod{}, gone: map[types.UID]time.Time{}}
	r.Cluster = must(provider.Open(t.Context(), cluster.Needs{HandlerEnv: render.ClusterEnv, Reporter: r}))
	t.Cleanup(func() { check(r.Close()) })
	r.client = must(kubernetes.NewForConfig(r.Config()))
	r.pods = r.client.CoreV1().Pods(metav1.NamespaceDefault)

	informer := informers.NewSharedInformerFactory(r.client, 0).Core().V1().Pods().Informer()
	saw := func(object any, gone bool) {
		pod := object.(*corev1.Pod)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.versions[pod.UID] = append(r.versions[pod.UID], pod)
		if gone {
			r.gone[pod.UID] = time.Now()
		}
	}
	must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { saw(pod, false) },
		UpdateFunc: func(_, pod any) { saw(pod, false) },
		DeleteFunc: func(pod any) { saw(pod, true) },
	}))
	go informer.RunWithContext(t.Context())
	eventually(t, "the watch has begun", informer.HasSynced)
	return r
}

func (r *rig) Process(pod types.UID, what cluster.ProcessEvent) { r.HandlerLog(pod, string(what)) }

func (r *rig) HandlerLog(pod types.UID, line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reports[pod] = append(r.reports[pod], report{line, time.Now()})
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		return holds(), nil
	})
	if err != nil {
		t.Fatalf("it never happened that %s", what)
	}
}

// together runs the cases as subtests at once. They mostly wait, so they ignore the limit of t.Parallel.
func together(t *testing.T, cases map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, run := range cases {
		all.Go(func() { t.Run(name, run) })
	}
	all.Wait()
}

func (r *rig) reported(pod *corev1.Pod) []report {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.reports[pod.UID])
}

// story is what was reported of the pod, in one line.
func (r *rig) story(pod *corev1.Pod) string {
	var words []string
	for _, report := range r.reported(pod) {
		words = append(words, report.what)
	}
	return strings.Join(words, " ")
}

func (r *rig) wantStory(t *testing.T, pod *corev1.Pod, want string) {
	t.Helper()
	if got := r.story(pod); got != want {
		t.Errorf("pod %s reported %q, want %q", pod.Name, got, want)
	}
}

// awaitReport returns the first report of the pod that begins with prefix.
func (r *rig) awaitReport(t *testing.T, pod *corev1.Pod, prefix string) (found report) {
	t.Helper()
	eventually(t, fmt.Sprintf("pod %s reported %q", pod.Name, prefix), func() bool {
		return slices.ContainsFunc(r.reported(pod), func(next report) bool {
			found = next
			return strings.HasPrefix(next.what, prefix)
		})
	})
	return found
}

// await returns the first version of the pod of which the condition holds.
func (r *rig) await(t testing.TB, pod *corev1.Pod, what string, holds func(*corev1.Pod) bool) (found *corev1.Pod) {
	t.Helper()
	eventually(t, fmt.Sprintf("pod %s %s", pod.Name, what), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.ContainsFunc(r.versions[pod.UID], func(next *corev1.Pod) bool {
			found = next
			return holds(next)
		})
	})
	return found
}

// awaitGone returns the pod's last version, and when it went.
func (r *rig) awaitGone(t *testing.T, pod *corev1.Pod) (last *corev1.Pod, at time.Time) {
	t.Helper()
	r.await(t, pod, "is gone", func(*corev1.Pod) bool {
		last, at = r.versions[pod.UID][len(r.versions[pod.UID])-1], r.gone[pod.UID]
		return !at.IsZero()
	})
	return last, at
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func container(pod *corev1.Pod) corev1.ContainerStatus {
	if len(pod.Status.ContainerStatuses) == 0 {
		return corev1.ContainerStatus{}
	}
	return pod.Status.ContainerStatuses[0]
}

func waitingFor(reason string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		waiting := container(pod).State.Waiting
		return waiting != nil && waiting.Reason == reason
	}
}

func wantEnd(t *testing.T, pod *corev1.Pod, phase corev1.PodPhase, code int32) {
	t.Helper()
	if exit := container(pod).State.Terminated; pod.Status.Phase != phase || exit == nil || exit.ExitCode != code || isReady(pod) {
		t.Errorf("pod %s ended with %+v, want phase %s and exit code %d", pod.Name, pod.Status, phase, code)
	}
}

func machine(name string) cluster.Node {
	return cluster.Node{Name: name, ProviderID: "aws:///us-east-1a/" + name, Capacity: corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("2"),
		corev1.ResourceMemory: resource.MustParse("8Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}}
}

func (r *rig) node(t *testing.T, name string) *corev1.Node {
	return must(r.client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{}))
}

func nodeIsReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// workload is a pod that exits this long after SIGTERM.
func workload(node, shutdown string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-"},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{
			Name: "main", Image: cluster.WorkloadImage, Env: []corev1.EnvVar{{Name: cluster.ShutdownEnv, Value: shutdown}},
		}}},
	}
}

func (r *rig) create(t testing.TB, pod *corev1.Pod) *corev1.Pod {
	return must(r.pods.Create(t.Context(), pod, metav1.CreateOptions{}))
}

// run creates the pod and returns it once it is ready.
func (r *rig) run(t *testing.T, pod *corev1.Pod) *corev1.Pod {
	t.Helper()
	return r.await(t, r.create(t, pod), "is ready", isReady)
}

// remove deletes the pod with that grace period, and returns the moment before.
func (r *rig) remove(t *testing.T, pod *corev1.Pod, grace int64) time.Time {
	before := time.Now()
	if err := r.pods.Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(grace)); !apierrors.IsNotFound(err) {
		check(err)
	}
	return before
}

func (r *rig) awaitFailure(t *testing.T) error {
	t.Helper()
	select {
	case err := <-r.Failed():
		return err
	case <-time.After(patience):
		t.Fatal("the cluster never failed")
		return nil
	}
}

// wantHealthy checks at the end of the test that the cluster has not failed.
func (r *rig) wantHealthy(t *testing.T) {
	t.Cleanup(func() {
		select {
		case err := <-r.Failed():
			t.Errorf("the cluster failed: %v", err)
		default:
		}
	})
}
