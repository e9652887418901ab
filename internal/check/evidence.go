package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
)

const (
	mostRelatedEvents = 8
	mostLogLines      = 4
)

// explain fills in a result from its first failure.
func (r *run) explain(result *Result, failures []failure) {
	f := failures[0]
	result.Message, result.Cause, result.Node, result.At = f.Message, f.Cause, f.Node, min(cmp.Or(f.At, r.Now), r.Now)
	if len(failures) > 1 {
		result.Message += fmt.Sprintf(" (and %d more)", len(failures)-1)
	}
	chosen := slices.Concat(f.Events, r.relatedEvents(f.Node, result.At), r.logLines(f.Node, result.At))
	slices.SortStableFunc(chosen, func(a, b *event) int { return cmp.Compare(a.At, b.At) })
	for _, e := range slices.Compact(chosen) {
		shown := *e
		if e.Kind == history.Log {
			shown.Text = r.names().Shorten(e.Text)
		}
		result.Evidence = append(result.Evidence, shown)
	}
}

var relatedKinds = []history.Kind{
	history.Notice, history.NoticeFetched, history.NoticeWithdrawn, history.MessageReceived, history.MessageDeleted,
	history.MessageDeadLettered, history.HookCompleted, history.HookTimedOut, history.Cordoned, history.Uncordoned,
	history.Evicted, history.EvictionRefused, history.PodDeleted, history.Sigterm, history.Exited, history.Killed,
	history.PodGone, history.ShutdownBegan, history.PoweredOff, history.NodeDeleted, history.Fault, history.HandlerExited, history.Disruption,
}

// relatedEvents picks the first event of each of those kinds on the node, up to the failure.
func (r *run) relatedEvents(node string, until time.Duration) []*event {
	var relatedEvents []*event
	seen := map[string]bool{}
	for _, e := range r.Node(node).Events {
		key := string(e.Kind) + e.Name
		if e.At <= until && slices.Contains(relatedKinds, e.Kind) && !seen[key] && len(relatedEvents) < mostRelatedEvents {
			seen[key] = true
			relatedEvents = append(relatedEvents, e)
		}
	}
	return relatedEvents
}

var digits = regexp.MustCompile(`\d+`)

func (r *run) findNames() history.Names {
	names := history.Names{}
	for _, e := range slices.Concat(r.ByKind[history.InstanceLaunched], r.ByKind[history.NodeJoined]) {
		names.Learn(e)
	}
	return names
}

// aboutAnother reports that a log line concerns some other node than this one.
func (r *run) aboutAnother(line *event, node string) bool {
	if r.Mode == scenario.IMDS {
		return line.Node != node
	}
	named := r.names().Of(history.Machine.FindString(line.Text))
	return named != "" && named != node
}

// logLines picks the handler's latest distinct errors before the failure or, if it logged none, its last lines.
func (r *run) logLines(node string, until time.Duration) []*event {
	var trouble, plain []*event
	seen := map[string]bool{}
	for _, e := range slices.Backward(r.ByKind[history.Log]) {
		// A line is read a moment after the act that it describes.
		if e.At > until+nth.DispatchPeriod || (node != "" && r.aboutAnother(e, node)) {
			continue
		}
		if len(plain) < mostLogLines/2 && e.At >= r.Ready {
			plain = append(plain, e)
		}
		if !nth.IsError(e.Text) {
			continue
		}
		if shape := digits.ReplaceAllString(e.Text, ""); !seen[shape] {
			seen[shape] = true
			if trouble = append(trouble, e); len(trouble) == mostLogLines {
				break
			}
		}
	}
	if len(trouble) > 0 {
		return trouble
	}
	return plain
}
