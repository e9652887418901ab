package local_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/nth/build"
)

// handlerPod runs the stand-in, which never uses the addresses that the guard asks for.
func handlerPod(node, act string, env ...corev1.EnvVar) *corev1.Pod {
	pod := workload(node, "")
	pod.Spec.Containers[0].Image = cluster.HandlerImage
	pod.Spec.Containers[0].Env = append([]corev1.EnvVar{
		{Name: standInEnv, Value: act},
		{Name: "INSTANCE_METADATA_URL", Value: "http://127.0.0.1:1"},
		{Name: "AWS_ENDPOINT", Value: "http://127.0.0.1:1"},
		{Name: "KUBERNETES_SERVICE_HOST", Value: "127.0.0.1"},
	}, env...)
	pod.Spec.AutomountServiceAccountToken = new(false)
	return mount(pod, build.ServiceAccountDir, corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
		{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}, Items: []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
		}},
	}}})
}

func mount(pod *corev1.Pod, at string, source corev1.VolumeSource) *corev1.Pod {
	name := fmt.Sprint("volume", len(pod.Spec.Volumes))
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at})
	return pod
}

func hostPath(path string) corev1.VolumeSource {
	return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}}
}

// told returns what the stand-in first said under that name.
func (r *rig) told(t *testing.T, pod *corev1.Pod, name string) string {
	t.Helper()
	return must(strconv.Unquote(strings.TrimPrefix(r.awaitReport(t, pod, name+"=").what, name+"=")))
}

func TestHandlerPods(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.wantHealthy(t)
	check(r.StartNode(t.Context(), machine("a")))
	together(t, map[string]func(*testing.T){
		"environment and volumes": r.testSurroundings,
		"token":                   r.testToken,
		"output and metrics":      r.testOutput,
		"deletion":                r.testDeletion,
		"kill":                    r.testKill,
		"crash loop":              r.testCrashLoop,
		"uptime":                  r.testUptime,
	})
}

func (r *rig) testSurroundings(t *testing.T) {
	ref := corev1.LocalObjectReference{Name: "hook"}
	pod := r.create(t, mount(handlerPod("a", "serve",
		corev1.EnvVar{Name: "NODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}},
		corev1.EnvVar{Name: "MIXED", Value: "$(NODE) $$(NODE) $(SECRET) $(PATH)"},
		corev1.EnvVar{Name: "SECRET", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: ref, Key: "url"}}},
		corev1.EnvVar{Name: "WEBHOOK_TEMPLATE_FILE", Value: "/config/body"},
		corev1.EnvVar{Name: "HOME", Value: "/elsewhere"},
	), "/config/", corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: ref, Items: []corev1.KeyToPath{{Key: "body", Path: "body"}}}}))
	r.await(t, pod, "waits for its secret", waitingFor("CreateContainerConfigError"))
	meta, core := metav1.ObjectMeta{Name: ref.Name}, r.client.CoreV1()
	must(core.Secrets(pod.Namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"url": "$(NODE)"}}, metav1.CreateOptions{}))
	must(core.ConfigMaps(pod.Namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"body": "hello"}}, metav1.CreateOptions{}))

	home := r.told(t, pod, "home")
	got := regexp.MustCompile(`PORT=\d+`).ReplaceAllString(strings.ReplaceAll(r.awaitReport(t, pod, "env=").what, home, "POD"), "PORT=N")
	want := fmt.Sprintf("env=%q", []string{
		"AWS_ENDPOINT=http://127.0.0.1:1", "HOME=POD", "INSTANCE_METADATA_URL=http://127.0.0.1:1", "KUBERNETES_SERVICE_HOST=127.0.0.1",
		"MIXED=a $(NODE) $(SECRET) $(PATH)", "NODE=a", "PROMETHEUS_SERVER_PORT=N", "SECRET=$(NODE)", "STAND_IN=serve", "WEBHOOK_TEMPLATE_FILE=POD/config/body",
	})
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if template := r.told(t, pod, "template"); template != "hello" {
		t.Errorf("the template is %q", template)
	}
	if mode := must(os.Stat(home)).Mode().Perm(); mode != 0o700 {
		t.Errorf("its folder has mode %v", mode)
	}
	if restarts := container(r.await(t, pod, "is ready", isReady)).RestartCount; restarts != 0 {
		t.Errorf("waiting counted as %d restarts", restarts)
	}
}

func (r *rig) testToken(t *testing.T) {
	pod := r.run(t, handlerPod("a", "serve"))
	asPod := must(kubernetes.NewForConfig(&rest.Config{
		Host: r.Config().Host, BearerToken: r.told(t, pod, "token"), TLSClientConfig: rest.TLSClientConfig{CAData: []byte(r.told(t, pod, "ca"))},
	}))
	eventually(t, "the pod may use discovery", func() bool {
		_, err := asPod.Discovery().ServerResourcesForGroupVersion("v1")
		return err == nil
	})
	_, err := asPod.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "system:serviceaccount:default:default") {
		t.Errorf("with no role, listing nodes gave %v", err)
	}
}

