package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/plumbing/words"
	"github.com/drainlab/drainlab/internal/traffic"
)

// margin is what a fix adds to the time that it must cover.
const margin = 5 * time.Second

// diagnoseApplications gives each application at most one finding of each rule. It looks only at nodes that get drained:
// no change to an application makes up for a missing drain, and the first table tells of those.
func (s *subject) diagnoseApplications() (all []install.Finding) {
	for _, a := range s.applications {
		var found install.Findings
		for _, r := range a.like.results {
			if r.NoVerdict || !r.trial.cells[r.group].drained() {
				continue
			}
			add := func(severity install.Severity, rule string, at install.Place, cause, fix string) {
				if !slices.ContainsFunc(found, func(f install.Finding) bool { return f.Rule == rule }) {
					found.Add(severity, rule, at, fmt.Sprintf("On %s, %s.", article(r.trial.Title), cause), fix)
				}
			}
			if a.Kind == "DaemonSet" || !s.diagnoseEviction(a, r, add) {
				s.diagnoseService(a, r, add)
			}
		}
		all = append(all, found...)
	}
	return all
}

type adder func(severity install.Severity, rule string, at install.Place, cause, fix string)

// diagnoseEviction reports whether it found an error, of which downtime and lost requests would be mere results.
func (s *subject) diagnoseEviction(a *application, r result, add adder) bool {
	const never = "never-evicted"
	left := func(p *index.Pod) bool { return index.When(p.Removed) < index.When(p.Death()) }
	stuck, refused := !slices.ContainsFunc(r.hit, left), slices.ContainsFunc(r.hit, func(p *index.Pod) bool { return p.Refusals != nil })
	late := slices.IndexFunc(r.hit, func(p *index.Pod) bool { return p.Death() != nil })
	switch {
	case stuck && len(a.budgets) > 1:
		b := a.budgets[1]
		add(install.Error, never, install.Place{File: b.File, Line: b.Line},
			fmt.Sprintf("no pod of %s can be evicted: the budgets %s and %s both select it", a.Name, a.budgets[0].Name, b.Name), "Keep only one of those budgets.")
	case stuck && a.EmptyDir && r.trial.cells[r.group].Outcome == Drained && !s.settings.DeleteLocalData && !refused:
		add(install.Error, never, a.place(), fmt.Sprintf("the emptyDir of %s stops the whole drain, since deleteLocalData is off", a.Name), s.set("deleteLocalData", true))
	case stuck && a.pod.Annotations[doNotDisrupt] != "" && !refused:
		add(install.Error, never, a.place(), fmt.Sprintf("Karpenter evicts no pod of %s, because of %s", a.Name, doNotDisrupt), "Remove that annotation.")
	case stuck && len(a.budgets) == 1:
		b, fix := a.budgets[0], "Give the budget maxUnavailable: 1 and no minAvailable."
		switch {
		case a.Kind == "Job" || a.Kind == "Pod":
			fix = "Remove the budget."
		case a.Replicas == 1:
			fix = "Set replicas: 2, and give the budget maxUnavailable: 1 and no minAvailable."
		}
		add(install.Error, never, install.Place{File: b.File, Line: b.Line}, fmt.Sprintf("no pod of %s can be evicted: the budget %s allows none to go", a.Name, b.Name), fix)
	case late >= 0 && r.trial.Name == history.SpotInterruption:
		cause := fmt.Sprintf("a pod of %s is still stopping at the deadline, two minutes after the notice", a.Name)
		// Behind a budget each pod waits for the replacement of the one before it.
		room := 100 * time.Second
		if refused {
			room -= time.Duration(len(r.hit)-1) * (a.Startup + margin)
		}
		fix := fmt.Sprintf("Make the preStop hook and the shutdown take under %.0fs together.", room.Seconds())
		if room <= margin {
			cause = fmt.Sprintf("the budget of %s lets its pods go too slowly for the two minutes", a.Name)
			fix = "Keep its pods on different nodes, with a required podAntiAffinity on kubernetes.io/hostname."
		}
		add(install.Error, "killed-at-deadline", a.place(), cause, fix)
	default:
		return false
	}
	return true
}

var whyLost = map[traffic.Cause]string{
	traffic.Stopped:      "they still go to a pod that has begun to stop",
	traffic.Died:         "they still go to a pod whose machine has ended",
	traffic.DeadInstance: "the machine ends while it is a target of the load balancer",
}

const doNotDisrupt = "karpenter.sh/do-not-disrupt"

func (s *subject) diagnoseService(a *application, r result, add adder) {
	if r.FewestReady == 0 && a.Kind != "Job" {
		fix := "Add a PodDisruptionBudget with maxUnavailable: 1."
		switch {
		case a.Kind == "Pod":
			fix = "Make it a Deployment with replicas: 2. " + fix
		case a.Replicas == 1 && len(a.budgets) > 0:
			fix = "Set replicas: 2."
		case a.Replicas == 1:
			fix = "Set replicas: 2. " + fix
		case len(a.budgets) > 0:
			fix = "Give the budget maxUnavailable: 1 and no minAvailable."
		}
		add(install.Warning, "downtime", a.place(), fmt.Sprintf("%s has no ready pod %s", a.Name, "for "+strings.TrimPrefix(r.downtime(), "for ")), fix)
	}
	for _, loss := range r.losses {
		alike := slices.DeleteFunc(slices.Clone(r.losses), func(other traffic.Loss) bool { return other.Cause != loss.Cause })
		cause := fmt.Sprintf("%s loses %s because %s", a.Name, words.Count(traffic.Total(alike), "request"), whyLost[loss.Cause])
		sleep := (a.Service.PodLag() + margin).Round(time.Second)
		switch {
		case loss.Cause == traffic.NoTarget: // That is the downtime.
		case loss.Cause == traffic.DeadInstance:
			fix := s.set("excludeFromLoadBalancers", true) + " Or use IP targets."
			if s.settings.ExcludeFromLoadBalancers || r.trial.cells[r.group].Outcome != Drained {
				fix = "Use IP targets."
			}
			add(install.Warning, "dead-target", a.place(), cause, fix)
		case a.Kind == "DaemonSet":
			add(install.Warning, "requests-lost", a.place(), cause, fmt.Sprintf("No drain withdraws a DaemonSet's pod. "+
				"Make it a Deployment with replicas: 2, a PodDisruptionBudget with maxUnavailable: 1, and lifecycle: {preStop: {sleep: {seconds: %.0f}}}.", sleep.Seconds()))
		case sleep > spotNotice-20*time.Second:
			exclude := ""
			if s.Mode != scenario.None && !s.settings.ExcludeFromLoadBalancers {
				exclude = " " + s.set("excludeFromLoadBalancers", true)
			}
			add(install.Warning, "requests-lost", a.place(), cause,
				"No preStop hook can outlast that lag within a spot notice. Use instance targets."+exclude)
		default:
			grace := max(a.GracePeriod, sleep+max(time.Duration(a.Shutdown), 0).Round(time.Second)+margin)
			add(install.Warning, "requests-lost", a.place(), cause,
				fmt.Sprintf("Give the container lifecycle: {preStop: {sleep: {seconds: %.0f}}}, with terminationGracePeriodSeconds: %.0f.", sleep.Seconds(), grace.Seconds()))
		}
	}
}
