package htmlreport

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// The most characters of a history's text that the page takes.
const (
	labelLength  = 60
	detailLength = 400
)

// moment is a time on the page's clock, where the steps begin at zero. In JSON it is seconds.
type moment time.Duration

func (m moment) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(time.Duration(m).Milliseconds())/1000, 'f', -1, 64), nil
}

// lane is one row of a timeline. Its Kind is node, pod, calls, total, application or scenario.
type lane struct {
	Kind  string  `json:"kind"`
	Name  string  `json:"name"`
	Note  string  `json:"note,omitempty"`
	Bars  []bar   `json:"bars,omitempty"`
	Marks []*mark `json:"marks,omitempty"`
	Ticks []tick  `json:"ticks,omitempty"`
	Pins  []pin   `json:"pins,omitempty"`
	// Levels and Losses are an application's.
	Levels []level `json:"levels,omitempty"`
	Losses []loss  `json:"losses,omitempty"`

	folded map[string]*mark
}

// The states of nodes and pods.
const (
	stateWaiting = "waiting"
	stateRunning = "running"
	// stateLeaving is a node that is cordoned, or a pod that is shutting down.
	stateLeaving = "leaving"
	stateGone    = "gone"
)

// bar is a state, which lasts until the next bar.
type bar struct {
	At    moment `json:"at"`
	State string `json:"state"`
}

// mark is a labelled event.
type mark struct {
	At     moment        `json:"at"`
	By     history.Actor `json:"by"`
	Label  string        `json:"label"`
	Detail string        `json:"detail,omitempty"`
	Harm   bool          `json:"harm,omitempty"`
	// Due marks a deadline, which may lie beyond the end of the run.
	Due bool `json:"due,omitempty"`

	event   *history.Event
	repeats int
}

// tick stands for one actor's events, too many to label, that fall in one slice of time.
type tick struct {
	At     moment        `json:"at"`
	By     history.Actor `json:"by"`
	Count  int           `json:"count"`
	Detail string        `json:"detail"`
	Harm   bool          `json:"harm,omitempty"`
	// Idle marks a tick of nothing but polls.
	Idle bool `json:"idle,omitempty"`

	names []string
}

// pin places a finding, by its index among the run's.
type pin struct {
	At      moment `json:"at"`
	Finding int    `json:"finding"`
}

func (l *lane) state() string {
	if len(l.Bars) == 0 {
		return ""
	}
	return l.Bars[len(l.Bars)-1].State
}

// enter changes state. A lane that flaps keeps only the last state in each slice of time.
func (l *lane) enter(at moment, state string, near nearness) {
	const exactBars = 16
	switch n := len(l.Bars); {
	case state == l.state():
	case n >= exactBars && near(l.Bars[n-1].At, at):
		l.Bars[n-1].State = state
	default:
		l.Bars = append(l.Bars, bar{at, state})
	}
}

// mark labels an event. One that repeats an earlier mark becomes a tick.
func (l *lane) mark(at moment, e *history.Event, look look, near nearness) {
	key := look.label + string(look.by) + e.Notice
	if first := l.folded[key]; first != nil {
		first.repeats++
		l.tick(tick{At: at, By: look.by, Harm: look.harm}, look.label, near)
		return
	}
	m := &mark{At: at, By: look.by, Label: look.label, Harm: look.harm, event: e}
	l.Marks = append(l.Marks, m)
	if look.folds {
		if l.folded == nil {
			l.folded = map[string]*mark{}
		}
		l.folded[key] = m
	}
}

// tick counts an event into its actor's last tick, if that began less than a slice ago.
func (l *lane) tick(t tick, name string, near nearness) {
	const mostNames = 5
	i := len(l.Ticks) - 1
	for i >= 0 && l.Ticks[i].By != t.By && near(l.Ticks[i].At, t.At) {
		i--
	}
	if i < 0 || !near(l.Ticks[i].At, t.At) {
		i, l.Ticks = len(l.Ticks), append(l.Ticks, t)
	}
	last := &l.Ticks[i]
	last.Count++
	last.Harm, last.Idle = last.Harm || t.Harm, last.Idle && t.Idle
	if !slices.Contains(last.names, name) {
		if t.Harm {
			last.names = slices.Insert(last.names, 0, name)
		} else {
			last.names = append(last.names, name)
		}
		last.names = last.names[:min(len(last.names), mostNames)]
	}
}

// finish keeps the marks that are nearest to focus, writes their text, and returns how many it dropped.
func (l *lane) finish(focus moment, most int) (dropped int) {
	distance := func(m *mark) time.Duration { return time.Duration(m.At - focus).Abs() }
	if dropped = max(len(l.Marks)-most, 0); dropped > 0 {
		slices.SortStableFunc(l.Marks, func(a, b *mark) int { return cmp.Compare(distance(a), distance(b)) })
		l.Marks = l.Marks[:most]
	}
	slices.SortStableFunc(l.Marks, func(a, b *mark) int { return cmp.Compare(a.At, b.At) })
	for _, m := range l.Marks {
		m.Label, m.Detail = clip(m.Label, labelLength), clip(m.event.String(), detailLength)
		if m.repeats > 0 {
			m.Label += fmt.Sprintf(" ×%d", m.repeats+1)
		}
	}
	for i, t := range l.Ticks {
		l.Ticks[i].Detail = clip(strings.Join(t.names, ", "), detailLength)
	}
	l.Name, l.Note = clip(l.Name, detailLength), clip(l.Note, labelLength)
	return dropped
}