func (r *rig) testOutput(t *testing.T) {
	pod := r.run(t, handlerPod("a", "serve"))
	r.awaitReport(t, pod, "serving")
	lines := r.reported(pod)
	if long := lines[len(lines)-2].what; !strings.HasPrefix(long, "long=xxx") || len(long) != 16<<10 {
		t.Errorf("the line before the last is %.20q, %d bytes", long, len(long))
	}
	eventually(t, "it serves metrics", func() bool {
		page, _ := r.Metrics(t.Context(), pod)
		return string(page) == "page at /metrics"
	})
}

func (r *rig) testDeletion(t *testing.T) {
	for act, want := range map[string]struct {
		grace int64
		phase corev1.PodPhase
		code  int32
	}{"serve": {3600, corev1.PodSucceeded, 0}, "hang": {2, corev1.PodFailed, 137}} {
		pod := r.run(t, handlerPod("a", act))
		r.awaitReport(t, pod, "serving")
		r.remove(t, pod, want.grace)
		last, _ := r.awaitGone(t, pod)
		wantEnd(t, last, want.phase, want.code)
		r.awaitReport(t, pod, "terminated")
		if _, err := os.Stat(r.told(t, pod, "home")); !os.IsNotExist(err) {
			t.Errorf("its folder is left: %v", err)
		}
		if r.KillHandler(t.Context(), pod) == nil {
			t.Error("a handler that is gone was killed")
		}
	}
}

func (r *rig) testKill(t *testing.T) {
	pod := r.run(t, handlerPod("a", "serve"))
	check(r.KillHandler(t.Context(), pod))
	again := container(r.await(t, pod, "restarted", func(p *corev1.Pod) bool { return isReady(p) && container(p).RestartCount == 1 }))
	if first, last := container(pod).ContainerID, again.LastTerminationState.Terminated; last.ExitCode != 137 || last.ContainerID != first || again.ContainerID == first {
		t.Errorf("the container is %+v", again)
	}
}

func (r *rig) testCrashLoop(t *testing.T) {
	pod := r.await(t, r.create(t, handlerPod("a", "crash")), "backs off", waitingFor("CrashLoopBackOff"))
	if c := container(pod); c.RestartCount != 1 || c.LastTerminationState.Terminated.ExitCode != 3 || !strings.Contains(c.State.Waiting.Message, "10s") {
		t.Errorf("the container is %+v", c)
	}
	r.remove(t, pod, 3600)
	last, _ := r.awaitGone(t, pod)
	wantEnd(t, last, corev1.PodFailed, 3)
}

func (r *rig) testUptime(t *testing.T) {
	node := machine("old")
	node.Uptime = time.Hour
	check(r.StartNode(t.Context(), node))
	pod := r.run(t, mount(handlerPod("old", "serve", corev1.EnvVar{Name: "UPTIME_FROM_FILE", Value: "/proc/uptime"}), "/proc/uptime", hostPath(cluster.UptimeFile)))
	r.awaitReport(t, pod, "uptime=")
	check(r.StopNode(t.Context(), "old", false))
	if _, err := os.Stat(r.told(t, pod, "home")); !os.IsNotExist(err) {
		t.Errorf("the process has not ended with its node: %v", err)
	}
	check(r.StartNode(t.Context(), machine("old")))

	var uptimes []float64
	eventually(t, "it told its uptime twice", func() bool {
		uptimes = nil
		for _, line := range r.reported(pod) {
			var seconds float64
			if _, err := fmt.Sscanf(line.what, `uptime="%f `, &seconds); err == nil {
				uptimes = append(uptimes, seconds)
			}
		}
		return len(uptimes) == 2
	})
	if uptimes[0] < 3600 || uptimes[1] >= 3600 {
		t.Errorf("the uptimes before and after a reboot are %v", uptimes)
	}
}

func TestRefusedHandlerPods(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	check(r.StartNode(t.Context(), machine("a")))
	with := func(name, value string) *corev1.Pod {
		return handlerPod("a", "serve", corev1.EnvVar{Name: name, Value: value})
	}
	withArgs, withCommand := handlerPod("a", "serve"), handlerPod("a", "serve")
	withArgs.Spec.Containers[0].Args = []string{"--dry-run"}
	withCommand.Spec.Containers[0].Command = []string{"/other"}
	for _, c := range []struct {
		pod  *corev1.Pod
		want string
	}{
		{withArgs, "no arguments"},
		{withCommand, "no command"},
		{with("INSTANCE_METADATA_URL", ""), "INSTANCE_METADATA_URL"},
		{with("AWS_ENDPOINT", "http://localhost:1"), "AWS_ENDPOINT"},
		{with("AWS_ENDPOINT", "127.0.0.1:1"), "AWS_ENDPOINT"},
		{with("KUBERNETES_SERVICE_HOST", ""), "KUBERNETES_SERVICE_HOST"},
		{with("WEBHOOK_TEMPLATE_FILE", "/config/../../kubeconfig"), "leaves the pod's folder"},
		{mount(handlerPod("a", "serve"), "/../uptime", hostPath(cluster.UptimeFile)), "leaves the pod's folder"},
		{mount(handlerPod("a", "serve"), "/data", hostPath(t.TempDir())), "may not be mounted"},
	} {
		pod := r.create(t, c.pod)
		if err := r.awaitFailure(t); !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), pod.Name) {
			t.Errorf("the failure is %q, want %q in it", err, c.want)
		}
		r.await(t, pod, "is held back", waitingFor("CreateContainerConfigError"))
		r.wantStory(t, pod, "")
	}
}
