package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// Feed is what the files' EventBridge rules and lifecycle hooks send to the handler's queue.
type Feed struct {
	// At is the first of those rules, or the queue.
	At Place
	// Omit lists the kinds of notice that never get there.
	Omit []string
}

// queue is an SQS queue that the files make.
type queue struct {
	at Place
	// names holds its own name and its resource's.
	names []string
}

// rule is an EventBridge rule that matches some kinds of notice.
type rule struct {
	at    Place
	kinds []string
	// targets names queues. A rule that is turned off has none.
	targets []string
}

var lastPart = regexp.MustCompile(`unresolved\((\w+)[^)]*\)$|([\w.-]+)$`)

// queueNames gives the name in a queue's URL or ARN, or the logical id that stands for it.
func queueNames(reference string) []string {
	if match := lastPart.FindStringSubmatch(reference); match != nil && reference != unknown {
		return []string{match[1] + match[2]}
	}
	return nil
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return name != "" && slices.Contains(b, name) })
}

// passesEvent reports that a rule's target gets the event as it is. The handler cannot read one that was rewritten.
func passesEvent(input, inputPath string, transformed bool) bool {
	return input == "" && (inputPath == "" || inputPath == "$") && !transformed
}

// addRule keeps a rule if its pattern matches any kind of notice.
func (r *reading) addRule(at Place, pattern any, targets []string) {
	kinds := history.NoticeNames(func(k history.NoticeKind) bool { return lets(pattern, k) })
	if kinds != nil {
		r.rules = append(r.rules, rule{at, kinds, targets})
	}
}

// namesOf adds the other names of the queues that are named.
func (r *reading) namesOf(names []string) (all []string, made *queue) {
	all = slices.Clone(names)
	for i, q := range r.queues {
		if overlap(q.names, names) {
			all, made = append(all, q.names...), &r.queues[i]
		}
	}
	return all, made
}

// handlerQueue finds the queue that the handler reads. made is nil if the files do not make it.
func (r *reading) handlerQueue(chosen *release) (names []string, made *queue) {
	if names, made = r.namesOf(chosen.queue); made != nil || !chosen.queueUnknown {
		return names, made
	}
	karpenters, _ := r.namesOf(r.karpenterQueue)
	targets := map[string]bool{}
	for _, rule := range r.rules {
		for _, name := range rule.targets {
			targets[name] = name != ""
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(r.queues), func(q queue) bool {
		fed := slices.ContainsFunc(q.names, func(name string) bool { return targets[name] })
		return !fed || overlap(q.names, karpenters) || strings.Contains(strings.ToLower(strings.Join(q.names, " ")), "karpenter")
	})
	if len(candidates) != 1 {
		return names, nil
	}
	r.assume("The queue's URL is not known yet; it is taken to be that of %s, the only queue that interruption rules feed.", candidates[0].at.Resource)
	return candidates[0].names, &candidates[0]
}

// connectFeed works out what reaches the handler's queue, and whether Karpenter reads that too.
func (r *reading) connectFeed(chosen *release) {
	if r.Mode() != scenario.QueueMode {
		return
	}
	names, made := r.handlerQueue(chosen)
	if overlap(r.karpenterQueue, names) {
		r.Karpenter.Interruption = "sharedQueue"
	}
	var feed Feed
	if made != nil && len(r.rules) > 0 {
		feed.At = made.at
	}
	delivered := map[string]bool{}
	for _, rule := range slices.Backward(r.rules) {
		if overlap(rule.targets, names) {
			feed.At = rule.at
			for _, kind := range rule.kinds {
				delivered[kind] = true
			}
		}
	}
	byRule := delivered[history.Termination]
	for _, g := range r.Groups {
		if g.Hook != nil && g.Hook.Via != "sns" && overlap(g.hookQueue, names) {
			g.Hook.Via, delivered[history.Termination] = "direct", true
			if feed.At == (Place{}) {
				feed.At = g.At
			}
		}
		if g.Hook != nil && g.Hook.Via == "sns" {
			if g.Hook.Via = "eventBridge"; !byRule {
				g.Hook.Via, delivered[history.Termination] = "sns", true
				r.assume("The topic that the hook of %s notifies is taken to feed the handler's queue.", g.Name)
			}
		}
	}
	if feed.At == (Place{}) {
		return
	}
	for i, g := range r.Groups {
		// A scenario omits a kind for every group or for none. A hook that nobody hears is as good as none.
		if g.Hook != nil && g.Hook.Via == "eventBridge" && !byRule && delivered[history.Termination] {
			r.Groups[i].Hook = nil
		}
	}
	feed.Omit = history.NoticeNames(func(k history.NoticeKind) bool { return k.Source != "" && !delivered[k.Name] })
	slices.Sort(feed.Omit)
	r.Feed = &feed
	r.repo.readAs(feed.At.File, "the queue's rules")
}
