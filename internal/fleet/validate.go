package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// validator gathers a scenario's problems.
type validator struct {
	s        *scenario.Scenario
	problems scenario.Problems
}

// Validate finds what EC2, EKS or Karpenter would refuse, and what drainlab cannot simulate.
func Validate(s *scenario.Scenario) scenario.Problems {
	v := &validator{s: s}
	templates := map[string]template{}
	for i, g := range s.NodeGroups {
		path := fmt.Sprintf("nodeGroups[%d]", i)
		if g.Type == scenario.Managed {
			templates[g.Name] = templateOf(g)
			v.managedGroup(path, g)
		} else if g.InstanceType != "" {
			v.instanceType(path+".instanceType", g.InstanceType)
		}
	}
	v.pools()
	v.zones()
	v.fargateWorkloads()
	for i, step := range s.Steps {
		if update := step.UpdateGroup; update != nil && !update.Delete {
			if before, managed := templates[update.Group]; managed {
				templates[update.Group] = v.update(fmt.Sprintf("steps[%d].updateGroup", i), before, *update)
			} else if update.InstanceType != "" {
				v.instanceType(fmt.Sprintf("steps[%d].updateGroup.instanceType", i), update.InstanceType)
			}
		}
	}
	return v.problems
}

func (v *validator) add(path, format string, args ...any) {
	v.problems = append(v.problems, v.s.Problem(path, format, args...))
}

func (v *validator) pools() {
	pools, problems := readPools(v.s)
	v.problems = append(v.problems, problems...)
	if v.s.Karpenter != nil && len(pools) == 0 && len(problems) == 0 {
		v.add("karpenter", "Karpenter needs a NodePool or a Provisioner")
	}
	if churn := v.s.Churn; churn != nil && !slices.ContainsFunc(churnGroups(v.s), churnLaunch.suits) {
		for key, mean := range map[string]time.Duration{"launchEvery": churn.LaunchEvery, "removeEvery": churn.RemoveEvery} {
			if mean > 0 {
				v.add("churn."+key, "%s needs an Auto Scaling group; Karpenter sizes a pool by its pods, so use scale steps", key)
			}
		}
	}
}

func (v *validator) fargateWorkloads() {
	for i, w := range v.s.Workloads {
		if onFargate(v.s, w) && len(w.StartOn) > 0 {
			v.add(fmt.Sprintf("workloads[%d].startOn", i), "Fargate takes the namespace %s, and makes a node for each pod; leave startOn out", w.Namespace)
		}
	}
}

func (v *validator) instanceType(path, name string) (catalogue.Type, bool) {
	kind, ok := catalogue.Find(name)
	if !ok {
		var usual []string
		for _, t := range catalogue.Types(nil, nil) {
			usual = append(usual, t.Name)
		}
		v.add(path, "%q is not named like an instance type%s", name, suggest.Hint(name, usual))
	}
	return kind, ok
}

func (v *validator) managedGroup(path string, g scenario.NodeGroup) {
	const mostTaints, mostUnavailable = 50, 100
	v.template(path, templateOf(g))
	if len(g.Taints) > mostTaints {
		v.add(path+".taints", "EKS takes at most %d taints on a group", mostTaints)
	}
	if written := string(g.MaxUnavailable); strings.TrimSuffix(written, "%") == "0" || maxUnavailable(g, 100) > mostUnavailable {
		v.add(path+".maxUnavailable", "EKS wants maxUnavailable from 1 to %d, not %s", mostUnavailable, written)
	}
	for key, hook := range map[string]*scenario.Hook{"terminateHook": g.TerminateHook, "launchHook": g.LaunchHook} {
		if hook != nil {
			v.add(path+"."+key, "a managed group has EKS's own hooks, and drainlab simulates no others beside them")
		}
	}
}

func (v *validator) update(path string, before template, update scenario.UpdateGroup) template {
	after := before.updated(update)
	switch {
	case after.hasLaunchTemplate() && !before.hasLaunchTemplate():
		v.add(path+".launchTemplate", "EKS cannot add a launch template to %s, which was made without one", update.Group)
	case after.launch != before.launch && after.launch.Version == before.launch.Version:
		v.add(path+".launchTemplate", "version %d of the launch template cannot change; give the change a new version", before.launch.Version)
	case after == before:
		v.add(path, "this changes nothing in %s; give a new launchTemplate version, instanceType or amiType", update.Group)
	default:
		v.template(path, after)
	}
	return after
}

func (v *validator) template(path string, t template) {
	typePath := path + ".instanceType"
	if t.instanceType == "" {
		typePath = path + ".launchTemplate.instanceType"
	} else if t.launch.InstanceType != "" {
		v.add(typePath, "EKS refuses an instance type on both the group and its launch template")
	}
	kind, known := v.instanceType(typePath, t.launchedType())
	amiType, amiPath := cmp.Or(t.amiType, defaultAMIType), path+".amiType"
	switch {
	case t.launch.ImageID != "":
		if t.amiType != "" && t.amiType != customAMI {
			v.add(amiPath, "EKS refuses an amiType when the launch template names an image")
		}
	case amiType == customAMI:
		v.add(amiPath, "amiType CUSTOM needs a launch template with an imageId")
	case strings.HasPrefix(amiType, "WINDOWS_"):
		v.add(amiPath, "drainlab runs only Linux nodes")
	case !slices.Contains(amiTypes, amiType):
		v.add(amiPath, "EKS has no amiType %q%s", amiType, suggest.Hint(amiType, amiTypes))
	case known && kind.Arch != amiArch(amiType):
		v.add(amiPath, "%s is %s, but amiType %s is for %s", kind.Name, kind.Arch, amiType, amiArch(amiType))
	case known && kind.GPUs > 0 && !amiHasGPUDriver(amiType):
		v.add(amiPath, "%s has a GPU, so it needs an NVIDIA amiType, not %s", kind.Name, amiType)
	}
}
