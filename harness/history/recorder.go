package history

import (
	"context"
	"sync"
	"time"
)

// Recorder stamps events and keeps them in order. It is safe for concurrent use.
type Recorder struct {
	start time.Time

	mu      sync.Mutex
	events  []Event
	grown   chan struct{}
	closed  bool
	motions map[*Motion]bool
}

// NewRecorder starts a run's clock.
func NewRecorder() *Recorder {
	return &Recorder{start: time.Now(), grown: make(chan struct{}), motions: map[*Motion]bool{}}
}

// Now reads the run's clock.
func (r *Recorder) Now() time.Duration { return time.Since(r.start) }

// Record appends the event at the present moment.
func (r *Recorder) Record(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	event.At = r.Now()
	r.events = append(r.events, event)
	close(r.grown)
	r.grown = make(chan struct{})
}

// Close drops all later events, so that tearing a world down is not mistaken for part of the run.
func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

// Events returns the history so far. Callers must not change it.
func (r *Recorder) Events() List {
	events, _ := r.Watch()
	return events
}

// Watch returns the history so far, and a channel that closes when there is more.
func (r *Recorder) Watch() ([]Event, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.events[:len(r.events):len(r.events)], r.grown
}

// Await shows each event, past and future, to done until it returns true.
func (r *Recorder) Await(ctx context.Context, done func(Event) bool) (Event, error) {
	for seen := 0; ; {
		events, grown := r.Watch()
		for _, event := range events[seen:] {
			if done(event) {
				return event, nil
			}
		}
		seen = len(events)
		select {
		case <-grown:
		case <-ctx.Done():
			return Event{}, context.Cause(ctx)
		}
	}
}

// briefStall is the longest delay that is no more than the ordinary cost of a call or a context switch.
const briefStall = 150 * time.Millisecond

// RecordStall notes that a part of the harness has just kept the run waiting, if it was for long.
func (r *Recorder) RecordStall(part string, took time.Duration) {
	if took > briefStall {
		r.Record(Event{Kind: Stall, Name: part, Span: took})
	}
}
