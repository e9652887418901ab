// Package kubeconfig writes a client's config as a kubeconfig file.
package kubeconfig

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// For returns a kubeconfig whose only context has the config's server and credentials.
func For(config *rest.Config) api.Config {
	const name = "drainlab"
	return api.Config{
		Clusters: map[string]*api.Cluster{name: {
			Server: config.Host, TLSServerName: config.ServerName, CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData,
		}},
		AuthInfos: map[string]*api.AuthInfo{name: {
			Token: config.BearerToken, ClientCertificate: config.CertFile, ClientKey: config.KeyFile,
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData,
		}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}

// Write writes it to a file with mode 0600.
func Write(config *rest.Config, path string) error { return clientcmd.WriteToFile(For(config), path) }
