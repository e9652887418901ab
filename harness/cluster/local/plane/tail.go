package plane

import "bytes"

const tailBytes = 2 << 10

// tail keeps the last lines written to it.
type tail struct {
	text []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	if extra := len(t.text) - tailBytes; extra > 0 {
		t.text, t.cut = t.text[extra:], true
	}
	return len(p), nil
}

func (t *tail) String() string {
	text := bytes.TrimSpace(t.text)
	if t.cut {
		text = text[bytes.IndexByte(text, '\n')+1:]
	}
	return string(text)
}
