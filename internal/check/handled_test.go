package check_test

import (
	"slices"
	"testing"

	h "github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/nth"
)

const (
	handled  = "expect: [{noticesHandled: {}}]\ntimeout: 60s\n"
	asgTaint = "aws-node-termination-handler/asg-lifecycle-termination"
)

func on0(at float64, kind h.Kind, name string) h.Event {
	return h.Event{At: sec(at), Kind: kind, By: h.Handler, Node: "a-0", Name: name}
}

func tainted(key, effect string) h.Event {
	e := on0(10.9, h.Tainted, key)
	e.Attrs = map[string]string{"effect": effect}
	return e
}

// delayed puts off all that the handler did from a moment on.
func (s timeline) delayed(from, by float64) timeline {
	s = slices.Clone(s)
	for i, e := range s {
		if e.At >= sec(from) && e.Kind != h.Ended {
			s[i].At += sec(by)
		}
	}
	return s.with()
}

func (s timeline) noticeOf(kind string) timeline {
	return s.without(h.HookCompleted).edit(h.Notice, func(e *h.Event) { e.Name, e.Attrs = kind, nil })
}

// overIMDS tells the story as a spot notice to a handler on a-0.
func overIMDS() timeline {
	return faultless().noticeOf(h.SpotInterruption).without(h.MessageSent, h.MessageReceived, h.MessageDeleted).
		edit(h.Began, func(e *h.Event) { e.Attrs["mode"] = "imds" }).
		set("ENABLE_SPOT_INTERRUPTION_DRAINING", "true").set("ENABLE_SCHEDULED_EVENT_DRAINING", "true").
		with(h.Event{At: sec(2), Kind: h.PodPlaced, Node: "a-0", Pod: "nth-0", Workload: h.HandlerWorkload, Name: "DaemonSet"},
			h.Event{At: sec(2), Kind: h.HandlerStarted, Node: "a-0", Pod: "nth-0"})
}

func cancelled() timeline {
	return overIMDS().noticeOf(h.ScheduledMaintenance).with(h.Event{At: sec(20), Kind: h.NoticeWithdrawn, Node: "a-0", Notice: "n1", Value: "canceled"})
}

func ignored() timeline { return faultless().undrained().without(h.Cordoned) }

func rawMessage(body string) timeline {
	return ignored().noticeOf(h.RawMessage).edit(h.MessageSent, func(e *h.Event) { e.Text = body })
}

func deleted(at float64) h.Event {
	return h.Event{At: sec(at), Kind: h.MessageDeleted, By: h.Handler, Node: "a-0", Notice: "n1", Value: h.HandlerQueue}
}

func every(step, from, to float64, e h.Event) (events []h.Event) {
	for at := from; at < to; at += step {
		e.At = sec(at)
		events = append(events, e)
	}
	return events
}

func causes(t *testing.T, s timeline) (found []string) {
	t.Helper()
	for _, f := range check.Judge(parse(t, handled), s).Failures() {
		if f.Name == "noticesHandled" {
			found = append(found, f.Cause)
		}
	}
	return found
}

