package fleet

import (
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// unbounded stands for a fleet whose size only the run's length limits.
const unbounded = scenario.MaxNodes

// Peak is the most machines that the scenario can have running at one time.
func Peak(s *scenario.Scenario, handlerNode bool) int {
	peak := fargatePeak(s) + karpenterPeak(s, handlerNode)
	for _, g := range instanceGroups(s, handlerNode) {
		if g.InCluster() {
			peak += groupPeak(s, g)
		}
	}
	return min(peak, unbounded)
}

// groupPeak is the group's largest size, plus the machines that can run on beside their successors.
func groupPeak(s *scenario.Scenario, g scenario.NodeGroup) int {
	size := g.Count
	if churns(s, g.Name) && s.Churn.LaunchEvery > 0 && g.AutoScaled() {
		size = churnCeiling(g)
	}
	for _, step := range s.Steps {
		if step.ScaleOut != nil && step.ScaleOut.Group == g.Name {
			size += step.ScaleOut.Count
		}
	}
	if !g.AutoScaled() {
		return size
	}
	if churnOverlaps(s, g) {
		return unbounded
	}
	peak := size
	if g.GracefulShutdown && g.LaunchHook != nil {
		peak += max(1, size-g.Count) // An abandoned instance shuts down beside its successor.
	}
	if len(g.Zones) > 1 {
		peak++
	}
	for _, step := range s.Steps {
		peak += overlap(s, step, g, size)
	}
	return peak
}

// overlap is how many of the group's machines the step can leave running after their successors boot.
func overlap(s *scenario.Scenario, step scenario.Step, g scenario.NodeGroup, size int) int {
	switch {
	case step.StateChange != nil && step.StateChange.State == string(cloud.Running):
	case g.Replaces(step) && (g.GracefulShutdown || g.Rebalances() || step.StateChange != nil || step.ScheduledMaintenance != nil):
		return reach(s, *step.Target(), g.Name, size)
	case step.UpdateGroup != nil && step.UpdateGroup.Group == g.Name:
		if g.Type != scenario.Managed || step.UpdateGroup.InstanceType+step.UpdateGroup.AMIType != "" {
			return size
		}
		surge := surgeSize(g, size, len(Zones(s)))
		if g.GracefulShutdown {
			return min(size, surge+maxUnavailable(g, size))
		}
		return surge
	}
	return 0
}

func churns(s *scenario.Scenario, group string) bool {
	return s.Churn != nil && slices.Contains(s.Churn.Groups, group)
}

// churnOverlaps reports that churn can end the group's machines faster than they are known to halt.
func churnOverlaps(s *scenario.Scenario, g scenario.NodeGroup) bool {
	if !churns(s, g.Name) {
		return false
	}
	held := g.GracefulShutdown || g.TerminateHook != nil || g.Type == scenario.Managed
	return s.Churn.LaunchEvery > 0 && s.Churn.RemoveEvery > 0 && held ||
		s.Churn.InterruptEvery > 0 && (g.GracefulShutdown || g.Rebalances()) ||
		s.Churn.RebalanceNewAfter > 0 && g.Rebalances()
}

// reach is how many nodes of a group of this size the target can choose.
func reach(s *scenario.Scenario, target scenario.Target, group string, size int) int {
	if target.Group != "" && target.Group != group {
		return 0
	}
	if target.Pick > 0 {
		size = min(size, target.Pick)
	}
	if len(target.Named()) == 0 {
		return size
	}
	named := 0
	for _, name := range target.Named() {
		if slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.Target() != nil && step.Target().As == name }) {
			return size
		}
		if of, _, _ := scenario.SplitNodeName(name); of == group {
			named++
		}
	}
	return min(named, size)
}

// mostPods is the workload's largest size.
func mostPods(s *scenario.Scenario, w scenario.Workload) int {
	most := w.Replicas
	for _, step := range s.Steps {
		if step.Scale != nil && step.Scale.Workload == w.Name {
			most = max(most, step.Scale.Replicas)
		}
	}
	return most
}

// queuePods is the size of the handler's Deployment, if a run has one.
func queuePods(s *scenario.Scenario) int {
	if !slices.Contains(s.Handler.Mode, scenario.QueueMode) {
		return 0
	}
	replicas, _ := s.Handler.Values["replicas"].(float64)
	return int(min(max(replicas, 1), unbounded))
}

// fargatePeak counts a node for each pod, and another for its replacement if a step can remove it.
func fargatePeak(s *scenario.Scenario) int {
	pods := 0
	for _, w := range s.Workloads {
		if onFargate(s, w) {
			pods += mostPods(s, w)
		}
	}
	if profileFor(s, s.Handler.Namespace) != nil {
		pods += queuePods(s)
	}
	if slices.ContainsFunc(s.Steps, func(step scenario.Step) bool {
		return step.Scale != nil || step.Rollout != nil || step.DeleteNode != nil
	}) {
		return 2 * pods
	}
	return pods
}

// karpenterPeak counts the nodes in use, and beside them those that they replace, which no limit counts.
func karpenterPeak(s *scenario.Scenario, handlerNode bool) int {
	pools, _ := readPools(s)
	generations, limits := map[string]int{}, map[string]int{}
	for _, pool := range pools {
		most, limited := pool.MostNodes()
		if !limited {
			most = unbounded
		}
		limits[pool.Name] = max(limits[pool.Name], most)
		generations[pool.Name] = max(generations[pool.Name], 2)
		// A replacement can expire in its turn while the node that it replaced still drains.
		if pool.ExpiresWithin(time.Hour) {
			generations[pool.Name] = 3
		}
	}
	pods := 0
	for _, w := range s.Workloads {
		if w.Kind != "DaemonSet" && !onFargate(s, w) {
			pods += mostPods(s, w)
		}
	}
	if !handlerNode {
		pods += queuePods(s)
	}
	allowed, needed, idle := 0, 0, 0
	for name, limit := range limits {
		allowed += generations[name] * limit
		needed = max(needed, generations[name]*pods)
		idle += abandoned(s, name, pods)
	}
	return min(allowed, needed+idle)
}

// abandoned is how many of a pool's nodes the scenario can have cordoned or dead, yet not removed.
func abandoned(s *scenario.Scenario, pool string, size int) (count int) {
	if churns(s, pool) {
		return unbounded
	}
	for _, step := range s.Steps {
		if target := step.Target(); target != nil {
			count += reach(s, *target, pool, size)
		}
	}
	return count
}
