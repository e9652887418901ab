// Package fault decides which of the handler's calls go wrong. Each mock, and the proxy in front of the
// API server, gives the effect its own service's shape.
package fault

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// The effects, written as in a scenario.
const (
	Throttle    = "throttle"
	ServerError = "serverError"
	Reset       = "reset"
	Delay       = "delay"
	NotFound    = "notFound"
	Denied      = "denied"
	Conflict    = "conflict"
)

// Rule makes calls go wrong until Times or For runs out, whichever is first. With neither it never ends.
type Rule struct {
	// Call is one of history.Calls, or a whole service: the part before the colon.
	Call   string
	Effect string
	// Node limits the rule to calls about that node.
	Node string
	// Delay is how long the effect Delay holds a call, which then goes on as usual.
	Delay time.Duration
	Times int
	For   time.Duration
}

func (r Rule) covers(call, node string) bool {
	service, _, _ := strings.Cut(call, ":")
	return (r.Call == call || r.Call == service) && (r.Node == "" || r.Node == node)
}

type liveRule struct {
	Rule
	added time.Time
	hits  int
}

func (r *liveRule) spent() bool {
	return r.Times > 0 && r.hits >= r.Times || r.For > 0 && time.Since(r.added) >= r.For
}

// waiter is a call in progress that a new rule should interrupt.
type waiter struct {
	call   string
	cancel context.CancelFunc
}

// Set holds a run's rules. It is safe for concurrent use.
type Set struct {
	recorder *history.Recorder

	mu      sync.Mutex
	rules   []*liveRule
	waiters map[*waiter]bool
}

// NewSet returns a set with no rules.
func NewSet(recorder *history.Recorder) *Set {
	return &Set{recorder: recorder, waiters: map[*waiter]bool{}}
}

// Add puts the rule in force now.
func (s *Set) Add(rule Rule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = append(s.rules, &liveRule{Rule: rule, added: time.Now()})
	if rule.For > 0 {
		time.AfterFunc(rule.For, s.recorder.Begin(history.Motion{What: "the fault on " + rule.Call, Node: rule.Node, Reach: history.Alerts}))
	}
	for waiting := range s.waiters {
		if rule.covers(waiting.call, "") {
			waiting.cancel()
		}
	}
}

// Hit finds the rule that applies to this call, counts the call against it and records a Fault event.
// The newest rule wins, so that one with no end cannot hide those after it.
func (s *Set) Hit(call, node string) (Rule, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range slices.Backward(s.rules) {
		if rule.covers(call, node) && !rule.spent() {
			rule.hits++
			s.recorder.Record(history.Event{Kind: history.Fault, Node: node, Name: call, Value: rule.Effect})
			return rule.Rule, true
		}
	}
	return Rule{}, false
}

// UntilRule returns a context that ends before Add returns, if the new rule covers the call. A long poll
// waits under it; otherwise one that began earlier would deliver messages in the middle of an outage.
func (s *Set) UntilRule(ctx context.Context, call string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	waiting := &waiter{call: call, cancel: cancel}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters[waiting] = true
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiters, waiting)
	}
}
