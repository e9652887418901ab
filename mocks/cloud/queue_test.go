package cloud_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

var longPoll = cloud.ReceiveOptions{Max: 10, Wait: 20 * time.Second, Visibility: 15 * time.Second}

func TestALongPollWakesTheMomentThatAMessageIsVisible(t *testing.T) {
	inWorld(t, func(w *world) {
		queue := w.AddQueue(cloud.QueueSpec{Name: history.KarpenterQueue, Delay: 2 * time.Second, MaxReceives: 3})
		go func() {
			for queue.Receive(w.t.Context(), history.Karpenter, longPoll) != nil {
				continue
			}
		}()
		w.pass(time.Second)
		w.SendRaw("x")
		w.pass(time.Hour)
		w.wantEvents([]history.Kind{history.MessageReceived, history.MessageDeadLettered},
			"3s messageReceived rawMessage karpenter by karpenter",
			"18s messageReceived rawMessage karpenter by karpenter",
			"33s messageReceived rawMessage karpenter by karpenter",
			"48s messageDeadLettered rawMessage karpenter by cloud")
	})
}

func TestAReceiverThatHasGoneTakesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		queue := w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		w.SendRaw("x")
		ctx, cancel := context.WithCancel(w.t.Context())
		cancel()
		if got := queue.Receive(ctx, history.Handler, longPoll); got != nil {
			t.Errorf("received %v", got)
		}
	})
}

func TestRedeliveriesDoNotStarveNewerMessages(t *testing.T) {
	inWorld(t, func(w *world) {
		queue := w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		w.SendRaw("old")
		w.SendRaw("new")
		var got string
		for range 3 {
			w.pass(time.Minute)
			got += queue.Receive(w.t.Context(), history.Handler, cloud.ReceiveOptions{Max: 1, Visibility: time.Second})[0].Body + " "
		}
		if got != "old new old " {
			t.Errorf("received %s", got)
		}
	})
}

// ledger is what a queue's user can work out about each message, from SQS's rules alone.
type ledger struct {
	w      *world
	queue  *cloud.Queue
	spec   cloud.QueueSpec
	copies []*copyOfMessage
	// receipts is in the order of issue.
	receipts []string
	owners   map[string]*copyOfMessage
}

type copyOfMessage struct {
	body             string
	visible, expires time.Time
	receives         int
	fate             history.Kind
}

func TestRandomTrafficObeysTheQueuesRules(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, func(w *world) {
				random := rand.New(rand.NewPCG(seed, 0))
				seconds := func(n int) time.Duration { return time.Duration(random.IntN(n)) * time.Second }
				spec := cloud.QueueSpec{
					Name: history.HandlerQueue, Delay: seconds(3), Retention: 20*time.Second + seconds(60),
					MaxReceives: random.IntN(4), Duplicates: random.IntN(3),
				}
				l := &ledger{w: w, queue: w.AddQueue(spec), spec: spec, owners: map[string]*copyOfMessage{}}
				for step := range 80 {
					switch choice := random.IntN(6); {
					case choice == 0:
						l.send(fmt.Sprint("message ", step))
					case choice == 1:
						l.pass(seconds(10))
					case choice <= 3 || len(l.receipts) == 0:
						l.receive(1+random.IntN(10), seconds(12))
					case choice == 4:
						l.delete(l.receipts[random.IntN(len(l.receipts))])
					default:
						l.changeVisibility(l.receipts[random.IntN(len(l.receipts))], seconds(12))
					}
				}
				l.pass(spec.Retention)
				l.compareWithHistory()
			})
		})
	}
}

func (l *ledger) send(body string) {
	l.w.SendRaw(body)
	for range 1 + l.spec.Duplicates {
		l.copies = append(l.copies, &copyOfMessage{body: body, visible: time.Now().Add(l.spec.Delay), expires: time.Now().Add(l.spec.Retention)})
	}
}

func (l *ledger) pass(d time.Duration) {
	l.w.pass(d)
	for _, c := range l.copies {
		if c.fate == "" && !c.expires.After(time.Now()) {
			c.fate = history.MessageExpired
		}
	}
}

func (l *ledger) receive(most int, visibility time.Duration) {
	got := l.queue.Receive(l.w.t.Context(), history.Handler, cloud.ReceiveOptions{Max: most, Visibility: visibility})
	room := most
	for _, c := range slices.SortedStableFunc(slices.Values(l.copies), func(a, b *copyOfMessage) int { return a.visible.Compare(b.visible) }) {
		switch {
		case room == 0 || c.fate != "" || c.visible.After(time.Now()):
		case c.receives > 0 && c.receives == l.spec.MaxReceives:
			c.fate = history.MessageDeadLettered
		case len(got) == 0 || got[0].Body != c.body || got[0].Receives != c.receives+1 || l.owners[got[0].Receipt] != nil:
			l.w.t.Fatalf("received %+v, want %+v next, with a new receipt", got, c)
		default:
			c.receives, c.visible = c.receives+1, time.Now().Add(visibility)
			l.receipts, l.owners[got[0].Receipt] = append(l.receipts, got[0].Receipt), c
			got, room = got[1:], room-1
		}
	}
	if len(got) > 0 {
		l.w.t.Fatalf("also received %+v", got)
	}
}

func (l *ledger) delete(receipt string) {
	l.w.must(l.queue.Delete(history.Handler, receipt))
	if c := l.owners[receipt]; c.fate == "" {
		c.fate = history.MessageDeleted
	}
}

func (l *ledger) changeVisibility(receipt string, visibility time.Duration) {
	c := l.owners[receipt]
	inFlight := c.fate == "" && c.visible.After(time.Now())
	if err := l.queue.ChangeVisibility(receipt, visibility); (err == nil) != inFlight {
		l.w.t.Fatalf("changing the visibility of %+v: %v", c, err)
	}
	if inFlight {
		c.visible = time.Now().Add(visibility)
	}
}

// compareWithHistory checks that each copy was recorded as sent once, and as leaving once.
func (l *ledger) compareWithHistory() {
	want := map[history.Kind]int{history.MessageDeleted: 0, history.MessageDeadLettered: 0, history.MessageExpired: 0}
	for _, c := range l.copies {
		want[history.MessageSent]++
		want[history.MessageReceived] += c.receives
		want[c.fate]++
	}
	for kind, count := range want {
		if got := len(l.w.events(kind)); got != count {
			l.w.t.Errorf("%d %s events, want %d", got, kind, count)
		}
	}
}
