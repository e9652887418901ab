package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

const everythingFile = "testdata/everything.yaml"

func mustLoad(t testing.TB, path string) *Scenario {
	t.Helper()
	s, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustParse(t testing.TB, text string) *Scenario {
	t.Helper()
	s, err := Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	return s
}

func problemsOf(t *testing.T, err error) Problems {
	t.Helper()
	problems, ok := errors.AsType[Problems](err)
	if !ok {
		t.Fatalf("got %v, want Problems", err)
	}
	return problems
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestParseFillsDefaults(t *testing.T) {
	s := mustParse(t, `
version: 1
name: small
nodeGroups: [{name: a, terminateHook: {}}]
workloads: [{name: web}]
steps:
  - spotInterruption: {node: a-0}
`)
	equal(t, "handler", s.Handler, Handler{Mode: []Mode{IMDS, QueueMode}, Namespace: "kube-system"})
	equal(t, "queue", s.Queue, Queue{Retention: 300 * time.Second})
	equal(t, "timeout", s.Timeout, 125*time.Second)
	equal(t, "group", s.NodeGroups[0], NodeGroup{
		Name: "a", Type: SelfManaged, Count: 1, CapacityType: "spot", ManagedTag: true, NodeNames: "privateDns", Joins: "thisCluster",
		JoinDelay: time.Minute, HealthCheckDelay: time.Minute, GracefulShutdown: true, IMDSTokens: "optional", MaxUnavailable: "1", DrainTimeout: 15 * time.Minute, TerminateDelay: time.Minute,
		TerminateHook: &Hook{Timeout: 300 * time.Second, DefaultResult: "ABANDON", Via: "eventBridge"},
	})
	equal(t, "workload", s.Workloads[0], Workload{Name: "web", Kind: "Deployment", Namespace: "default", Replicas: 1, GracePeriod: 30 * time.Second})
	equal(t, "step", *s.Steps[0].SpotInterruption, SpotInterruption{Target: Target{Nodes: Nodes{Node: "a-0"}}, Action: "terminate", Deadline: 2 * time.Minute})
}

func TestDefaultsShareNothing(t *testing.T) {
	Default[Scenario]().Handler.Mode[0] = None
	equal(t, "modes", Default[Scenario]().Handler.Mode, []Mode{IMDS, QueueMode})
}

func TestParseKeepsWhatWasWritten(t *testing.T) {
	s := mustLoad(t, everythingFile)
	equal(t, "labels", s.NodeGroups[0].Labels, map[string]string{"lifecycle": "Ec2Spot", "gpu": "true"})
	equal(t, "tags", s.NodeGroups[0].Tags, map[string]string{"aws:autoscaling:team": "web"})
	equal(t, "requests", s.Workloads[0].Requests, map[string]string{"cpu": "1", "memory": "64Mi", "nvidia.com/gpu": "1"})
	equal(t, "a single value for a list", s.Queue.Omit, []string{"launch"})
	equal(t, "off as text", s.Karpenter.Interruption, "off")
	equal(t, "a false that overrides a default", s.NodeGroups[1].ManagedTag, false)
	equal(t, "a zero that overrides a default", s.Workloads[0].GracePeriod, 0)
	equal(t, "shutdown", s.Workloads[0].Shutdown, Never)
	equal(t, "budget", *s.Workloads[0].PDB, Budget{MinAvailable: "0"})
	equal(t, "a Helm number", s.Handler.Values["podTerminationGracePeriod"], any(-1.0))
	equal(t, "a bare step", s.Steps[13].KillHandler, &KillHandler{})
	equal(t, "a bare check", s.Expect[13].Verb(), "noticesHandled")

	number := mustParse(t, world+"expect: [happens: {event: labelled, value: 1.10}]")
	equal(t, "a number as text", number.Expect[0].Happens.Value, "1.10")
}

func TestStepsAndChecksKnowTheirLines(t *testing.T) {
	s := mustParse(t, `version: 1
name: lines
nodeGroups: [{name: a}]
steps:
  - &pause {wait: 1s}

  - await:
      cordoned: {node: a-0}
  - *pause
expect:
  # A comment.
  - id: quiet
    untouched:
      node: a-0
`)
	got := []int{s.Steps[0].Line, s.Steps[1].Line, s.Steps[1].Await.Line, s.Steps[2].Line, s.Expect[0].Line}
	equal(t, "lines", got, []int{5, 7, 8, 9, 12})
}

func TestEveryProblemIsReportedInOrder(t *testing.T) {
	_, err := Parse("s.yaml", []byte(`version: 1
name: typos
nodeGroups:
  - {name: spot, cuont: 2, capacityType: ondemand}
expect:
  - cordond: {node: sopt-1, within: 5}
`))
	equal(t, "error", err.Error(), `s.yaml:4:18: unknown key "cuont" in an entry of nodeGroups; did you mean "count"?
    4 |   - {name: spot, cuont: 2, capacityType: ondemand}
      |                  ^
s.yaml:4:42: capacityType cannot be "ondemand"; did you mean "on-demand"?
    4 |   - {name: spot, cuont: 2, capacityType: ondemand}
      |                                          ^
s.yaml:6:5: unknown key "cordond" in an entry of expect; did you mean "cordoned"?
    6 |   - cordond: {node: sopt-1, within: 5}
      |     ^
s.yaml:6:21: unknown node "sopt-1"; did you mean "spot-1"?
    6 |   - cordond: {node: sopt-1, within: 5}
      |                     ^
s.yaml:6:37: within needs a unit: write 5s for seconds
    6 |   - cordond: {node: sopt-1, within: 5}
      |                                     ^`)
}

func TestFilesThatAreNotScenarios(t *testing.T) {
	const valid = "version: 1\nname: a\nsteps: [wait: 1s]\n"
	for text, want := range map[string]string{
		"":                                 "1:1: the file is empty",
		"# only this\n---\n":               "1:1: the file is empty",
		"- a\n":                            "1:1: a scenario is a mapping",
		"apiVersion: v1\n":                 "1:1: this is a Kubernetes object",
		"version: 2\nnew: 1\n":             "1:10: version 2 needs a newer drainlab",
		valid + "---\n" + valid:            "5:1: a second document begins here",
		valid + "handler:\n\tmode: imds\n": "5:1: this line is indented with a tab",
		valid + strings.Repeat("#", MaxFileBytes): "1:1: the file is larger than the limit of 1024 KiB",
	} {
		_, err := Parse("s.yaml", []byte(text))
		if problems := problemsOf(t, err); len(problems) != 1 || !strings.HasPrefix(err.Error(), "s.yaml:"+want) {
			t.Errorf("%.40q: got %v, want only %s", text, err, want)
		}
	}
}

func TestProblemPointsAtThePathOrItsNearestAncestor(t *testing.T) {
	s := mustLoad(t, everythingFile)
	for path, want := range map[string]string{
		"handler.values.extraEnv[0].value":             "17:34",
		"handler.values.nodeSelector.kubernetes.io/os": "15:38",
		"handler.values.extraEnv[3]":                   "16:5",
		"handler.values.absent.deeper":                 "12:3",
		"queue.omit[0]":                                "22:73",
		"absent":                                       "2:1",
	} {
		p := s.Problem(path, "%d%%", 5)
		equal(t, path, fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message), everythingFile+":"+want+": 5%")
	}
	built := &Scenario{Name: "built"}
	equal(t, "with no file", built.Problem("handler.mode", "wrong").Error(), "built: handler.mode: wrong")
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const usesFiles = "version: 1\nname: a\nsteps: [cordon: {group: flex}]\nkarpenter:\n"

func TestKarpenterFilesBecomeResources(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"tests/s.yaml": usesFiles + "  files: [../pools.yaml]\n  resources: [{kind: NodePool, metadata: {name: inline}}]\n",
		"pools.yaml": `apiVersion: v1
kind: Secret
data: {token: hunter2}
---
kind: List
items:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: flex}
    spec: {weight: 500}
`,
	})
	s := mustLoad(t, filepath.Join(dir, "tests/s.yaml"))
	equal(t, "resources", len(s.Karpenter.Resources), 2)
	p := s.Problem("karpenter.resources[1].spec.weight", "too heavy")
	equal(t, "place", fmt.Sprint(p.File, ":", p.Line), filepath.Join(dir, "pools.yaml:10"))
	equal(t, "the place of an inline one", s.Problem("karpenter.resources[0].kind", "").Line, 6)

	text := string(Marshal(s))
	if strings.Contains(text, "hunter2") || strings.Contains(text, "files") {
		t.Errorf("the copy holds a Secret or names files:\n%s", text)
	}
	equal(t, "the copy", mustParse(t, text).Karpenter, s.Karpenter)
}

