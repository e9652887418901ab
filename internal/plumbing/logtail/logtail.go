// Package logtail keeps the part of a child process's log that explains its death.
package logtail

import (
	"bytes"
	"regexp"
)

const tailBytes = 2 << 10

// crash matches the first line of a Go crash, which says more than the long trace after it.
// etcd logs the cause, such as a full disk, and then panics without it.
var crash = regexp.MustCompile(`(?m)^(panic: |fatal error: |\{"level":"panic")`)

// Tail keeps the last lines written to it, or the first lines of a crash.
type Tail struct {
	text []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	if at := crash.FindIndex(t.text); at != nil {
		t.text = t.text[at[0]:min(len(t.text), at[0]+tailBytes)]
	} else if extra := len(t.text) - tailBytes; extra > 0 {
		// Begin at a line, unless that leaves nothing.
		t.text = t.text[extra:]
		t.text = t.text[bytes.IndexByte(t.text[:tailBytes-1], '\n')+1:]
	}
	return len(p), nil
}

// Quote is the end of an error message.
func (t *Tail) Quote() string {
	if len(t.text) == 0 {
		return ""
	}
	return "; its log ends:\n" + string(bytes.TrimSpace(t.text))
}
