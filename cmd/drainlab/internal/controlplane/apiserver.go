package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/admission"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/webhook"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/kubernetes/pkg/controlplane"
	"k8s.io/kubernetes/pkg/controlplane/apiserver"
	"k8s.io/kubernetes/pkg/controlplane/reconcilers"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// unusedAPIs cost a store, a watch or both, and nothing in a run reads them.
var unusedAPIs = []string{
	"admissionregistration.k8s.io/v1", "autoscaling/v1", "autoscaling/v2", "certificates.k8s.io/v1",
	"discovery.k8s.io/v1", "flowcontrol.apiserver.k8s.io/v1", "node.k8s.io/v1", "batch/v1/cronjobs",
	"networking.k8s.io/v1/ingresses", "networking.k8s.io/v1/ingressclasses", "networking.k8s.io/v1/networkpolicies",
	"storage.k8s.io/v1/volumeattributesclasses",
	"/v1/componentstatuses", "/v1/endpoints", "/v1/limitranges", "/v1/podtemplates", "/v1/resourcequotas",
}

// unusedAdmission are the default plugins that act only on unused APIs.
var unusedAdmission = []string{
	"CertificateApproval", "CertificateSigning", "CertificateSubjectRestriction", "ClusterTrustBundleAttest",
	"DefaultIngressClass", "LimitRanger", "MutatingAdmissionPolicy", "MutatingAdmissionWebhook", "ResourceQuota",
	"RuntimeClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionWebhook",
}

var apiServerFlags = []string{
	"--etcd-servers=" + etcdURL.String(),
	"--etcd-count-metric-poll-period=0",
	"--etcd-db-metric-poll-interval=0",
	"--tls-cert-file=" + servingCertFile,
	"--tls-private-key-file=" + servingKeyFile,
	"--advertise-address=127.0.0.1",
	"--endpoint-reconciler-type=none",
	"--service-cluster-ip-range=10.96.0.0/16",
	"--anonymous-auth=false",
	"--authorization-mode=RBAC",
	"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
	"--service-account-key-file=" + signingKeyFile,
	"--service-account-signing-key-file=" + signingKeyFile,
	"--profiling=false",
	// A busy machine must make the handler's calls slow at worst. A 429 would read as a budget's refusal.
	"--enable-priority-and-fairness=false",
	"--max-requests-inflight=0",
	"--max-mutating-requests-inflight=0",
	"--feature-gates=APIServerIdentity=false,SizeBasedListCostEstimate=false",
	"--runtime-config=" + strings.Join(unusedAPIs, "=false,") + "=false",
	"--disable-admission-plugins=" + strings.Join(unusedAdmission, ","),
}

// skippedHooks would each run at the start. The first three sleep or poll, so bootstrap does their work.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controlplane/apiserver/server.go
var skippedHooks = []string{
	"rbac/bootstrap-roles",
	"scheduling/bootstrap-system-priority-classes",
	"start-system-namespaces-controller",
	"bootstrap-controller",
	"start-cluster-authentication-info-controller",
	"start-legacy-token-tracking-controller",
	"start-service-ip-repair-controllers",
}

// startAPIServer returns once the server serves the built-in APIs. Its last hooks take 100 ms more.
func startAPIServer(ctx context.Context, listener net.Listener, access host.Access, fail func(error)) error {
	flags := options.NewServerRunOptions()
	if err := parseFlags(flags.Flags(), apiServerFlags); err != nil {
		return err
	}
	flags.SecureServing.Listener = listener
	if err := flags.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return err
	}
	opts, err := flags.Complete(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(opts.Validate()...); err != nil {
		return err
	}
	server, err := newAPIServer(ctx, opts, access)
	if err != nil {
		return err
	}
	prepared := server.PrepareRun()
	go func() { fail(errors.Join(errors.New("the API server stopped"), prepared.RunWithContext(ctx))) }()
	return awaitHealth(ctx, access, servingPath)
}

func parseFlags(sets cliflag.NamedFlagSets, args []string) error {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, set := range sets.FlagSets {
		all.AddFlagSet(set)
	}
	return all.Parse(args)
}

// newAPIServer chains the built-in APIs to the custom ones. kube-apiserver puts an aggregator in front,
// which only proxies to other servers.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/cmd/kube-apiserver/app/server.go#L176
func newAPIServer(ctx context.Context, opts options.CompletedOptions, access host.Access) (*genericapiserver.GenericAPIServer, error) {
	capabilities.Setup(opts.AllowPrivileged, opts.MaxConnectionBytesPerSec)
	generic, informers, storage, err := genericConfig(ctx, opts.CompletedOptions, access)
	if err != nil {
		return nil, err
	}
	services := webhook.NewDefaultServiceResolver()
	shared, initializers, err := apiserver.CreateConfig(opts.CompletedOptions, generic, informers, storage, services, nil)
	if err != nil {
		return nil, err
	}
	generic.AdmissionControl = admission.NewChainHandler(generic.AdmissionControl, forgetOwners{})
	customConfig, err := apiserver.CreateAPIExtensionsConfig(*generic, informers, initializers, opts.CompletedOptions, 1, services, nil)
	if err != nil {
		return nil, err
	}
	builtInConfig := controlplane.Config{ControlPlane: *shared, Extra: controlplane.Extra{
		KubeletClientConfig:    opts.KubeletConfig,
		ServiceIPRange:         opts.PrimaryServiceClusterIPRange,
		APIServerServiceIP:     opts.APIServerServiceIP,
		ServiceNodePortRange:   opts.ServiceNodePortRange,
		EndpointReconcilerType: reconcilers.NoneEndpointReconcilerType,
	}}
	custom, err := customConfig.Complete().New(genericapiserver.NewEmptyDelegate())
	if err != nil {
		return nil, fmt.Errorf("custom resources: %w", err)
	}
	builtIn, err := builtInConfig.Complete().New(custom.GenericAPIServer)
	if err != nil {
		return nil, err
	}
	return builtIn.ControlPlane.GenericAPIServer, nil
}
