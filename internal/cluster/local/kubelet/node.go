package kubelet

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/component-helpers/apimachinery/lease"
	"k8s.io/utils/clock"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/local/sandbox"
)

// A kubelet's defaults.
const (
	leaseSeconds = 40
	leaseRenewal = 10 * time.Second
	statusPeriod = 10 * time.Second
)

// register creates the Node. After a reboot the Node is there, and keeps its labels and taints.
func (m *machine) register(ctx context.Context) (*corev1.Node, error) {
	node := m.node.Object()
	m.fillStatus(node, true)
	node, err := m.kubelets.config.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return m.updateStatus(ctx, true)
	}
	return node, err
}

func (m *machine) updateStatus(ctx context.Context, ready bool) (node *corev1.Node, err error) {
	nodes := m.kubelets.config.Client.CoreV1().Nodes()
	err = retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: time.Millisecond, Jitter: 10}, func() error {
		if node, err = nodes.Get(ctx, m.node.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		m.fillStatus(node, ready)
		node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
	return node, err
}

// nodeChanged corrects a running machine's status at its next turn, if the node controller has given it up. Watching for that spares every node a read in each period.
func (k *Kubelets) nodeChanged(node *corev1.Node) {
	k.mu.Lock()
	defer k.mu.Unlock()
	m := k.machines[node.Name]
	if m == nil || m.phase != running || cluster.IsNodeReady(node) {
		return
	}
	m.tasks.Go(func() {
		select {
		case <-m.power.Done():
			return
		case <-time.After(statusPeriod - time.Since(m.booted)%statusPeriod):
		}
		k.write(m.power, "node "+node.Name, func() error {
			k.mu.Lock()
			ready := m.phase == running
			k.mu.Unlock()
			_, err := m.updateStatus(m.power, ready)
			return err
		})
	})
}

// fillStatus describes a machine that has just booted, or with ready false one that is shutting down.
func (m *machine) fillStatus(node *corev1.Node, ready bool) {
	now := metav1.Now()
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason, message string) corev1.NodeCondition {
		c := corev1.NodeCondition{Type: kind, Status: status, Reason: reason, Message: message, LastHeartbeatTime: now, LastTransitionTime: now}
		for _, old := range node.Status.Conditions {
			if old.Type == kind && old.Status == status {
				c.LastTransitionTime = old.LastTransitionTime
			}
		}
		return c
	}
	readiness := condition(corev1.NodeReady, corev1.ConditionFalse, "KubeletNotReady", "node is shutting down")
	if ready {
		readiness = condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady", "")
		node.Status.NodeInfo = corev1.NodeSystemInfo{
			BootID:          m.bootID,
			OperatingSystem: node.Labels[corev1.LabelOSStable],
			Architecture:    node.Labels[corev1.LabelArchStable],
		}
	}
	node.Status.Conditions = []corev1.NodeCondition{
		condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory", ""),
		condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure", ""),
		condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID", ""),
		readiness,
	}
	node.Status.Capacity, node.Status.Allocatable = m.node.Capacity, m.node.Capacity
	node.Status.Addresses = []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: sandbox.IP},
		{Type: corev1.NodeHostName, Address: node.Labels[corev1.LabelHostname]},
	}
}

// renewLease runs the kubelet's own lease controller until the machine halts.
func (m *machine) renewLease(node *corev1.Node) {
	owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	own := func(l *coordinationv1.Lease) error {
		l.OwnerReferences = owners
		return nil
	}
	lease.NewController(clock.RealClock{}, m.kubelets.config.Client, node.Name, leaseSeconds, nil, leaseRenewal,
		node.Name, corev1.NamespaceNodeLease, own).Run(m.power)
}
