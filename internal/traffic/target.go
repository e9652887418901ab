package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
)

// Excluded is the label that takes a node out of every load balancer.
const Excluded = "node.kubernetes.io/exclude-from-external-load-balancers"

// target is one stay of a pod or an instance in the rotation.
type target struct {
	from, until time.Duration
	// It serves no new request from stopped until resumed, which follows a reboot.
	stopped *history.Event
	resumed time.Duration
	// terminating is when a pod began to leave.
	terminating time.Duration
}

func (t target) serves(at time.Duration) bool { return at < index.When(t.stopped) || at >= t.resumed }

func inRotation(targets []target, at time.Duration) []target {
	return slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return at < t.from || at >= t.until })
}

type service struct {
	scenario.Service
	pods, instances []target
}

// proxied reports that kube-proxy chooses the pod.
func (s service) proxied() bool {
	return s.Via == scenario.InCluster || s.Targets == scenario.InstanceTargets
}

func serviceOf(r *index.Run, workload string) service {
	s := service{Service: *r.Workload(workload).Service}
	for _, p := range r.Workloads[workload] {
		s.addPod(p)
	}
	if s.Targets == scenario.InstanceTargets {
		for _, n := range r.Nodes() {
			s.addInstance(n)
		}
	}
	return s
}

func (s *service) addPod(p *index.Pod) {
	own := slices.DeleteFunc(slices.Clone(p.Host.Events), func(e *history.Event) bool { return e.Pod != p.Name() && e.Pod != "" })
	lag := s.PodLag()
	for _, e := range own {
		if e.Kind != history.EndpointAdded {
			continue
		}
		started := index.When(cmp.Or(index.Last(own, e.At, history.PodStarted), e))
		t := target{from: e.At, until: index.After(index.When(index.First(own, e.At, history.EndpointRemoved)), lag), terminating: index.When(p.Removed)}
		t.stopped = index.First(own, started, history.Sigterm, history.Exited, history.Killed, history.ShutdownBegan, history.PoweredOff)
		t.resumed = index.When(index.First(own, index.When(t.stopped), history.PodStarted))
		// A load balancer's own checks find a dead machine before Kubernetes does.
		if noticed := index.After(index.When(t.stopped), scenario.HealthCheckLag); !s.proxied() && t.stopped != nil && t.stopped.Pod == "" && noticed < t.resumed {
			t.until = min(t.until, max(noticed, t.stopped.At+lag))
		}
		s.pods = append(s.pods, t)
	}
}

// addInstance has a node in rotation while it is Ready and lacks the label. A cordon changes nothing.
func (s *service) addInstance(n *index.Node) {
	ready, labelled, in := false, false, false
	for _, e := range n.Events {
		switch e.Kind {
		case history.NodeJoined:
			_, labelled = e.Attrs[Excluded]
			labelled = labelled || e.Attrs["eks.amazonaws.com/compute-type"] == "fargate"
		case history.NodeReady, history.NodeNotReady, history.NodeDeleted:
			ready = e.Kind == history.NodeReady
		case history.Labelled, history.Unlabelled:
			if e.Name == Excluded {
				labelled = e.Kind == history.Labelled
			}
		}
		switch wanted := ready && !labelled; {
		case wanted && !in:
			t := target{from: e.At, until: index.Forever, stopped: n.Down(e.At)}
			t.resumed = index.When(index.First(n.Events, index.When(t.stopped), history.PodStarted, history.HandlerStarted, history.NodeReady))
			if noticed := index.After(index.When(t.stopped), max(scenario.HealthCheckLag, s.Lags())); noticed < t.resumed {
				t.until = noticed
			}
			s.instances, in = append(s.instances, t), true
		case in && !wanted:
			last := &s.instances[len(s.instances)-1]
			last.until, in = min(last.until, e.At+s.Lags()), false
		}
	}
}
