// Command drainlab runs the AWS Node Termination Handler against a mocked AWS and judges what it does.
package main

import (
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	kubernetes "github.com/drainlab/drainlab/cmd/drainlab/internal/controlplane"
	core "github.com/drainlab/drainlab/cmd/drainlab/internal/karpenter"
	"github.com/drainlab/drainlab/internal/cli"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/kind"
	"github.com/drainlab/drainlab/internal/cluster/local/controlplane"
	"github.com/drainlab/drainlab/internal/engine/worker"
	"github.com/drainlab/drainlab/internal/fleet/karpenter"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
)

// children are the processes that drainlab starts from its own executable, as `drainlab internal NAME ARGS...`.
var children = map[string]func(args []string) error{
	proc.JanitorChild:  proc.RunJanitor,
	worker.Child:       worker.Main,
	kind.DeleteChild:   kind.RunDelete,
	controlplane.Child: kubernetes.Run,
	karpenter.Child:    core.Run,
}

func main() {
	cluster.NoStreamedLists()
	args := os.Args[1:]
	if len(args) < 2 || args[0] != proc.ChildCommand || children[args[1]] == nil {
		klog.SetLogger(logr.Discard()) // client-go logs every request that the end of a run cuts short.
		os.Exit(cli.Main(args, os.Stdout, os.Stderr))
	}
	proc.CollectLate()
	if err := children[args[1]](args[2:]); err != nil {
		fmt.Fprintf(os.Stderr, "drainlab %s: %v\n", args[1], err)
		os.Exit(1)
	}
}
