package kind

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// DeleteChild is the child name under which a drainlab executable calls RunDelete.
const DeleteChild = "kind-delete"

// lateContainers is how long an engine may take to show a container whose creation was interrupted.
const lateContainers = 20 * time.Second

// kubeletPatch reaches the control plane's kubelet, and through its config file every node's.
const kubeletPatch = `kind: KubeletConfiguration
failCgroupV1: false
registerNode: false
`

// kubeadmPatch names the folder in which start-control-plane.sh puts the control plane's flags.
const kubeadmPatch = `kind: InitConfiguration
patches: {directory: /kind/patches}
`

// containers makes and deletes kind clusters that stop short of kubeadm: bare, booted containers.
type containers struct {
	engine  engine
	janitor *proc.Janitor
	image   string
	dir     string

	// creating keeps two calls from racing to make the kind network.
	creating sync.Mutex

	mu sync.Mutex
	// live holds, by cluster name, the way to cancel the janitor's clean-up.
	live map[string]func()
}

func newContainers(engine engine, janitor *proc.Janitor, image, dir string) *containers {
	return &containers{engine: engine, janitor: janitor, image: image, dir: dir, live: map[string]func(){}}
}

// create returns the name of a new kind cluster and its n containers. kind cannot be interrupted, but
// stopping before kubeadm makes the wait short.
func (c *containers) create(ctx context.Context, n int) (string, []nodes.Node, error) {
	c.creating.Lock()
	defer c.creating.Unlock()
	if err := ctx.Err(); err != nil {
		return "", nil, err
	}
	name := fmt.Sprintf("%s%d-%s", namePrefix(), os.Getpid(), strings.ToLower(rand.Text()[:6]))
	config := &v1alpha4.Cluster{
		Nodes:                slices.Repeat([]v1alpha4.Node{{Role: v1alpha4.WorkerRole}}, n),
		Networking:           v1alpha4.Networking{APIServerAddress: "127.0.0.1", KubeProxyMode: "none", DisableDefaultCNI: true},
		KubeadmConfigPatches: []string{kubeletPatch, kubeadmPatch},
	}
	config.Nodes[0].Role = v1alpha4.ControlPlaneRole // kind insists on one.

	defer c.janitor.OnExit(DeleteChild, c.engine.name, c.dir, name, strconv.Itoa(n))()
	kind := c.engine.kind()
	err := kind.Create(name,
		kindcluster.CreateWithV1Alpha4Config(config),
		kindcluster.CreateWithNodeImage(c.image),
		kindcluster.CreateWithKubeconfigPath(filepath.Join(c.dir, name)),
		kindcluster.CreateWithStopBeforeSettingUpKubernetes(true),
		kindcluster.CreateWithRetain(true))
	var made []nodes.Node
	if err == nil {
		made, err = kind.ListNodes(name)
	}
	if err != nil {
		err = fmt.Errorf("create kind's containers: %w", explain(err))
		return "", nil, errors.Join(err, deleteCluster(c.engine, c.dir, name, n))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live[name] = c.janitor.OnExit(DeleteChild, c.engine.name, c.dir, name, "0")
	return name, made, nil
}

func (c *containers) delete(name string) error {
	if err := deleteCluster(c.engine, c.dir, name, 0); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.live[name]; cancel != nil {
		cancel()
	}
	delete(c.live, name)
	return nil
}

func (c *containers) deleteAll() error {
	c.mu.Lock()
	names := slices.Collect(maps.Keys(c.live))
	c.mu.Unlock()
	var group errgroup.Group
	for _, name := range names {
		group.Go(func() error { return c.delete(name) })
	}
	return group.Wait()
}

// deleteCluster removes a cluster's containers. An engine finishes a container even if whoever asked for it
// has died, so it goes on looking until it has seen the awaited number, or for lateContainers.
func deleteCluster(engine engine, dir, name string, awaited int) error {
	kind := engine.kind()
	seen := map[string]bool{}
	for deadline := time.Now().Add(lateContainers); ; time.Sleep(250 * time.Millisecond) {
		found, err := kind.ListNodes(name)
		if err != nil {
			return fmt.Errorf("list the containers of %s: %w", name, explain(err))
		}
		var poweredOff sync.WaitGroup
		for _, node := range found {
			seen[node.String()] = true
			if engine.name == podman {
				// Podman would wait for an orderly shutdown. The command dies with its container.
				poweredOff.Go(func() { _ = node.Command("systemctl", "poweroff", "-ff").Run() })
			}
		}
		poweredOff.Wait()
		// The path keeps kind away from the user's kubeconfig.
		err = kind.Delete(name, filepath.Join(dir, name))
		if (err == nil && len(seen) >= awaited) || time.Now().After(deadline) {
			return explain(err)
		}
	}
}

// RunDelete is the child that deletes a cluster when drainlab has died.
func RunDelete(args []string) error {
	if len(args) != 4 || sizeFormats[args[0]] == "" || !strings.HasPrefix(args[2], namePrefix()) {
		return errors.New("want an engine, a folder, one of drainlab's clusters and a number of containers")
	}
	awaited, err := strconv.Atoi(args[3])
	if err != nil {
		return err
	}
	return deleteCluster(engine{name: args[0]}, args[1], args[2], awaited)
}

// Sweep deletes the clusters that this user's dead drainlab processes left, as after a power cut, and
// returns their names. With no engine there are none.
func Sweep(ctx context.Context) ([]string, error) {
	engine, err := findEngine(ctx)
	if errors.Is(err, errNoEngine) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	names, err := engine.kind().List()
	if err != nil {
		return nil, explain(err)
	}
	dir, err := os.MkdirTemp("", "drainlab-sweep")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	names = slices.DeleteFunc(names, func(name string) bool { return !orphaned(name) })
	for i, name := range names {
		if err := deleteCluster(engine, dir, name, 0); err != nil {
			return names[:i], err
		}
	}
	return names, nil
}

// namePrefix begins our clusters' names, and is followed by a process id. Several users, machines and CI
// containers may share an engine, so it holds a digest of everything that gives that id its meaning.
func namePrefix() string {
	machine, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid") // macOS has none.
	digest := sha256.Sum256(fmt.Appendln(nil, os.Geteuid(), machine, namespace))
	return fmt.Sprintf("drainlab-%x-", digest[:4])
}

func orphaned(name string) bool {
	rest, ours := strings.CutPrefix(name, namePrefix())
	number, _, _ := strings.Cut(rest, "-")
	pid, err := strconv.Atoi(number)
	return ours && err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
