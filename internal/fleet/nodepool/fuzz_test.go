package nodepool

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/drainlab/drainlab/harness/scenario"
)

// FuzzRead asks that any file gives either problems with places in it, or pools that can launch a node.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"nodepools.yaml", "provisioner.yaml"} {
		text, err := os.ReadFile("../../install/testdata/fleet/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add(nodePool("v1", "requirements: [{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ['2']}]\n      expireAfter: 1h30m",
		"limits: {cpu: 100, memory: 64Gi}\n  disruption: {consolidateAfter: 1m, budgets: [{nodes: 10%, schedule: '*/5 9-17 * * mon', duration: 8h}]}"))
	f.Add(nodePool("v1beta1", anything+"\n      taints: [{key: a, value: b, effect: NoExecute}]", "disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s}"))
	f.Add(provisioner("{ttlSecondsAfterEmpty: 30, limits: {resources: {cpu: 1k}}, provider: {amiSelector: {aws-ids: 'ami-1,ami-2'}}}"))
	f.Add(provisioner("requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m6g.large]}]"))
	f.Add(class("{amiFamily: AL2, amiSelectorTerms: [{id: ami-1}], tags: {a: b}}"))
	f.Add(nodePool("v1", anything, "limits: {memory: 999999999999999P, cpu: 999999999999999M, nodes: 9999Pi}"))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		s, err := load(folder, text)
		if err != nil {
			return
		}
		resources, problems := Read(s, "karpenter.resources", s.Karpenter.Resources)
		for _, p := range problems {
			if filepath.Base(p.File) != "pools.yaml" || p.Line < 1 {
				t.Errorf("a problem outside the file: %v", p)
			}
		}
		if problems != nil {
			return
		}
		for _, pool := range resources.Pools {
			most, _ := pool.MostNodes()
			spec, err := json.Marshal(pool.Spec)
			// A Provisioner's defaults may rule out what it asks for, as they did in Karpenter.
			launches := pool.Provisioner || len(pool.Types()) > 0
			if err != nil || most < 0 || most > scenario.MaxNodes || !launches {
				t.Errorf("accepted a pool of at most %d nodes: %s (%v)", most, spec, err)
			}
		}
	})
}
