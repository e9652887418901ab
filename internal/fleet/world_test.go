package fleet

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/plumbing/clock"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// shutdownTakes is how long a graceful halt takes in these tests.
const shutdownTakes = 20 * time.Second

// machines is a cluster with no pods, which lets a fleet and the real cloud model run on a test's clock.
// The churn profile runs the fleet on real clusters.
type machines struct {
	cluster.Cluster
	recorder *history.Recorder
	bootTime time.Duration

	mu      sync.Mutex
	refusal error
	boots   []cluster.Node
	running map[string]bool
	peak    int
}

func (c *machines) StartNode(ctx context.Context, node cluster.Node) error {
	c.mu.Lock()
	c.boots, c.running[node.Name] = append(c.boots, node), true
	c.peak = max(c.peak, len(c.running))
	refusal := c.refusal
	c.mu.Unlock()
	if refusal != nil {
		return refusal
	}
	err := clock.Sleep(ctx, c.bootTime)
	c.recorder.Record(history.Event{Kind: history.NodeJoined, Node: node.Labels[cluster.NodeLabel]})
	c.recorder.Record(history.Event{Kind: history.NodeReady, Node: node.Labels[cluster.NodeLabel]})
	return err
}

func (c *machines) StopNode(ctx context.Context, name string, graceful bool) error {
	takes := time.Millisecond
	if graceful {
		takes = shutdownTakes
	}
	err := clock.Sleep(ctx, takes)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, name)
	return err
}

// RoundTrip is an API server that holds nothing and refuses nothing.
func (c *machines) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader("{}")),
	}, nil
}

type world struct {
	*Fleet
	*machines
	t *testing.T
}

func parse(t *testing.T, body string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("version: 1\nname: test\nexpect: [{never: {event: killed}}]\n"+strings.TrimPrefix(body, "\n")))
	if err != nil {
		t.Fatalf("%v\n%s", err, body)
	}
	return s
}

// simulate starts the config's fleet and calls test, on a clock that jumps whenever everything waits.
func simulate(t *testing.T, config Config, bootTime time.Duration, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		config.Recorder = history.NewRecorder()
		config.Cloud = cloud.New(config.Recorder, config.Seed, Zones(config.Scenario)...)
		defer config.Cloud.Close()
		c := &machines{recorder: config.Recorder, bootTime: bootTime, running: map[string]bool{}}
		config.Cluster = c
		config.KubeAs = func(history.Actor) *rest.Config { return &rest.Config{Host: "api.invalid", Transport: c} }
		w := &world{New(config), c, t}
		defer w.Close()
		if err := w.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		w.Begin()
		test(w)
	})
}

// play plays the steps, which name their nodes, and lets all that follows from them happen.
func play(t *testing.T, body string, then func(*world)) {
	t.Helper()
	simulate(t, Config{Scenario: parse(t, body), Mode: scenario.IMDS}, 0, func(w *world) {
		for _, step := range w.config.Scenario.Steps {
			if err := w.step(step); err != nil {
				w.t.Fatal(err)
			}
		}
		time.Sleep(10 * time.Minute)
		synctest.Wait()
		w.wantCount(0, history.HarnessError)
		then(w)
	})
}

func (w *world) step(step scenario.Step) error {
	if step.Wait != nil {
		return clock.Sleep(w.t.Context(), *step.Wait)
	}
	var nodes []string
	if target := step.Target(); target != nil {
		nodes = target.Named()
	}
	return w.Do(w.t.Context(), step, nodes)
}

// events lists those of the kind that have each of the words for their node, name or value.
func (w *world) events(kind history.Kind, words ...string) []history.Event {
	return slices.DeleteFunc(slices.Clone(w.recorder.Events()), func(e history.Event) bool {
		return e.Kind != kind || slices.ContainsFunc(words, func(word string) bool { return word != e.Node && word != e.Name && word != e.Value })
	})
}

func (w *world) wantCount(want int, kind history.Kind, words ...string) {
	w.t.Helper()
	if found := w.events(kind, words...); len(found) != want {
		w.t.Errorf("want %d of %s %v, got %v", want, kind, words, found)
	}
}

func (w *world) wantAt(want time.Duration, kind history.Kind, words ...string) {
	w.t.Helper()
	if found := w.events(kind, words...); len(found) == 0 {
		w.t.Errorf("no %s %v", kind, words)
	} else if at := found[0].At.Round(time.Second); at != want {
		w.t.Errorf("%s %v came at %s, want %s", kind, words, at, want)
	}
}
