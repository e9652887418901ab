package fleet

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func TestCloudControllerActsOnlyOnNodesThatAreNotReady(t *testing.T) {
	for _, c := range []struct {
		change         cloud.State
		ready, tainted bool
		want           string
	}{
		{cloud.ShuttingDown, true, false, "plain"},
		{cloud.ShuttingDown, false, false, "deleted"},
		{cloud.Stopping, true, false, "plain"},
		{cloud.Stopping, false, false, "tainted"},
		{cloud.Running, false, false, "plain"},
		{cloud.Running, false, true, "tainted"},
		{cloud.Running, true, true, "plain"},
	} {
		aws := cloud.New(history.NewRecorder(), 1)
		instance, _ := aws.Launch(cloud.Spec{Name: "a-0"})
		if err := aws.ChangeState("a-0", c.change, 0); err != nil {
			t.Fatal(err)
		}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: instance.NodeName}}
		if c.ready {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		if c.tainted {
			node.Spec.Taints = []corev1.Taint{*shutdownTaint}
		}
		f := New(Config{Cloud: aws})
		f.asCloud = fake.NewClientset(node)
		if err := f.controlNode(node); err != nil {
			t.Fatal(err)
		}
		got := "plain"
		if after, err := f.asCloud.CoreV1().Nodes().Get(t.Context(), node.Name, metav1.GetOptions{}); err != nil {
			got = "deleted"
		} else if len(after.Spec.Taints) > 0 {
			got = "tainted"
		}
		if got != c.want {
			t.Errorf("%+v: the node is %s", c, got)
		}
	}
}
