package htmlreport

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// The actors that a timeline has beyond a history's.
const (
	byPod     history.Actor = "pod"
	byHarness history.Actor = "harness"
)

// look says how one kind of event is marked.
type look struct {
	label string
	// by stands in where the event names no actor.
	by history.Actor
	// harm marks what a drain exists to prevent, and what stands in its way.
	harm bool
	// folds marks what can happen over and over. A lane labels the first and counts the rest.
	folds bool
}

// looks holds the kinds that get a mark. Calls, polls and log lines are drawn in other ways.
var looks = map[history.Kind]look{
	history.StepBegan:    {label: "Step", by: history.Operator},
	history.Fault:        {label: "Injected fault", by: history.Operator, folds: true},
	history.Stall:        {label: "Harness held up", by: byHarness, folds: true},
	history.LogCut:       {label: "Log cut off", by: byHarness},
	history.HarnessError: {label: "Harness failed", by: byHarness, harm: true},

	history.InstanceLaunched:    {label: "Launched", by: history.Cloud},
	history.LaunchFailed:        {label: "No capacity", by: history.Cloud, folds: true},
	history.ShutdownBegan:       {label: "Shutdown began", by: history.Cloud},
	history.PoweredOff:          {label: "Instance died", by: history.Cloud},
	history.Notice:              {label: "Notice", by: history.Cloud},
	history.NoticeFetched:       {label: "Notice fetched", by: history.Handler},
	history.NoticeWithdrawn:     {label: "Notice withdrawn", by: history.Cloud},
	history.MessageReceived:     {label: "Message received", by: history.Handler, folds: true},
	history.MessageDeleted:      {label: "Message deleted", by: history.Handler, folds: true},
	history.MessageDeadLettered: {label: "Message dead-lettered", by: history.Cloud, harm: true},
	history.MessageExpired:      {label: "Message expired", by: history.Cloud, harm: true},
	history.HookCompleted:       {label: "Hook completed", by: history.Handler},
	history.HookTimedOut:        {label: "Hook timed out", by: history.Cloud, harm: true},
	history.Heartbeat:           {label: "Heartbeat", by: history.Handler, folds: true},
	history.GroupUpdate:         {label: "Group update", by: history.EKS},
	history.Disruption:          {label: "Chosen for removal", by: history.Karpenter},

	history.NodeJoined:      {label: "Joined"},
	history.NodeNotReady:    {label: "Not ready"},
	history.NodeDeleted:     {label: "Node deleted"},
	history.Cordoned:        {label: "Cordoned"},
	history.Uncordoned:      {label: "Uncordoned"},
	history.Tainted:         {label: "Tainted"},
	history.Untainted:       {label: "Taint removed", folds: true},
	history.Labelled:        {label: "Labelled", folds: true},
	history.Unlabelled:      {label: "Label removed", folds: true},
	history.PodPlaced:       {label: "Placed"},
	history.Evicted:         {label: "Evicted"},
	history.EvictionRefused: {label: "Eviction refused", harm: true, folds: true},
	history.PodDeleted:      {label: "Deleted"},
	history.Sigterm:         {label: "SIGTERM"},
	history.Exited:          {label: "Exited", by: byPod},
	history.Killed:          {label: "Killed (SIGKILL)", harm: true},
	history.PodGone:         {label: "Gone"},

	history.HandlerStarted: {label: "Started", by: history.Handler, folds: true},
	history.HandlerKilled:  {label: "Killed by a step", by: history.Operator},
	history.HandlerExited:  {label: "Exited", by: history.Handler, folds: true},
	history.Webhook:        {label: "Webhook sent", by: history.Handler, folds: true},
}

// noticeLabels holds the kinds whose title would not do.
var noticeLabels = map[string]string{
	history.Termination:      "Termination notice",
	history.Launch:           "Launch notice",
	history.TestNotification: "Test notification",
	history.RawMessage:       "Raw message",
}

// lookOf fits the kind's look to the event. The label is empty for an event that gets no mark.
func lookOf(e *history.Event) look {
	l := looks[e.Kind]
	l.by = cmp.Or(e.By, l.by, history.Kubernetes)
	switch e.Kind {
	case history.StepBegan:
		l.label = fmt.Sprintf("Step %s: %s", e.Value, e.Name)
	case history.Notice:
		title := strings.TrimSuffix(history.KindOfNotice(e.Name).Title, " notice") + " notice"
		if l.label = cmp.Or(noticeLabels[e.Name], words.Capital(title)); e.Name == history.StateChange {
			l.label = "State notice: " + e.Value
		}
		if e.Attrs["hook"] != "" {
			l.label += ", hook waits"
		}
	case history.Fault, history.NoticeWithdrawn, history.HookCompleted, history.GroupUpdate:
		l.label += ": " + e.Value
	case history.Tainted, history.Untainted, history.Labelled, history.Unlabelled:
		if l.by == history.Kubernetes && e.Attrs["effect"] != "NoExecute" {
			return look{} // Kubernetes mirrors every cordon and condition as a taint.
		}
		if e.Kind == history.Tainted {
			l.label += " " + e.Attrs["effect"]
		}
	case history.Evicted:
		l.label += ", " + history.Short(e.Span) + " grace"
	case history.EvictionRefused:
		if e.Status == http.StatusTooManyRequests {
			l.label += " by its budget"
		}
	case history.PodDeleted:
		if e.Name != history.RouteDelete {
			l.label += " (" + e.Name + ")"
		}
	case history.HandlerExited:
		l.label, l.harm = fmt.Sprintf("Exited with status %d", e.Status), e.Status != 0
	}
	return l
}

// callFailed leaves out 404, which is how the handler learns that a pod is gone.
func callFailed(e *history.Event) bool {
	return e.Kind == history.Call && (e.Status == 0 || e.Status >= http.StatusBadRequest && e.Status != http.StatusNotFound)
}