func TestKarpenterFilesThatCannotBeUsed(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"folder.yaml/x": "", "config": "token: [hunter2", "other.yaml": "token: hunter2", "broken.yaml": "a: 1\na: 2\n",
	})
	for name, want := range map[string]string{
		"absent.yaml":                    "s.yaml:5:10: cannot use absent.yaml: no such file",
		"folder.yaml":                    "not a regular file",
		"config":                         "name a .yaml, .yml or .json file",
		filepath.Join(dir, "other.yaml"): "relative to the scenario",
		"other.yaml":                     "it holds no NodePool",
		"broken.yaml":                    `broken.yaml:2:1: the key "a" is already on line 1`,
	} {
		_, err := Parse(filepath.Join(dir, "s.yaml"), []byte(usesFiles+"  files: "+name))
		if len(problemsOf(t, err)) != 1 || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want only %q", name, err, want)
		}
	}
}

// FuzzParse asks that any text gives either problems with places, or a scenario that survives Marshal.
func FuzzParse(f *testing.F) {
	f.Add(mustLoad(f, everythingFile).Source.Text)
	for _, c := range badFiles() {
		f.Add([]byte(c.text))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		if strings.Contains(string(text), "..") {
			t.Skip("could name a file outside the test's folder")
		}
		s, err := Parse(filepath.Join(dir, "s.yaml"), text)
		if err == nil {
			checkRoundTrip(t, s)
			return
		}
		for _, p := range problemsOf(t, err) {
			if p.Line < 1 || p.Column < 1 || p.Message == "" {
				t.Errorf("a problem with no place or no message: %#v", p)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	text := mustLoad(b, everythingFile).Source.Text
	for b.Loop() {
		if _, err := Parse("s.yaml", text); err != nil {
			b.Fatal(err)
		}
	}
}
