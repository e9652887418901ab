package kind

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drainlab/drainlab/internal/cluster"
)

// TestKind's parts share a provider, so each but the first also runs on what another left behind.
func TestKind(t *testing.T) {
	p := newProvider(t)
	t.Run("nodeIsItsInstanceType", func(t *testing.T) { nodeIsItsInstanceType(t, p) })
	t.Run("repeatedStatusWritesNothing", func(t *testing.T) { repeatedStatusWritesNothing(t, p) })
	t.Run("evictionSendsRealSignals", func(t *testing.T) { evictionSendsRealSignals(t, p) })
	t.Run("deathAndALaterNode", func(t *testing.T) { deathAndALaterNode(t, p) })
	t.Run("reboot", func(t *testing.T) { reboot(t, p) })
	t.Run("gracefulShutdown", func(t *testing.T) { gracefulShutdown(t, p) })
	t.Run("handlerLogsAndKill", func(t *testing.T) { handlerLogsAndKill(t, p) })
	t.Run("resetLeavesNothing", func(t *testing.T) { resetLeavesNothing(t, p) })
	t.Run("changedPlaneIsReplaced", func(t *testing.T) { changedPlaneIsReplaced(t, p) })
	t.Run("deadSchedulerFailsTheRun", func(t *testing.T) { deadSchedulerFailsTheRun(t, p) })
	t.Run("tooLarge", func(t *testing.T) { tooLarge(t, p) })
}

func nodeIsItsInstanceType(t *testing.T, p *provider) {
	w := open(t, p, 1)
	nodes, err := w.client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	must(t, err)
	if len(nodes.Items) > 0 {
		t.Fatalf("a new cluster has node %s", nodes.Items[0].Name)
	}
	spec := instance("ip-10-0-0-1.ec2.internal")
	spec.Capacity["nvidia.com/gpu"] = resource.MustParse("4")
	spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	spec.Labels = map[string]string{
		corev1.LabelArchStable: map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH],
		corev1.LabelOSStable:   "linux", corev1.LabelHostname: "ip-10-0-0-1", "node-role.kubernetes.io/spot": "",
	}
	node := w.start(spec)
	if !labels.SelectorFromValidatedSet(spec.Labels).Matches(labels.Set(node.Labels)) || !equality.Semantic.DeepEqual(node.Status.Allocatable, spec.Capacity) ||
		node.Spec.ProviderID != spec.ProviderID || !slices.Contains(node.Spec.Taints, spec.Taints[0]) {
		t.Errorf("got %+v\nwant %+v", node, spec)
	}

	// Both the scheduler and the kubelet must accept a pod that the real machine could not hold.
	pod := workloadPod("big", "", "0s")
	pod.Spec.NodeSelector = spec.Labels
	pod.Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
	pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{
		Requests: corev1.ResourceList{"cpu": resource.MustParse("200"), "memory": resource.MustParse("3Ti")},
		Limits:   corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("4")},
	}
	w.awaitHeard(w.create(pod), "started")

	if routes := w.on(w.hosts[0], "ip -4 route show default; ip -6 route show default"); routes != "" {
		t.Errorf("the node has a way out: %s", routes)
	}
}

func repeatedStatusWritesNothing(t *testing.T, p *provider) {
	w := open(t, p, 1)
	node := w.start(instance("a"))
	// The API server counts the webhook's calls, and each is one report from the kubelet.
	reports := func() string {
		page, err := w.client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
		must(t, err)
		return regexp.MustCompile(`apiserver_admission_webhook_request_total\{code="200".*`).FindString(string(page))
	}
	// The first few may carry news, such as the node's images.
	w.eventually(func() error {
		before, count := node, reports()
		must(t, wait.PollUntilContextTimeout(t.Context(), time.Second, time.Minute, false, func(context.Context) (bool, error) {
			return reports() != count, nil
		}))
		var err error
		if node, err = w.client.CoreV1().Nodes().Get(t.Context(), "a", metav1.GetOptions{}); err == nil && node.ResourceVersion != before.ResourceVersion {
			return errors.New("every report changes the Node")
		}
		return err
	})
}

