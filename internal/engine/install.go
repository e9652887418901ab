package engine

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

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/engine/workload"
	"github.com/drainlab/drainlab/internal/nth/render"
)

// install creates the handler's objects and the workloads'. The handler goes first: it needs two
// seconds to make its first poll, and the workloads start meanwhile. Those that can be seeded go last.
func (w *world) install(ctx context.Context) error {
	handlerObjects, handlerReplicas := w.handlerObjects()
	placer := workload.NewPlacer(w.client, w.Scenario, handlerReplicas)
	if len(w.Scenario.Handler.StartOn) > 0 || slices.ContainsFunc(w.Scenario.Workloads, func(w scenario.Workload) bool { return len(w.StartOn) > 0 }) {
		cluster.FollowUnplaced(ctx, w.client, func(pod *corev1.Pod) {
			placer.Saw(ctx, pod, func(err error) { w.fail(ctx, "starting pods", err) })
		})
	}
	config := rest.CopyConfig(w.cluster.Config())
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	creator, err := resources.New(config)
	if err != nil {
		return err
	}
	if err := w.create(ctx, creator, handlerObjects, nil); err != nil {
		return err
	}
	for _, large := range []bool{false, true} {
		for _, wanted := range w.Scenario.Workloads {
			if w.seedable(wanted) != large {
				continue
			}
			objects, err := workload.Objects(wanted)
			if err != nil {
				return err
			}
			var seed func(*appsv1.Deployment) error
			if large {
				seed = func(deployment *appsv1.Deployment) error { return w.seed(ctx, wanted, deployment, placer) }
			}
			if err := w.create(ctx, creator, objects, seed); err != nil {
				return err
			}
			w.workloads = append(w.workloads, wanted)
		}
	}
	return nil
}

// create creates the objects in order. It calls seed, if there is one, just before their Deployment.
func (w *world) create(ctx context.Context, creator *resources.Resources, objects []runtime.Object, seed func(*appsv1.Deployment) error) error {
	w.fleet.Admit(objects)
	for _, object := range objects {
		if deployment, ok := object.(*appsv1.Deployment); ok && seed != nil {
			if err := seed(deployment); err != nil {
				return err
			}
		}
		// Several workloads, and the cluster itself, may each ask for one of these.
		_, isNamespace := object.(*corev1.Namespace)
		_, isAccount := object.(*corev1.ServiceAccount)
		if err := creator.Create(ctx, object.(k8s.Object)); err != nil && (!apierrors.IsAlreadyExists(err) || !isNamespace && !isAccount) {
			return fmt.Errorf("the cluster refused an object: %w", err)
		}
	}
	w.installed = append(w.installed, objects...)
	return nil
}

func (w *world) seedable(wanted scenario.Workload) bool {
	_, can := w.cluster.(cluster.Seeder)
	return can && workload.Seedable(w.Scenario, wanted)
}

// seed starts the workload's pods in the room that all earlier pods have left. If they do not fit it
// does nothing, and the scheduler has its say.
func (w *world) seed(ctx context.Context, wanted scenario.Workload, deployment *appsv1.Deployment, placer *workload.Placer) error {
	if err := w.awaitInstalled(ctx); err != nil {
		return err
	}
	places := workload.Spread(w.Scenario, wanted, &deployment.Spec.Template.Spec, w.observer.Nodes(), w.observer.Pods())
	if places == nil {
		return nil
	}
	placer.Seeded(wanted.Name)
	w.observer.Seeding(places)
	if err := w.cluster.(cluster.Seeder).Seed(ctx, deployment, places); err != nil {
		return fmt.Errorf("seeding %s: %w", wanted.Name, err)
	}
	return nil
}

// handlerObjects returns the handler's objects, and its Deployment's size.
func (w *world) handlerObjects() (objects []runtime.Object, replicas int) {
	if w.Install == nil {
		return nil, 0
	}
	w.recorder.Record(history.Event{Kind: history.Settings, Attrs: w.Install.Settings()})
	_, dial := w.cluster.HostIP()
	objects = w.Install.Objects(render.Endpoints{
		IMDS: w.mocks.IMDSURL(render.NodeName), AWS: w.mocks.AWSURL(render.PodName), QueueURL: w.mocks.QueueURL(),
		Webhook: w.mocks.WebhookURL(), WebhookProxy: w.mocks.WebhookProxyURL(),
		KubeHost: dial, KubePort: w.proxy.Port, KubeCA: w.proxy.CA,
		Isolated: w.cluster.Isolated(), Metrics: readsMetrics(w.Scenario),
	})
	for _, deployment := range ofType[*appsv1.Deployment](objects) {
		replicas = int(ptr.Deref(deployment.Spec.Replicas, 1))
		if len(w.Scenario.Handler.StartOn) > 0 {
			workload.Gate(&deployment.Spec.Template.Spec)
		}
	}
	return objects, replicas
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
