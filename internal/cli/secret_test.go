package cli

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/testbin"
)

const withSecrets = `
version: 1
name: secrets
handler:
  mode: queue
  values:
    webhookURL: https://hooks.example.com/services/CANARY1
    webhookHeaders: '{"Authorization": "Bearer CANARY2"}'
    webhookTemplate: '{"token": "CANARY3", "node": "{{ .NodeName }}"}'
    podAnnotations: {vault.example.com/token: CANARY4}
    extraEnv: [{name: AWS_SECRET_ACCESS_KEY, value: CANARY5}]
karpenter: {files: [pool.yaml]}
nodeGroups: [{name: spot}]
steps: [spotInterruption: {node: spot-0}]
expect:
  - happens: {event: webhook, contains: CANARY3, attrs: {Authorization: Bearer CANARY2}}
  - untouched: {node: spot-0}
`

const poolWithSecrets = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: pool}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  userData: echo CANARY6 > /etc/token
`

func TestNoSecretIsSavedOrShown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) { ok(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	drainlab := func(says string, args ...string) {
		t.Helper()
		command := exec.Command(testbin.Path(t), args...)
		command.Dir = dir
		if output, _ := command.CombinedOutput(); strings.Contains(string(output), "CANARY") || !strings.Contains(string(output), says) {
			t.Errorf("%v must say %q and show no secret:\n%s", args, says, output)
		}
	}
	write("secrets.yaml", withSecrets)
	write("pool.yaml", poolWithSecrets)
	// Only the second check fails, each time.
	const verdict = "FAIL secrets/queue\n  "
	drainlab(verdict+"secrets.yaml:17: untouched", "run", "secrets.yaml", "--out", "out/run")
	drainlab(": untouched", "judge", "out/run", "--out", "out/judged")
	drainlab(": untouched", "run", "out/run/secrets-queue/scenario.yaml", "--out", "out/again")
	drainlab("", "shrink", "secrets.yaml", "--shrink-for", "0s", "--repeat", "1", "--out", "out/shrunk")
	write("pool.yaml", strings.Replace(poolWithSecrets, "echo CANARY6", "[CANARY6: {", 1))
	drainlab("pool.yaml:", "validate", "secrets.yaml")

	ok(t, filepath.WalkDir(filepath.Join(dir, "out"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if strings.Contains(string(text), "CANARY") {
			t.Errorf("%s holds a secret", path)
		}
		if entry.Name() == "summary.md" && strings.Contains(string(text), "never happened") {
			t.Errorf("%s: the check on the webhook did not follow its secrets", path)
		}
		return err
	}))
}
