package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

const (
	mostStoryEvents = 8
	mostLogLines    = 4
)

// explain fills in a result from its first failure.
func (r *run) explain(result *Result, failures []failure) {
	f := failures[0]
	result.Message, result.Cause, result.Node, result.At = f.message, f.cause, f.node, min(cmp.Or(f.at, r.now), r.now)
	if len(failures) > 1 {
		result.Message += fmt.Sprintf(" (and %d more)", len(failures)-1)
	}
	chosen := slices.Concat(f.events, r.story(f.node, result.At), r.logLines(f.node, result.At))
	slices.SortStableFunc(chosen, func(a, b *event) int { return cmp.Compare(a.At, b.At) })
	for _, e := range slices.Compact(chosen) {
		result.Evidence = append(result.Evidence, *e)
	}
}

var storyKinds = []history.Kind{
	history.Notice, history.NoticeFetched, history.NoticeWithdrawn, history.MessageReceived, history.MessageDeleted,
	history.MessageDeadLettered, history.HookCompleted, history.HookTimedOut, history.Cordoned, history.Uncordoned,
	history.Evicted, history.EvictionRefused, history.PodDeleted, history.Sigterm, history.Exited, history.Killed,
	history.PodGone, history.PoweredOff, history.NodeDeleted, history.Fault, history.HandlerExited, history.Disruption,
}

// story picks the first event of each telling kind on the node, up to the failure.
func (r *run) story(node string, until time.Duration) []*event {
	var story []*event
	told := map[string]bool{}
	for _, e := range r.node(node).events {
		key := string(e.Kind) + e.Name
		if e.At <= until && slices.Contains(storyKinds, e.Kind) && !told[key] && len(story) < mostStoryEvents {
			told[key] = true
			story = append(story, e)
		}
	}
	return story
}

var (
	// The handler's text and JSON formats, and the Go runtime's last words.
	troubleInLog = regexp.MustCompile(` (ERR|FTL|PNC) |"level":"(error|fatal|panic)"|^panic:|^fatal error:`)
	digits       = regexp.MustCompile(`\d+`)
	machineInLog = regexp.MustCompile(`\b(ip(-\d+){4}|i-[0-9a-f]{8,17})\b`)
)

// aboutAnother reports that a log line concerns some other node than this one.
func (r *run) aboutAnother(line *event, node string) bool {
	if r.mode == scenario.IMDS {
		return line.Node != node
	}
	n, named := r.node(node), machineInLog.FindString(line.Text)
	joined := first(n.events, 0, history.NodeJoined)
	if named == "" || joined == nil || n.launched == nil {
		return false
	}
	host, _, _ := strings.Cut(joined.Name, ".")
	return named != host && named != n.launched.Value
}

// logLines picks the handler's latest distinct errors before the failure or, if it logged none, its last lines.
func (r *run) logLines(node string, until time.Duration) []*event {
	var trouble, plain []*event
	seen := map[string]bool{}
	for _, e := range slices.Backward(r.byKind[history.Log]) {
		// A line is read a moment after the act that it describes.
		if e.At > until+dispatchTick || (node != "" && r.aboutAnother(e, node)) {
			continue
		}
		if len(plain) < mostLogLines/2 && e.At >= r.ready {
			plain = append(plain, e)
		}
		// kubectl's drain writes its harmless warnings to the error stream.
		if !troubleInLog.MatchString(e.Text) || strings.Contains(e.Text, "WARNING: ") {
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
