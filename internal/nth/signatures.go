package nth

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/index"
)

// symptom is a failure and the history around it, for a defect to be recognised by.
type symptom struct {
	Settings
	index.Failure
	all history.List
	// notice is the one that the failure is about. It is zero if there is none.
	notice history.Event
	queue  bool
}

// node holds what happened to the failure's node.
func (s symptom) node() history.List { return s.all.On(s.Node) }

// own holds what became of the notice, its message and its hook.
func (s symptom) own() history.List {
	return s.all.Where(func(e history.Event) bool { return e.Notice != "" && e.Notice == s.notice.Notice })
}

// act is the last of the events that show the failure.
func (s symptom) act() history.Event { return *s.Events[len(s.Events)-1] }

// calls holds the handler's calls of that name or service, about the node or about none, since the notice.
func (s symptom) calls(name string) history.List {
	return s.all.Since(s.notice.At).Where(func(e history.Event) bool {
		return e.Kind == history.Call && strings.HasPrefix(e.Name, name) && (e.Node == "" || e.Node == s.Node)
	})
}

// failed keeps those of the calls that got an error, or no answer.
func (s symptom) failed(name string) history.List {
	return s.calls(name).Where(func(e history.Event) bool { return e.Status == 0 || e.Status >= http.StatusBadRequest })
}

// logged reports that the handler wrote the text, on the failure's node if it runs there, between two moments.
func (s symptom) logged(text string, from, to time.Duration) bool {
	return slices.ContainsFunc(s.all.Between(from, to), func(e history.Event) bool {
		return e.Kind == history.Log && (s.queue || e.Node == s.Node) && strings.Contains(e.Text, text)
	})
}

// dispatch is the longest that the handler keeps a notice before a free worker takes it, with a margin.
const dispatch = DispatchPeriod + 200*time.Millisecond

// lookupFailed reports that the handler gave up on the node because it found no name for its provider id.
func (s symptom) lookupFailed() bool {
	id := s.node().Of(history.InstanceLaunched).First().Value
	return s.logged("get node name for instanceID="+id, s.notice.At, s.At)
}

// fatalErrors is how many like errors make the handler panic.
const fatalErrors = 4

func isConflict(call history.Event) bool { return call.Status == http.StatusConflict }

// gaveUp reports that some call failed for good: with an error that the SDK does not retry, or once more than it does.
func gaveUp(failed history.List) bool {
	const sdkTries = 4
	return len(failed) >= sdkTries || failed.Where(func(e history.Event) bool { return e.Status == http.StatusForbidden || e.Status == 0 }).Any()
}

// markingFailed is an error before the cordon, while the handler was tainting or labelling the node.
func markingFailed(s symptom) bool {
	labels := !s.queue && s.notice.Name == history.ScheduledMaintenance
	if s.Cause != NotTainted && (!labels || s.node().Of(history.Labelled).Named(ActionLabel+"-time").Any()) {
		return false
	}
	// The taint is written with an update, a label with a patch, and each after a read that falls back on getNode.
	return s.failed("kubernetes:updateNode").Where(func(e history.Event) bool { return !isConflict(e) }).Any() ||
		s.failed("kubernetes:getNode").Any() || (labels && s.failed("kubernetes:patchNode").Between(0, s.cordonedAt()).Any())
}

func (s symptom) cordonedAt() time.Duration { return s.node().Of(history.Cordoned).First().At }

// ignoredAfterRestart is a restart after the handler had labelled the node with the event that it was working on.
func ignoredAfterRestart(s symptom) bool {
	labelled := s.node().Of(history.Labelled).Named(ActionLabel).Since(s.notice.At)
	return !s.queue && s.notice.Name == history.ScheduledMaintenance && labelled.Any() &&
		s.node().Of(history.HandlerStarted).Between(labelled.First().At, s.At).Any()
}

// sweptUp is a notice that was waiting for a worker, or for its window, when the work on another of the node's notices ended.
func sweptUp(s symptom) bool {
	// Once the instance has gone, the handler drops any message about it. That is not the work, done late.
	gone, until := s.node().Of(history.ShutdownBegan, history.PoweredOff), s.At
	dropped := s.Cause == MessageKept && s.Late() && gone.Between(s.Missed.Due, s.Missed.Done).Any()
	if dropped {
		until = gone.First().At
	}
	if s.Late() && !dropped || s.own().Of(history.MessageDeleted, history.HookCompleted).Between(0, until).Any() {
		return false
	}
	others := s.node().Of(history.Notice).Where(func(e history.Event) bool { return e.Notice != s.notice.Notice })
	for _, told := range s.own().Of(history.NoticeFetched, history.MessageReceived) {
		waited := told.At + dispatch
		if s.logged("all workers busy", told.At, waited+dispatch) {
			waited = s.At
		} else if !s.queue && s.notice.Name == history.SpotInterruption {
			waited = max(waited, s.notice.At+s.notice.Span-s.DrainTimeout+dispatch)
		}
		working := s.node().Of(history.Call).Between(told.At-dispatch, waited).Where(func(e history.Event) bool {
			return strings.HasPrefix(e.Name, "kubernetes:")
		})
		if others.Between(0, waited).Any() && (working.Any() || s.DryRun) {
			return true
		}
	}
	return false
}
