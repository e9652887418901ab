package controlplane

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestBindsWaitOnlyJustAfterANoExecuteTaintHasGone(t *testing.T) {
	node := func(effects ...corev1.TaintEffect) *corev1.Node {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{UID: "a"}}
		for _, effect := range effects {
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "k", Effect: effect})
		}
		return n
	}
	const bind = "/api/v1/namespaces/default/pods/web/binding"
	untainted := []*corev1.Node{node(corev1.TaintEffectNoExecute), node()}
	for name, c := range map[string]struct {
		versions    []*corev1.Node
		path        string
		after, want time.Duration
	}{
		"at once":         {untainted, bind, 0, taintLag},
		"a little later":  {untainted, bind, taintLag / 5, taintLag * 4 / 5},
		"much later":      {untainted, bind, taintLag, 0},
		"another request": {untainted, "/api/v1/nodes", 0, 0},
		"still tainted":   {untainted[:1], bind, 0, 0},
		"another effect":  {[]*corev1.Node{node(corev1.TaintEffectNoSchedule), node()}, bind, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			hold := &bindHold{tainted: map[types.UID]bool{}}
			for _, version := range c.versions {
				if kept, err := hold.saw(version); kept != version || err != nil {
					t.Fatalf("the scheduler gets %v, %v", kept, err)
				}
			}
			time.Sleep(c.after)
			began := time.Now()
			if hold.hold(httptest.NewRequest(http.MethodPost, c.path, nil)); time.Since(began) != c.want {
				t.Errorf("%s: held for %s, want %s", name, time.Since(began), c.want)
			}
		})
	}
}
