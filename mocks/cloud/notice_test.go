package cloud_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// body has the fields that consumers read, from every shape of message.
type body struct {
	ID, Source, Time, Message string
	DetailType                string `json:"detail-type"`
	Detail                    *body

	InstanceID                              string `json:"instance-id"`
	State, Service, EventTypeCategory       string
	AffectedEntities                        []struct{ EntityValue string }
	RequestID, Event, LifecycleTransition   string
	AutoScalingGroupName, LifecycleHookName string
	LifecycleActionToken, EC2InstanceID     string
}

func (w *world) decode(text string) body {
	w.t.Helper()
	var decoded body
	w.must(json.Unmarshal([]byte(text), &decoded))
	return decoded
}

func (w *world) lastBody() body {
	w.t.Helper()
	sent := w.events(history.MessageSent)
	return w.decode(sent[len(sent)-1].Text)
}

func TestEC2EventsHaveDistinctIDsAndNameTheirInstance(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		inst := w.launch(spot("a"))
		w.must(w.RecommendRebalance("a"))
		w.must(w.Interrupt("a", cloud.SpotTerminate, time.Minute))
		w.must(w.ChangeState("a", cloud.Stopping, time.Minute))
		ids := map[string]bool{}
		for i, want := range []string{
			"EC2 Instance Rebalance Recommendation", "EC2 Spot Instance Interruption Warning", "EC2 Instance State-change Notification",
		} {
			got := w.decode(w.events(history.MessageSent)[i].Text)
			if got.Source != "aws.ec2" || got.DetailType != want || got.Time != "2000-01-01T00:00:00Z" || got.Detail.InstanceID != inst.ID {
				t.Errorf("%s: %+v %+v", want, got, got.Detail)
			}
			ids[got.ID] = true
		}
		if state := w.lastBody().Detail.State; len(ids) != 3 || state != "stopping" {
			t.Errorf("ids %v, state %q", ids, state)
		}
	})
}

func TestLifecycleMessagesComeInThreeShapes(t *testing.T) {
	for via, unwrap := range map[cloud.Via]func(*world, body) (id string, detail body){
		cloud.ViaEventBridge: func(_ *world, b body) (string, body) { return b.ID, *b.Detail },
		cloud.ViaDirect:      func(_ *world, b body) (string, body) { return b.RequestID, b },
		cloud.ViaSNS:         func(w *world, b body) (string, body) { return w.decode(b.Message).RequestID, w.decode(b.Message) },
	} {
		inWorld(t, func(w *world) {
			w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
			shaped := &cloud.Hook{Timeout: time.Minute, Via: via}
			w.AddGroup(cloud.Group{Name: "g", LaunchHook: shaped, TerminateHook: shaped})
			w.launch(cloud.Spec{Name: "a", Group: "g"})
			for _, transition := range []string{"autoscaling:EC2_INSTANCE_LAUNCHING", "autoscaling:EC2_INSTANCE_TERMINATING"} {
				id, got := unwrap(w, w.lastBody())
				ref := cloud.ActionRef{Group: got.AutoScalingGroupName, Hook: got.LifecycleHookName, Token: got.LifecycleActionToken, InstanceID: got.EC2InstanceID}
				if id == "" || got.LifecycleTransition != transition || ref != w.action() || len(ref.Token) != 36 {
					t.Errorf("%s: id %q, %+v", via, id, got)
				}
				w.must(w.CompleteHook(history.Handler, ref, cloud.Abandon))
			}
			w.SendTestNotification(via)
			if _, got := unwrap(w, w.lastBody()); got.Event != "autoscaling:TEST_NOTIFICATION" {
				t.Errorf("%s: test notification %+v", via, got)
			}
		})
	}
}

func TestOneHealthEventIsOneNoticeForEachOfItsNodes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		a, b := w.launch(spot("a")), w.launch(spot("b"))
		w.must(w.ScheduleMaintenance([]string{"a", "b"}, "instance-stop", time.Hour))
		w.Fetch("a", history.ScheduledMaintenance)
		w.Fetch("a", history.ScheduledMaintenance)
		w.must(w.EndMaintenance("b", cloud.Canceled))
		w.must(w.EndMaintenance("b", cloud.Completed))
		w.Fetch("b", history.ScheduledMaintenance)

		kinds := []history.Kind{history.Notice, history.MessageSent, history.NoticeFetched, history.NoticeWithdrawn}
		w.wantEvents(kinds,
			"0s notice scheduledMaintenance instance-stop on a by cloud",
			"0s notice scheduledMaintenance instance-stop on b by cloud",
			"0s messageSent scheduledMaintenance handler by cloud",
			"0s noticeFetched scheduledMaintenance on a by handler",
			"0s noticeWithdrawn scheduledMaintenance canceled on b by cloud")
		if events := w.events(kinds...); slices.ContainsFunc(events, func(e history.Event) bool { return e.Notice != "n1" }) {
			t.Errorf("more than one notice id in %+v", events)
		}
		got := w.lastBody()
		want := []struct{ EntityValue string }{{a.ID}, {b.ID}}
		if got.Source != "aws.health" || got.Detail.Service != "EC2" || got.Detail.EventTypeCategory != "scheduledChange" || !slices.Equal(got.Detail.AffectedEntities, want) {
			t.Errorf("%+v %+v", got, got.Detail)
		}
	})
}

func TestARawMessageIsANoticeForEachInstanceThatItNames(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		a, b := w.launch(spot("a")), w.launch(spot("b"))
		for _, text := range []string{"nobody", b.ID + b.ID, a.ID + " " + b.ID} {
			w.SendRaw(text)
		}
		w.wantEvents([]history.Kind{history.Notice, history.MessageSent},
			"0s notice rawMessage by cloud", "0s messageSent rawMessage handler by cloud",
			"0s notice rawMessage on b by cloud", "0s messageSent rawMessage handler on b by cloud",
			"0s notice rawMessage on a by cloud", "0s notice rawMessage on b by cloud", "0s messageSent rawMessage handler by cloud")
	})
}

func TestEachQueueGetsWhatItDoesNotOmit(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue, Omit: []string{history.RebalanceRecommendation}})
		w.AddQueue(cloud.QueueSpec{Name: history.KarpenterQueue})
		w.launch(spot("a"))
		w.must(w.RecommendRebalance("a"))
		w.must(w.Interrupt("a", cloud.SpotTerminate, time.Minute))
		w.wantEvents([]history.Kind{history.MessageSent}, "0s messageSent rebalanceRecommendation karpenter on a by cloud",
			"0s messageSent spotInterruption handler on a by cloud", "0s messageSent spotInterruption karpenter on a by cloud")
		w.wantChanges(cloud.Boot, cloud.RebalanceRecommended, cloud.Interrupted)
	})
}

func TestATokenWorksOnOneInstanceUntilItExpires(t *testing.T) {
	inWorld(t, func(w *world) {
		w.launch(spot("a"))
		w.launch(spot("b"))
		token, err := w.IssueToken("a", time.Minute)
		w.must(err)
		w.pass(45 * time.Second)
		own, other := w.TokenLife("a", token), w.TokenLife("b", token)
		w.pass(15 * time.Second)
		if late := w.TokenLife("a", token); own != 15*time.Second || other != 0 || late != 0 {
			t.Errorf("life %v, elsewhere %v, late %v", own, other, late)
		}
	})
}
