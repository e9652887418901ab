package fleet

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/internal/plumbing/proc"
	"github.com/drainlab/drainlab/internal/testbin"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func TestKarpentersDeathEndsTheRunWithItsLog(t *testing.T) {
	janitor, err := proc.Start(testbin.Path(t))
	if err != nil {
		t.Fatal(err)
	}
	defer janitor.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "closed for the day", http.StatusForbidden)
	}))
	defer server.Close()

	recorder := history.NewRecorder()
	f := New(Config{
		Scenario: parse(t, "karpenter: {resources: [{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: pool}}]}"),
		Cloud:    cloud.New(recorder, 1), Recorder: recorder, Scope: janitor.Scope,
		KubeAs: func(history.Actor) *rest.Config { return &rest.Config{Host: server.URL} },
	})
	defer f.Close()
	err = f.Start(t.Context())
	events := recorder.Events()
	if err == nil || len(events) != 1 || events[0].Kind != history.HarnessError || !strings.Contains(events[0].Text, "closed for the day") {
		t.Errorf("Start returned %v, with the history %v", err, events)
	}
}
