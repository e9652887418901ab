package install

import (
	"regexp"
	"slices"
	"strings"
)

// nodeKinds lists the kinds of each API group that describes nodes, whether or not they are read.
var nodeKinds = map[string][]string{
	"eksctl.io":         {"ClusterConfig"},
	"karpenter.sh":      {"NodePool", "Provisioner", "NodeClaim", "Machine", "NodeOverlay"},
	"karpenter.k8s.aws": {"EC2NodeClass", "AWSNodeTemplate"},
	"kops.k8s.io":       {"Cluster", "InstanceGroup", "Keyset", "SSHCredential"},
}

// nodeAPI matches such a group at the start of a line, where no other object can be quoting it.
var nodeAPI = regexp.MustCompile(`(?m)^apiVersion:\s*["']?(eksctl\.io|karpenter\.sh|karpenter\.k8s\.aws|kops\.k8s\.io)/`)

// damagedLine finds an object that describes nodes, and that no reader will know for what it is.
// Without this it would be passed over, and the nodes would be assumed.
func (f *file) damagedLine() int {
	known := 0
	for _, doc := range objects(f.docs()) {
		group, _, _ := strings.Cut(text(doc, "apiVersion"), "/")
		kind := text(doc, "kind")
		hasGroups := get(doc, "metadata") != nil && (get(doc, "nodeGroups") != nil || get(doc, "managedNodeGroups") != nil)
		switch kinds := nodeKinds[group]; {
		case slices.Contains(kinds, kind), kinds != nil && strings.HasSuffix(kind, "List"):
			known++
		case kinds != nil, hasGroups, group == "" && slices.Contains([]string{"NodePool", "Provisioner", "EC2NodeClass", "InstanceGroup"}, kind):
			return doc.Line
		}
	}
	if text := f.telling(); f.docs() != nil && len(nodeAPI.FindAll(text, -1)) > known {
		return lineOf(nodeAPI, text)
	}
	return 0
}

func (repo *repository) refuseDamaged() {
	named := slices.DeleteFunc(slices.Clone(repo.all), func(f *file) bool { return !f.named })
	for _, f := range slices.Concat(named, repo.walked) {
		if !f.named && (f.taken || !f.mayHoldObjects() || isTemplate(f)) {
			continue
		}
		if line := f.damagedLine(); line > 0 {
			repo.problem(Place{File: f.Name, Line: line}, "this seems to describe nodes, but it has no apiVersion and kind that drainlab knows; "+
				"mend those, and remove any text around the object")
		}
	}
}
