package fleet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cloudapi "k8s.io/cloud-provider/api"
	nodehelpers "k8s.io/cloud-provider/node/helpers"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const controllerPeriod = 5 * time.Second

var shutdownTaint = &corev1.Taint{Key: cloudapi.TaintNodeShutdown, Effect: corev1.TaintEffectNoSchedule}

// controlNodes plays the cloud controller manager's node lifecycle controller.
func (f *Fleet) controlNodes() error {
	// Until a machine has stopped there is nothing to find, and listing a large cluster is not free.
	if _, err := f.config.Recorder.Await(f.ctx, func(e history.Event) bool { return e.Kind == history.PoweredOff }); err != nil {
		return err
	}
	for clock.Sleep(f.ctx, controllerPeriod) == nil {
		nodes, err := f.asCloud.CoreV1().Nodes().List(f.ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if err := f.controlNode(&node); cluster.IgnoreGone(err) != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Fleet) controlNode(node *corev1.Node) error {
	instance, _ := f.config.Cloud.InstanceByNodeName(node.Name)
	tainted := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(shutdownTaint) })
	ready := cluster.IsNodeReady(node)
	switch {
	case ready && tainted:
		return nodehelpers.RemoveTaintOffNode(f.asCloud, node.Name, node, shutdownTaint)
	case !ready && instance.State == cloud.Terminated && node.DeletionTimestamp == nil:
		return f.asCloud.CoreV1().Nodes().Delete(f.ctx, node.Name, metav1.DeleteOptions{})
	case !ready && instance.State == cloud.Stopped && !tainted:
		return nodehelpers.AddOrUpdateTaintOnNode(f.asCloud, node.Name, shutdownTaint)
	}
	return nil
}
