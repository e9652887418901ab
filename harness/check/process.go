package check

import (
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// longestSilence is five of the handler's polls. A handler that is quiet for longer has stopped.
const longestSilence = 10 * time.Second

// stopCodes are the exit codes of a process that was told to stop: cleanly, by SIGKILL, by SIGTERM.
var stopCodes = []int{0, 137, 143}

func (r *run) noCrash() outcome {
	o := outcome{observed: "no handler process ended by itself"}
	for _, exit := range r.byKind[history.HandlerExited] {
		if p := r.pods[exit.Pod]; p != nil && !p.wasStopped(exit) {
			o.fail(failf("crashed", "the handler on %s exited with code %d", exit.Node, exit.Status).seenIn(exit))
		}
	}
	return o
}

// wasStopped reports that something outside the process accounts for its exit.
func (p *pod) wasStopped(exit *event) bool {
	var previousExit time.Duration
	accounted := false
	for _, e := range p.node.events {
		if e == exit {
			break
		}
		switch {
		case e.Kind == history.HandlerExited && e.Pod == exit.Pod:
			previousExit, accounted = e.At, false
		case e.Kind == history.PoweredOff && e.At > max(previousExit, p.placed.At):
			accounted = true
		case e.Kind == history.HandlerKilled && e.Pod == exit.Pod:
			accounted = accounted || exit.Status == 137
		}
	}
	return accounted || (when(p.removed) <= exit.At && slices.Contains(stopCodes, exit.Status))
}

// poller is a handler process that should be polling now.
type poller struct {
	pod *pod
	// heard is its last poll, or its start if it has made none.
	heard  time.Duration
	polled bool
	// listening is set while a long poll is open.
	listening bool
}

func (r *run) pollers() []*poller {
	if !r.polls() {
		return nil
	}
	// IMDS knows a caller by its node, and SQS by its pod.
	key := func(node, pod string) string {
		if r.mode == scenario.IMDS {
			return node
		}
		return pod
	}
	var live []*poller
	byKey := map[string]*poller{}
	for _, p := range r.workloads[history.HandlerWorkload] {
		if started := p.runningSince(); started != nil {
			live = append(live, &poller{pod: p, heard: started.At})
			byKey[key(p.node.name, p.name())] = live[len(live)-1]
		}
	}
	for _, e := range r.byKind[history.Poll] {
		if p := byKey[key(e.Node, e.Pod)]; p != nil && e.At >= p.heard {
			p.heard, p.polled, p.listening = e.At, true, r.mode == scenario.QueueMode
		}
	}
	for _, e := range r.byKind[history.Call] {
		if p := byKey[e.Pod]; p != nil && e.Name == "sqs:ReceiveMessage" && e.At >= p.heard {
			p.heard, p.listening = e.At, false
		}
	}
	return live
}

// runningSince returns the start of the pod's handler process, if one runs and has not been told to stop.
func (p *pod) runningSince() *event {
	if p.removed != nil || p.gone != nil {
		return nil
	}
	for _, e := range slices.Backward(p.node.events) {
		switch {
		case e.Kind == history.HandlerStarted && e.Pod == p.name():
			return e
		case e.Kind == history.PoweredOff, e.Pod == p.name() && (e.Kind == history.HandlerExited || e.Kind == history.HandlerKilled):
			return nil
		}
	}
	return nil
}

// longestRestart covers a kubelet's first back-off, and a node's boot on kind.
const longestRestart = 30 * time.Second

// restartDue is when to stop waiting for a process that a step killed or rebooted, or zero if none is
// coming. What it does when it is back belongs to the run.
func (p *pod) restartDue(now time.Duration) time.Duration {
	state := last(p.node.events, now, history.InstanceState)
	if p.removed != nil || (state != nil && state.Name != "running") {
		return 0
	}
	for _, e := range slices.Backward(p.node.events) {
		switch {
		case e.Kind == history.HandlerStarted && e.Pod == p.name():
			return 0
		case e.Kind == history.PoweredOff, e.Kind == history.HandlerKilled && e.Pod == p.name():
			return e.At + longestRestart
		}
	}
	return 0
}

// givenUpAt is when a process that stays silent counts as stopped. Time spent on a fault is not held against it.
func (r *run) givenUpAt(p *poller) time.Duration {
	since := p.heard
	if fault := last(r.byKind[history.Fault], p.heard+longestSilence, history.Fault); fault != nil {
		since = max(since, fault.At)
	}
	return since + longestSilence
}

func (r *run) keepsPolling() outcome {
	o := outcome{observed: "the handler polled to the end"}
	switch {
	case r.ready == forever:
		return o
	case len(r.byKind[history.HandlerStarted])+len(r.byKind[history.HandlerExited]) == 0:
		o.fail(failf("never ran", "no handler pod ever ran: check its selector, affinity and tolerations"))
		return o
	case !r.polls():
		return skip("the settings turn every monitor off")
	}
	for _, p := range r.pollers() {
		troubled := when(first(r.byKind[history.Fault], p.heard, history.Fault)) != forever
		if due := r.givenUpAt(p); !p.listening && !troubled && r.now >= due {
			f := failf("stopped polling", "the handler on %s made no poll for %s", p.pod.node.name, history.Short(r.now-p.heard)).on(p.pod.node)
			f.missed = &deadline{p.heard, due, forever}
			o.fail(f)
		}
	}
	return o
}
