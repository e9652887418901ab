package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/e2e-framework/klient/k8s"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/engine/ebs"
	"github.com/drainlab/drainlab/internal/engine/workload"
	"github.com/drainlab/drainlab/internal/nth/render"
)

// install creates the handler's objects and the workloads'. The handler goes first: it needs two
// seconds to make its first poll, and the workloads start meanwhile. Those that can be seeded go last.
func (w *world) install(ctx context.Context) (err error) {
	handlerObjects, handlerReplicas := w.handlerObjects()
	placer := workload.NewPlacer(w.client, w.Scenario, handlerReplicas)
	if len(w.Scenario.Handler.StartOn) > 0 || slices.ContainsFunc(w.Scenario.Workloads, func(w scenario.Workload) bool { return len(w.StartOn) > 0 }) {
		cluster.FollowUnplaced(ctx, w.client, func(pod *corev1.Pod) {
			placer.Saw(ctx, pod, func(err error) { w.fail(ctx, "starting pods", err) })
		})
	}
	config := rest.CopyConfig(w.cluster.Config())
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	if w.creator, err = resources.New(config); err != nil {
		return err
	}
	w.fleet.Admit(handlerObjects)
	if err := w.create(ctx, handlerObjects); err != nil {
		return err
	}
	if err := w.prepareWorkloads(ctx); err != nil {
		return err
	}
	seeder, can := w.cluster.(cluster.Seeder)
	seedable, others := workload.Seedable(w.Scenario)
	if !can || seedable == nil {
		return w.installWorkloads(ctx, w.Scenario.Workloads)
	}
	if err := w.installWorkloads(ctx, others); err != nil {
		return err
	}
	return w.seed(ctx, seeder, seedable, placer)
}

// prepareWorkloads sets up what workloads share: EBS, the watch on endpoints, and the manifests' priority classes and budgets.
func (w *world) prepareWorkloads(ctx context.Context) error {
	needs := w.Needs()
	if needs.Services {
		w.observer.WatchEndpoints(ctx, w.client)
	}
	if needs.Volumes {
		driver := &ebs.Driver{Client: w.client, Recorder: w.recorder, ShortName: w.observer.ShortName, Fail: func(err error) { w.fail(ctx, "playing EBS", err) }}
		if err := driver.Start(ctx); err != nil {
			return err
		}
	}
	var objects []runtime.Object
	for _, resource := range cmp.Or(w.Scenario.Manifests, &scenario.Manifests{}).Resources {
		object, err := workload.Shared(resource)
		if err != nil {
			return err
		}
		if budget, is := object.(*policyv1.PodDisruptionBudget); is {
			w.budgets = append(w.budgets, budget)
			objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: budget.Namespace}})
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
	return w.create(ctx, objects)
}

// announceBudgets tells the history which budgets will cover the workload's pods.
func (w *world) announceBudgets(wanted scenario.Workload) error {
	var names []string
	if wanted.PDB != nil {
		names = append(names, wanted.Name)
	}
	if w.budgets != nil {
		pod, err := workload.Pod(wanted)
		if err != nil {
			return err
		}
		for _, budget := range w.budgets {
			if workload.Covers(budget, wanted.Namespace, pod.Labels) {
				names = append(names, budget.Name)
			}
		}
	}
	w.observer.Budgeted(wanted.Name, names)
	return nil
}

func (w *world) objectsOf(workloads []scenario.Workload) (all []runtime.Object, err error) {
	for _, wanted := range workloads {
		objects, err := workload.Objects(wanted)
		if err = cmp.Or(err, w.announceBudgets(wanted)); err != nil {
			return nil, fmt.Errorf("workload %s: %w", wanted.Name, err)
		}
		all = append(all, objects...)
	}
	w.fleet.Admit(all)
	return all, nil
}

func (w *world) installWorkloads(ctx context.Context, workloads []scenario.Workload) error {
	objects, err := w.objectsOf(workloads)
	if err != nil {
		return err
	}
	w.workloads = append(w.workloads, workloads...)
	return w.create(ctx, objects)
}

// create creates the objects in order.
func (w *world) create(ctx context.Context, objects []runtime.Object) error {
	asked := map[string]bool{}
	for _, object := range objects {
		// Several workloads, and the cluster itself, may each ask for one of these.
		named, shared := object.(k8s.Object), isShared(object)
		if key := keyOf(object); shared && asked[key] {
			continue
		} else if shared {
			asked[key] = true
		}
		if err := w.creator.Create(ctx, named); err != nil && (!apierrors.IsAlreadyExists(err) || !shared) {
			return fmt.Errorf("the cluster refused an object: %w", err)
		}
	}
	w.installed = append(w.installed, objects...)
	return nil
}

func isShared(object runtime.Object) bool {
	switch object.(type) {
	case *corev1.Namespace, *corev1.ServiceAccount, *corev1.PersistentVolumeClaim:
		return true
	}
	return false
}

