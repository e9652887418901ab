package kind

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest"
	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest/protocol"
)

// agentPath is where a host has the agent.
const agentPath = "/usr/local/bin/drainlab-agent"

// payload is what every host is given: the agent and the two images.
type payload struct {
	agent    []byte
	workload v1.Layer
	// handlerArchive is a file, or empty if there is no handler.
	handlerArchive string
}

func newPayload(ctx context.Context, dir string, config Config) (*payload, error) {
	programs, err := guest.Build(ctx, config.Progress)
	if err != nil {
		return nil, err
	}
	p := &payload{agent: programs.Agent}
	if p.workload, err = programLayer(cluster.WorkloadProgram, programs.Workload); err != nil {
		return nil, err
	}
	if config.HandlerImage != nil {
		p.handlerArchive = filepath.Join(dir, "handler.tar")
		if err := tarball.WriteToFile(p.handlerArchive, name.MustParseReference(cluster.HandlerImage), config.HandlerImage); err != nil {
			return nil, fmt.Errorf("write the handler's image: %w", err)
		}
	}
	return p, nil
}

func programLayer(path string, program []byte) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	_, err := w.Write(program)
	err = errors.Join(err, w.Close())
	return static.NewLayer(archive.Bytes(), types.DockerUncompressedLayer), err
}

// install puts the payload on a host, whose workloads will report to reportURL.
func (p *payload) install(ctx context.Context, node nodes.Node, reportURL string) error {
	if _, err := shell(ctx, node, bytes.NewReader(p.agent), `cat >"$1"; chmod +x "$1"`, agentPath); err != nil {
		return err
	}
	workload, err := p.workloadArchive(reportURL)
	if err != nil {
		return err
	}
	if err := nodeutils.LoadImageArchive(node, workload); err != nil || p.handlerArchive == "" {
		return explain(err)
	}
	handler, err := os.Open(p.handlerArchive)
	if err != nil {
		return err
	}
	defer handler.Close()
	return explain(nodeutils.LoadImageArchive(node, handler))
}

func (p *payload) workloadArchive(reportURL string) (*bytes.Buffer, error) {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: []string{cluster.WorkloadProgram}, Env: []string{protocol.ReportEnv + "=" + reportURL}},
	})
	if err != nil {
		return nil, err
	}
	if image, err = mutate.AppendLayers(image, p.workload); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	return &archive, tarball.Write(name.MustParseReference(cluster.WorkloadImage), image, &archive)
}
