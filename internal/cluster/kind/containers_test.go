package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/drainlab/drainlab/internal/cluster"
)

const victimEnv = "DRAINLAB_TEST_VICTIM"

// clustersOf lists the kind clusters of a process.
func clustersOf(t *testing.T, pid int) []string {
	engine, err := findEngine(t.Context())
	must(t, err)
	names, err := engine.kind().List()
	must(t, err)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, fmt.Sprint(namePrefix(), pid, "-")) })
}

func awaitCluster(t *testing.T, pid int) {
	t.Helper()
	must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
		return len(clustersOf(t, pid)) > 0, nil
	}))
}

func TestCancellingOpenLeavesNoContainer(t *testing.T) {
	p := newProvider(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opened := make(chan error, 1)
	go func() {
		_, err := p.Open(ctx, cluster.Needs{Nodes: 2})
		opened <- err
	}()
	awaitCluster(t, os.Getpid())
	cancel()
	if err := <-opened; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	must(t, p.Close())
	if left := clustersOf(t, os.Getpid()); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestSIGKILLLeavesNoContainer(t *testing.T) {
	needEngine(t)
	if os.Getenv(victimEnv) != "" {
		open(t, newProvider(t), 2)
		select {}
	}
	kubeconfig := filepath.Join(t.TempDir(), "config")
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimEnv+"=1", "KUBECONFIG="+kubeconfig, "TMPDIR="+t.TempDir())
	// The janitor inherits this, so Wait returns only when it has finished.
	var stderr strings.Builder
	victim.Stderr = &stderr
	must(t, victim.Start())
	awaitCluster(t, victim.Process.Pid)
	must(t, victim.Process.Signal(syscall.SIGKILL))
	_ = victim.Wait()
	if left := clustersOf(t, victim.Process.Pid); len(left) > 0 || stderr.Len() > 0 {
		t.Errorf("left %v, and said %q", left, &stderr)
	}
	if _, err := os.Stat(kubeconfig); err == nil {
		t.Error("kind wrote the user's kubeconfig")
	}
}

func deadPID(t *testing.T) int {
	cmd := exec.Command("true")
	must(t, cmd.Run())
	return cmd.Process.Pid
}

func TestSweepTakesOnlyTheDead(t *testing.T) {
	p := newProvider(t)
	living, _, err := p.containers.create(t.Context(), 1)
	must(t, err)
	pid := deadPID(t)
	orphan := fmt.Sprint(namePrefix(), pid, "-orphan")
	must(t, p.engine.kind().Create(orphan, kindcluster.CreateWithNodeImage(p.containers.image),
		kindcluster.CreateWithKubeconfigPath(filepath.Join(t.TempDir(), "config")), kindcluster.CreateWithStopBeforeSettingUpKubernetes(true)))

	swept, err := Sweep(t.Context())
	must(t, err)
	if !slices.Contains(swept, orphan) || len(clustersOf(t, pid)) > 0 || !slices.Contains(clustersOf(t, os.Getpid()), living) {
		t.Errorf("swept %v; want %s gone and %s kept", swept, orphan, living)
	}
}

func TestOrphaned(t *testing.T) {
	dead := deadPID(t)
	for name, want := range map[string]bool{
		fmt.Sprint(namePrefix(), dead, "-abc"):         true,
		fmt.Sprint(namePrefix(), os.Getpid(), "-abc"):  false,
		fmt.Sprint("drainlab-00000000-", dead, "-abc"): false,
		fmt.Sprint(dead, "-abc"):                       false,
		namePrefix() + "mine":                          false,
		"kind":                                         false,
	} {
		if orphaned(name) != want {
			t.Errorf("orphaned(%q) is %v", name, !want)
		}
	}
}
