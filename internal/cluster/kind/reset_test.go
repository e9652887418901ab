package kind

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/e2e-framework/klient/decoder"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
)

// clutter resists deletion in every way that a run's objects can.
const clutter = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: claims.drainlab.io}
spec:
  group: drainlab.io
  scope: Cluster
  names: {plural: claims, kind: Claim}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: clutter}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: clutter, namespace: kube-system, finalizers: [drainlab.io/never]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, finalizers: [drainlab.io/never]}
    spec:
      containers: [{name: main, image: "drainlab.invalid/workload:run", imagePullPolicy: Never, env: [{name: POD_UID, value: web}]}]
---
apiVersion: drainlab.io/v1
kind: Claim
metadata: {name: clutter, finalizers: [drainlab.io/never]}
`

func resetLeavesNothing(t *testing.T, p *provider) {
	var first *controlPlane
	// The second round can create the same objects only if none survived, even unseen.
	for range 2 {
		w := open(t, p, 1)
		if first == nil {
			first = w.controlPlane
		} else if w.controlPlane != first {
			t.Fatal("the control plane was not reused")
		}
		s, err := newSweeper(w.Config())
		must(t, err)
		found, err := s.list(t.Context())
		must(t, err)
		for uid, o := range found {
			// The node controller notes a node's removal up to 5 s later.
			if _, old := first.pristine[uid]; !old && !o.is(events) {
				t.Errorf("the cluster still has %s", o)
			}
		}

		w.start(instance("a"))
		objects, err := decoder.DecodeAll(t.Context(), strings.NewReader(clutter))
		must(t, err)
		client, err := resources.New(w.Config())
		must(t, err)
		for _, object := range objects {
			w.eventually(func() error { return client.Create(t.Context(), object) })
		}
		pod := workloadPod("web", "", "")
		pod.UID = "web"
		w.awaitHeard(pod, "started", "started")
		must(t, w.Close())
	}
}

func changedPlaneIsReplaced(t *testing.T, p *provider) {
	w := open(t, p, 0)
	_, err := w.client.CoreV1().Namespaces().Patch(t.Context(), "default", types.MergePatchType,
		[]byte(`{"metadata":{"labels":{"changed":"yes"}}}`), metav1.PatchOptions{})
	must(t, err)
	must(t, w.Close())
	if left, err := p.engine.kind().ListNodes(w.controlPlane.name); err != nil || len(left) > 0 {
		t.Errorf("the old control plane is still there: %v, %v", left, err)
	}

	namespace, err := open(t, p, 0).client.CoreV1().Namespaces().Get(t.Context(), "default", metav1.GetOptions{})
	must(t, err)
	if namespace.Labels["changed"] != "" {
		t.Error("the next run sees the change")
	}
}
