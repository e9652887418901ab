package controlplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	"k8s.io/controller-manager/pkg/clientbuilder"
	controllerhealthz "k8s.io/controller-manager/pkg/healthz"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/options"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"
	"k8s.io/kubernetes/pkg/controller/certificates/rootcacertpublisher"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

var controllers = []string{
	names.DaemonSetController,
	names.DeploymentController,
	names.DisruptionController,
	names.GarbageCollectorController,
	names.JobController,
	names.NodeLifecycleController,
	names.PodGarbageCollectorController,
	names.ReplicaSetController,
	names.RootCACertificatePublisherController,
	names.ServiceAccountController,
	names.StatefulSetController,
	names.TaintEvictionController,
}

// Several of the controllers' defaults exist only as the defaults of their flags.
var controllerFlags = []string{
	"--kubeconfig=" + host.KubeconfigFile,
	"--root-ca-file=" + servingCertFile,
	"--secure-port=0",
	"--leader-elect=false",
	"--controllers=" + strings.Join(controllers, ","),
}

// addExtras adds to the flags, before anything has read them.
func addExtras(extras []string) {
	if slices.Contains(extras, host.Services) {
		apiServerFlags = append(apiServerFlags, "--runtime-config=discovery.k8s.io/v1=true")
		controllerFlags = append(controllerFlags, "--controllers="+names.EndpointSliceController)
	}
	if slices.Contains(extras, host.Volumes) {
		// The default folder for FlexVolume drivers is the host's, and whatever is in it would be run.
		controllerFlags = append(controllerFlags, "--flex-volume-plugin-dir=flex",
			"--controllers="+names.PersistentVolumeBinderController+","+names.PersistentVolumeAttachDetachController)
	}
}

// startControllers returns once the controllers act. It stands in for Run, which also serves and elects a leader:
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/cmd/kube-controller-manager/app/controllermanager.go#L184
func startControllers(ctx context.Context, admin *rest.Config, seeds *seeder, fail func(error)) error {
	admin.Wrap(before(seeds.holdLookups))
	admin.Wrap(before(healthyOnceServing))
	shared, built, err := buildControllers(ctx, admin)
	if err != nil {
		return fmt.Errorf("controllers: %w", err)
	}
	seeds.known = shared.InformerFactory
	if err := startInformers(ctx, shared.InformerFactory); err != nil {
		return err
	}
	shared.ObjectOrMetadataInformerFactory.Start(ctx.Done())
	close(shared.InformersStarted)
	go func() {
		app.RunControllers(ctx, shared, built, app.ControllerStartJitter, 0)
		fail(errors.New("the controllers stopped"))
	}()

	// No pod can start in a namespace until the controllers have put these two in it.
	core := shared.InformerFactory.Core().V1()
	return until(ctx, func() bool {
		for _, namespace := range namespaces {
			_, noAccount := core.ServiceAccounts().Lister().ServiceAccounts(namespace).Get("default")
			_, noCA := core.ConfigMaps().Lister().ConfigMaps(namespace).Get(rootcacertpublisher.RootCACertConfigMapName)
			if noAccount != nil || noCA != nil {
				return false
			}
		}
		return true
	})
}

func buildControllers(ctx context.Context, admin *rest.Config) (shared app.ControllerContext, built []app.Controller, err error) {
	opts, err := options.NewKubeControllerManagerOptions()
	if err != nil {
		return shared, nil, err
	}
	known, disabled, aliases := app.KnownControllers(), app.ControllersDisabledByDefault(), app.ControllerAliases()
	if err := parseFlags(opts.Flags(known, disabled, aliases), controllerFlags); err != nil {
		return shared, nil, err
	}
	config, err := opts.Config(ctx, known, disabled, aliases)
	if err != nil {
		return shared, nil, err
	}
	clients := clientbuilder.SimpleControllerClientBuilder{ClientConfig: admin}
	if shared, err = app.CreateControllerContext(ctx, config.Complete(), clients, clients); err != nil {
		return shared, nil, err
	}
	if shared.InformerFactory, err = withLabelIndex(shared.InformerFactory); err != nil {
		return shared, nil, err
	}
	descriptors := app.NewControllerDescriptors()
	// It ignores --controllers: https://github.com/kubernetes/kubernetes/blob/v1.35.4/cmd/kube-controller-manager/app/controllermanager.go#L280
	delete(descriptors, names.ServiceAccountTokenController)
	built, err = app.BuildControllers(ctx, shared, descriptors, nil, controllerhealthz.NewMutableHealthzHandler())
	return shared, built, err
}

// startInformers returns once they are filled, so that their users need not wait.
func startInformers(ctx context.Context, factory informers.SharedInformerFactory) error {
	factory.Start(ctx.Done())
	now := make(chan struct{})
	close(now)
	return until(ctx, func() bool {
		return !slices.Contains(slices.Collect(maps.Values(factory.WaitForCacheSync(now))), false)
	})
}
