package check_test

import (
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/nth"
)

func TestWhatAHandlerDoesAsItExitsIsNotCounted(t *testing.T) {
	s, err := scenario.Parse("exit.yaml", []byte(`{version: 1, name: exit, expect: [never: {event: call, name: "kubernetes:listNodes"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for first, want := range map[string]check.Verdict{nth.Farewell: check.Pass, "anything else": check.Fail} {
		got := check.Judge(s, []history.Event{
			{Kind: history.Began, Attrs: map[string]string{"mode": "imds"}},
			{Kind: history.Ready},
			{At: time.Second, Kind: history.Log, By: history.Handler, Pod: "handler", Text: first},
			{At: time.Second, Kind: history.Log, By: history.Handler, Pod: "handler", Text: nth.ExitCancellation},
			{At: time.Second, Kind: history.Call, By: history.Handler, Name: "kubernetes:listNodes"},
			{At: 2 * time.Second, Kind: history.Ended},
		}).Checks[0]
		if got.Verdict != want {
			t.Errorf("after %q: %s (%s), want %s", first, got.Verdict, got.Message, want)
		}
	}
}
