package mocks_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const (
	tokenHeader = "X-aws-ec2-metadata-token"
	ttlHeader   = "X-aws-ec2-metadata-token-ttl-seconds"

	spotItem        = "spot/instance-action"
	rebalanceItem   = "events/recommendations/rebalance"
	maintenanceItem = "events/maintenance/scheduled"
	lifecycleItem   = "autoscaling/target-lifecycle-state"
)

var polledItems = []string{spotItem, rebalanceItem, maintenanceItem, lifecycleItem}

func (w *world) item(inst cloud.Instance, name string, headers ...string) response {
	w.t.Helper()
	return w.do(http.MethodGet, w.IMDSURL(inst.NodeName)+"/latest/meta-data/"+name, "", headers...)
}

func (w *world) putToken(inst cloud.Instance, ttl string, headers ...string) response {
	w.t.Helper()
	return w.do(http.MethodPut, w.IMDSURL(inst.NodeName)+"/latest/api/token", "", append(headers, ttlHeader, ttl)...)
}

// underPath puts back the endpoint's path, which this SDK drops and the handler's client keeps.
type underPath struct {
	client *http.Client
	path   string
}

func (u underPath) Do(req *http.Request) (*http.Response, error) {
	req.URL.Path = u.path + req.URL.Path
	return u.client.Do(req)
}

func (w *world) imdsClient(inst cloud.Instance) *imds.Client {
	origin := w.WebhookProxyURL()
	return imds.New(imds.Options{
		Endpoint: origin, HTTPClient: underPath{w.http, strings.TrimPrefix(w.IMDSURL(inst.NodeName), origin)},
		ClientEnableState: imds.ClientEnabled, DisableDefaultTimeout: true, Retryer: aws.NopRetryer{},
	})
}

func TestIMDSTellsTheSDKWhichInstanceItIsInEveryTokenMode(t *testing.T) {
	w := newWorld(t)
	for _, mode := range []cloud.TokenMode{cloud.TokensOptional, cloud.TokensRequired, cloud.TokensUnsupported} {
		inst := w.launch(string(mode), tokens(mode))
		client := w.imdsClient(inst)
		doc, err := client.GetInstanceIdentityDocument(w.ctx, nil)
		w.must(err)
		equal(t, "identity", fmt.Sprintln(doc.InstanceID, doc.InstanceType, doc.PrivateIP, doc.AvailabilityZone, doc.Region, doc.AccountID),
			fmt.Sprintln(inst.ID, "m5.large", inst.PrivateIP, inst.Zone, "us-east-1", cloud.Account))
		for path, want := range map[string]string{
			"instance-id": inst.ID, "instance-type": "m5.large", "instance-life-cycle": "spot",
			"local-hostname": inst.PrivateDNS, "local-ipv4": inst.PrivateIP, "placement/availability-zone": inst.Zone,
		} {
			out, err := client.GetMetadata(w.ctx, &imds.GetMetadataInput{Path: path})
			w.must(err)
			got, err := io.ReadAll(out.Content)
			w.must(err)
			equal(t, path, string(got), want)
		}
	}
}

func TestIMDSTokens(t *testing.T) {
	w := newWorld(t)
	optional, required, old := w.launch("optional"), w.launch("required", tokens(cloud.TokensRequired)), w.launch("old", tokens(cloud.TokensUnsupported))
	issued := w.putToken(required, "3600")
	equal(t, "echoed life", issued.header.Get(ttlHeader), "3600")
	status := func(inst cloud.Instance, headers ...string) int {
		return w.item(inst, "instance-id", headers...).status
	}

	if life, _ := strconv.Atoi(w.item(required, spotItem, tokenHeader, issued.body).header.Get(ttlHeader)); life < 3500 || life > 3600 {
		t.Errorf("an idle poll gave the token's life as %d", life)
	}
	equal(t, "own token", status(required, tokenHeader, issued.body), 200)
	equal(t, "no token where one is required", status(required), 401)
	equal(t, "no token where one is optional", status(optional), 200)
	equal(t, "another instance's token", status(optional, tokenHeader, issued.body), 401)
	equal(t, "a token where they are unknown", status(old, tokenHeader, issued.body), 200)
	equal(t, "PUT where they are unknown", w.putToken(old, "60").status, 404)
	equal(t, "forwarded PUT", w.putToken(optional, "60", "X-Forwarded-For", "10.0.0.1").status, 403)

	w.must(w.cloud.ExpireTokens("required"))
	fresh := w.putToken(required, "60").body
	equal(t, "expired token", status(required, tokenHeader, issued.body), 401)
	equal(t, "expired token before a fresh one", status(required, tokenHeader, issued.body, tokenHeader, fresh), 401)
	equal(t, "fresh token", status(required, tokenHeader, fresh), 200)
}

