package htmlreport

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/internal/testbin"
)

func TestChecksPageSaysWhatItsJSONDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("starts clusters")
	}
	out := t.TempDir()
	cmd := exec.CommandContext(t.Context(), testbin.Path(t), "check", "../install/testdata/bad/stack.template.json", "-", "--handler", "v1.25.6", "--out", out)
	cmd.Stdin = strings.NewReader("{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, " +
		"spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a}]}}}}")
	if printed, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%s", printed)
	}
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(out, name)))) }
	b := openTab(t, read(FileName))
	b.eval("window.answer = " + read("check.json"))
	same := func(onPage, inJSON string) {
		t.Helper()
		if expected := b.eval(inJSON); expected == "" {
			t.Errorf("%s is empty", inJSON)
		} else {
			b.want(onPage, expected)
		}
	}
	const (
		kinds = `['spotInterruption', 'rebalanceRecommendation', 'scheduledMaintenance', 'termination']`
		cells = `answer.groups.flatMap(row => ` + kinds + `.map(kind => row.interruptions[kind]).filter(Boolean))`
		links = `[...all('table')[0].querySelectorAll('a')]`
	)
	b.want(`texts('h1, h3').slice(0, 3)`, "Failed,Nodes,Applications")
	same(links+`.map(a => a.textContent)`, cells+`.map(c => c.outcome == 'drained' ? 'drained in ' + c.seconds.toFixed(1) + 's' : c.outcome)`)
	same(links+`.map(a => document.getElementById(a.hash.slice(1)).id)`, cells+`.map(c => c.run)`)
	same(`[...all('table')[1].querySelectorAll('td:nth-child(6) a')].map(a => a.textContent + a.hash)`,
		kinds+`.map(kind => answer.applications[0].interruptions[kind]).filter(Boolean).map(e => e.killed + '#' + e.run)`)
	same(`all('.advice pre').map(pre => pre.innerText.trimEnd())`, `answer.findings.map(f => f.fix)`)
	same(`texts('.advice small')`, `answer.findings.map(f => f.file + ':' + f.line)`)
	same(`texts('.part li')`, `answer.assumptions`)
	same(`texts('.part > p')[1]`, `answer.pin`)

	t.Log("nothing is green where pods died, and a cell leads to its timeline")
	b.want(`all('[data-verdict="pass"]').every(green => green.textContent.startsWith('drained'))`, "true")
	b.eval(`all('td[data-verdict="fail"] a')[0].click()`)
	b.await(`all('.run[open]:target .track').length`)

	if summary := read("summary.md"); !strings.Contains(summary, "| Batch | spot | drained in") || !strings.Contains(summary, "**warning: not-covered**") {
		t.Errorf("summary.md is\n%s", summary)
	}
}
