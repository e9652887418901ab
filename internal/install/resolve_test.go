package install_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
)

func loadScenario(t *testing.T, handlerSection, rest string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("testdata/mine.yaml", []byte("version: 1\nname: mine\nhandler: "+handlerSection+"\nnodeGroups: [{name: spot}]\nsteps: [wait: 1s]\n"+rest))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAResolvedScenarioStandsAlone(t *testing.T) {
	for _, name := range []string{"good/helmrelease.yaml", "good/manifests.yaml"} {
		s := loadScenario(t, "{install: ["+name+"]}", "")
		found, problems := install.Resolve(s)
		if problems != nil || found.Pin.String() == "" {
			t.Fatalf("%s: %v, %v", name, found, problems)
		}
		saved := scenario.Marshal(s)
		moved, err := scenario.Parse("elsewhere/scenario.yaml", saved)
		if err != nil || strings.Contains(string(saved), "SECRET-") || !strings.Contains(string(saved), "Ec2Spot") {
			t.Fatalf("%s: %v\n%s", name, err, saved)
		}
		if h := moved.Handler; h.Install != nil || !slices.Equal(h.Mode, []scenario.Mode{scenario.IMDS}) {
			t.Errorf("%s became %+v", name, h)
		}
	}
}

func TestAScenariosValuesWin(t *testing.T) {
	s := loadScenario(t, "{install: [good/plan.json], values: {nodeSelector: {a: b}, enableSqsTerminationDraining: true}}", "")
	if _, err := install.Resolve(s); err != nil {
		t.Fatal(err)
	}
	if got := asJSON(t, []any{s.Handler.Values["nodeSelector"], s.Handler.Mode}); got != `[{"a":"b","example.com/lifecycle":"Ec2Spot"},["queue"]]` {
		t.Errorf("the scenario has %s", got)
	}
}

func TestResolveRefuses(t *testing.T) {
	for want, s := range map[string]*scenario.Scenario{
		"no file or folder": loadScenario(t, "{install: [absent.yaml]}", ""),
		"runs in imds mode": loadScenario(t, "{install: [good/values.yaml]}", "expect: [{untouched: {node: spot-0}, mode: queue}]"),
	} {
		if _, err := install.Resolve(s); err == nil || !strings.HasPrefix(err.Error(), "testdata/mine.yaml:3:") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
}

func TestPins(t *testing.T) {
	type source = build.Source
	for _, c := range []struct {
		chart, image string
		flags, want  source
		// says is part of the note or the error.
		says string
	}{
		{chart: "0.21.0", want: source{Chart: "0.21.0"}},
		{chart: "0.21.0", image: "v1.20.0", want: source{Handler: "v1.20.0", Chart: "0.21.0"}},
		{chart: "0.9.5", image: "latest", flags: source{Handler: "./mine"}, want: source{Handler: "./mine"}, says: "overrides the install's own chart 0.9.5"},
		{chart: "0.21.0", flags: source{Chart: "./fork"}, want: source{Chart: "./fork"}, says: "--chart ./fork overrides"},
		{chart: ">=0.20.0", want: source{Chart: "0.27.6"}, says: "any chart"},
		{chart: "0.21.x", says: "--handler"},
		{chart: "${version}", says: "--handler"},
		{image: "latest", says: "--handler"},
	} {
		got, note, err := install.Pin{Chart: c.chart, Handler: c.image}.Source(c.flags)
		if err != nil {
			got, note = source{}, err.Error()
		}
		if got != c.want || !strings.Contains(note, c.says) || c.says == "" && note != "" {
			t.Errorf("%+v gives %+v, %q", c, got, note)
		}
	}
}

func TestChoose(t *testing.T) {
	at := install.Place{File: "app.yaml", Line: 7}
	anyChart := install.Pin{Chart: "*", At: at}
	if choice, err := install.Choose(t.Context(), []install.Pin{anyChart}, build.Source{}, nil); err != nil || choice.Build.Version != nth.DefaultVersion {
		t.Errorf("a range gives %+v, %v, not the default release", choice, err)
	}
	for want, pins := range map[string][]install.Pin{"too old": {{Chart: "0.9.5", At: at}}, "run them apart": {anyChart, {Chart: "0.21.0", At: at}}} {
		if _, err := install.Choose(t.Context(), pins, build.Source{}, nil); err == nil || !strings.HasPrefix(err.Error(), "app.yaml:7:") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
}
