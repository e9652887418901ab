package htmlreport

import (
	"slices"

	"github.com/drainlab/drainlab/harness/history"
)

// podStates maps each kind of event that belongs on a pod's lane to the state that follows, if it changes.
var podStates = map[history.Kind]string{
	history.PodPlaced: stateWaiting, history.PodNotReady: stateWaiting, history.PodReady: stateRunning,
	history.Evicted: stateLeaving, history.PodDeleted: stateLeaving, history.Sigterm: stateLeaving,
	history.Exited: stateGone, history.Killed: stateGone, history.PodGone: stateGone,
	history.HandlerStarted: stateRunning, history.HandlerExited: stateGone,
	history.EvictionRefused: "", history.HandlerKilled: "",
}

func isAboutPod(kind history.Kind) bool {
	_, found := podStates[kind]
	return found
}

func (b *board) followPod(l *lane, e *history.Event) {
	// A pod turns unready, and is cleared away, after it has begun to leave or has died.
	switch was, is := l.state(), podStates[e.Kind]; {
	case is == "", was == stateGone && is != stateRunning, was == stateLeaving && is != stateGone:
	default:
		l.enter(b.at(e.At), is, b.near)
	}
}

// followNode keeps a node's state and its deadlines.
func (b *board) followNode(g *group, e *history.Event) {
	l, at := g.main, b.at(e.At)
	key := e.Node + " " + e.Notice
	switch deadline := b.deadlines[key]; e.Kind {
	case history.InstanceLaunched:
		l.enter(at, stateWaiting, b.near)
	case history.NodeReady:
		l.enter(at, g.liveState(), b.near)
	case history.Cordoned, history.Uncordoned:
		if g.cordoned = e.Kind == history.Cordoned; l.state() != stateGone {
			l.enter(at, g.liveState(), b.near)
		}
	case history.PoweredOff:
		l.enter(at, stateGone, b.near)
		b.killPods(g, e)
	case history.Notice:
		// A state notice's span is only how long the machine takes to shut down.
		if e.Span > 0 && e.Name != history.StateChange {
			deadline = &mark{At: at + moment(e.Span), By: history.Cloud, Label: "Deadline", Due: true, event: e}
			if e.Attrs["hook"] != "" {
				deadline.Label = "Hook's deadline"
			}
			b.deadlines[key], l.Marks = deadline, append(l.Marks, deadline)
		}
	case history.Heartbeat:
		if deadline != nil {
			deadline.At = at + moment(deadline.event.Span)
		}
	case history.HookTimedOut:
		// Heartbeats cannot put a hook off for ever, so only this event knows when it fell due.
		l.Marks = slices.DeleteFunc(l.Marks, func(m *mark) bool { return m == deadline })
	}
}

func (g *group) liveState() string {
	if g.cordoned {
		return stateLeaving
	}
	return stateRunning
}

// killPods ends whatever was running when its machine stopped. No event of the pod's own records that.
func (b *board) killPods(g *group, poweredOff *history.Event) {
	for _, l := range g.pods {
		if state := l.state(); state != "" && state != stateGone {
			l.enter(b.at(poweredOff.At), stateGone, b.near)
			b.mark(l, poweredOff, look{label: "Died with its instance", by: history.Cloud, harm: l.Note == ordinaryPod})
		}
	}
}
