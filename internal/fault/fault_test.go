package fault_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
)

func TestARuleHitsOnlyWhatItCovers(t *testing.T) {
	for _, c := range []struct {
		rule fault.Rule
		want bool
	}{
		{fault.Rule{Call: "ec2:DescribeInstances"}, true},
		{fault.Rule{Call: "ec2"}, true},
		{fault.Rule{Call: "ec2", Node: "a"}, true},
		{fault.Rule{Call: "ec2", Node: "b"}, false},
		{fault.Rule{Call: "ec2:other"}, false},
		{fault.Rule{Call: "sqs"}, false},
	} {
		recorder := history.NewRecorder()
		set := fault.NewSet(recorder)
		c.rule.Effect = fault.Denied
		set.Add(c.rule)
		_, hit := set.Hit("ec2:DescribeInstances", "a")
		events := recorder.Events()
		if recorded := len(events) == 1 && events[0].String() == "fault ec2:DescribeInstances denied on a"; hit != c.want || recorded != c.want {
			t.Errorf("%+v: hit %v, history %v", c.rule, hit, events)
		}
	}
}

func TestTheNewestRuleWinsUntilItsCountOrPeriodEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := fault.NewSet(history.NewRecorder())
		set.Add(fault.Rule{Call: "sqs", Effect: fault.Delay})
		set.Add(fault.Rule{Call: "sqs", Effect: fault.Throttle, For: 3 * time.Second, Times: 5})
		set.Add(fault.Rule{Call: "sqs", Effect: fault.Reset, For: time.Hour, Times: 2})
		var got []string
		for range 5 {
			rule, _ := set.Hit("sqs:DeleteMessage", "")
			got = append(got, rule.Effect)
			time.Sleep(time.Second)
		}
		if want := []string{"reset", "reset", "throttle", "delay", "delay"}; !slices.Equal(got, want) {
			t.Errorf("effects %v, want %v", got, want)
		}
	})
}

func TestOnlyARuleThatCoversAWaitingCallInterruptsIt(t *testing.T) {
	set := fault.NewSet(history.NewRecorder())
	ctx, stop := set.UntilRule(t.Context(), "sqs:ReceiveMessage")
	defer stop()
	set.Add(fault.Rule{Call: "sqs:DeleteMessage"})
	set.Add(fault.Rule{Call: "sqs", Node: "a"})
	if ctx.Err() != nil {
		t.Error("interrupted by a rule about other calls")
	}
	set.Add(fault.Rule{Call: "sqs"})
	if ctx.Err() == nil {
		t.Error("still waiting after Add returned")
	}
}
