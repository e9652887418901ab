package harness

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/e2e-framework/klient/k8s"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"

	"github.com/drainlab/drainlab/harness/handler"
	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/internal/observe"
	"github.com/drainlab/drainlab/harness/internal/workload"
	"github.com/drainlab/drainlab/harness/scenario"
)

// install creates the handler's objects and the workloads'. The handler goes first: it needs two
// seconds to make its first poll, and the workloads start meanwhile.
func (w *world) install(ctx context.Context) error {
	handlerReplicas := w.addHandler()
	gated := len(w.Scenario.Handler.StartOn) > 0
	for _, wanted := range w.Scenario.Workloads {
		objects, err := workload.Objects(wanted)
		if err != nil {
			return err
		}
		w.installed, gated = append(w.installed, objects...), gated || len(wanted.StartOn) > 0
	}
	w.fleet.Admit(w.installed)
	if gated {
		placer := workload.NewPlacer(w.client, w.Scenario, handlerReplicas)
		observe.Follow(ctx, w.client, "pods", func(pod *corev1.Pod, _ bool) {
			placer.Saw(ctx, pod, func(err error) { w.fail(ctx, "starting pods", err) })
		})
	}

	config := rest.CopyConfig(w.cluster.Config())
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	creator, err := resources.New(config)
	if err != nil {
		return err
	}
	for _, object := range w.installed {
		if err := creator.Create(ctx, object.(k8s.Object)); err != nil && (!apierrors.IsAlreadyExists(err) || !isShared(object)) {
			return fmt.Errorf("the cluster refused an object: %w", err)
		}
	}
	return nil
}

// isShared reports that several workloads, and the cluster itself, may each ask for the object.
func isShared(object runtime.Object) bool {
	switch object.(type) {
	case *corev1.Namespace, *corev1.ServiceAccount:
		return true
	}
	return false
}

// addHandler adds the handler's objects to those to install, and returns its Deployment's size.
func (w *world) addHandler() (replicas int) {
	if w.Install == nil {
		return 0
	}
	w.recorder.Record(history.Event{Kind: history.Settings, Attrs: w.Install.Settings()})
	_, dial := w.cluster.HostIP()
	w.installed = w.Install.Objects(handler.Endpoints{
		IMDS: w.mocks.IMDSURL("$(NODE_NAME)"), AWS: w.mocks.AWSURL("$(POD_NAME)"), QueueURL: w.mocks.QueueURL(),
		Webhook: w.mocks.WebhookURL(), WebhookProxy: w.mocks.WebhookProxyURL(),
		KubeHost: dial, KubePort: w.proxy.Port, KubeCA: w.proxy.CA,
		Isolated: w.cluster.Isolated(), Metrics: readsMetrics(w.Scenario),
	})
	for _, deployment := range ofType[*appsv1.Deployment](w.installed) {
		replicas = int(ptr.Deref(deployment.Spec.Replicas, 1))
		if len(w.Scenario.Handler.StartOn) > 0 {
			workload.Gate(&deployment.Spec.Template.Spec)
		}
	}
	return replicas
}

func readsMetrics(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Checks(), func(c scenario.Check) bool {
		return slices.ContainsFunc(c.Patterns(), func(p scenario.Pattern) bool { return p.Event == history.Metric })
	})
}

func ofType[T runtime.Object](objects []runtime.Object) []T {
	var found []T
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}
