package workload

import (
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

func TestANodeClassIsNoPool(t *testing.T) {
	s, err := scenario.Parse("test.yaml", []byte(`
version: 1
name: test
nodeGroups: [{name: spot, count: 2}]
karpenter:
  resources:
    - {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: spot-1}, spec: {}}
    - {apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: pool}, spec: {}}
workloads: [{name: web, replicas: 4, startOn: [spot-1, pool, spot]}]
expect: [{never: {event: killed}}]
`))
	if err != nil {
		t.Fatal(err)
	}
	want := []selector{{cluster.NodeLabel: "spot-1"}, {"karpenter.sh/nodepool": "pool"}, {cluster.NodeLabel: "spot-0"}, {cluster.NodeLabel: "spot-1"}}
	if got := places(s, s.Workloads[0].StartOn, 4); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// patches is an API server that keeps what it is sent.
type patches []string

func (p *patches) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	*p = append(*p, string(body))
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader("{}")),
	}, err
}

func TestPlacerOpensEachGateOnceAndThenForgetsThePod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got patches
		client := kubernetes.NewForConfigOrDie(&rest.Config{Host: "api.invalid", Transport: &got})
		placer := NewPlacer(client, &scenario.Scenario{Workloads: []scenario.Workload{{Name: "web", Replicas: 1, StartOn: []string{"spot-0"}}}}, 0)
		for _, name := range []string{"first", "replacement"} {
			meta := metav1.ObjectMeta{Name: name, Namespace: "default", UID: types.UID(name), Labels: map[string]string{cluster.WorkloadLabel: "web"}}
			gated := &corev1.Pod{ObjectMeta: meta}
			Gate(&gated.Spec)
			for _, pod := range []*corev1.Pod{gated, gated, {ObjectMeta: meta}} {
				placer.Saw(t.Context(), pod, func(err error) { t.Error(err) })
				synctest.Wait()
			}
		}
		want := patches{`{"spec":{"schedulingGates":null,"nodeSelector":{"` + cluster.NodeLabel + `":"spot-0"}}}`, `{"spec":{"schedulingGates":null}}`}
		if !slices.Equal(got, want) || len(placer.opened) > 0 {
			t.Errorf("sent %q, want %q; it still holds %v", got, want, placer.opened)
		}
	})
}
