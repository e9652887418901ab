package fleet

import (
	"slices"

	"github.com/drainlab/drainlab/harness/scenario"
)

func isFargate(g scenario.NodeGroup) bool { return g.Type == scenario.Fargate }

// handlerOnFargate reports that Fargate is the scenario's only kind of group, and takes the handler's namespace.
func handlerOnFargate(s *scenario.Scenario) bool {
	covered := false
	for _, g := range s.NodeGroups {
		if !isFargate(g) {
			return false
		}
		covered = covered || slices.Contains(g.Namespaces, s.Handler.Namespace)
	}
	return covered
}
