package model

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

const (
	// slack is what any action gets on top of the handler's timers.
	slack = 2 * time.Second
	// pickUp is how long a notice may wait for the handler's first acts.
	pickUp = nth.PollPeriod + nth.DispatchPeriod + slack
)

// interval is a time during which the handler is not expected to make progress.
type interval struct{ from, to time.Duration }

// merged sorts spans and joins those that touch.
func merged(intervals []interval) []interval {
	var joined []interval
	for _, s := range slices.SortedFunc(slices.Values(intervals), func(a, b interval) int { return cmp.Compare(a.from, b.from) }) {
		if end := len(joined) - 1; end >= 0 && s.from <= joined[end].to {
			joined[end].to = max(joined[end].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// dueAfter is when the handler will have had its allowance, on a clock that stops while it is held up.
// It is forever if the clock has not started, or stands still, at the end of the scenario's timeout.
func (c *noticeJudge) dueAfter(from, allowance time.Duration, more ...interval) time.Duration {
	for _, s := range merged(slices.Concat(c.paused, more)) {
		if s.from >= index.After(from, allowance) {
			break
		}
		if s.to > from {
			allowance -= max(0, s.from-from)
			from = s.to
		}
	}
	if from > max(c.horizon, c.Now) {
		return index.Forever
	}
	return index.After(from, allowance)
}

// retry is how long the handler takes to come back to a notice after an attempt has failed.
func (j *judge) retry() time.Duration {
	if j.Mode == scenario.QueueMode {
		return j.handler.Visibility + nth.PollPeriod + nth.DispatchPeriod
	}
	return nth.PollPeriod + nth.DispatchPeriod
}

// processDelays lists what held up the handler process that serves the node.
func (j *judge) processDelays(n *index.Node) []interval {
	var host string
	if j.Mode == scenario.IMDS {
		host = n.Name
	}
	intervals, known := j.delays[host]
	if !known {
		calls := slices.DeleteFunc(slices.Clone(j.ByKind[history.Call]), func(e *event) bool {
			return host != "" && e.Node != "" && e.Node != host
		})
		intervals = merged(slices.Concat(j.outages(host), j.clientWaits(calls), j.workersBusy(calls), j.fullBatches()))
		j.delays[host] = intervals
	}
	return intervals
}

// outages lasts from each end of a handler process on the host, or on any, until another can take over.
func (j *judge) outages(host string) []interval {
	ends := []time.Duration{0}
	var starts []*event
	for _, p := range j.Workloads[history.HandlerWorkload] {
		if host != "" && p.Host.Name != host {
			continue
		}
		ends = append(ends, index.When(p.Removed))
		for _, e := range p.Host.Events {
			switch own := e.Pod == p.Name(); {
			case own && e.Kind == history.HandlerStarted:
				starts = append(starts, e)
			case own && (e.Kind == history.HandlerExited || e.Kind == history.HandlerKilled), e.Kind == history.PoweredOff && p.PresentAt(e.At):
				ends = append(ends, e.At)
			}
		}
	}
	slices.SortFunc(starts, func(a, b *event) int { return cmp.Compare(a.At, b.At) })
	var intervals []interval
	for _, end := range ends {
		recovery := nth.PollPeriod
		if j.Mode == scenario.QueueMode && end > 0 {
			recovery = max(recovery, j.handler.Visibility)
		}
		intervals = append(intervals, interval{end, index.After(index.When(index.First(starts, end, history.HandlerStarted)), recovery)})
	}
	return intervals
}

// clientWaits lists the handler's waits on Kubernetes: for an answer, after a conflict, and while
// client-go's token bucket, against which it replays the calls, was empty.
func (j *judge) clientWaits(calls []*event) []interval {
	rate, burst := float64(max(1, j.handler.QPS)), float64(j.handler.Burst)
	turn := time.Duration(float64(time.Second) / rate)
	var intervals []interval
	tokens, previous := burst, time.Duration(0)
	for _, call := range calls {
		if !strings.HasPrefix(call.Name, "kubernetes:") {
			continue
		}
		tokens = max(0, min(burst, tokens+(call.At-previous).Seconds()*rate)-1)
		previous = call.At
		intervals = append(intervals, interval{call.At - call.Span, call.At})
		if tokens < 1 {
			intervals = append(intervals, interval{call.At, call.At + turn})
		}
		if call.Status == http.StatusConflict {
			intervals = append(intervals, interval{call.At, call.At + nth.ConflictRetry})
		}
	}
	return intervals
}

// workersBusy lists the times when the handler was visibly at work on as many notices as it has workers.
func (j *judge) workersBusy(calls []*event) []interval {
	work := map[string][]interval{}
	for _, call := range calls {
		service, name, _ := strings.Cut(call.Name, ":")
		if service == "imds" || service == "ec2" || name == "ReceiveMessage" || name == "writeEvent" {
			continue
		}
		pause := nth.PodPollPeriod + j.handler.HookDelay
		if call.Status == http.StatusTooManyRequests {
			pause = max(pause, nth.BudgetRetry)
		}
		work[call.Node] = append(work[call.Node], interval{call.At - call.Span, call.At + pause + nth.DispatchPeriod})
	}
	type change struct {
		at      time.Duration
		workers int
	}
	var changes []change
	for name, intervals := range work {
		for _, s := range merged(intervals) {
			// Each of a node's notices has a worker of its own.
			notices := 0
			for _, n := range j.Node(name).Notices {
				if n.At < s.to && j.handler.CallsFor(n) != nth.Nothing {
					notices++
				}
			}
			changes = append(changes, change{s.from, max(1, notices)}, change{s.to, -max(1, notices)})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	var intervals []interval
	busy, workers := 0, max(1, j.handler.Workers)
	for i, c := range changes {
		if busy += c.workers; busy >= workers && i+1 < len(changes) {
			intervals = append(intervals, interval{c.at, changes[i+1].at})
		}
	}
	return intervals
}

// fullBatches lists the waits for the next poll after one that took as many messages as a poll can.
func (j *judge) fullBatches() []interval {
	const batch, together = nth.BatchSize, 100 * time.Millisecond
	var intervals []interval
	received := j.ByKind[history.MessageReceived]
	for i := batch - 1; i < len(received); i++ {
		if at := received[i].At; at-received[i+1-batch].At < together {
			intervals = append(intervals, interval{at, at + nth.PollPeriod})
		}
	}
	return intervals
}

// rivalConsumers lists the times when the notice's message was hidden because another had received it.
func (c *noticeJudge) rivalConsumers() []interval {
	var intervals []interval
	for _, e := range c.n.Messages() {
		if e.Kind == history.MessageReceived && e.By != history.Handler {
			intervals = append(intervals, interval{e.At, e.At + c.retry()})
		}
	}
	return intervals
}

// faults lists, for each fault that could touch the notice, the time until the handler has got over it.
func (c *noticeJudge) faults() []interval {
	var intervals []interval
	for _, fault := range c.ByKind[history.Fault] {
		service, name, _ := strings.Cut(fault.Name, ":")
		ours := fault.Node == "" || fault.Node == c.n.Node
		// One loop receives, looks up and discards every message, so its troubles hold them all up.
		if !ours && service != "sqs" && service != "ec2" || name == "writeEvent" {
			continue
		}
		end := fault.At
		switch {
		case service == "imds" && (fault.Value == "reset" || fault.Value == "delay"):
			end += nth.IMDSRetry + c.longestDelay(fault.Name)
		case service == "imds":
			end += nth.PollPeriod
		case fault.Value == "delay":
			end += c.longestDelay(fault.Name)
		case service == "webhook":
		case service == "kubernetes" && fault.Value == "conflict" && name == "updateNode":
		case service == "kubernetes":
			end = index.After(c.attemptEnd(fault.At), c.retry())
		case name == "ReceiveMessage":
			end += nth.SQSRetry + nth.PollPeriod
		default:
			if end += nth.SQSRetry; service != "sqs" && fault.Value == "throttle" {
				end = fault.At + nth.AWSRetry
			}
			if ours {
				end += c.retry()
			}
		}
		intervals = append(intervals, interval{fault.At, end})
	}
	return intervals
}

func (j *judge) longestDelay(call string) (longest time.Duration) {
	for _, step := range j.Scenario.Steps {
		if step.Fault != nil && strings.HasPrefix(call, step.Fault.Call) {
			longest = max(longest, step.Fault.Delay)
		}
	}
	return longest
}

// attemptEnd is when a drain that met an error gives up: not before the pods that it has begun on are gone.
func (c *noticeJudge) attemptEnd(failedAt time.Duration) time.Duration {
	end := failedAt
	for _, p := range c.n.Host.Pods {
		begun := index.When(p.Removed)
		if i := slices.IndexFunc(p.Refusals, isBudgetRefusal); i >= 0 {
			begun = p.Refusals[i].At
		}
		if p.Drainable() && begun < failedAt+slack {
			end = max(end, index.After(index.When(p.Gone), nth.PodPollPeriod))
		}
	}
	return min(end, index.After(failedAt, cmp.Or(c.handler.DrainTimeout, index.Forever)))
}

func isBudgetRefusal(e *event) bool { return e.Status == http.StatusTooManyRequests }
