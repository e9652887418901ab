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

	"k8s.io/client-go/util/keyutil"

	host "github.com/drainlab/drainlab/internal/cluster/local/controlplane"
	"github.com/drainlab/drainlab/internal/plumbing/kubeconfig"
	"github.com/drainlab/drainlab/internal/plumbing/selfsign"
)

// Files in the control plane's folder.
const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-account.key"
)

// writeCredentials makes new keys and a new administrator's token for an API server at address.
func writeCredentials(address net.Addr) (host.Access, error) {
	signing, noKey := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	serving, ca, noCertificate := selfsign.Certificate("127.0.0.1")
	if err := errors.Join(noKey, noCertificate); err != nil {
		return host.Access{}, err
	}
	access := host.Access{Host: "https://" + address.String(), CA: ca, Token: rand.Text()}
	return access, cmp.Or(
		writeKey(signingKeyFile, signing), writeKey(servingKeyFile, serving.PrivateKey),
		os.WriteFile(servingCertFile, access.CA, 0o600), kubeconfig.Write(access.Config(), host.KubeconfigFile),
	)
}

func writeKey(file string, key crypto.PrivateKey) error {
	text, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