func evictionSendsRealSignals(t *testing.T, p *provider) {
	w := open(t, p, 1)
	w.start(instance("a"))
	polite, deaf := workloadPod("polite", "a", "500ms"), workloadPod("deaf", "a", "never")
	polite.Spec.Containers[0].Env = append(polite.Spec.Containers[0].Env, corev1.EnvVar{Name: cluster.StartupEnv, Value: "1s"})
	polite.Spec.Containers[0].ReadinessProbe = &corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 10,
		ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{cluster.WorkloadProgram, "ready"}}}}
	polite.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{
		PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{cluster.WorkloadProgram, "sleep", "100ms"}}}}
	deaf.Spec.HostNetwork, deaf.Spec.TerminationGracePeriodSeconds = true, new(int64(2))

	for _, test := range []struct {
		pod   *corev1.Pod
		code  int32
		heard []string
	}{{polite, 0, []string{"started", "sigterm", "exited"}}, {deaf, 137, []string{"started", "sigterm"}}} {
		test.pod.Finalizers = []string{"drainlab.io/keep-the-status"}
		pod := w.awaitPod(w.create(test.pod), func(pod *corev1.Pod) bool { return running(pod) && pod.Status.ContainerStatuses[0].Ready })
		w.awaitHeard(pod, "started")
		must(t, w.client.CoreV1().Pods(pod.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: pod.ObjectMeta}))
		pod = w.awaitPod(pod, func(pod *corev1.Pod) bool { return pod.Status.ContainerStatuses[0].State.Terminated != nil })
		if code := pod.Status.ContainerStatuses[0].State.Terminated.ExitCode; code != test.code || !slices.Equal(w.of(pod.UID), test.heard) {
			t.Errorf("%s exited with %d after %q, want %d after %q", pod.Name, code, w.of(pod.UID), test.code, test.heard)
		}
	}
}

const livingScript = `ps -e -o stat=,comm= | awk '$1 !~ /Z/ && $2 ~ /kubelet|containerd|pause|workload/ { print $2 }'`

func deathAndALaterNode(t *testing.T, p *provider) {
	w := open(t, p, 1)
	w.start(instance("a"))
	doomed := w.awaitPod(w.create(workloadPod("doomed", "a", "0s")), running)
	w.awaitHeard(doomed, "started")
	if err := w.StartNode(t.Context(), instance("b")); err == nil {
		t.Error("started more nodes than the run asked for")
	}
	if living := w.on(w.hosts[0], livingScript); !strings.Contains(living, "workload") {
		t.Fatalf("before its death the node runs only %q", living)
	}

	must(t, w.StopNode(t.Context(), "a", false))
	if living := w.on(w.hosts[0], livingScript); living != "" {
		t.Errorf("a dead node runs %q", living)
	}

	w.start(instance("b"))
	if left := w.on(w.hosts[0], "find /var/lib/kubelet/pods /var/log/pods -mindepth 1; ctr -n k8s.io containers ls -q"); left != "" {
		t.Errorf("a new node has %s", left)
	}
	w.awaitHeard(w.create(workloadPod("later", "b", "0s")), "started")
	// Nobody was left to signal the first pod, or to say that it died.
	w.awaitHeard(w.awaitPod(doomed, running), "started")
}

func reboot(t *testing.T, p *provider) {
	w := open(t, p, 2)
	node := w.start(instance("a"))
	web, handler := w.create(workloadPod("web", "a", "0s")), w.create(handlerPod("handler", "a"))
	w.awaitHeard(web, "started")
	before := w.uptime(handler)
	if before < time.Hour.Seconds() {
		t.Errorf("uptime is %v s, want an hour and a bit", before)
	}

	must(t, w.StopNode(t.Context(), "a", false))
	if again := w.start(instance("a")); again.UID != node.UID {
		t.Error("the reboot made a new Node")
	}
	w.awaitHeard(web, "started", "started")
	w.awaitHeard(handler, "hello", "hello")
	web = w.awaitPod(web, func(pod *corev1.Pod) bool { return running(pod) && pod.Status.ContainerStatuses[0].RestartCount == 1 })
	if last := web.Status.ContainerStatuses[0].LastTerminationState.Terminated; last.ExitCode != 255 {
		t.Errorf("the node does not remember the container that lost power: %+v", last)
	}
	after := w.uptime(handler)
	if after >= time.Hour.Seconds() {
		t.Errorf("uptime is %v s after a reboot", after)
	}
	w.eventually(func() error {
		if w.uptime(handler) <= after {
			return errors.New("uptime stands still")
		}
		return nil
	})
}

