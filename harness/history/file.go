package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	fastjson "github.com/goccy/go-json"

	"github.com/drainlab/drainlab/internal/plumbing/utf8text"
)

// FormatVersion is the version on the first line of a history file.
const FormatVersion = 1

// FileName is the history's name in a run's folder.
const FileName = "history.jsonl"

// maxLine is far above the longest event, a message body of 1 MiB with every byte escaped.
const maxLine = 16 << 20

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

const formatName = "drainlab-history"

// Write writes a header line and then one line of JSON for each event.
func Write(w io.Writer, events []Event) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header{formatName, FormatVersion}); err != nil {
		return err
	}
	for i := range events {
		if err := encoder.Encode(&events[i]); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// ReadFile reads a history file.
func ReadFile(path string) ([]Event, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	return Read(path, file)
}

// Read parses a history; name is for error messages. A last line that was cut off is dropped: what
// remains has no Ended event, so checks know that it ends too soon.
func Read(name string, r io.Reader) ([]Event, error) {
	lines := bufio.NewScanner(utf8text.NewReader(r))
	lines.Buffer(nil, maxLine)
	var first header
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &first) != nil || first.Format != formatName {
		return nil, fmt.Errorf("%s:1: not a drainlab history: the header line is missing", name)
	}
	if first.Version != FormatVersion {
		return nil, fmt.Errorf("%s:1: history format %d; this drainlab reads format %d", name, first.Version, FormatVersion)
	}
	var events []Event
	var broken error
	line := 1
	for lines.Scan() {
		line++
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if broken != nil {
			return nil, broken
		}
		var event Event
		// This is several times as fast as encoding/json, and parsing is most of the cost of judging and reporting.
		switch err := fastjson.Unmarshal(lines.Bytes(), &event); {
		case err != nil:
			broken = fmt.Errorf("%s:%d: not an event: %w", name, line, err)
		case event.Kind.Info().Kind == "":
			return nil, fmt.Errorf("%s:%d: unknown kind of event %q", name, line, event.Kind)
		case len(events) > 0 && event.At < events[len(events)-1].At:
			return nil, fmt.Errorf("%s:%d: this event is earlier than the one before it", name, line)
		default:
			if len(events) == cap(events) {
				events = slices.Grow(events, len(events)) // append alone grows a long slice by quarters.
			}
			events = append(events, event)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, line+1, err)
	}
	return events, nil
}
