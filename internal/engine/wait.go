package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
)

// until asks what there is to wait for whenever the history grows, until the answer is nothing.
func (w *world) until(ctx context.Context, ask func(events []history.Event, now time.Duration) (check.Wait, error)) error {
	const leastPause = 15 * time.Millisecond
	for {
		now := w.recorder.Now()
		events, grown := w.recorder.Watch()
		wait, err := ask(events, now)
		if err != nil || wait == (check.Wait{}) {
			return err
		}
		w.progress("waiting for " + wait.For)
		// On a long history, asking must not take the CPU from what is being timed.
		pause := max(leastPause, 10*(w.recorder.Now()-now))
		due := time.NewTimer(wait.Until - w.recorder.Now())
		select {
		case <-grown:
			err = clock.Sleep(ctx, min(pause, wait.Until-w.recorder.Now()))
		case <-due.C:
		case <-ctx.Done():
			err = ctx.Err()
		}
		due.Stop()
		if err != nil {
			return err
		}
	}
}

// untilNone waits until obstacle returns "", and fails with the last obstacle once patience runs out.
// It also looks now and then with no event to prompt it, since controllers' statuses are not in the history:
// often at first, because most such waits are short.
func (w *world) untilNone(ctx context.Context, timeout time.Duration, obstacle func() (string, error)) error {
	const soonest, latest = 5 * time.Millisecond, 100 * time.Millisecond
	// A node may be on its way in the place of one that is ending.
	const longestLaunch = 15 * time.Minute
	launching := func(m history.Motion) bool { return m.Overdue == 0 && m.Reach >= history.Boots }
	began := w.recorder.Now()
	return w.until(ctx, func(_ []history.Event, now time.Duration) (check.Wait, error) {
		what, err := obstacle()
		switch {
		case err != nil || what == "":
			return check.Wait{}, err
		case now > began+timeout && (now > began+timeout+longestLaunch || !slices.ContainsFunc(w.fleet.Motions(), launching)):
			return check.Wait{}, fmt.Errorf("gave up after %s waiting for %s", timeout, what)
		}
		return check.Wait{For: what, Until: w.recorder.Now() + min(max((now-began)/4, soonest), latest)}, nil
	})
}

// awaitEnd waits until the checks say that the run is over.
func (w *world) awaitEnd(ctx context.Context) error {
	err := w.until(ctx, func(events []history.Event, now time.Duration) (check.Wait, error) {
		return w.follower.Ending(events, now), nil
	})
	if err != nil {
		return err
	}
	// Had the control plane hung, the history would show only a handler that did nothing.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	asked := w.recorder.Now()
	if _, err := w.client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{}); err != nil {
		return fmt.Errorf("the control plane does not answer: %w", err)
	}
	w.recorder.RecordStall("watch", w.recorder.Now()-asked)
	for _, pending := range w.follower.Pending() {
		w.recorder.Record(pending)
	}
	return nil
}