// seed starts the workloads' pods in the room that all earlier pods have left. If they do not fit, the scheduler has its say.
func (w *world) seed(ctx context.Context, seeder cluster.Seeder, workloads []scenario.Workload, placer *workload.Placer) error {
	objects, err := w.objectsOf(workloads)
	if err = cmp.Or(err, w.awaitInstalled(ctx)); err != nil {
		return err
	}
	room := workload.NewRoom(w.observer.Nodes(), w.observer.Pods())
	var seeds []cluster.Seed
	for i, deployment := range ofType[*appsv1.Deployment](objects) {
		places, fits := room.Spread(w.Scenario, workloads[i], &deployment.Spec.Template.Spec)
		if !fits {
			return w.installWorkloads(ctx, workloads)
		}
		seeds = append(seeds, cluster.Seed{Deployment: deployment, Places: places})
	}
	for i, seed := range seeds {
		placer.Seeded(workloads[i].Name)
		w.observer.Seeding(seed.Places)
	}
	w.workloads = append(w.workloads, workloads...)
	if err := w.create(ctx, slices.DeleteFunc(slices.Clone(objects), func(o runtime.Object) bool { return !isShared(o) })); err != nil {
		return err
	}
	if err := seeder.Seed(ctx, seeds); err != nil {
		return fmt.Errorf("seeding: %w", err)
	}
	// Budgets and Services go last, since their controllers would try every one of them on each new pod.
	return w.create(ctx, slices.DeleteFunc(objects, func(o runtime.Object) bool {
		_, isSeeded := o.(*appsv1.Deployment)
		return isSeeded || isShared(o)
	}))
}

// handlerObjects returns the handler's objects, and its Deployment's size.
func (w *world) handlerObjects() (objects []runtime.Object, replicas int) {
	if w.Install == nil {
		return nil, 0
	}
	objects = w.installing(w.Install)
	for _, deployment := range ofType[*appsv1.Deployment](objects) {
		replicas = int(ptr.Deref(deployment.Spec.Replicas, 1))
		if len(w.Scenario.Handler.StartOn) > 0 {
			workload.Gate(&deployment.Spec.Template.Spec)
		}
	}
	return objects, replicas
}

// installing records an install's settings, and gives its objects.
func (w *world) installing(install *render.Install) []runtime.Object {
	w.recorder.Record(history.Event{Kind: history.Settings, Attrs: install.Settings()})
	_, dial := w.cluster.HostIP()
	w.release = install.Objects(render.Endpoints{
		IMDS: w.mocks.IMDSURL(render.NodeName), AWS: w.mocks.AWSURL(render.PodName), QueueURL: w.mocks.QueueURL(),
		Webhook: w.mocks.WebhookURL(), WebhookProxy: w.mocks.WebhookProxyURL(),
		KubeHost: dial, KubePort: w.proxy.Port, KubeCA: w.proxy.CA,
		Isolated: w.cluster.Isolated(), Metrics: readsMetrics(w.Scenario),
	})
	return w.release
}

// upgradeHandler does as Helm: it creates what is new, updates what was there, and then deletes what the chart no longer has.
func (w *world) upgradeHandler(ctx context.Context) error {
	if w.Install == nil {
		return nil
	}
	old := map[string]k8s.Object{}
	for _, object := range w.release {
		old[keyOf(object)] = object.(k8s.Object)
	}
	objects := w.installing(w.Upgrades[0])
	w.Upgrades = w.Upgrades[1:]
	w.fleet.Admit(objects)
	for _, object := range objects {
		var err error
		was := old[keyOf(object)]
		if delete(old, keyOf(object)); was == nil {
			err = w.create(ctx, []runtime.Object{object})
		} else if !isShared(object) {
			err = w.update(ctx, was, object.(k8s.Object))
		}
		if err != nil {
			return err
		}
	}
	for _, object := range old {
		if _, isNamespace := object.(*corev1.Namespace); !isNamespace {
			if err := w.creator.Delete(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// update replaces an object, but keeps the annotations that others have added: controllers count their revisions there.
func (w *world) update(ctx context.Context, was, wanted k8s.Object) error {
	own := wanted.GetAnnotations()
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		present, next := wanted.DeepCopyObject().(k8s.Object), wanted.DeepCopyObject().(k8s.Object)
		if err := w.creator.Get(ctx, wanted.GetName(), wanted.GetNamespace(), present); err != nil {
			return err
		}
		others := present.GetAnnotations()
		maps.DeleteFunc(others, func(key, _ string) bool { return labels.Set(was.GetAnnotations()).Has(key) })
		next.SetResourceVersion(present.GetResourceVersion())
		next.SetAnnotations(labels.Merge(others, own))
		return w.creator.Update(ctx, next)
	})
}

func keyOf(object runtime.Object) string {
	named := object.(k8s.Object)
	return fmt.Sprintf("%T %s/%s", object, named.GetNamespace(), named.GetName())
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
