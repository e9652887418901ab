package mocks

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const (
	fuzzedID    = "i-0123456789abcdef0"
	fuzzedQueue = "/" + cloud.DefaultRegion + "/" + cloud.Account + "/" + history.HandlerQueue
)

// exchange serves one request with no socket, on a fake clock so that a long poll takes no time. The
// cloud has one instance, with a spot notice and a waiting hook.
func exchange(t *testing.T, request func(*cloud.Cloud) *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	var recorder *history.Recorder
	synctest.Test(t, func(t *testing.T) {
		recorder = history.NewRecorder()
		model := cloud.New(recorder, 1)
		defer model.Close()
		model.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		model.AddGroup(cloud.Group{Name: "spot", TerminateHook: &cloud.Hook{Name: "drain", Timeout: time.Hour}})
		_, err := model.Launch(cloud.Spec{
			Name: "a", Group: "spot", ID: fuzzedID, Naming: cloud.ByInstanceID, CapacityType: cloud.Spot, Tags: map[string]string{"team": "web"},
		})
		if err != nil || model.Interrupt("a", cloud.SpotTerminate, time.Minute) != nil || model.ScaleIn("a") != nil {
			t.Fatal("setting up the cloud failed")
		}
		new(Server).routes(Config{Cloud: model, Recorder: recorder, Faults: fault.NewSet(recorder)}).ServeHTTP(reply, request(model))
	})
	if reply.Code >= http.StatusInternalServerError {
		t.Errorf("status %d, with no fault in force", reply.Code)
	}
	for _, event := range recorder.Events() {
		if event.Kind == history.Call && !slices.Contains(history.Calls, event.Name) {
			t.Errorf("no scenario can name the call %q", event.Name)
		}
	}
	return reply
}

// FuzzAWS asks that SQS, EC2 and Auto Scaling answer anything with a document that an SDK can read, and
// that a refusal has a code.
func FuzzAWS(f *testing.F) {
	const sqs, ec2, autoscaling = "Version=2012-11-05&QueueUrl=" + fuzzedQueue, "Version=2016-11-15", "Version=2011-01-01"
	const hook = autoscaling + "&AutoScalingGroupName=spot&LifecycleHookName=drain&InstanceId=" + fuzzedID
	for _, form := range []string{
		sqs + "&Action=ReceiveMessage&WaitTimeSeconds=20&VisibilityTimeout=20&MaxNumberOfMessages=10&AttributeName.1=All",
		sqs + "&Action=DeleteMessage&ReceiptHandle=RECEIPT",
		ec2 + "&Action=DescribeInstances&InstanceId.1=" + fuzzedID,
		ec2 + "&Action=DescribeInstances&Filter.1.Name=tag%3Ateam&Filter.1.Value.1=web&Filter.2.Name=tag-key&Filter.2.Value.1=team",
		hook + "&Action=CompleteLifecycleAction&LifecycleActionResult=CONTINUE",
		hook + "&Action=RecordLifecycleActionHeartbeat&LifecycleActionToken=t",
		hook + "&Action=DescribeLifecycleHooks&LifecycleHookNames.member.1=drain",
		autoscaling + "&Action=DescribeAutoScalingInstances&InstanceIds.member.1=" + fuzzedID,
		autoscaling + "&Action=DescribeTags&Filters.member.1.Name=key&Filters.member.1.Values.member.1=team",
		"Version=2011-06-15&Action=GetCallerIdentity", ec2 + "&Action=%zz",
	} {
		f.Add("", form)
	}
	const queue = `{"QueueUrl":"` + fuzzedQueue + `",`
	f.Add("AmazonSQS.ReceiveMessage", queue+`"WaitTimeSeconds":20,"MaxNumberOfMessages":10,"MessageSystemAttributeNames":["SentTimestamp"]}`)
	f.Add("AmazonSSM.GetParameter", "{}")
	f.Add("AmazonSQS.DeleteMessage", queue+`"ReceiptHandle":"RECEIPT"}`)
	f.Add("AmazonSQS.ChangeMessageVisibility", queue+`"ReceiptHandle":"RECEIPT","VisibilityTimeout":30}`)

	f.Fuzz(func(t *testing.T, target, body string) {
		reply := exchange(t, func(model *cloud.Cloud) *http.Request {
			queue, _ := model.Queue(history.HandlerQueue)
			receipt := queue.Receive(t.Context(), history.Handler, cloud.ReceiveOptions{Max: 1, Visibility: time.Minute})[0].Receipt
			r := httptest.NewRequest(http.MethodPost, "/aws/pod/", strings.NewReader(strings.ReplaceAll(body, "RECEIPT", receipt)))
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			if target != "" {
				r.Header = http.Header{"Content-Type": {"application/x-amz-json-1.0"}, "X-Amz-Target": {target}}
			}
			return r
		})
		var codes struct {
			JSON  string `json:"__type"`
			Query string `xml:"Error>Code"`
			EC2   string `xml:"Errors>Error>Code"`
		}
		decode := xml.Unmarshal
		if strings.HasPrefix(target, "AmazonSQS.") {
			decode = json.Unmarshal
		}
		err := decode(reply.Body.Bytes(), &codes)
		if refused := codes.JSON+codes.Query+codes.EC2 != ""; err != nil || refused == (reply.Code == http.StatusOK) {
			t.Errorf("%q %q gives %d %s (%v)", target, body, reply.Code, reply.Body, err)
		}
	})
}

// FuzzIMDS asks that any request gets a page, and that only a token of the instance's own is accepted.
func FuzzIMDS(f *testing.F) {
	f.Add(http.MethodPut, "latest/api/token", "", "21600")
	f.Add(http.MethodGet, "latest/meta-data/instance-id", "stale", "")
	for _, path := range []string{
		"", "latest/dynamic/instance-identity/document", "latest/meta-data/", "latest/meta-data/spot/instance-action",
		"latest/meta-data/events/maintenance/scheduled", "latest/meta-data/autoscaling/target-lifecycle-state",
	} {
		f.Add(http.MethodGet, path, "", "")
	}
	f.Fuzz(func(t *testing.T, method, path, token, ttl string) {
		reply := exchange(t, func(*cloud.Cloud) *http.Request {
			return &http.Request{
				Method: method, URL: &url.URL{Path: "/imds/" + fuzzedID + "/" + path}, Body: http.NoBody,
				Header: http.Header{"X-Aws-Ec2-Metadata-Token": {token}, "X-Aws-Ec2-Metadata-Token-Ttl-Seconds": {ttl}},
			}
		})
		if reply.Code == http.StatusOK && (reply.Body.Len() == 0 || token != "" && method != http.MethodPut) {
			t.Errorf("%s %q with the token %q gives %q", method, path, token, reply.Body)
		}
	})
}
