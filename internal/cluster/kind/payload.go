package kind

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest"
	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest/protocol"
	"github.com/drainlab/drainlab/internal/plumbing/ociimage"
)

// agentPath is where a host has the agent.
const agentPath = "/usr/local/bin/drainlab-agent"

// payload is what every host is given: the agent and the two images.
type payload struct {
	guest.Programs
	// handlerArchive is a file, or empty if there is no handler.
	handlerArchive string
}

func newPayload(ctx context.Context, dir string, config Config) (*payload, error) {
	programs, err := guest.Build(ctx, config.Progress)
	if err != nil {
		return nil, err
	}
	p := &payload{Programs: programs}
	if config.HandlerImage != nil {
		p.handlerArchive = filepath.Join(dir, "handler.tar")
		if err := tarball.WriteToFile(p.handlerArchive, name.MustParseReference(cluster.HandlerImage), config.HandlerImage); err != nil {
			return nil, fmt.Errorf("write the handler's image: %w", err)
		}
	}
	return p, nil
}

// install puts the payload on a host, whose workloads will report to reportURL.
func (p *payload) install(ctx context.Context, node nodes.Node, reportURL string) error {
	if _, err := shell(ctx, node, bytes.NewReader(p.Agent), `cat >"$1"; chmod +x "$1"`, agentPath); err != nil {
		return err
	}
	var workload bytes.Buffer
	image, err := ociimage.Of(p.Workload, v1.Config{Entrypoint: []string{cluster.WorkloadProgram}, Env: []string{protocol.ReportEnv + "=" + reportURL}})
	if err == nil {
		err = tarball.Write(name.MustParseReference(cluster.WorkloadImage), image, &workload)
	}
	if err != nil {
		return err
	}
	if err := nodeutils.LoadImageArchive(node, &workload); err != nil || p.handlerArchive == "" {
		return explain(err)
	}
	handler, err := os.Open(p.handlerArchive)
	if err != nil {
		return err
	}
	defer handler.Close()
	return explain(nodeutils.LoadImageArchive(node, handler))
}
