package scenario

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/fault"
	"github.com/drainlab/drainlab/mocks"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkVocabulary asks that the events use just the words that a pattern may. A word too few refuses a
// sound scenario, and a word too many lets a `never` pass whatever happens. The kinds share one vocabulary.
func checkVocabulary(t *testing.T, events []history.Event, kinds ...history.Kind) {
	t.Helper()
	var names, values, attrs []string
	for _, e := range events {
		if slices.Contains(kinds, e.Kind) {
			names, values, attrs = append(names, e.Name), append(values, e.Value), slices.AppendSeq(attrs, maps.Keys(e.Attrs))
		}
	}
	for _, kind := range kinds {
		want := vocabularyOf(kind)
		if want.names == nil && want.values == nil && want.attrs == nil {
			t.Errorf("%s has no vocabulary", kind)
		}
		for what, lists := range map[string][2][]string{
			"names": {names, want.names}, "values": {values, want.values}, "attrs": {attrs, slices.Collect(maps.Keys(want.attrs))},
		} {
			if lists[1] != nil {
				equal(t, string(kind)+" "+what, closedWords(lists[0]), closedWords(lists[1]))
			}
		}
	}
}

// closedWords sorts the words. It leaves out tags, which may be anything, and calls that no mock serves.
func closedWords(all []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(all))), func(word string) bool {
		return word == "" || strings.HasPrefix(word, history.TagPrefix) || strings.HasPrefix(word, "kubernetes:")
	})
}

func TestPatternsTakeTheWordsThatTheCloudRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder := history.NewRecorder()
		c := cloud.New(recorder, 1)
		defer c.Close()
		queue := c.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue, MaxReceives: 1})
		c.AddQueue(cloud.QueueSpec{Name: history.KarpenterQueue, Retention: time.Minute})
		if _, err := c.Launch(cloud.Spec{Name: "slow", Pending: time.Hour}); err != nil {
			t.Fatal(err)
		}
		launch := func(name string) string {
			_, err := c.Launch(cloud.Spec{Name: name, Group: name, CapacityType: cloud.Spot})
			must(t, err)
			return name
		}
		var instances []string
		for _, action := range enumOf[SpotInterruption]("action") {
			instances = append(instances, launch(action))
			must(t, c.RecommendRebalance(action))
			must(t, c.Interrupt(action, cloud.SpotAction(action), time.Second))
		}
		for _, state := range enumOf[EndMaintenance]("state") {
			for _, code := range enumOf[ScheduledMaintenance]("code") {
				must(t, c.ScheduleMaintenance(instances, code, time.Hour))
			}
			must(t, c.EndMaintenance(instances[0], cloud.MaintenanceState(state)))
		}
		for _, result := range enumOf[Hook]("defaultResult") {
			hook := &cloud.Hook{Timeout: time.Second, DefaultResult: cloud.Result(result)}
			c.AddGroup(cloud.Group{Name: result, LaunchHook: hook, TerminateHook: hook})
			instances = append(instances, launch(result))
			must(t, c.ScaleIn(result))
		}
		for _, via := range enumOf[Message]("testNotification") {
			c.SendTestNotification(cloud.Via(via))
		}
		c.SendRaw("{}")
		for _, name := range instances {
			for _, kind := range noticeKinds {
				c.Fetch(name, kind)
			}
		}
		must(t, queue.Delete(history.Handler, queue.Receive(t.Context(), history.Handler, cloud.ReceiveOptions{Max: 100})[0].Receipt))
		queue.Receive(t.Context(), history.Handler, cloud.ReceiveOptions{Max: 100})
		time.Sleep(time.Hour)

		for _, kind := range []history.Kind{history.InstanceLaunched, history.InstanceState, history.Notice, history.NoticeFetched, history.NoticeWithdrawn} {
			checkVocabulary(t, recorder.Events(), kind)
		}
		checkVocabulary(t, recorder.Events(), history.MessageSent, history.MessageReceived, history.MessageDeleted, history.MessageDeadLettered, history.MessageExpired)
		checkVocabulary(t, recorder.Events(), history.HookCompleted, history.HookTimedOut, history.Heartbeat)
	})
}

func TestPatternsTakeTheWordsThatTheMocksRecord(t *testing.T) {
	recorder := history.NewRecorder()
	c, faults := cloud.New(recorder, 1), fault.NewSet(recorder)
	defer c.Close()
	queue := c.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
	inst, err := c.Launch(cloud.Spec{Name: "a"})
	must(t, err)
	receipt := queue.Receive(t.Context(), history.Handler, cloud.ReceiveOptions{Max: 1})[0].Receipt
	server, err := mocks.Serve(mocks.Config{Listen: "127.0.0.1", Cloud: c, Recorder: recorder, Faults: faults})
	must(t, err)
	defer server.Close()

	// Each AWS request names the instance in every way that its action could.
	addresses := []string{server.WebhookURL()}
	versions := map[string]string{"sqs": "2012-11-05", "ec2": "2016-11-15", "autoscaling": "2011-01-01"}
	for _, call := range history.Calls {
		if service, action, _ := strings.Cut(call, ":"); versions[service] != "" {
			form := url.Values{
				"Version": {versions[service]}, "Action": {action}, "QueueUrl": {server.QueueURL()},
				"InstanceId": {inst.ID}, "InstanceId.1": {inst.ID}, "InstanceIds.member.1": {inst.ID},
			}
			if action != "ReceiveMessage" {
				form.Set("ReceiptHandle", receipt)
			}
			addresses = append(addresses, server.AWSURL("pod")+"?"+form.Encode())
		}
	}
	for _, path := range []string{
		"api/token", "meta-data/instance-id", "meta-data/spot/instance-action", "meta-data/events/recommendations/rebalance",
		"meta-data/events/maintenance/scheduled", "meta-data/autoscaling/target-lifecycle-state",
	} {
		addresses = append(addresses, server.IMDSURL(inst.NodeName)+"/latest/"+path)
	}
	post := func(address string, proxy *url.URL) {
		client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}
		if reply, err := client.Post(address, "text/plain", nil); err == nil { // The effect reset leaves no reply.
			must(t, reply.Body.Close())
		}
	}
	proxy, err := url.Parse(server.WebhookProxyURL())
	must(t, err)
	post(server.WebhookURL(), proxy)
	for _, effect := range enumOf[Fault]("effect") {
		for _, service := range services() {
			faults.Add(fault.Rule{Call: service, Effect: effect})
		}
		for _, address := range addresses {
			post(address, nil)
		}
	}

	for _, kind := range []history.Kind{history.Poll, history.Call, history.Fault, history.Webhook} {
		checkVocabulary(t, recorder.Events(), kind)
	}
	nodeless := []string{"webhook"} // A fault may name the whole service.
	for _, e := range recorder.Events() {
		// A scenario may give a node with SERVICE:other, and stored ones must still open.
		if e.Kind == history.Call && e.Node == "" && !strings.HasSuffix(e.Name, ":other") {
			nodeless = append(nodeless, e.Name)
		}
	}
	equal(t, "calls about no node", closedWords(nodeless), closedWords(nodelessCalls))
}
