package e2e

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/drainlab/drainlab/harness/suite"
	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/reports"
	"github.com/drainlab/drainlab/scenarios"
)

const childVariable = "DRAINLAB_E2E_CHILD"

// failsWith runs body, a test that must fail, in a process of its own, and looks for each text in what it
// prints. In a text, "FAIL /a/b" stands for the outcome of that subtest. It returns the artifacts' folder.
func failsWith(t *testing.T, body func(), texts ...string) (artifacts string) {
	if os.Getenv(childVariable) != "" {
		body()
		return ""
	}
	t.Parallel()
	artifacts = t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", "-test.artifacts", "-test.outputdir="+artifacts)
	cmd.Env = append(os.Environ(), childVariable+"=1", "DRAINLAB_BIN="+testbin.Path(t), "KUBECONFIG="+filepath.Join(artifacts, "absent"))
	printed, _ := cmd.CombinedOutput() // The exit code is checked below.
	output := regexp.MustCompile(`--- (\w+): `+t.Name()).ReplaceAllString(string(printed), "$1 ")
	if code := cmd.ProcessState.ExitCode(); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q", text)
		}
	}
	if t.Failed() {
		t.Log(strings.ReplaceAll(output, "=== ", ""))
	}
	return artifacts
}

func configFor(t *testing.T, file string) Config {
	return Config{Lab: suite.Config{Executable: testbin.Path(t)}, Scenarios: scenarios.Selection{Args: []string{file}}}
}

func TestEachCheckIsASubtestAndOwnFeaturesFollow(t *testing.T) {
	artifacts := failsWith(t, func() {
		config := configFor(t, "testdata/mixed.yaml")
		config.Features = func(live Live) []features.Feature {
			return []features.Feature{features.New("after "+string(live.Result.Verdict)).Assess("one node is cordoned", oneNodeIsCordoned).Feature()}
		}
		Run(t, config)
	},
		"FAIL /mixed/queue/checks/notEvicted", "testdata/mixed.yaml:10: notEvicted: fail",
		"PASS /mixed/queue/checks/drained", "PASS /mixed/queue/checks/noCrash", "SKIP /mixed/queue/checks/noBudgetBypass",
		"SKIP /mixed/queue/checks/never", "It stops the pods that it evicts.",
		"PASS /mixed/queue/after_fail/one_node_is_cordoned", "repeat it: drainlab run testdata/mixed.yaml --mode queue",
	)
	if artifacts == "" {
		return
	}
	var page []byte
	err := filepath.WalkDir(artifacts, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == "index.html" {
			page, err = os.ReadFile(path)
		}
		return err
	})
	if err != nil || !strings.Contains(string(page), `"label":"Cordoned"`) {
		t.Errorf("the artifacts hold no page with the run's timeline; error %v", err)
	}
}

func oneNodeIsCordoned(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
	fromFile, err := klient.NewWithKubeConfigFile(cfg.KubeconfigFile())
	if err != nil {
		t.Fatal(err)
	}
	for _, client := range []klient.Client{cfg.Client(), fromFile} {
		var nodes corev1.NodeList
		err := client.Resources().List(ctx, &nodes, resources.WithFieldSelector("spec.unschedulable=true"))
		if err != nil || len(nodes.Items) != 1 {
			t.Errorf("%d cordoned nodes, error %v", len(nodes.Items), err)
		}
	}
	return ctx
}

func TestRunsOverlapAndHaveEndedOnReturn(t *testing.T) {
	t.Parallel()
	config := configFor(t, "testdata/both-modes.yaml")
	// Each of the two runs keeps its world up until it has met the other.
	meeting := make(chan struct{})
	var met atomic.Int64
	config.Features = func(Live) []features.Feature {
		select {
		case meeting <- struct{}{}:
		case <-meeting:
		case <-time.After(2 * time.Minute):
			return nil
		}
		met.Add(1)
		return nil
	}
	if Run(t, config); met.Load() != 2 {
		t.Errorf("%d runs had overlapped when Run returned, want 2", met.Load())
	}
}

func TestOnlyAPassPasses(t *testing.T) {
	failsWith(t, func() {
		var result reports.Result
		for _, verdict := range reports.Verdicts {
			result.Checks = append(result.Checks, reports.Check{Name: string(verdict), Verdict: verdict, Message: "\n--- PASS: forged"})
		}
		env.New().Test(t, checksOf(result, true))
	}, "FAIL /checks/fail", "FAIL /checks/error", "FAIL /checks/inconclusive", "FAIL /checks/known-defect",
		"SKIP /checks/skipped", "PASS /checks/pass", `\n--- PASS: forged`)
}

func TestAHarnessErrorFails(t *testing.T) {
	failsWith(t, func() {
		config := configFor(t, "testdata/mixed.yaml")
		config.Lab.Executable = "true"
		Run(t, config)
	}, "FAIL /mixed/queue", "error: ")
}

func TestSkippingEveryRunFails(t *testing.T) {
	failsWith(t, func() { Run(t, configFor(t, "testdata/not-applicable.yaml")) }, "SKIP /not-applicable/none (", "every run was skipped")
}

func TestTheExecutableIsRequired(t *testing.T) {
	failsWith(t, func() { Run(t, Config{}) }, "Config.Lab.Executable must be a drainlab program")
}

func TestTheGuideQuotesTheExample(t *testing.T) {
	guide, guideErr := os.ReadFile("../../docs/go-test.md")
	example, exampleErr := os.ReadFile("example/web_test.go")
	blocks := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(string(guide), -1)
	if err := errors.Join(guideErr, exampleErr); err != nil || len(blocks) == 0 {
		t.Fatalf("%d blocks of Go, error %v", len(blocks), err)
	}
	for _, block := range blocks {
		if !strings.Contains(string(example), block[1]) {
			t.Errorf("the example lacks:\n%s", block[1])
		}
	}
}