func gracefulShutdown(t *testing.T, p *provider) {
	w := open(t, p, 2)
	w.start(instance("a"))
	w.start(instance("b"))
	polite, deaf := w.create(workloadPod("polite", "a", "500ms")), workloadPod("deaf", "b", "never")
	deaf.Spec.TerminationGracePeriodSeconds = new(int64(120))
	deaf = w.create(deaf)
	w.awaitHeard(w.awaitPod(polite, running), "started")
	w.awaitHeard(deaf, "started")

	must(t, w.StopNode(t.Context(), "a", true))
	if heard := w.of(polite.UID); !slices.Equal(heard, []string{"started", "sigterm", "exited"}) {
		t.Errorf("the pod reported %q", heard)
	}
	w.awaitPod(polite, func(pod *corev1.Pod) bool {
		return !running(pod) && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Reason == corev1.PodReasonTerminationByKubelet
		})
	})

	ctx, cutShort := context.WithCancel(t.Context())
	defer cutShort()
	stopped := make(chan error, 1)
	go func() { stopped <- w.StopNode(ctx, "b", true) }()
	w.awaitHeard(deaf, "started", "sigterm")
	cutShort()
	must(t, <-stopped)
	for _, h := range w.hosts {
		if living := w.on(h, livingScript); living != "" {
			t.Errorf("a stopped node runs %q", living)
		}
	}
}

func handlerLogsAndKill(t *testing.T, p *provider) {
	w := open(t, p, 1)
	w.start(instance("a"))
	crasher := handlerPod("crasher", "a", corev1.EnvVar{Name: "CRASH", Value: "yes"})
	crasher.Spec.RestartPolicy = corev1.RestartPolicyNever
	w.awaitHeard(w.create(crasher), "hello", "last words")

	victim := handlerPod("victim", "a")
	victim.Spec.HostNetwork = true
	victim = w.create(victim)
	w.uptime(victim)
	must(t, w.KillHandler(t.Context(), victim))
	w.awaitHeard(victim, "hello", "hello")
	w.awaitPod(victim, func(pod *corev1.Pod) bool {
		last := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated
		return last != nil && last.ExitCode == 137
	})
}

func deadSchedulerFailsTheRun(t *testing.T, p *provider) {
	w := open(t, p, 0)
	containers, err := p.engine.kind().ListNodes(w.controlPlane.name)
	must(t, err)
	w.on(&host{node: containers[0]}, `kill -KILL "$(pgrep --exact kube-scheduler)"`)
	if err := <-w.Failed(); !strings.Contains(err.Error(), "kube-scheduler ended") {
		t.Errorf("got %v", err)
	}
	must(t, w.Close())
	if len(p.controlPlanes.idle) > 0 {
		t.Error("the broken control plane is kept")
	}
}

func tooLarge(t *testing.T, p *provider) {
	_, err := p.Open(t.Context(), cluster.Needs{Nodes: 1000})
	if !errors.Is(err, cluster.ErrTooLarge) || !strings.Contains(err.Error(), fmt.Sprint("kind holds ", p.engine.maxHosts())) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRun is the cluster's part of a small run on a warm provider.
func BenchmarkRun(b *testing.B) {
	p := newProvider(b)
	must(b, open(b, p, 1).Close())
	var ready, stop, reset time.Duration
	timed := func(total *time.Duration, do func()) {
		start := time.Now()
		do()
		*total += time.Since(start)
	}
	for b.Loop() {
		w := open(b, p, 1)
		timed(&ready, func() { w.start(instance("a")) })
		w.awaitHeard(w.create(workloadPod("web", "a", "0s")), "started")
		timed(&stop, func() { must(b, w.StopNode(b.Context(), "a", false)) })
		timed(&reset, func() { must(b, w.Close()) })
	}
	for unit, total := range map[string]time.Duration{"s/ready": ready, "s/stop": stop, "s/reset": reset} {
		b.ReportMetric(total.Seconds()/float64(b.N), unit)
	}
}
