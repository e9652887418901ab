package check

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// The handler's own clocks, and those of the libraries in it.
const (
	monitorTick = 2 * time.Second
	// podPoll is how often a drain asks whether an evicted pod has gone.
	podPoll       = time.Second
	budgetPause   = 5 * time.Second
	conflictPause = 750 * time.Millisecond
	// sqsPause, awsPause and imdsPause are the longest waits before a client's own retry.
	sqsPause  = 1200 * time.Millisecond
	awsPause  = 4 * time.Second
	imdsPause = 7 * time.Second

	// slack is what any act gets on top of those.
	slack = 2 * time.Second
	// pickUp is how long a notice may wait for the handler's first acts.
	pickUp = monitorTick + dispatchTick + slack
)

// span is a time during which the handler is not expected to get on.
type span struct{ from, to time.Duration }

// after adds to a moment that may be forever.
func after(at, wait time.Duration) time.Duration { return min(at, forever-wait) + wait }

// merged sorts spans and joins those that touch.
func merged(spans []span) []span {
	var joined []span
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.from, b.from) }) {
		if end := len(joined) - 1; end >= 0 && s.from <= joined[end].to {
			joined[end].to = max(joined[end].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// dueAfter is when the handler will have had its allowance, on a clock that stops while it is hindered.
// It is forever if the clock has not started, or stands still, at the end of the scenario's timeout.
func (c *claim) dueAfter(from, allowance time.Duration, more ...span) time.Duration {
	for _, s := range merged(slices.Concat(c.hindrances, more)) {
		if s.from >= after(from, allowance) {
			break
		}
		if s.to > from {
			allowance -= max(0, s.from-from)
			from = s.to
		}
	}
	if from > c.horizon {
		return forever
	}
	return after(from, allowance)
}

// retry is how long the handler takes to come back to a notice after an attempt has failed.
func (r *run) retry() time.Duration {
	if r.mode == scenario.QueueMode {
		return r.settings.visibility() + monitorTick + dispatchTick
	}
	return monitorTick + dispatchTick
}

// processDelays lists what held up the handler process that serves the node.
func (a *audit) processDelays(n *node) []span {
	var host string
	if a.mode == scenario.IMDS {
		host = n.name
	}
	spans, known := a.delays[host]
	if !known {
		calls := slices.DeleteFunc(slices.Clone(a.byKind[history.Call]), func(e *event) bool {
			return host != "" && e.Node != "" && e.Node != host
		})
		spans = merged(slices.Concat(a.outages(host), a.clientWaits(calls), a.workersBusy(calls), a.fullBatches()))
		a.delays[host] = spans
	}
	return spans
}

// outages lasts from each end of a handler process on the host, or on any, until another can take over.
func (r *run) outages(host string) []span {
	ends := []time.Duration{0}
	var starts []*event
	for _, p := range r.workloads[history.HandlerWorkload] {
		if host != "" && p.node.name != host {
			continue
		}
		ends = append(ends, when(p.removed))
		for _, e := range p.node.events {
			switch own := e.Pod == p.name(); {
			case own && e.Kind == history.HandlerStarted:
				starts = append(starts, e)
			case own && (e.Kind == history.HandlerExited || e.Kind == history.HandlerKilled), e.Kind == history.PoweredOff && p.presentAt(e.At):
				ends = append(ends, e.At)
			}
		}
	}
	slices.SortFunc(starts, func(a, b *event) int { return cmp.Compare(a.At, b.At) })
	var spans []span
	for _, end := range ends {
		recovery := monitorTick
		if r.mode == scenario.QueueMode && end > 0 {
			recovery = max(recovery, r.settings.visibility())
		}
		spans = append(spans, span{end, after(when(first(starts, end, history.HandlerStarted)), recovery)})
	}
	return spans
}

// clientWaits lists the handler's waits on Kubernetes: for an answer, after a conflict, and while
// client-go's token bucket, against which it replays the calls, was empty.
func (r *run) clientWaits(calls []*event) []span {
	rate, burst := float64(max(1, r.settings.number("KUBE_API_QPS", 5))), float64(r.settings.number("KUBE_API_BURST", 10))
	turn := time.Duration(float64(time.Second) / rate)
	var spans []span
	tokens, previous := burst, time.Duration(0)
	for _, call := range calls {
		if !strings.HasPrefix(call.Name, "kubernetes:") {
			continue
		}
		tokens = max(0, min(burst, tokens+(call.At-previous).Seconds()*rate)-1)
		previous = call.At
		spans = append(spans, span{call.At - call.Span, call.At})
		if tokens < 1 {
			spans = append(spans, span{call.At, call.At + turn})
		}
		if call.Status == http.StatusConflict {
			spans = append(spans, span{call.At, call.At + conflictPause})
		}
	}
	return spans
}

// workersBusy lists the times when the handler was visibly at work on as many notices as it has workers.
func (r *run) workersBusy(calls []*event) []span {
	work := map[string][]span{}
	for _, call := range calls {
		service, name, _ := strings.Cut(call.Name, ":")
		if service == "imds" || service == "ec2" || name == "ReceiveMessage" || name == "writeEvent" {
			continue
		}
		pause := podPoll + r.settings.hookDelay()
		if call.Status == http.StatusTooManyRequests {
			pause = max(pause, budgetPause)
		}
		work[call.Node] = append(work[call.Node], span{call.At - call.Span, call.At + pause + dispatchTick})
	}
	type change struct {
		at      time.Duration
		workers int
	}
	var changes []change
	for name, spans := range work {
		for _, s := range merged(spans) {
			// Each of a node's notices has a worker of its own.
			notices := 0
			for _, n := range r.node(name).notices {
				if n.At < s.to && r.asks(n) != nothing {
					notices++
				}
			}
			changes = append(changes, change{s.from, max(1, notices)}, change{s.to, -max(1, notices)})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	var spans []span
	busy, workers := 0, max(1, r.settings.number("WORKERS", 10))
	for i, c := range changes {
		if busy += c.workers; busy >= workers && i+1 < len(changes) {
			spans = append(spans, span{c.at, changes[i+1].at})
		}
	}
	return spans
}

// fullBatches lists the waits for the next poll after one that took as many messages as a poll can.
func (r *run) fullBatches() []span {
	const batch, together = 10, 100 * time.Millisecond
	var spans []span
	received := r.byKind[history.MessageReceived]
	for i := batch - 1; i < len(received); i++ {
		if at := received[i].At; at-received[i+1-batch].At < together {
			spans = append(spans, span{at, at + monitorTick})
		}
	}
	return spans
}

// rivalConsumers lists the times when the notice's message was hidden because another had received it.
func (c *claim) rivalConsumers() []span {
	var spans []span
	for _, e := range c.n.messages() {
		if e.Kind == history.MessageReceived && e.By != history.Handler {
			spans = append(spans, span{e.At, e.At + c.retry()})
		}
	}
	return spans
}

// faults lists, for each fault that could touch the notice, the time until the handler has got over it.
func (c *claim) faults() []span {
	var spans []span
	for _, fault := range c.byKind[history.Fault] {
		service, name, _ := strings.Cut(fault.Name, ":")
		ours := fault.Node == "" || fault.Node == c.n.Node
		// One loop receives, looks up and discards every message, so its troubles hold them all up.
		if !ours && service != "sqs" && service != "ec2" || name == "writeEvent" {
			continue
		}
		end := fault.At
		switch {
		case service == "imds" && (fault.Value == "reset" || fault.Value == "delay"):
			end += imdsPause + c.longestDelay(fault.Name)
		case service == "imds":
			end += monitorTick
		case fault.Value == "delay":
			end += c.longestDelay(fault.Name)
		case service == "webhook":
		case service == "kubernetes" && fault.Value == "conflict" && name == "updateNode":
		case service == "kubernetes":
			end = after(c.attemptEnd(fault.At), c.retry())
		case name == "ReceiveMessage":
			end += sqsPause + monitorTick
		default:
			if end += sqsPause; service != "sqs" && fault.Value == "throttle" {
				end = fault.At + awsPause
			}
			if ours {
				end += c.retry()
			}
		}
		spans = append(spans, span{fault.At, end})
	}
	return spans
}

func (r *run) longestDelay(call string) (longest time.Duration) {
	for _, step := range r.scenario.Steps {
		if step.Fault != nil && strings.HasPrefix(call, step.Fault.Call) {
			longest = max(longest, step.Fault.Delay)
		}
	}
	return longest
}

// attemptEnd is when a drain that met an error gives up: not before the pods that it has begun on are gone.
func (c *claim) attemptEnd(spoilt time.Duration) time.Duration {
	end := spoilt
	for _, p := range c.n.node.pods {
		begun := when(p.removed)
		if i := slices.IndexFunc(p.refusals, isBudgetRefusal); i >= 0 {
			begun = p.refusals[i].At
		}
		if p.owed() && begun < spoilt+slack {
			end = max(end, after(when(p.gone), podPoll))
		}
	}
	return min(end, after(spoilt, cmp.Or(c.settings.drainTimeout(), forever)))
}

func isBudgetRefusal(e *event) bool { return e.Status == http.StatusTooManyRequests }
