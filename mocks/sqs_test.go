package mocks_test

import (
	"context"
	"crypto/md5"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const awkwardBody = "<a href=\"x\">&amp; é\r\n\t\\ ]]>"

// poll asks as the handler does, but for a visibility that no slow test can outlast.
func (w *world) poll(ctx context.Context) ([]types.Message, error) {
	out, err := w.sqs.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: new(w.QueueURL()), WaitTimeSeconds: 20, VisibilityTimeout: 600, MaxNumberOfMessages: 10,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{"ApproximateReceiveCount"},
	})
	if err != nil {
		return nil, err
	}
	return out.Messages, nil
}

func (w *world) receiveOne() types.Message {
	w.t.Helper()
	messages, err := w.poll(w.ctx)
	w.must(err)
	if len(messages) != 1 {
		w.t.Fatalf("received %d messages", len(messages))
	}
	return messages[0]
}

// pollInBackground returns once the poll has arrived.
func (w *world) pollInBackground(ctx context.Context) <-chan error {
	done := make(chan error, 1)
	go func() { done <- errorOf(w.poll(ctx)) }()
	w.await(history.Poll)
	return done
}

func (w *world) deleteMessage(receipt *string) error {
	return errorOf(w.sqs.DeleteMessage(w.ctx, &sqs.DeleteMessageInput{QueueUrl: new(w.QueueURL()), ReceiptHandle: receipt}))
}

func (w *world) release(receipt *string) error {
	return errorOf(w.sqs.ChangeMessageVisibility(w.ctx, &sqs.ChangeMessageVisibilityInput{QueueUrl: new(w.QueueURL()), ReceiptHandle: receipt}))
}

func TestSQSLongPollReturnsANoticePublishedWhileItWaits(t *testing.T) {
	w := newWorld(t)
	w.launch("a")
	done := w.pollInBackground(w.ctx)
	w.must(w.cloud.Interrupt("a", cloud.SpotTerminate, 2*time.Minute))
	w.must(<-done)
	w.wantEvents([]history.Kind{history.Poll, history.Notice, history.MessageReceived, history.Call},
		"poll sqs:ReceiveMessage pod handler-x by handler",
		"notice spotInterruption terminate on a by cloud deadline in 2m0s",
		"messageReceived spotInterruption handler on a by handler",
		"call sqs:ReceiveMessage pod handler-x by handler status 200: wait=20 visibility=600 max=10")
}

func TestSQSRedeliversAndDeletesByAnyReceipt(t *testing.T) {
	w := newWorld(t)
	body := awkwardBody + w.launch("a").ID
	w.cloud.SendRaw(body)
	first := w.receiveOne()
	equal(t, "body", *first.Body, body)
	equal(t, "digest", *first.MD5OfBody, fmt.Sprintf("%x", md5.Sum([]byte(body))))

	hidden, err := w.sqs.ReceiveMessage(w.ctx, &sqs.ReceiveMessageInput{QueueUrl: new(w.QueueURL())})
	w.must(err)
	equal(t, "messages while it is in flight", len(hidden.Messages), 0)

	w.must(w.release(first.ReceiptHandle))
	second := w.receiveOne()
	equal(t, "id", *second.MessageId, *first.MessageId)
	equal(t, "attributes", fmt.Sprint(second.Attributes), "map[ApproximateReceiveCount:2]")

	w.must(w.deleteMessage(first.ReceiptHandle))
	w.must(w.deleteMessage(second.ReceiptHandle))
	_, notInFlight := errors.AsType[*types.MessageNotInflight](w.release(second.ReceiptHandle))
	equal(t, "not in flight once deleted", notInFlight, true)
	w.wantEvents([]history.Kind{history.MessageDeleted}, "messageDeleted rawMessage handler on a by handler")
	w.wantCalls(
		"call sqs:ReceiveMessage pod handler-x by handler status 200: wait=20 visibility=600 max=10",
		"call sqs:ReceiveMessage pod handler-x by handler status 200: wait=0 visibility=30 max=1",
		"call sqs:ChangeMessageVisibility on a by handler status 200: visibility=0",
		"call sqs:ReceiveMessage pod handler-x by handler status 200: wait=20 visibility=600 max=10",
		"call sqs:DeleteMessage on a by handler status 200",
		"call sqs:DeleteMessage on a by handler status 200",
		"call sqs:ChangeMessageVisibility AWS.SimpleQueueService.MessageNotInflight on a by handler status 400: visibility=0")
}

