package cloud_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// world is a cloud on a fake clock, where sleeping takes no time.
type world struct {
	*cloud.Cloud
	t        *testing.T
	recorder *history.Recorder

	mu      sync.Mutex
	changes []cloud.Change
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		recorder := history.NewRecorder()
		w := &world{Cloud: cloud.New(recorder, 1), t: t, recorder: recorder}
		defer w.Close()
		go func() {
			for change := range w.Changes(t.Context()) {
				w.mu.Lock()
				w.changes = append(w.changes, change)
				w.mu.Unlock()
			}
		}()
		test(w)
	})
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) launch(spec cloud.Spec) cloud.Instance {
	w.t.Helper()
	inst, err := w.Launch(spec)
	w.must(err)
	return inst
}

func spot(name string) cloud.Spec {
	return cloud.Spec{Name: name, Group: "spot", Type: "m5.large", CapacityType: cloud.Spot, Initial: true}
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) events(kinds ...history.Kind) []history.Event {
	return slices.DeleteFunc(slices.Clone(w.recorder.Events()), func(e history.Event) bool { return !slices.Contains(kinds, e.Kind) })
}

// wantEvents compares the history's events of those kinds, each after its time.
func (w *world) wantEvents(kinds []history.Kind, want ...string) {
	w.t.Helper()
	var got []string
	for _, event := range w.events(kinds...) {
		got = append(got, fmt.Sprint(event.At, " ", event))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("history:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (w *world) wantStates(want ...string) {
	w.t.Helper()
	var got []string
	for _, event := range w.events(history.InstanceState) {
		got = append(got, fmt.Sprint(event.At, " ", event.Name))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("states %q, want %q", got, want)
	}
}

// wantChanges compares what the subscriber has heard, but for StateChanged.
func (w *world) wantChanges(want ...cloud.ChangeKind) {
	w.t.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	var got []cloud.ChangeKind
	for _, change := range w.changes {
		if change.Kind != cloud.StateChanged {
			got = append(got, change.Kind)
		}
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("changes %v, want %v", got, want)
	}
}

// action is the hook that began last.
func (w *world) action() cloud.ActionRef {
	w.t.Helper()
	synctest.Wait()
	for _, change := range slices.Backward(w.changes) {
		if change.Kind == cloud.HookBegan {
			return change.Action.ActionRef
		}
	}
	w.t.Fatal("no hook began")
	return cloud.ActionRef{}
}
