package render

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
)

// Stages is the install that a run begins with, and then that of each upgradeHandler step. first is the build until the first such step.
func Stages(first, b *build.Build, s *scenario.Scenario, mode scenario.Mode, allowed ...string) (stages []*Install, err error) {
	staged, paths := *s, []string{""}
	values := []scenario.Object{s.Handler.Values}
	for i, step := range s.Steps {
		if step.UpgradeHandler != nil {
			next := scenario.Object{}
			maps.Copy(next, values[len(values)-1])
			maps.Copy(next, step.UpgradeHandler.Values)
			values, paths = append(values, next), append(paths, fmt.Sprintf("steps[%d].upgradeHandler", i))
		}
	}
	for i := range values {
		chosen := b
		if i == 0 && len(values) > 1 {
			chosen = first
		}
		staged.Handler.Values = values[i]
		install, err := Render(chosen, &staged, mode, allowed...)
		if problems, refused := errors.AsType[scenario.Problems](err); refused && i > 0 {
			return nil, scenario.Problems{s.Problem(paths[i], "%s", problems[0].Message)}
		} else if err != nil {
			return nil, err
		}
		if i > 0 {
			before := stages[i-1]
			if install.Workload.Meta.Name == before.Workload.Meta.Name && !reflect.DeepEqual(install.Workload.Selector, before.Workload.Selector) {
				return nil, scenario.Problems{s.Problem(paths[i], "Kubernetes would refuse this upgrade, because it changes the selector of %s", install.Workload.Meta.Name)}
			}
			install.OwnNode = install.OwnNode && before.OwnNode
		}
		stages = append(stages, install)
	}
	return stages, nil
}

// Allowable refuses the name of a variable that no flag may let through, since it could lead the handler off this machine or run other code.
func Allowable(name string) error {
	if _, known := nth.Variables[name]; known {
		return fmt.Errorf("drainlab knows %s already", name)
	}
	if !plainName.MatchString(name) || sensitiveName.MatchString(name) || runtimeName.MatchString(name) {
		return fmt.Errorf("%s is not the name of a setting that is safe to pass on", name)
	}
	return nil
}

var (
	plainName   = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)
	runtimeName = regexp.MustCompile(`^(GO[A-Z]*$|KUBERNETES_SERVICE|KUBECONFIG$|DRAINLAB_|HOME$|PATH$)`)
)
