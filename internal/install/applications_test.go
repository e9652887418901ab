package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
)

func TestAssumeStatesWhatAManifestCannot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.yaml")
	const shop = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {template: {spec: {containers: [{name: shop}]}}}}"
	if err := os.WriteFile(path, []byte(shop), 0o600); err != nil {
		t.Fatal(err)
	}
	read := func(assume ...string) (*Install, error) {
		return Read(Input{Paths: []string{path}, Set: []string{"taintNode=true"}, Applications: true, Assume: assume})
	}
	found, err := read("shop.shutdown=never", "shop.startup=2s")
	if err != nil {
		t.Fatal(err)
	}
	if a := found.Applications[0]; a.Shutdown != scenario.Never || a.Startup != 2*time.Second || len(a.Assumed) > 0 {
		t.Errorf("got %+v", a)
	}
	for statement, want := range map[string]string{
		"shpo.startup=1s": `no application "shpo"`, "shop.lag=1s": "preStop, shutdown and startup", "shop.startup=20": "such as 20s",
	} {
		if _, err := read(statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", statement, err, want)
		}
	}
}
