package cli

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

func TestCtrlCKeepsResultsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	r := startRun(t, nil, []string{passes, neverEnds}, "--parallel", "2")
	if verdict := r.await(`^\S (\S+) +passes/imds`); verdict != "pass" {
		t.Fatalf("before the signal:\n%s", &r.seen)
	}
	r.signal(os.Interrupt)
	r.end("exit status 3, never-ends inconclusive, passes pass")
}

func TestKeepHoldsAFailedWorldOpen(t *testing.T) {
	t.Parallel()
	r := startRun(t, nil, []string{fails}, "--keep", "--fail-fast")
	if verdict := r.await(`^\S (\S+) +fails/imds`); verdict != "fail" {
		t.Fatalf("before the hold:\n%s", &r.seen)
	}
	kubeconfig := r.await(`^  kubeconfig +(.*)`)
	if info, err := os.Stat(kubeconfig); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the kubeconfig is %v, %v", info, err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	ok(t, err)
	nodes, err := corev1.NewForConfigOrDie(config).Nodes().List(t.Context(), metav1.ListOptions{})
	if err != nil || len(nodes.Items) != 1 || !nodes.Items[0].Spec.Unschedulable {
		t.Fatalf("want one cordoned node, got %v, %v", nodes, err)
	}
	imds := strings.Replace(r.await(`^  imds +(http://127\.\S+)`), "NODE_NAME", nodes.Items[0].Name, 1)
	answer, err := http.Get(imds + "/latest/meta-data/spot/instance-action")
	ok(t, err)
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		t.Errorf("IMDS answers %s", answer.Status)
	}
	// The world's clock is in each answer. If it still skipped, this pause would be a minute there.
	worldTime := func() time.Time {
		answer, err := http.Get(imds + "/latest/meta-data/instance-id")
		ok(t, err)
		date, err := http.ParseTime(answer.Header.Get("Date"))
		ok(t, err, answer.Body.Close())
		return date
	}
	began, first := time.Now(), worldTime()
	time.Sleep(300 * time.Millisecond)
	if passed := worldTime().Sub(first); passed > time.Since(began)+time.Second {
		t.Errorf("%s passed in the held world in %s", passed, time.Since(began))
	}
	r.signal(syscall.SIGTERM)
	r.end("exit status 1, fails fail")
}

func TestCtrlCDuringTheFirstBuildLeavesACacheThatWorks(t *testing.T) {
	t.Parallel()
	cache := emptyCache(t)
	r := startRun(t, cache, []string{passes})
	r.await(`building handler`)
	r.signal(os.Interrupt)
	r.end("exit status 3, passes inconclusive")
	startRun(t, cache, []string{passes}).end("<nil>, passes pass")
}
