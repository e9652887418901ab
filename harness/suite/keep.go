package suite

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/internal/plumbing/kubeconfig"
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

func (e *execution) hold(ctx context.Context, live Live, outcome *Outcome) {
	path, err := e.lab.WriteKubeconfig(live.Config)
	if err != nil {
		path = "could not be written: " + err.Error()
	}
	access := []reports.Fact{{Name: "kubeconfig", Value: path}}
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
	path := filepath.Join(dir, "kubeconfig")
	return path, kubeconfig.Write(config, path)
}
