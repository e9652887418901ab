package history

import (
	"fmt"
	"strings"
	"time"
)

// String describes the event on one line, without its time.
func (e Event) String() string {
	parts := []string{string(e.Kind)}
	add := func(prefix, text string) {
		if text != "" {
			parts = append(parts, prefix+text)
		}
	}
	add("", e.Name)
	add("", e.Value)
	add("", e.Attrs["effect"])
	add("pod ", e.Pod)
	add("on ", e.Node)
	add("by ", string(e.By))
	if e.Status != 0 {
		add("status ", fmt.Sprint(e.Status))
	}
	switch {
	case e.Kind == Evicted || e.Kind == PodDeleted:
		add("with grace ", Short(e.Span))
	case e.Kind == Notice && e.Span > 0:
		add("deadline in ", Short(e.Span))
	case e.Kind == Stall:
		add("for ", Short(e.Span))
	}
	line := strings.Join(parts, " ")
	if e.Text != "" && e.Kind != MessageSent {
		line += fmt.Sprintf(": %.300s", strings.Join(strings.Fields(e.Text), " "))
	}
	return line
}

// Short writes a duration to the hundredth of a second, or more finely if that would make it nothing.
func Short(d time.Duration) string {
	for unit := 10 * time.Millisecond; unit > 1; unit /= 10 {
		if d.Abs() >= unit {
			return d.Round(unit).String()
		}
	}
	return d.String()
}
