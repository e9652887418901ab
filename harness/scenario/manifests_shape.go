package scenario

import (
	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

// shape lists the keys to keep of a mapping, or of each mapping in a list. A nil shape keeps all of a value.
type shape map[string]shape

var (
	identity      = shape{"name": nil, "namespace": nil}
	budgetShape   = shape{"metadata": identity, "spec": nil}
	priorityShape = shape{"metadata": {"name": nil}, "value": nil, "globalDefault": nil, "preemptionPolicy": nil}

	resourcesShape = shape{"requests": nil, "limits": nil}
	podShape       = shape{
		"metadata": {"labels": nil, "annotations": {
			"karpenter.sh/do-not-disrupt": nil, "karpenter.sh/do-not-evict": nil, "controller.kubernetes.io/pod-deletion-cost": nil,
		}},
		"spec": {
			"nodeSelector": nil, "affinity": nil, "topologySpreadConstraints": nil, "tolerations": nil, "priorityClassName": nil,
			"resources": resourcesShape, "containers": {"resources": resourcesShape}, "initContainers": {"resources": resourcesShape, "restartPolicy": nil},
		},
	}
	// controllerShapes holds what is kept of each kind's spec, beside its pod template.
	controllerShapes = map[string]shape{
		"Deployment":  {"selector": nil, "strategy": nil, "minReadySeconds": nil},
		"StatefulSet": {"selector": nil, "updateStrategy": nil, "minReadySeconds": nil, "podManagementPolicy": nil},
		"DaemonSet":   {"selector": nil, "updateStrategy": nil, "minReadySeconds": nil},
		"Job":         {},
	}
)

// kept copies the parts of a mapping that the shape lists.
func (m *manifestReader) kept(n *yamlfile.Node, wanted shape) Object {
	object := Object{}
	if n != nil && n.Kind != yamlfile.Mapping {
		m.fail(n, "Kubernetes takes a mapping here, not %s", n.Kind)
	}
	for _, f := range fieldsAt(n) {
		switch inner, listed := wanted[f.Key.Text]; {
		case !listed || f.Value.Kind == yamlfile.Null:
		case inner == nil:
			object[f.Key.Text] = f.Value.Value()
		case f.Value.Kind == yamlfile.List:
			list := []any{}
			for _, entry := range f.Value.Items {
				list = append(list, m.kept(entry, inner))
			}
			object[f.Key.Text] = list
		default:
			object[f.Key.Text] = m.kept(f.Value, inner)
		}
	}
	return object
}
