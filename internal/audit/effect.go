package audit

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/internal/check"
	"github.com/drainlab/drainlab/internal/htmlreport"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/traffic"
)

// ApplicationRow is an application, and what each kind of interruption that reaches it does.
type ApplicationRow struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	install.Place
	// SameAs names the application whose pods stood for this one's.
	SameAs  string            `json:"sameAs,omitempty"`
	Effects map[string]Effect `json:"interruptions"`
}

// Effect is what one kind of interruption did to one application, on the group where it does most harm.
type Effect struct {
	Group string `json:"group"`
	// Run is the anchor of its timeline on the page.
	Run       string `json:"run"`
	NoVerdict bool   `json:"noVerdict,omitempty"`
	// Pods is how many were ready at the start.
	Pods        int `json:"pods"`
	FewestReady int `json:"fewestReady"`
	// DownSeconds is the time with no ready pod. StaysDown says that none came back.
	DownSeconds float64 `json:"downSeconds"`
	StaysDown   bool    `json:"staysDown,omitempty"`
	// Killed counts the pods that got SIGKILL or went down with their machine.
	Killed int `json:"killed"`
	// RequestsLost is nil for an application with no Service.
	RequestsLost *int `json:"requestsLost,omitempty"`
}

// result is an Effect, with what explains it.
type result struct {
	Effect
	*batch
	// hit holds the pods that began on the interrupted node.
	hit    []*index.Pod
	losses []traffic.Loss
}

func measure(b *batch, a *application, run *index.Run) result {
	r := result{Effect: Effect{Group: b.group.Name, Run: htmlreport.Anchor(b.result), NoVerdict: !b.whole()}, batch: b}
	if r.NoVerdict {
		return r
	}
	for _, p := range run.Workloads[a.Name] {
		if p.Placed.At <= run.Ready {
			r.Pods++
			if p.Host.Name == b.group.node() {
				r.hit = append(r.hit, p)
			}
		}
		if p.Killed != nil || p.Death() != nil {
			r.Killed++
		}
	}
	ready := check.AvailabilityOf(run, a.Name, 1)
	r.FewestReady, r.DownSeconds, r.StaysDown = ready.Fewest, ready.Down.Round(time.Millisecond).Seconds(), ready.Ongoing
	if a.Service != nil {
		r.losses = traffic.Losses(run, a.Name)
		r.RequestsLost = new(traffic.Total(r.losses))
	}
	return r
}

func (s *subject) applicationTable() (rows []ApplicationRow) {
	for _, a := range s.applications {
		row := ApplicationRow{Name: a.Name, Namespace: a.Namespace, Kind: a.Kind, Place: a.place(), Effects: map[string]Effect{}}
		if a.like != a {
			row.SameAs = a.like.Name
		}
		for _, r := range a.like.results {
			if other, tried := row.Effects[r.trial.Name]; !tried || slices.Compare(r.harm(), other.harm()) > 0 {
				row.Effects[r.trial.Name] = r.Effect
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// harm orders effects, by their gravest part first.
func (e Effect) harm() []float64 {
	flag := map[bool]float64{true: 1}
	return []float64{flag[e.NoVerdict], flag[e.StaysDown], float64(e.Killed), e.DownSeconds, float64(ptr.Deref(e.RequestsLost, 0)), -float64(e.FewestReady)}
}