func TestSQSLeavesMessagesToOthersAfterAClientHangsUp(t *testing.T) {
	w := newWorld(t)
	ctx, hangUp := context.WithCancel(w.ctx)
	done := w.pollInBackground(ctx)
	hangUp()
	<-done
	equal(t, "call", w.await(history.Call).String(), "call sqs:ReceiveMessage hungUp pod handler-x by handler: wait=20 visibility=600 max=10")
	w.cloud.SendRaw("x")
	equal(t, "receives", w.receiveOne().Attributes["ApproximateReceiveCount"], "1")
}

func TestSQSRefusesBadRequests(t *testing.T) {
	w := newWorld(t)
	receive := func(input sqs.ReceiveMessageInput) error { return errorOf(w.sqs.ReceiveMessage(w.ctx, &input)) }
	queue := new(w.QueueURL())

	wrongQueue := receive(sqs.ReceiveMessageInput{QueueUrl: new(w.QueueURL() + "2")})
	_, typed := errors.AsType[*types.QueueDoesNotExist](wrongQueue)
	equal(t, "the SDK's type for a wrong queue", typed, true)
	equal(t, "wrong queue", code(wrongQueue), "AWS.SimpleQueueService.NonExistentQueue")
	equal(t, "long wait", code(receive(sqs.ReceiveMessageInput{QueueUrl: queue, WaitTimeSeconds: 21})), "InvalidParameterValue")
	equal(t, "big batch", code(receive(sqs.ReceiveMessageInput{QueueUrl: queue, MaxNumberOfMessages: 11})), "InvalidParameterValue")
	equal(t, "bad receipt", code(w.deleteMessage(new("x"))), "ReceiptHandleIsInvalid")
	equal(t, "other action", code(errorOf(w.sqs.PurgeQueue(w.ctx, &sqs.PurgeQueueInput{QueueUrl: queue}))), "InvalidAction")
	broken := w.do(http.MethodPost, w.AWSURL("p"), "{", "X-Amz-Target", "AmazonSQS.ReceiveMessage")
	equal(t, "broken JSON", broken.status, http.StatusBadRequest)
}

// queryReply has the elements that old SDKs read from SQS's XML.
type queryReply struct {
	XMLName  xml.Name
	Code     string `xml:"Error>Code"`
	Messages []struct {
		ID                             string `xml:"MessageId"`
		ReceiptHandle, MD5OfBody, Body string
		Attribute                      []struct{ Name, Value string }
	} `xml:"ReceiveMessageResult>Message"`
}

func (w *world) query(action string, form url.Values) queryReply {
	w.t.Helper()
	form.Set("Action", action)
	form.Set("Version", "2012-11-05")
	resp := w.do(http.MethodPost, w.AWSURL("old")+"/", form.Encode(), "Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	var reply queryReply
	w.must(xml.Unmarshal([]byte(resp.body), &reply))
	return reply
}

func TestSQSQueryProtocol(t *testing.T) {
	w := newWorld(t)
	w.cloud.SendRaw(awkwardBody)
	w.cloud.SendRaw("second")
	queue := []string{w.QueueURL()}

	got := w.query("ReceiveMessage", url.Values{
		"QueueUrl": queue, "WaitTimeSeconds": {"20"}, "VisibilityTimeout": {"20"}, "MaxNumberOfMessages": {"10"}, "AttributeName.1": {"SentTimestamp"},
	})
	if got.XMLName.Local != "ReceiveMessageResponse" || len(got.Messages) != 2 || got.Messages[0].ID == "" || len(got.Messages[0].Attribute) != 1 {
		t.Fatalf("%+v", got)
	}
	msg := got.Messages[0]
	equal(t, "body", msg.Body, awkwardBody)
	equal(t, "digest", msg.MD5OfBody, fmt.Sprintf("%x", md5.Sum([]byte(awkwardBody))))
	equal(t, "attribute", msg.Attribute[0].Name, "SentTimestamp")

	deleted := w.query("DeleteMessage", url.Values{"QueueUrl": queue, "ReceiptHandle": {msg.ReceiptHandle}})
	equal(t, "delete", deleted.XMLName.Local, "DeleteMessageResponse")
	equal(t, "wrong queue", w.query("ReceiveMessage", url.Values{"QueueUrl": {"x"}}).Code, "AWS.SimpleQueueService.NonExistentQueue")
	equal(t, "bad number", w.query("ReceiveMessage", url.Values{"QueueUrl": queue, "WaitTimeSeconds": {"x"}}).Code, "InvalidParameterValue")
	w.wantEvents([]history.Kind{history.MessageDeleted}, "messageDeleted rawMessage handler by handler")
	equal(t, "call", w.await(history.Call).String(), "call sqs:ReceiveMessage pod old by handler status 200: wait=20 visibility=20 max=10")
}
