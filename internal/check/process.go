package check

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// longestSilence is how long a handler may go without polling before it counts as stopped.
const longestSilence = 5 * nth.PollPeriod

// NeverRan is the cause of a failure for want of any handler pod.
const NeverRan = "never ran"

// stopCodes are the exit codes of a process that was told to stop: cleanly, by SIGKILL, by SIGTERM.
var stopCodes = []int{0, 137, 143}

func (r *run) noCrash() outcome {
	o := outcome{observed: "no handler process ended by itself"}
	for _, exit := range r.ByKind[history.HandlerExited] {
		if p := r.Pods[exit.Pod]; p != nil && !r.wasStopped(p, exit) {
			o.fail(failf(nth.Crashed, "the handler on %s exited with code %d", exit.Node, exit.Status).SeenIn(exit))
		}
	}
	if i := slices.IndexFunc(r.ByKind[history.Log], func(line *event) bool { return strings.Contains(line.Text, raceWarning) }); i >= 0 {
		o.fail(r.dataRace(r.ByKind[history.Log][i:]))
	}
	return o
}

// raceWarning begins a report of Go's race detector.
const raceWarning = "WARNING: DATA RACE"

var accessLine = regexp.MustCompile(`^(Previous )?([Rr]ead|[Ww]rite) at `)

// dataRace names the two functions of the report with which the lines begin.
func (r *run) dataRace(lines []*event) failure {
	lines = slices.DeleteFunc(slices.Clone(lines), func(line *event) bool { return line.Pod != lines[0].Pod })
	var sides []string
	for i := 0; i+1 < len(lines) && len(sides) < 2; i++ {
		if accessLine.MatchString(lines[i].Text) {
			sides = append(sides, path.Base(strings.TrimSpace(lines[i+1].Text)))
		}
	}
	return failf("data race", "the race detector found a race between %s, in the handler on %s", strings.Join(sides, " and "), lines[0].Node).SeenIn(lines[0])
}

// exitRace is a handler's farewell, and the line that shows it lose the race that follows.
type exitRace struct{ farewell, lost *event }

func (r *run) findExitRaces() (races []exitRace) {
	leaving := map[string]*event{}
	for _, line := range r.ByKind[history.Log] {
		switch farewell := leaving[line.Pod]; {
		case strings.Contains(line.Text, nth.Farewell):
			leaving[line.Pod] = line
		case farewell != nil && (strings.Contains(line.Text, nth.ExitCancellation) || strings.Contains(line.Text, nth.ExitPanic)):
			races = append(races, exitRace{farewell, line})
		}
	}
	return races
}

// logLag is how far from an act its line may be recorded, since logs come by another way.
const logLag = 500 * time.Millisecond

// withoutExitRaces drops what a handler may or may not get to do in the instant of its exit. None of it touches a node.
func (r *run) withoutExitRaces(events []*event) []*event {
	for _, race := range r.exitRaces() {
		uncordons := strings.Contains(race.lost.Text, nth.ExitCancellation)
		events = slices.DeleteFunc(events, func(e *event) bool {
			own := e.Kind == history.Log && e.Pod == race.lost.Pod && e != race.farewell && e.At >= race.farewell.At
			aimless := uncordons && e.Node == "" && slices.Contains([]string{"kubernetes:listNodes", "kubernetes:getNode", nth.UncordonError}, e.Name)
			return (own || aimless) && (e.At-race.lost.At).Abs() < logLag
		})
	}
	return events
}

// wasStopped reports that something outside the process accounts for its exit.
func (r *run) wasStopped(p *index.Pod, exit *event) bool {
	var previousExit time.Duration
	accounted, told := false, index.When(p.Removed) <= exit.At
	for _, e := range p.Host.Events {
		if e == exit {
			break
		}
		switch {
		case e.Kind == history.HandlerExited && e.Pod == exit.Pod:
			previousExit, accounted = e.At, false
		case e.Kind == history.PoweredOff && e.At > max(previousExit, p.Placed.At):
			accounted = true
		case e.Kind == history.ShutdownBegan && e.At > max(previousExit, p.Placed.At):
			told = true
		case e.Kind == history.HandlerKilled && e.Pod == exit.Pod:
			accounted = accounted || exit.Status == 137
		}
	}
	// With dryRun and taintNode, the search for a nameless node is a panic too.
	tripped := func(race exitRace) bool { return race.lost.Pod == exit.Pod && race.lost.At > previousExit }
	return accounted || told && (slices.Contains(stopCodes, exit.Status) || slices.ContainsFunc(r.exitRaces(), tripped))
}

