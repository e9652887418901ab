package suite

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drainlab/drainlab/harness"
	"github.com/drainlab/drainlab/reports"
)

// claimHold is true for the first failed run only, since each held world takes the room of a run.
func (e *execution) claimHold(outcome *Outcome) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.holding || !e.report.Failed(outcome.Result) || e.stopped.Err() != nil {
		return false
	}
	e.holding = true
	return true
}

func (e *execution) hold(ctx context.Context, live harness.Live, outcome *Outcome) {
	kubeconfig, err := e.lab.WriteKubeconfig(live.Config)
	if err != nil {
		kubeconfig = "could not be written: " + err.Error()
	}
	access := []reports.Fact{{Name: "kubeconfig", Value: kubeconfig}}
	for _, name := range slices.Sorted(maps.Keys(live.Addresses)) {
		access = append(access, reports.Fact{Name: name, Value: live.Addresses[name]})
	}
	e.lab.config.Progress.Holding(outcome.Result, e.out.Dir, access)
	<-ctx.Done()
}

// WriteKubeconfig writes a file with mode 0600 for a live run's cluster, and returns its path. It lasts until
// Close, and lies outside the output folder, which people share.
func (l *Lab) WriteKubeconfig(config *rest.Config) (string, error) {
	dir, err := l.janitor.TempDir("keep")
	if err != nil {
		return "", err
	}
	const name = "drainlab"
	path := filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(api.Config{
		Clusters: map[string]*api.Cluster{name: {
			Server: config.Host, TLSServerName: config.ServerName,
			CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData,
		}},
		AuthInfos: map[string]*api.AuthInfo{name: {
			Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData,
		}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
