package history_test

import (
	"bytes"
	"context"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
)

func sample(t testing.TB) ([]history.Event, string) {
	recorder := history.NewRecorder()
	recorder.Record(history.Event{Kind: history.Began, Attrs: map[string]string{"mode": "imds"}})
	recorder.Record(history.Event{Kind: history.Log, Node: "a-0", Text: "two\nlines <&> é"})
	recorder.Record(history.Event{Kind: history.Ended})
	recorder.Close()
	recorder.Record(history.Event{Kind: history.PoweredOff})
	return recorder.Events(), write(t, recorder.Events())
}

func write(t testing.TB, events []history.Event) string {
	var file bytes.Buffer
	if err := history.Write(&file, events); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestReadGivesBackWhatWasWritten(t *testing.T) {
	events, file := sample(t)
	for name, c := range map[string]struct {
		text string
		want []history.Event
	}{
		"clean":                {file, events[:3]},
		"saved on Windows":     {"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n") + "\r\n", events},
		"cut in the last line": {file[:len(file)-5], events[:2]},
	} {
		if got, err := history.Read("h", strings.NewReader(c.text)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestReadNamesTheBadLine(t *testing.T) {
	_, file := sample(t)
	for want, text := range map[string]string{
		"h:1: not a drainlab history": "",
		"h:1: history format 2":       strings.Replace(file, `"version":1`, `"version":2`, 1),
		"h:3: not an event":           strings.Replace(file, `"node":`, `"node"`, 1),
		"h:3: unknown kind":           strings.Replace(file, `"log"`, `"lag"`, 1),
		"h:5: this event is earlier":  file + `{"at":0,"kind":"ready"}`,
	} {
		if _, err := history.Read("h", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAwaitSeesPastAndFutureEvents(t *testing.T) {
	recorder := history.NewRecorder()
	recorder.Record(history.Event{Kind: history.Began})
	var seen []history.Kind
	_, err := recorder.Await(context.Background(), func(e history.Event) bool {
		if seen = append(seen, e.Kind); e.Kind == history.Began {
			go recorder.Record(history.Event{Kind: history.Ready})
		}
		return e.Kind == history.Ready
	})
	if err != nil || len(seen) != 2 {
		t.Errorf("saw %v, %v", seen, err)
	}
}

func FuzzRead(f *testing.F) {
	_, file := sample(f)
	f.Add(file)
	place := regexp.MustCompile(`^h:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		events, err := history.Read("h", strings.NewReader(text))
		if err != nil && !place.MatchString(err.Error()) {
			t.Fatalf("the error has no place: %v", err)
		}
		written := write(t, events)
		if again, err := history.Read("h", strings.NewReader(written)); err != nil || write(t, again) != written {
			t.Errorf("%q is read back as %v, %v", written, again, err)
		}
	})
}