// poller is a handler process that should be polling now.
type poller struct {
	pod *index.Pod
	// heard is its last poll, or its start if it has made none.
	heard  time.Duration
	polled bool
	// listening is set while a long poll is open.
	listening bool
}

func (r *run) pollers() []*poller {
	if !r.handler.Polls() {
		return nil
	}
	// IMDS knows a caller by its node, and SQS by its pod.
	key := func(node, pod string) string {
		if r.Mode == scenario.IMDS {
			return node
		}
		return pod
	}
	var live []*poller
	byKey := map[string]*poller{}
	for _, p := range r.Workloads[history.HandlerWorkload] {
		if started := runningSince(p); started != nil {
			live = append(live, &poller{pod: p, heard: started.At})
			byKey[key(p.Host.Name, p.Name())] = live[len(live)-1]
		}
	}
	for _, e := range r.ByKind[history.Poll] {
		if p := byKey[key(e.Node, e.Pod)]; p != nil && e.At >= p.heard {
			p.heard, p.polled, p.listening = e.At, true, r.Mode == scenario.QueueMode
		}
	}
	for _, e := range r.ByKind[history.Call] {
		if p := byKey[e.Pod]; p != nil && e.Name == "sqs:ReceiveMessage" && e.At >= p.heard {
			p.heard, p.listening = e.At, false
		}
	}
	return live
}

// runningSince returns the start of the pod's handler process, if one runs and has not been told to stop.
func runningSince(p *index.Pod) *event {
	if p.Removed != nil || p.Gone != nil {
		return nil
	}
	for _, e := range slices.Backward(p.Host.Events) {
		switch {
		case e.Kind == history.HandlerStarted && e.Pod == p.Name():
			return e
		case e.Kind == history.PoweredOff, e.Pod == p.Name() && (e.Kind == history.HandlerExited || e.Kind == history.HandlerKilled):
			return nil
		}
	}
	return nil
}

// longestRestart covers a kubelet's first back-off, and a node's boot on kind.
const longestRestart = 30 * time.Second

// restartDue is when to stop waiting for a process that a step killed or rebooted, or zero if none is
// coming. What it does when it is back belongs to the run.
func restartDue(p *index.Pod, now time.Duration) time.Duration {
	state := index.Last(p.Host.Events, now, history.InstanceState)
	if p.Removed != nil || (state != nil && state.Name != "running") {
		return 0
	}
	for _, e := range slices.Backward(p.Host.Events) {
		switch {
		case e.Kind == history.HandlerStarted && e.Pod == p.Name():
			return 0
		case e.Kind == history.PoweredOff, e.Kind == history.HandlerKilled && e.Pod == p.Name():
			return e.At + longestRestart
		}
	}
	return 0
}

// givenUpAt is when a process that stays silent counts as stopped. Time spent on a fault is not held against it.
func (r *run) givenUpAt(p *poller) time.Duration {
	since := p.heard
	if fault := index.Last(r.ByKind[history.Fault], p.heard+longestSilence, history.Fault); fault != nil {
		since = max(since, fault.At)
	}
	return since + longestSilence
}

func (r *run) keepsPolling() outcome {
	o := outcome{observed: "the handler polled to the end"}
	switch {
	case r.Ready == index.Forever:
		return skip("the steps never began")
	case r.Mode == scenario.IMDS && len(r.ByKind[history.NodeJoined]) == 0:
		return skip("the cluster never had a node")
	case len(r.ByKind[history.HandlerStarted])+len(r.ByKind[history.HandlerExited]) == 0:
		o.fail(failf(NeverRan, "no handler pod ever ran: check its selector, affinity and tolerations"))
		return o
	case !r.handler.Polls():
		return skip("the settings turn every monitor off")
	}
	for _, p := range r.pollers() {
		troubled := index.When(index.First(r.ByKind[history.Fault], p.heard, history.Fault)) != index.Forever
		if due := r.givenUpAt(p); !p.listening && !troubled && r.Now >= due {
			f := failf("stopped polling", "the handler on %s made no poll for %s", p.pod.Host.Name, history.Short(r.Now-p.heard)).On(p.pod.Host)
			f.Missed = &index.Deadline{From: p.heard, Due: due, Done: index.Forever}
			o.fail(f)
		}
	}
	return o
}
