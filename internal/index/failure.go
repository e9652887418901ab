package index

import (
	"fmt"
	"time"
)

// Failure is one way in which a check is not met.
type Failure struct {
	Cause, Message string
	Node           string
	At             time.Duration
	Events         []*event
	// Mark is the key of the taint or label that it is about, if it is about one.
	Mark string
	// Until is how long the failure can still be cured by what happens next. It is zero for one that cannot be.
	Until time.Duration
	// Missed is set if the failure is one of timing, which a starved harness could have caused.
	Missed *Deadline
	// Unknowable marks a failure that a gap in the history leaves in doubt.
	Unknowable bool
}

// Deadline is a wait that began at From and should have ended by Due. It ended at Done, maybe Forever.
type Deadline struct{ From, Due, Done time.Duration }

// Failf starts a failure. Its cause is a few fixed words, with no names or times in them.
func Failf(cause, format string, args ...any) Failure {
	return Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// SeenIn ties the failure to the events that show it; the last one gives its place and time.
func (f Failure) SeenIn(events ...*event) Failure {
	for _, e := range events {
		if e != nil {
			f.Events = append(f.Events, e)
			f.At = e.At
			if e.Node != "" {
				f.Node = e.Node
			}
		}
	}
	return f
}

// On places the failure on a node.
func (f Failure) On(n *Node) Failure {
	f.Node = n.Name
	return f
}

// Waiting marks a failure as the absence of something that was due by a moment.
func (f Failure) Waiting(from, due time.Duration) Failure {
	f.Until, f.At = due, due
	f.Missed = &Deadline{From: from, Due: due, Done: Forever}
	return f
}

// Late reports that the thing did happen, but after its time.
func (f Failure) Late() bool { return f.Missed != nil && f.Missed.Done != Forever }