func TestNoticesHandledNamesEachFailure(t *testing.T) {
	const otherService = `{"source": "aws.health", "detail-type": "AWS Health Event", "detail": {"service": "RDS"}}`
	good := faultless()
	absent := slices.DeleteFunc(ignored(), func(e h.Event) bool { return e.Kind == h.NodeJoined && e.Node == "a-0" })
	secondNotice := []h.Event{
		{At: sec(12), Kind: h.Notice, Node: "a-0", Notice: "n2", Name: h.SpotInterruption, Span: sec(120)},
		{At: sec(13), Kind: h.NoticeFetched, Node: "a-0", Notice: "n2"},
	}
	for name, test := range map[string]struct {
		timeline timeline
		want     []string
	}{
		"faultless":              {good, nil},
		"faultless over IMDS":    {overIMDS(), nil},
		"ignored":                {ignored(), []string{nth.NotCordoned}},
		"slow to begin":          {good.delayed(11, 4.5), []string{nth.NotCordoned}},
		"only cordoned":          {good.undrained(), []string{nth.NotEvicted}},
		"slow to finish":         {good.delayed(14, 3), []string{nth.HookNotCompleted}},
		"message left":           {good.without(h.MessageDeleted), []string{nth.MessageKept}},
		"hook abandoned":         {good.edit(h.HookCompleted, func(e *h.Event) { e.Value = "ABANDON" }), []string{nth.HookAbandoned}},
		"hook delay":             {good.set("COMPLETE_LIFECYCLE_ACTION_DELAY_SECONDS", "5"), []string{nth.HookDelaySkipped}},
		"hook delay kept":        {good.delayed(14, 5).set("COMPLETE_LIFECYCLE_ACTION_DELAY_SECONDS", "5"), nil},
		"no taint":               {good.set("TAINT_NODE", "true"), []string{nth.NotTainted}},
		"taint":                  {good.set("TAINT_NODE", "true").with(tainted(asgTaint, "NoSchedule")), nil},
		"taint's effect":         {good.set("TAINT_NODE", "true").with(tainted(asgTaint, "NoExecute")), []string{nth.WrongTaint}},
		"taint unasked":          {good.with(tainted(asgTaint, "NoSchedule")), []string{nth.WrongTaint}},
		"no label":               {good.set("EXCLUDE_FROM_LOAD_BALANCERS", "true"), []string{nth.NotExcluded}},
		"label unasked":          {good.with(on0(11, h.Labelled, nth.LoadBalancerLabel)), []string{nth.WrongLabel}},
		"no webhook":             {good.set("WEBHOOK_URL", "set"), []string{nth.NoWebhook}},
		"webhook":                {good.set("WEBHOOK_URL", "set").with(h.Event{At: sec(14), Kind: h.Webhook}), nil},
		"not out of service":     {overIMDS().set("ENABLE_OUT_OF_SERVICE_TAINT", "true"), []string{nth.NotOutOfService}},
		"grace not overridden":   {good.set("POD_TERMINATION_GRACE_PERIOD", "5"), []string{nth.WrongGrace}},
		"grace cut":              {good.edit(h.Evicted, func(e *h.Event) { e.Span = sec(5) }), []string{nth.WrongGrace}},
		"deleted outright":       {good.edit(h.Evicted, func(e *h.Event) { e.Kind, e.Name = h.PodDeleted, h.RouteDelete }), []string{nth.PodDeleted}},
		"before its window":      {overIMDS().set("NODE_TERMINATION_GRACE_PERIOD", "30"), []string{nth.DrainedEarly}},
		"in its window":          {overIMDS().delayed(11, 30).set("NODE_TERMINATION_GRACE_PERIOD", "30"), nil},
		"left cordoned":          {cancelled(), []string{nth.NotUncordoned}},
		"uncordoned":             {cancelled().with(on0(22, h.Uncordoned, "")), nil},
		"label left":             {cancelled().with(on0(11, h.Labelled, "aws-node-termination-handler/action"), on0(22, h.Uncordoned, "")), []string{nth.LabelLeft}},
		"closed for another":     {cancelled().with(secondNotice...), nil},
		"opened under another":   {cancelled().with(secondNotice...).with(on0(22, h.Uncordoned, "")), []string{nth.Reopened}},
		"unmanaged, kept":        {ignored().set("MANAGED_TAG", "other"), []string{nth.MessageKept}},
		"unmanaged, deleted":     {ignored().set("MANAGED_TAG", "other").with(deleted(11)), nil},
		"absent, kept":           {absent, []string{check.NothingToJudge}},
		"absent, deleted":        {absent.with(deleted(11)), []string{nth.MessageLost}},
		"absent, to be deleted":  {absent.set("DELETE_SQS_MSG_IF_NODE_NOT_FOUND", "true"), []string{nth.HookNotCompleted}},
		"junk kept":              {rawMessage(otherService), []string{nth.MessageKept}},
		"junk acted on":          {rawMessage(otherService).with(on0(11, h.Cordoned, ""), deleted(12)), []string{nth.JunkActedOn}},
		"unreadable, deleted":    {rawMessage("?").with(deleted(11)), []string{nth.MessageLost}},
		"two failures, not one":  {good.set("TAINT_NODE", "true").without(h.MessageDeleted), []string{nth.NotTainted, nth.MessageKept}},
		"dry run still finishes": {ignored().set("DRY_RUN", "true"), []string{nth.HookNotCompleted}},
	} {
		if got := causes(t, test.timeline); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnExcuseLastsOnlyAsLongAsItsCause(t *testing.T) {
	refusal := h.Event{Kind: h.EvictionRefused, By: h.Handler, Node: "a-0", Pod: "web-1", Status: 429}
	call := func(node string) h.Event {
		return h.Event{Kind: h.Call, By: h.Handler, Node: node, Name: "kubernetes:getPod", Status: 200}
	}
	good := faultless().set("SQS_MSG_VISIBILITY_TIMEOUT_SEC", "5")
	for name, test := range map[string]struct {
		timeline timeline
		// The handler's acts from this time on are put off: by 9 s, which is excused, and then by 25 s.
		from    float64
		excuses []h.Event
	}{
		"budget":      {good, 11.1, every(5, 11.1, 17, refusal)},
		"fault":       {good, 11, []h.Event{{At: sec(10.5), Kind: h.Fault, Node: "a-0", Name: "kubernetes:patchNode", Value: "serverError"}}},
		"busy worker": {good.set("WORKERS", "1"), 11, every(1, 10, 18, call("a-1"))},
		"rate limit":  {good, 11, every(0.05, 9, 18, call("a-1"))},
		"restart": {good, 11, []h.Event{
			{At: sec(10.5), Kind: h.HandlerKilled, Node: "a-1", Pod: "nth"}, {At: sec(13), Kind: h.HandlerStarted, Node: "a-1", Pod: "nth"},
		}},
	} {
		if got := causes(t, test.timeline.delayed(test.from, 9)); got == nil {
			t.Errorf("%s: the delay passes with no excuse", name)
		}
		if got := causes(t, test.timeline.delayed(test.from, 9).with(test.excuses...)); got != nil {
			t.Errorf("%s: an excused delay fails: %q", name, got)
		}
		if got := causes(t, test.timeline.delayed(test.from, 25).with(test.excuses...)); got == nil {
			t.Errorf("%s: the excuse outlasts its cause", name)
		}
	}
}

func TestOnlyTheNoticesOwnTroublesExcuseIt(t *testing.T) {
	elsewhere := h.Event{At: sec(10.5), Kind: h.Fault, Node: "a-1", Name: "kubernetes:patchNode", Value: "serverError"}
	if causes(t, faultless().delayed(11, 9).with(elsewhere)) == nil {
		t.Error("another node's fault excuses a delay")
	}
	if got := causes(t, ignored().with(h.Event{At: sec(12), Kind: h.PoweredOff, Node: "a-0"})); !slices.Equal(got, []string{check.NothingToJudge}) {
		t.Errorf("a node that died before its cordon was due is owed %q", got)
	}
	if causes(t, ignored().with(h.Event{At: sec(30), Kind: h.PoweredOff, Node: "a-0"})) == nil {
		t.Error("a node's death excuses what was due long before")
	}
}

func TestLatenessInAStarvedRunIsNoFailure(t *testing.T) {
	starved := faultless().delayed(11, 4.5).with(h.Event{At: sec(14), Kind: h.Stall, Name: "harness", Span: sec(2)})
	if got := check.Judge(parse(t, handled), starved).Checks[0]; got.Verdict != check.Inconclusive || !got.Starved {
		t.Errorf("got %s: %s", got.Verdict, got.Message)
	}
}

func TestARunGoesOnAfterOneFailureUntilTheRestIsDecided(t *testing.T) {
	wrong := faultless().edit(h.Evicted, func(e *h.Event) { e.Span = sec(5) }).without(h.HookCompleted, h.MessageDeleted, h.Ended)
	s := parse(t, handled)
	if wait := (&check.Follower{Scenario: s}).Awaiting(wrong.with(h.Event{At: sec(10), Kind: h.StepBegan}), sec(14), s.Expect[0]); wait.Until != sec(16.1) {
		t.Errorf("got %+v, want a wait until the hook is due", wait)
	}
}

func TestARunWaitsForAKilledHandlerToComeBack(t *testing.T) {
	killed := cancelled().without(h.Ended).with(h.Event{At: sec(19), Kind: h.HandlerKilled, Node: "a-0", Pod: "nth-0"})
	follower := check.Follower{Scenario: parse(t, handled)}
	if wait := follower.Ending(killed, sec(25)); wait.Until != sec(70) {
		t.Errorf("got %+v, want a wait until the timeout", wait)
	}
}
