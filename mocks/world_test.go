package mocks_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/mocks"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// world is a served cloud with a queue, a hooked group named spot, and real clients for it.
type world struct {
	*mocks.Server
	t        testing.TB
	ctx      context.Context
	cloud    *cloud.Cloud
	recorder *history.Recorder
	faults   *fault.Set
	// http ignores proxy variables, and keeps no connection, which would let it retry unseen.
	http        *http.Client
	sqs         *sqs.Client
	ec2         *ec2.Client
	autoscaling *autoscaling.Client
}

func newWorld(t testing.TB) *world {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	recorder := history.NewRecorder()
	w := &world{
		t: t, ctx: ctx, recorder: recorder, cloud: cloud.New(recorder, 1), faults: fault.NewSet(recorder),
		http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
	t.Cleanup(w.cloud.Close)
	w.cloud.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
	w.cloud.AddGroup(cloud.Group{Name: "spot", TerminateHook: &cloud.Hook{Name: "drain", Timeout: time.Hour, DefaultResult: cloud.Abandon}})

	var err error
	w.Server, err = mocks.Serve(mocks.Config{Listen: "127.0.0.1", Cloud: w.cloud, Recorder: recorder, Faults: w.faults})
	w.must(err)
	t.Cleanup(func() { w.must(w.Close()) })

	// Nothing here reads the environment, shared files or a metadata service.
	config := aws.Config{
		Region: cloud.DefaultRegion, BaseEndpoint: new(w.AWSURL("handler-x")), HTTPClient: w.http,
		Retryer: func() aws.Retryer { return aws.NopRetryer{} },
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
		}),
	}
	w.sqs, w.ec2, w.autoscaling = sqs.NewFromConfig(config), ec2.NewFromConfig(config), autoscaling.NewFromConfig(config)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// launch adds an initial spot instance to the group spot, unless an edit says otherwise.
func (w *world) launch(name string, edits ...func(*cloud.Spec)) cloud.Instance {
	w.t.Helper()
	spec := cloud.Spec{Name: name, Group: "spot", Type: "m5.large", CapacityType: cloud.Spot, Initial: true}
	for _, edit := range edits {
		edit(&spec)
	}
	inst, err := w.cloud.Launch(spec)
	w.must(err)
	return inst
}

func standalone(spec *cloud.Spec) { spec.Group, spec.CapacityType = "alone", cloud.OnDemand }

func tagged(key, value string) func(*cloud.Spec) {
	return func(spec *cloud.Spec) { spec.Tags = map[string]string{key: value} }
}

func tokens(mode cloud.TokenMode) func(*cloud.Spec) {
	return func(spec *cloud.Spec) { spec.Tokens = mode }
}

type response struct {
	status int
	header http.Header
	body   string
}

// send makes a request. headers alternates names and values.
func (w *world) send(method, url, body string, headers ...string) (response, error) {
	req, err := http.NewRequestWithContext(w.ctx, method, url, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Add(pair[0], pair[1])
	}
	resp, err := w.http.Do(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(text)}, err
}

func (w *world) do(method, url, body string, headers ...string) response {
	w.t.Helper()
	resp, err := w.send(method, url, body, headers...)
	w.must(err)
	return resp
}

func (w *world) await(kind history.Kind) history.Event {
	w.t.Helper()
	event, err := w.recorder.Await(w.ctx, func(e history.Event) bool { return e.Kind == kind })
	w.must(err)
	return event
}

// wantEvents compares the history's events of those kinds.
func (w *world) wantEvents(kinds []history.Kind, want ...string) {
	w.t.Helper()
	var got []string
	for _, event := range w.recorder.Events() {
		if slices.Contains(kinds, event.Kind) {
			got = append(got, event.String())
		}
		if event.Kind == history.Call && !slices.Contains(history.Calls, event.Name) {
			w.t.Errorf("no scenario can name the call %q", event.Name)
		}
	}
	equal(w.t, "history", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func (w *world) wantCalls(want ...string) {
	w.t.Helper()
	w.wantEvents([]history.Kind{history.Call}, want...)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%v\nwant:\n%v", what, got, want)
	}
}

// errorOf drops an SDK call's output.
func errorOf[T any](_ T, err error) error { return err }

// code is the AWS error code as the SDK understood it.
func code(err error) string {
	if apiErr, ok := errors.AsType[smithy.APIError](err); ok {
		return apiErr.ErrorCode()
	}
	return ""
}