func TestIMDSIdlePollsLeaveOnlyPollEvents(t *testing.T) {
	w := newWorld(t)
	inst := w.launch("a")
	equal(t, "spot", w.item(inst, spotItem).status, 404)
	equal(t, "rebalance", w.item(inst, rebalanceItem).status, 404)
	equal(t, "maintenance", w.item(inst, maintenanceItem).body, "[]")
	equal(t, "lifecycle", w.item(inst, lifecycleItem).body, "InService")
	equal(t, "lifecycle outside a group", w.item(w.launch("b", standalone), lifecycleItem).status, 404)
	equal(t, "no such item", w.item(inst, "nothing").status, 404)
	equal(t, "no such node", w.item(cloud.Instance{NodeName: "stranger"}, maintenanceItem).status, 404)
	w.wantEvents([]history.Kind{history.Poll, history.Call},
		"poll imds:spot on a by handler", "poll imds:rebalance on a by handler", "poll imds:maintenance on a by handler",
		"poll imds:lifecycle on a by handler", "poll imds:lifecycle on b by handler",
		"call imds:other on a by handler status 404: token=no path=/latest/meta-data/nothing",
		"call imds:maintenance by handler status 404: token=no")
}

func (w *world) raiseEverySignal(name string) {
	w.must(w.cloud.Interrupt(name, cloud.SpotTerminate, 2*time.Minute))
	w.must(w.cloud.RecommendRebalance(name))
	w.must(w.cloud.ScheduleMaintenance([]string{name}, "system-reboot", time.Hour))
	w.must(w.cloud.ScaleIn(name))
}

func TestIMDSShowsNoticesToTheirOwnNodeAndKeepsThemConstant(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	inst, bystander := w.launch("a"), w.launch("b")
	pollAll := func(inst cloud.Instance) (bodies string) {
		for _, item := range polledItems {
			bodies += w.item(inst, item).body
		}
		return bodies
	}
	idle := pollAll(bystander)
	w.raiseEverySignal("a")
	equal(t, "the bystander's view", pollAll(bystander), idle)

	first := pollAll(inst)
	w.wantEvents([]history.Kind{history.NoticeFetched, history.Call},
		"noticeFetched spotInterruption on a by handler", "call imds:spot on a by handler status 200: token=no",
		"noticeFetched rebalanceRecommendation on a by handler", "call imds:rebalance on a by handler status 200: token=no",
		"noticeFetched scheduledMaintenance on a by handler", "call imds:maintenance on a by handler status 200: token=no",
		"noticeFetched termination on a by handler", "call imds:lifecycle on a by handler status 200: token=no")
	time.Sleep(time.Second) // A timestamp read from the clock would now differ.
	equal(t, "a later view", pollAll(inst), first)
}

func TestIMDSSpotTimeIsTheDeadlineRoundedDown(t *testing.T) {
	w := newWorld(t)
	inst := w.launch("a")
	earliest := time.Now().Add(time.Minute).Truncate(time.Second)
	w.must(w.cloud.Interrupt("a", cloud.SpotStop, time.Minute))
	latest := time.Now().Add(time.Minute)
	var got struct {
		Action string
		Time   time.Time
	}
	w.must(json.Unmarshal([]byte(w.item(inst, spotItem).body), &got))
	if got.Action != "stop" || got.Time.Before(earliest) || got.Time.After(latest) {
		t.Errorf("%+v, want a stop from %v to %v", got, earliest, latest)
	}
	equal(t, "termination time of a stop", w.item(inst, "spot/termination-time").status, 404)
}

func TestIMDSListsEndedMaintenance(t *testing.T) {
	w := newWorld(t)
	for state, want := range map[cloud.MaintenanceState]string{
		cloud.Canceled:  "[{canceled [Canceled] The instance is scheduled to stop}] [{canceled [Canceled] The instance is scheduled to stop}]",
		cloud.Completed: "[{completed [Completed] The instance is scheduled to stop}] [{completed [Completed] The instance is scheduled to stop}]",
		cloud.Vanished:  "[] [{canceled [Canceled] The instance is scheduled to stop}]",
	} {
		inst := w.launch(string(state))
		w.must(w.cloud.ScheduleMaintenance([]string{inst.Name}, "instance-stop", time.Hour))
		equal(t, "history while it is active", w.item(inst, "events/maintenance/history").body, "[]")
		w.must(w.cloud.EndMaintenance(inst.Name, state))
		var scheduled, past []struct{ State, Description string }
		w.must(json.Unmarshal([]byte(w.item(inst, maintenanceItem).body), &scheduled))
		w.must(json.Unmarshal([]byte(w.item(inst, "events/maintenance/history").body), &past))
		equal(t, "scheduled and history", fmt.Sprint(scheduled, past), want)
	}
}

func BenchmarkIMDSPollAmongAThousandInstances(b *testing.B) {
	w := newWorld(b)
	w.http = &http.Client{Transport: &http.Transport{}}
	var instances []cloud.Instance
	for i := range 1000 {
		instances = append(instances, w.launch(fmt.Sprint("spot-", i)))
	}
	for i := 0; b.Loop(); i++ {
		w.item(instances[i%len(instances)], polledItems[i%3])
	}
}
