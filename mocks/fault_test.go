package mocks_test

import (
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
)

var refusingEffects = []string{fault.Throttle, fault.ServerError, fault.NotFound, fault.Denied}

func TestFaultsReachTheSDKAsEachServicesOwnErrors(t *testing.T) {
	w := newWorld(t)
	inst := w.launch("a")
	requestIDs := map[string]bool{"": true}
	for service, c := range map[string]struct {
		call func() error
		want []string
	}{
		"sqs": {
			func() error {
				return errorOf(w.sqs.ReceiveMessage(w.ctx, &sqs.ReceiveMessageInput{QueueUrl: new(w.QueueURL())}))
			},
			[]string{"400 RequestThrottled", "500 InternalError", "400 AWS.SimpleQueueService.NonExistentQueue", "403 AccessDenied"},
		},
		"ec2": {
			func() error { return errorOf(w.describe(byID(inst.ID))) },
			[]string{"503 RequestLimitExceeded", "500 InternalError", "400 InvalidInstanceID.NotFound", "403 UnauthorizedOperation"},
		},
		"autoscaling": {
			func() error { return errorOf(w.describeHooks("spot")) },
			[]string{"400 Throttling", "500 InternalFailure", "400 ValidationError", "403 AccessDenied"},
		},
	} {
		for i, effect := range refusingEffects {
			w.faults.Add(fault.Rule{Call: service, Effect: effect, Times: 1})
			err := c.call()
			refusal, ok := errors.AsType[*awshttp.ResponseError](err)
			if !ok {
				t.Fatalf("%s %s: %v", service, effect, err)
			}
			equal(t, service+" "+effect, fmt.Sprint(refusal.HTTPStatusCode(), " ", code(err)), c.want[i])
			equal(t, "the SDK would retry "+c.want[i], retry.NewStandard().IsErrorRetryable(err), effect == fault.Throttle || effect == fault.ServerError)
			equal(t, "a missing or reused request id", requestIDs[refusal.RequestID], false)
			requestIDs[refusal.RequestID] = true
			w.must(c.call())
		}
	}
}

func TestFaultsOnIMDSAndTheWebhookArePlainStatuses(t *testing.T) {
	w := newWorld(t)
	inst, bystander := w.launch("a"), w.launch("b")
	for i, want := range []int{429, 500, 404, 403} {
		w.faults.Add(fault.Rule{Call: "imds", Node: "a", Effect: refusingEffects[i], Times: 1})
		w.faults.Add(fault.Rule{Call: "webhook", Effect: refusingEffects[i], Times: 1})
		equal(t, "another node's IMDS", w.item(bystander, maintenanceItem).status, http.StatusOK)
		equal(t, "IMDS", w.item(inst, maintenanceItem).status, want)
		equal(t, "webhook", w.do(http.MethodPost, w.WebhookURL(), "x").status, want)
	}
	w.wantEvents([]history.Kind{history.Webhook})
}

func TestAResetDropsTheConnectionAndShowsNoNotice(t *testing.T) {
	w := newWorld(t)
	inst := w.launch("a")
	w.raiseEverySignal("a")
	w.faults.Add(fault.Rule{Call: "imds:spot", Effect: fault.Reset})
	if _, err := w.send(http.MethodGet, w.IMDSURL(inst.NodeName)+"/latest/meta-data/"+spotItem, ""); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("got %v", err)
	}
	w.wantEvents([]history.Kind{history.Poll, history.Fault, history.NoticeFetched, history.Call},
		"poll imds:spot on a by handler", "fault imds:spot reset on a", "call imds:spot reset on a by handler: token=no")
}

func TestADelayHoldsACallThatThenSucceeds(t *testing.T) {
	const delay = 50 * time.Millisecond
	w := newWorld(t)
	inst := w.launch("a")
	w.faults.Add(fault.Rule{Call: "ec2:DescribeInstances", Node: "a", Effect: fault.Delay, Delay: delay})
	w.must(errorOf(w.describe(byID(inst.ID))))
	if call := w.await(history.Call); call.Span < delay {
		t.Errorf("the call took %v", call.Span)
	}
}

func TestAFaultAlsoHitsALongPollThatIsAlreadyWaiting(t *testing.T) {
	w := newWorld(t)
	done := w.pollInBackground(w.ctx)
	w.faults.Add(fault.Rule{Call: "sqs", Effect: fault.ServerError})
	w.cloud.SendRaw("x")
	equal(t, "error", code(<-done), "InternalError")
	w.wantEvents([]history.Kind{history.Poll, history.Fault, history.MessageReceived},
		"poll sqs:ReceiveMessage pod handler-x by handler", "fault sqs:ReceiveMessage serverError")
}
