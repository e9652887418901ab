package traffic

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
)

// drain has one of some pods withdrawn at 10 s, and stopped after its preStop hook.
func drain(service scenario.Service, pods int, preStop time.Duration) *index.Run {
	var events []history.Event
	for i := range pods {
		for _, kind := range []history.Kind{history.PodPlaced, history.PodStarted, history.EndpointAdded} {
			events = append(events, history.Event{Kind: kind, Node: "a", Pod: strconv.Itoa(i), Workload: "web"})
		}
	}
	first := func(at time.Duration, kind history.Kind) history.Event {
		return history.Event{At: at, Kind: kind, Node: "a", Pod: "0", Workload: "web"}
	}
	const at = 10 * time.Second
	events = append(events, history.Event{At: time.Second, Kind: history.Ready},
		first(at, history.Evicted), first(at, history.EndpointRemoved), first(at+preStop, history.Sigterm), history.Event{At: time.Hour, Kind: history.Ended})
	return index.New(&scenario.Scenario{Workloads: []scenario.Workload{{Name: "web", Service: &service}}}, events)
}

func TestAPodLosesItsShareForAsLongAsTheLagOutlastsItsHook(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		pods, lag, preStop := 2+random.IntN(5), 1+random.IntN(120), random.IntN(120)
		service := scenario.Service{Via: scenario.ALB, Lag: time.Duration(lag) * time.Second, Rate: 60}
		got, want := Total(Losses(drain(service, pods, time.Duration(preStop)*time.Second), "web")), max(lag-preStop, 0)*60/pods
		if got < want || got > want+min(want, 1) {
			t.Fatalf("%d pods, a lag of %d s and a hook of %d s lose %d requests, want %d", pods, lag, preStop, got, want)
		}
	}
}

func TestOnlyKubeProxyFallsBackOnATerminatingPod(t *testing.T) {
	for via, from := range map[string]time.Duration{scenario.InCluster: 40 * time.Second, scenario.ALB: 20 * time.Second} {
		losses := Losses(drain(scenario.Service{Via: via, Rate: 1}, 1, 30*time.Second), "web")
		if len(losses) != 1 || losses[0].Cause != NoTarget || losses[0].From != from {
			t.Errorf("%s loses %+v, want all from %s", via, losses, from)
		}
	}
}
