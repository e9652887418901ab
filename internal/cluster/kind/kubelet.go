package kind

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/yaml"

	"github.com/drainlab/drainlab/internal/plumbing/kubeconfig"
)

// Where kubeadm's layout has a kubelet's files.
const (
	caFile         = "/etc/kubernetes/pki/ca.crt"
	caKeyFile      = "/etc/kubernetes/pki/ca.key"
	kubeconfigFile = "/etc/kubernetes/kubelet.conf"
	configFile     = "/var/lib/kubelet/config.yaml"
	flagsFile      = "/var/lib/kubelet/kubeadm-flags.env"
	identityFile   = "/var/lib/kubelet/pki/identity.pem"
)

// kubeletSettings go over the control plane's kubelet configuration, which suits the node image's version.
var kubeletSettings = map[string]any{
	"containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
	// Given no certificate to serve with, a kubelet spends its first moments on RSA keys.
	"tlsCertFile":        identityFile,
	"tlsPrivateKeyFile":  identityFile,
	"rotateCertificates": false,
	// As on EKS images from 1.34. They count only in a graceful stop.
	"shutdownGracePeriod":             "150s",
	"shutdownGracePeriodCriticalPods": "30s",
}

// kubeletIssuer makes the files with which a kubelet joins one control plane, in place of kubeadm join.
type kubeletIssuer struct {
	server string
	ca     tls.Certificate
	config []byte
}

func newKubeletIssuer(ctx context.Context, controlPlane nodes.Node, server string) (*kubeletIssuer, error) {
	pair, err := shell(ctx, controlPlane, nil, `cat "$@"`, caFile, caKeyFile)
	if err != nil {
		return nil, err
	}
	issuer := &kubeletIssuer{server: server}
	if issuer.ca, err = tls.X509KeyPair(pair, pair); err != nil {
		return nil, err
	}
	text, err := shell(ctx, controlPlane, nil, `cat "$@"`, configFile)
	if err != nil {
		return nil, err
	}
	var config map[string]any
	if err := yaml.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	maps.Copy(config, kubeletSettings)
	issuer.config, err = json.Marshal(config)
	return issuer, err
}

// files returns, by path, what the kubelet of the named node reads.
func (k *kubeletIssuer) files(name, ip string) (map[string][]byte, error) {
	identity, err := k.sign(name, ip)
	if err != nil {
		return nil, err
	}
	ca, err := cert.EncodeCertificates(k.ca.Leaf)
	if err != nil {
		return nil, err
	}
	access, err := clientcmd.Write(kubeconfig.For(&rest.Config{
		Host: k.server, TLSClientConfig: rest.TLSClientConfig{CAFile: caFile, CertFile: identityFile, KeyFile: identityFile},
	}))
	return map[string][]byte{
		caFile:         ca,
		identityFile:   identity,
		kubeconfigFile: access,
		configFile:     k.config,
		flagsFile:      fmt.Appendf(nil, "KUBELET_KUBEADM_ARGS=\"--hostname-override=%s --node-ip=%s\"\n", name, ip),
	}, err
}

// sign returns a node's certificate and key as PEM.
func (k *kubeletIssuer) sign(name, ip string) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: kubeletUser + name, Organization: []string{"system:nodes"}},
		IPAddresses: []net.IP{net.ParseIP(ip)},
		NotBefore:   k.ca.Leaf.NotBefore,
		NotAfter:    k.ca.Leaf.NotBefore.Add(365 * 24 * time.Hour),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}, k.ca.Leaf, key.Public(), k.ca.PrivateKey)
	if err != nil {
		return nil, err
	}
	certificate, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return append(certificate, keyPEM...), err
}
