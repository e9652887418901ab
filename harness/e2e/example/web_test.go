// Package example shows how to run scenarios under go test, with an assessment of your own.
package example

import (
	"context"
	"testing"
	"time"

	"sigs.k8s.io/e2e-framework/klient/wait"
	"sigs.k8s.io/e2e-framework/klient/wait/conditions"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/drainlab/drainlab/harness/e2e"
	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/scenarios"
)

func TestWeb(t *testing.T) {
	e2e.Run(t, e2e.Config{
		Lab:       suite.Config{Executable: testbin.Path(t)}, // In your module: "drainlab", or its path.
		Scenarios: scenarios.Selection{Args: []string{"web.yaml"}},
		Features: func(e2e.Live) []features.Feature {
			return []features.Feature{features.New("afterwards").Assess("web is available", webIsAvailable).Feature()}
		},
	})
}

func webIsAvailable(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
	available := conditions.New(cfg.Client().Resources()).DeploymentAvailable("web", "default")
	if err := wait.For(available, wait.WithImmediate(), wait.WithInterval(time.Second), wait.WithTimeout(time.Minute)); err != nil {
		t.Error(err)
	}
	return ctx
}
