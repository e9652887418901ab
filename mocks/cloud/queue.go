package cloud

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/drainlab/drainlab/harness/history"
)

// Errors about receipts.
var (
	ErrBadReceipt  = errors.New("the queue never issued that receipt")
	ErrNotInFlight = errors.New("the message is not in flight")
)

const defaultRetention = 4 * 24 * time.Hour

// QueueSpec describes a standard SQS queue and the rules that feed it.
type QueueSpec struct {
	// Name is history.HandlerQueue or history.KarpenterQueue.
	Name string
	// Delay hides each new message.
	Delay time.Duration
	// Retention is SQS's four days if zero.
	Retention time.Duration
	// MaxReceives is the deliveries before a message is dead-lettered. 0 means no limit.
	MaxReceives int
	// Duplicates is the extra copies of each message. Each is recorded, delivered and deleted by itself.
	Duplicates int
	// Omit lists the kinds of notice that do not reach the queue.
	Omit []string
}

// Queue is a queue in the cloud.
type Queue struct {
	cloud *Cloud
	spec  QueueSpec

	messages []*message
	receipts map[string]*message
	// changed fires when a message may be visible sooner than waiting receivers think.
	changed signal
}

// Message is one delivery.
type Message struct {
	ID   string
	Body string
	// Receipt is new for each delivery. Any of a message's receipts deletes it.
	Receipt       string
	Sent          time.Time
	FirstReceived time.Time
	Receives      int
}

type message struct {
	Message
	notice  notice
	visible time.Time
	expiry  *time.Timer
	gone    bool
}

// ReceiveOptions are those of SQS's ReceiveMessage.
type ReceiveOptions struct {
	Max        int
	Wait       time.Duration
	Visibility time.Duration
}

// AddQueue makes a queue, which gets every later notice that it does not omit.
func (c *Cloud) AddQueue(spec QueueSpec) *Queue {
	c.mu.Lock()
	defer c.mu.Unlock()
	spec.Retention = cmp.Or(spec.Retention, defaultRetention)
	queue := &Queue{cloud: c, spec: spec, receipts: map[string]*message{}, changed: make(signal)}
	c.queues = append(c.queues, queue)
	return queue
}

// Queue finds a queue that was added.
func (c *Cloud) Queue(name string) (*Queue, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, queue := range c.queues {
		if queue.spec.Name == name {
			return queue, true
		}
	}
	return nil, false
}

func (c *Cloud) send(notice notice, body string) {
	for _, queue := range c.queues {
		if !slices.Contains(queue.spec.Omit, notice.kind) {
			queue.add(notice, body)
		}
	}
}

func (q *Queue) add(notice notice, body string) {
	sent := notice.event(history.MessageSent, history.Cloud, q.spec.Name)
	sent.Text = body
	id := uuid.NewString()
	motion := history.Motion{What: strings.TrimSuffix("the queued "+notice.kind+" message of "+notice.node, " of "), Node: notice.node, Reach: history.Alerts}
	for range 1 + q.spec.Duplicates {
		q.cloud.recorder.Record(sent)
		now := time.Now()
		msg := &message{Message: Message{ID: id, Body: body, Sent: now}, notice: notice, visible: now.Add(q.spec.Delay)}
		msg.expiry = q.cloud.after(q.spec.Retention, motion, func() { q.remove(msg, history.MessageExpired, history.Cloud) })
		q.messages = append(q.messages, msg)
	}
	q.changed.wake()
}

// Receive returns visible messages as soon as there are any, and hides them. It returns none when the
// wait is over, and takes none once ctx has ended.
func (q *Queue) Receive(ctx context.Context, by history.Actor, options ReceiveOptions) []Message {
	over := time.Now().Add(options.Wait)
	for {
		q.cloud.mu.Lock()
		if ctx.Err() != nil {
			q.cloud.mu.Unlock()
			return nil
		}
		taken := q.take(by, options)
		wake, changed := q.nextVisible(over), q.changed
		q.cloud.mu.Unlock()
		if len(taken) > 0 || !time.Now().Before(over) {
			return taken
		}
		select {
		case <-changed:
		case <-time.After(time.Until(wake)):
		case <-ctx.Done():
		}
	}
}

// take hands out what has been visible longest, so that redeliveries cannot starve newer messages.
func (q *Queue) take(by history.Actor, options ReceiveOptions) []Message {
	now := time.Now()
	visible := slices.DeleteFunc(slices.Clone(q.messages), func(msg *message) bool { return msg.visible.After(now) })
	slices.SortStableFunc(visible, func(a, b *message) int { return a.visible.Compare(b.visible) })
	var taken []Message
	for _, msg := range visible {
		if len(taken) == options.Max {
			break
		}
		if q.spec.MaxReceives > 0 && msg.Receives == q.spec.MaxReceives {
			q.remove(msg, history.MessageDeadLettered, history.Cloud)
			continue
		}
		q.cloud.recorder.Record(msg.notice.event(history.MessageReceived, by, q.spec.Name))
		if msg.Receives == 0 {
			msg.FirstReceived = now
		}
		msg.Receives++
		msg.Receipt, msg.visible = rand.Text(), now.Add(options.Visibility)
		q.receipts[msg.Receipt] = msg
		taken = append(taken, msg.Message)
	}
	return taken
}

func (q *Queue) nextVisible(latest time.Time) time.Time {
	for _, msg := range q.messages {
		if msg.visible.Before(latest) {
			latest = msg.visible
		}
	}
	return latest
}

// Delete removes a message. As on SQS, deleting one that has already gone succeeds.
func (q *Queue) Delete(by history.Actor, receipt string) error {
	return q.withReceipt(receipt, func(msg *message) error {
		if !msg.gone {
			q.remove(msg, history.MessageDeleted, by)
		}
		return nil
	})
}

// ChangeVisibility hides a message that is in flight for this long from now.
func (q *Queue) ChangeVisibility(receipt string, visibility time.Duration) error {
	return q.withReceipt(receipt, func(msg *message) error {
		now := time.Now()
		if msg.gone || !msg.visible.After(now) {
			return ErrNotInFlight
		}
		msg.visible = now.Add(visibility)
		q.changed.wake()
		return nil
	})
}

// ReceiptNode is the short name of the one instance that the receipt's message is about, if there is one.
func (q *Queue) ReceiptNode(receipt string) string {
	q.cloud.mu.Lock()
	defer q.cloud.mu.Unlock()
	if msg := q.receipts[receipt]; msg != nil {
		return msg.notice.node
	}
	return ""
}

func (q *Queue) withReceipt(receipt string, do func(*message) error) error {
	q.cloud.mu.Lock()
	defer q.cloud.mu.Unlock()
	msg := q.receipts[receipt]
	if msg == nil {
		return ErrBadReceipt
	}
	return do(msg)
}

func (q *Queue) remove(msg *message, how history.Kind, by history.Actor) {
	q.cloud.recorder.Record(msg.notice.event(how, by, q.spec.Name))
	q.cloud.cancel(msg.expiry)
	msg.gone = true
	q.messages = slices.DeleteFunc(q.messages, func(other *message) bool { return other == msg })
}
