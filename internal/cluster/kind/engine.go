package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"
)

const (
	docker = "docker"
	podman = "podman"
	// engineEnv is kind's own way to choose between them.
	engineEnv = "KIND_EXPERIMENTAL_PROVIDER"

	engineTimeout = 30 * time.Second
	gib           = 1 << 30
)

// sizeFormats make `ENGINE info` print the cores and memory of the machine that runs the containers.
var sizeFormats = map[string]string{
	docker: "{{.NCPU}} {{.MemTotal}}",
	podman: "{{.Host.CPUs}} {{.Host.MemTotal}}",
}

var errNoEngine = errors.New("kind needs a running Docker or Podman (--cluster local needs neither)")

// engine is Docker or Podman.
type engine struct {
	name   string
	cores  int
	memory int64
}

// Available names the container engine that a provider would use.
func Available(ctx context.Context) (string, error) {
	engine, err := findEngine(ctx)
	return engine.name, err
}

func findEngine(ctx context.Context) (engine, error) {
	names := []string{docker, podman}
	if name := os.Getenv(engineEnv); name != "" {
		if sizeFormats[name] == "" {
			return engine{}, fmt.Errorf("%s is %q: use docker or podman", engineEnv, name)
		}
		names = []string{name}
	}
	var reasons []string
	for _, name := range names {
		found, err := askEngine(ctx, name)
		if err == nil || ctx.Err() != nil {
			return found, ctx.Err()
		}
		reasons = append(reasons, name+": "+err.Error())
	}
	return engine{}, fmt.Errorf("%w: %s", errNoEngine, strings.Join(reasons, "; "))
}

func askEngine(ctx context.Context, name string) (engine, error) {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, "info", "--format", sizeFormats[name])
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return engine{}, errors.New("not on PATH")
	}
	if ctx.Err() != nil {
		return engine{}, fmt.Errorf("no answer in %s", engineTimeout)
	}
	// Some Docker clients print zeros and succeed when the daemon is down.
	found := engine{name: name}
	if _, scanErr := fmt.Sscan(string(out), &found.cores, &found.memory); err != nil || scanErr != nil || found.cores == 0 {
		return engine{}, fmt.Errorf("not working: %s", lastLines(stderr.Bytes()))
	}
	return found, nil
}

func (e engine) String() string {
	size := fmt.Sprintf("%d cores and %.0f GiB", e.cores, float64(e.memory)/gib)
	if limit, nodes := Inotify(); nodes == e.maxHosts() {
		return fmt.Sprintf("%s, since fs.inotify.max_user_instances is %d", size, limit)
	}
	return size
}

// parallel counts on runs that mostly wait, and on 3 GiB for a control plane with a few nodes.
func (e engine) parallel() int {
	return max(1, min(e.cores+1, int(e.memory/(3*gib)), 8))
}

// maxHosts gives nodes half of the memory, at 256 MiB each. The cap leaves the kind network's addresses to spare.
func (e engine) maxHosts() int {
	_, byInotify := Inotify()
	return min(12*e.cores, int(e.memory/2/(gib/4)), 64, byInotify)
}

// Inotify gives the kernel's limit on inotify instances, and how many nodes that has room for. The limit is 0 if the engine runs on another kernel.
func Inotify() (limit, nodes int) {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_instances")
	limit, _ = strconv.Atoi(strings.TrimSpace(string(text)))
	_, err := os.Stat("/sys/fs/cgroup/cgroup.controllers")
	return limit, nodesWithin(limit, err == nil)
}

// nodesWithin leaves some instances to control planes and to the rest of the machine. On cgroup v2 each container takes one too.
func nodesWithin(instances int, cgroupV2 bool) int {
	const reserved, perNode, perNodeOnV2 = 32, 10, 16
	switch {
	case instances == 0:
		return math.MaxInt
	case cgroupV2:
		return max(1, (instances-reserved)/perNodeOnV2)
	}
	return max(1, (instances-reserved)/perNode)
}

func (e engine) kind() *kindcluster.Provider {
	if e.name == podman {
		return kindcluster.NewProvider(kindcluster.ProviderWithPodman())
	}
	return kindcluster.NewProvider(kindcluster.ProviderWithDocker())
}

// pull fetches the node image if it is missing. kind would too, but could not be interrupted.
func (e engine) pull(ctx context.Context, config Config) error {
	if exec.CommandContext(ctx, e.name, "image", "inspect", "--", config.NodeImage).Run() == nil {
		return nil
	}
	config.Progress("pulling " + config.NodeImage)
	var output bytes.Buffer
	cmd := config.Janitor.Command(e.name, "pull", "--", config.NodeImage)
	cmd.Stderr = &output
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	if err := cmd.Wait(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("pull the node image %s: %w: %s", config.NodeImage, err, lastLines(output.Bytes())))
	}
	return nil
}

// shell runs a bash script in a container and returns its standard output. Stdin may be nil.
func shell(ctx context.Context, node nodes.Node, stdin io.Reader, script string, args ...string) ([]byte, error) {
	cmd := node.CommandContext(ctx, "bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	// kind hands the user's proxy to every container, and nothing here leaves the machine.
	out, err := kindexec.Output(cmd.SetStdin(stdin).SetEnv("NO_PROXY=*", "no_proxy=*"))
	return out, explain(err)
}

// explain swaps the command line in one of kind's errors for the end of the command's output.
func explain(err error) error {
	if failure := kindexec.RunErrorForError(err); failure != nil {
		return fmt.Errorf("%w: %s", failure.Inner, lastLines(failure.Output))
	}
	return err
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-10):], "\n")
}
