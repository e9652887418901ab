package explore

import (
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/check"
	"github.com/drainlab/drainlab/harness/history"
)

// scene is a failure and the history around it, for signatures to ask about.
type scene struct {
	check.Failure
	all events
	// notice is the one that the failure is about. It is zero if there is none.
	notice   history.Event
	queue    bool
	settings map[string]string
}

func sceneOf(f check.Failure, all events) scene {
	return scene{
		Failure: f, all: all,
		notice:   events(f.Events).of(history.Notice).first(),
		queue:    all.of(history.Began).first().Attrs["mode"] == "queue",
		settings: all.of(history.Settings).first().Attrs,
	}
}

func (s scene) on(setting string) bool { return s.settings[setting] == "true" }

// node holds what happened to the failure's node.
func (s scene) node() events {
	return s.all.where(func(e history.Event) bool { return e.Node == s.Node })
}

// own holds what became of the notice, its message and its hook.
func (s scene) own() events {
	return s.all.where(func(e history.Event) bool { return e.Notice != "" && e.Notice == s.notice.Notice })
}

// deliveries holds the times when the handler was told of the notice.
func (s scene) deliveries() events { return s.own().of(history.NoticeFetched, history.MessageReceived) }

// calls holds the handler's calls of that name or service, about the node or about none, since the notice.
func (s scene) calls(name string) events {
	return s.all.of(history.Call).since(s.notice.At).where(func(e history.Event) bool {
		return strings.HasPrefix(e.Name, name) && (e.Node == "" || e.Node == s.Node)
	})
}

// logged reports that the handler wrote the text, on the failure's node if it runs there, between two moments.
func (s scene) logged(text string, from, to time.Duration) bool {
	return s.all.of(history.Log).between(from, to).where(func(e history.Event) bool {
		return (s.queue || e.Node == s.Node) && strings.Contains(e.Text, text)
	}).any()
}

// events is part of a history, in order.
type events []history.Event

func (list events) where(test func(history.Event) bool) events {
	var kept events
	for _, e := range list {
		if test(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

func (list events) of(kinds ...history.Kind) events {
	return list.where(func(e history.Event) bool { return slices.Contains(kinds, e.Kind) })
}

func (list events) named(name string) events {
	return list.where(func(e history.Event) bool { return e.Name == name })
}

func (list events) since(from time.Duration) events {
	return list.where(func(e history.Event) bool { return e.At >= from })
}

func (list events) between(from, to time.Duration) events {
	return list.where(func(e history.Event) bool { return from <= e.At && e.At <= to })
}

// failed keeps the calls that got an error, or no answer.
func (list events) failed() events { return list.where(isFailed) }

func isFailed(call history.Event) bool { return call.Status == 0 || call.Status >= 400 }

func (list events) any() bool { return len(list) > 0 }

// first and last give the zero Event of an empty list.
func (list events) first() history.Event {
	if !list.any() {
		return history.Event{}
	}
	return list[0]
}

func (list events) last() history.Event { return list[max(len(list)-1, 0):].first() }
