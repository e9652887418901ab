package controlplane

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"net"
	"os"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/drainlab/drainlab/harness/cluster/local/plane"
	"github.com/drainlab/drainlab/internal/selfsign"
)

// Files in the control plane's folder.
const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-account.key"
)

// writeCredentials makes new keys and a new administrator's token for an API server at address.
func writeCredentials(address net.Addr) (plane.Access, error) {
	signing, noKey := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	serving, ca, noCertificate := selfsign.Certificate("127.0.0.1")
	if err := errors.Join(noKey, noCertificate); err != nil {
		return plane.Access{}, err
	}
	access := plane.Access{Host: "https://" + address.String(), CA: ca, Token: rand.Text()}
	const name = "drainlab"
	kubeconfig := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: access.Host, CertificateAuthorityData: access.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: access.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
	return access, cmp.Or(
		writeKey(signingKeyFile, signing), writeKey(servingKeyFile, serving.PrivateKey),
		os.WriteFile(servingCertFile, access.CA, 0o600), clientcmd.WriteToFile(kubeconfig, plane.KubeconfigFile),
	)
}

func writeKey(file string, key crypto.PrivateKey) error {
	text, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
