package controlplane

import (
	"context"
	"errors"
	"runtime/debug"

	extensionsapiserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-base/compatibility"
	openapicommon "k8s.io/kube-openapi/pkg/common"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/controlplane"
	"k8s.io/kubernetes/pkg/controlplane/apiserver"
	"k8s.io/kubernetes/pkg/controlplane/apiserver/options"
	generatedopenapi "k8s.io/kubernetes/pkg/generated/openapi"
	"k8s.io/kubernetes/pkg/kubeapiserver"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
)

// genericConfig stands in for apiserver.BuildGenericConfig, which generates two RSA keys for the server's
// calls to itself. Here those calls use the administrator's access, which also makes the server accept it.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controlplane/apiserver/config.go#L115
func genericConfig(ctx context.Context, opts options.CompletedOptions, access host.Access) (
	*genericapiserver.Config, informers.SharedInformerFactory, *serverstorage.DefaultStorageFactory, error,
) {
	config := genericapiserver.NewConfig(legacyscheme.Codecs)
	config.LoopbackClientConfig = access.Config()
	config.DisabledPostStartHooks.Insert(skippedHooks...)
	config.AggregatedDiscoveryGroupManager = aggregated.NewResourceManager("apis")
	// The server needs the definitions for server-side apply, but nobody reads the documents.
	config.OpenAPIV3Config = genericapiserver.DefaultOpenAPIV3Config(generatedopenapi.GetOpenAPIDefinitions,
		openapi.NewDefinitionNamer(legacyscheme.Scheme, extensionsapiserver.Scheme))
	config.SkipOpenAPIInstallation = true

	client, err := kubernetes.NewForConfig(config.LoopbackClientConfig)
	if err != nil {
		return nil, nil, nil, err
	}
	watched := informers.NewSharedInformerFactory(client, 0)
	if err := errors.Join(
		opts.GenericServerRunOptions.ApplyTo(config),
		opts.SecureServing.SecureServingOptions.ApplyTo(&config.SecureServing),
		opts.Features.ApplyTo(config, client, watched),
		opts.APIEnablement.ApplyTo(config, controlplane.DefaultAPIResourceConfigSource(), legacyscheme.Scheme),
	); err != nil {
		return nil, nil, nil, err
	}

	storageConfig := kubeapiserver.NewStorageFactoryConfigEffectiveVersion(config.EffectiveVersion)
	storageConfig.APIResourceConfig = config.MergedResourceConfig
	storage, err := storageConfig.Complete(opts.Etcd).New()
	if err != nil {
		return nil, nil, nil, err
	}
	if err := errors.Join(
		opts.Etcd.ApplyWithStorageFactoryTo(storage, config),
		opts.Authentication.ApplyTo(ctx, &config.Authentication, config.SecureServing, nil, &openapicommon.Config{}, nil, client, watched, config.APIServerID),
	); err != nil {
		return nil, nil, nil, err
	}
	config.EffectiveVersion = linkedVersion{config.EffectiveVersion}
	config.Authorization.Authorizer, config.RuleResolver, _, err = apiserver.BuildAuthorizer(ctx, opts, nil, config.APIServerID, watched)
	return config, watched, storage, err
}

// linkedVersion has /version name the Kubernetes module in this binary. Without Kubernetes' own linker
// flags it says v0.0.0.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/staging/src/k8s.io/component-base/version/base.go#L52
type linkedVersion struct{ compatibility.EffectiveVersion }

func (v linkedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "k8s.io/kubernetes" {
				info.GitVersion, info.GitCommit = module.Version, ""
			}
		}
	}
	return info
}
