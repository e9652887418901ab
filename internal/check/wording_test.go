package check_test

import (
	"slices"
	"testing"

	h "github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/check"
)

func TestAFailureSaysWhereItLookedAndShowsWhy(t *testing.T) {
	named := faultless().with(
		h.Event{At: sec(1), Kind: h.NodeJoined, Node: "a-0", Name: "ip-10-0-0-1.eu-west-1.compute.internal"},
		h.Event{At: sec(10.5), Kind: h.Log, Text: "ERR cannot taint ip-10-0-0-1.eu-west-1.compute.internal"},
	)
	for _, c := range []struct {
		check       string
		timeline    timeline
		says, shows string
	}{
		{
			"happens: {event: cordoned, since: {event: podGone}}", faultless(),
			"cordoned never happened after podGone (searched from +4.10s to +191.00s); it happened 1 time before that", "podGone pod web-1 on a-0",
		},
		{"happens: {event: tainted, node: a-0}", named, "never happened (searched from the start of the run to +191.00s)", "log: ERR cannot taint a-0"},
		{"order: [{event: cordoned}, {event: hookCompleted, value: ABANDON}]", faultless(), "never happened (searched from the start", "hookCompleted termination CONTINUE on a-0 by handler"},
		{"order: [{event: evicted}, {event: cordoned}]", faultless().move(h.Evicted, 11.0004), "cordoned came 400µs before evicted", "cordoned on a-0 by handler"},
	} {
		got := check.Judge(parse(t, "expect: [{"+c.check+"}]"), c.timeline).Checks[0]
		expectResult(t, got, check.Fail, c.says)
		if !slices.ContainsFunc(got.Evidence, func(e h.Event) bool { return e.String() == c.shows }) {
			t.Errorf("%s shows %v, and not %s", c.check, got.Evidence, c.shows)
		}
	}
}

func TestADefectIsAcceptedOnlyInItsOwnMode(t *testing.T) {
	s := parse(t, "expect: [untouched: {node: a-0}]\nknownDefects: [{check: untouched, observed: cordoned, why: an example}]")
	for mode, accepted := range map[scenario.Mode]bool{scenario.QueueMode: true, scenario.IMDS: false} {
		got := check.Stance{Accepted: []scenario.KnownDefect{{Check: "untouched", Mode: mode}}}.Judge(s, faultless()).Checks[0]
		if got.Verdict != check.KnownDefect || got.Accepted != accepted {
			t.Errorf("an entry for %s mode gives %s, accepted: %v", mode, got.Verdict, got.Accepted)
		}
	}
}
