package mocks_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func TestServeRefusesToListenEverywhere(t *testing.T) {
	for _, address := range []string{"", "0.0.0.0", "::", "::ffff:0.0.0.0"} {
		if server, err := mocks.Serve(mocks.Config{Listen: address}); err == nil {
			t.Errorf("listening on %q; closing: %v", address, server.Close())
		}
	}
}

func TestURLsUseTheDialHostAndKeepReferences(t *testing.T) {
	server, err := mocks.Serve(mocks.Config{Listen: "127.0.0.1", Dial: "host.invalid"})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for end, address := range map[string]string{"/$(NODE_NAME)": server.IMDSURL("$(NODE_NAME)"), "/$(POD_NAME)": server.AWSURL("$(POD_NAME)")} {
		if !strings.HasPrefix(address, "http://host.invalid:") || !strings.HasSuffix(address, end) {
			t.Errorf("URL %s", address)
		}
	}
}

func TestNothingAnswersWithoutTheRunsOwnPrefix(t *testing.T) {
	w, other := newWorld(t), newWorld(t)
	inst := w.launch("a")
	origin := w.WebhookProxyURL()
	for _, address := range []string{other.WebhookURL(), other.AWSURL("p"), other.IMDSURL(inst.NodeName) + "/latest/meta-data/instance-id"} {
		path := strings.TrimPrefix(address, other.WebhookProxyURL())
		_, bare, _ := strings.Cut(path[1:], "/")
		equal(t, "another run's prefix", w.do(http.MethodPost, origin+path, "").status, http.StatusNotFound)
		equal(t, "no prefix", w.do(http.MethodPost, origin+"/"+bare, "").status, http.StatusNotFound)
	}
	w.wantCalls()
}

func TestThereIsNoQueueUnlessOneWasAdded(t *testing.T) {
	w := newWorld(t)
	w.must(w.Close())
	var err error
	w.Server, err = mocks.Serve(mocks.Config{Listen: "127.0.0.1", Cloud: cloud.New(w.recorder, 1), Recorder: w.recorder, Faults: w.faults})
	w.must(err)
	equal(t, "error", w.query("ReceiveMessage", url.Values{"QueueUrl": {w.QueueURL()}}).Code, "AWS.SimpleQueueService.NonExistentQueue")
}

func TestCloseEndsALongPoll(t *testing.T) {
	w := newWorld(t)
	done := w.pollInBackground(w.ctx)
	w.must(w.Close())
	if err := <-done; err == nil {
		t.Error("the poll ran its course")
	}
}

func (w *world) useProxy() {
	proxy, err := url.Parse(w.WebhookProxyURL())
	w.must(err)
	w.http = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}
}

func TestTheSinkRecordsWebhooksAndTheirRoute(t *testing.T) {
	w := newWorld(t)
	const body = "{\"text\":\"not JSON\n\"}"
	equal(t, "GET", w.do(http.MethodGet, w.WebhookURL(), "").status, http.StatusMethodNotAllowed)
	equal(t, "direct", w.do(http.MethodPost, w.WebhookURL(), body, "X-Team", "a", "X-Team", "b").status, http.StatusOK)
	w.useProxy()
	equal(t, "proxied", w.do(http.MethodPost, w.WebhookURL(), "second").status, http.StatusOK)

	first := w.await(history.Webhook)
	equal(t, "body", first.Text, body)
	equal(t, "header", first.Attrs["X-Team"], "a, b")
	w.wantEvents([]history.Kind{history.Webhook, history.Call},
		"call webhook:post by handler status 405: direct",
		`webhook direct by handler: {"text":"not JSON "}`, "call webhook:post by handler status 200: direct",
		"webhook proxy by handler: second", "call webhook:post by handler status 200: proxy")
}

func TestTheProxyLeadsNowhereElse(t *testing.T) {
	elsewhere := httptest.NewUnstartedServer(http.NotFoundHandler())
	elsewhere.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("the proxy dialled out") }
	elsewhere.Start()
	defer elsewhere.Close()
	w := newWorld(t)
	inst := w.launch("a")
	w.useProxy()

	equal(t, "another server", w.do(http.MethodPost, elsewhere.URL, "x").status, http.StatusForbidden)
	equal(t, "another mock", w.item(inst, "instance-id").status, http.StatusForbidden)
	if _, err := w.send(http.MethodPost, "https://"+elsewhere.Listener.Addr().String(), "x"); err == nil || !strings.Contains(err.Error(), "Forbidden") {
		t.Errorf("a tunnel: %v", err)
	}
	w.wantCalls()
}
