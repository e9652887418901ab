// Package karpenter is the child process that runs the Karpenter core, unchanged, against drainlab's cloud.
package karpenter

import (
	"context"
	"errors"
	"flag"
	"net"
	"net/rpc"
	"os"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
	"sigs.k8s.io/karpenter/pkg/apis"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator/options"

	host "github.com/drainlab/drainlab/internal/fleet/karpenter"
)

// Run runs the core until it is killed. It does not use Karpenter's operator package, which reads the
// user's kubeconfig and listens on every interface.
func Run(args []string) error {
	if len(args) != 1 {
		return errors.New("drainlab starts this itself, with one kubeconfig")
	}
	socket, err := net.FileConn(os.Stdin)
	if err != nil {
		return err
	}
	cloud := rpc.NewClient(socket)
	config, err := clientcmd.BuildConfigFromFlags("", args[0])
	if err != nil {
		return err
	}
	config.QPS = -1
	ctx, err := withOptions(klog.Background())
	if err != nil {
		return err
	}
	if err := installCRDs(ctx, config); err != nil {
		return err
	}
	mgr, err := newManager(ctx, config)
	if err != nil {
		return err
	}
	kube := reportingClient{mgr.GetClient(), cloud}
	provider := newProvider(kube, cloud)
	cluster := state.NewCluster(clock.RealClock{}, kube, provider)
	for _, controller := range controllers.NewControllers(ctx, mgr, clock.RealClock{}, kube, refusals{cloud}, provider, provider, cluster, nodeoverlay.NewInstanceTypeStore()) {
		if err := controller.Register(ctx, mgr); err != nil {
			return err
		}
	}
	if err := cloud.Call(host.Started, host.Nothing{}, nil); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// withOptions gives Karpenter's default options, less its metrics.
func withOptions(logger logr.Logger) (context.Context, error) {
	log.SetLogger(logger)
	var settings options.Options
	flags := &options.FlagSet{FlagSet: flag.NewFlagSet(host.Child, flag.ContinueOnError)}
	settings.AddFlags(flags)
	err := settings.Parse(flags, "--disable-cluster-state-observability")
	return settings.ToContext(log.IntoContext(context.Background(), logger)), err
}

// installCRDs returns once the API server lists the kinds that the core needs with its default gates.
func installCRDs(ctx context.Context, config *rest.Config) error {
	needed := slices.DeleteFunc(slices.Concat(apis.CRDs, kwokapis.CRDs), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.Contains([]string{"NodePool", "NodeClaim", "KWOKNodeClass"}, crd.Spec.Names.Kind)
	})
	definitions, err := apiextensions.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, crd := range needed {
		if _, err := definitions.CustomResourceDefinitions().Create(ctx, crd, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	served := discovery.NewDiscoveryClient(definitions.RESTClient())
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		_, lists, _ := served.ServerGroupsAndResources() // A group that is half there fails, and is asked for again.
		found := 0
		for _, list := range lists {
			for _, resource := range list.APIResources {
				if slices.ContainsFunc(needed, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
					return crd.Spec.Names.Plural == resource.Name
				}) {
					found++
				}
			}
		}
		return found == len(needed), nil
	})
}

// newManager opens no listener, and has the field indexes that the core's controllers query.
func newManager(ctx context.Context, config *rest.Config) (manager.Manager, error) {
	mgr, err := manager.New(config, manager.Options{
		Metrics: server.Options{BindAddress: "0"}, BaseContext: func() context.Context { return ctx },
	})
	if err != nil {
		return nil, err
	}
	errs := []error{
		index(ctx, mgr, &corev1.Pod{}, "spec.nodeName", func(p *corev1.Pod) string { return p.Spec.NodeName }),
		index(ctx, mgr, &corev1.Node{}, "spec.providerID", func(n *corev1.Node) string { return n.Spec.ProviderID }),
		index(ctx, mgr, &storagev1.VolumeAttachment{}, "spec.nodeName", func(a *storagev1.VolumeAttachment) string { return a.Spec.NodeName }),
		index(ctx, mgr, &v1.NodeClaim{}, "status.providerID", func(c *v1.NodeClaim) string { return c.Status.ProviderID }),
	}
	for field, of := range map[string]func(*v1.NodeClassReference) string{
		"group": func(ref *v1.NodeClassReference) string { return ref.Group },
		"kind":  func(ref *v1.NodeClassReference) string { return ref.Kind },
		"name":  func(ref *v1.NodeClassReference) string { return ref.Name },
	} {
		errs = append(errs,
			index(ctx, mgr, &v1.NodeClaim{}, "spec.nodeClassRef."+field, func(c *v1.NodeClaim) string { return of(c.Spec.NodeClassRef) }),
			index(ctx, mgr, &v1.NodePool{}, "spec.template.spec.nodeClassRef."+field, func(p *v1.NodePool) string { return of(p.Spec.Template.Spec.NodeClassRef) }))
	}
	return mgr, errors.Join(errs...)
}

func index[T client.Object](ctx context.Context, mgr manager.Manager, kind T, field string, of func(T) string) error {
	return mgr.GetFieldIndexer().IndexField(ctx, kind, field, func(o client.Object) []string { return []string{of(o.(T))} })
}
