package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/engine/workload"
	"github.com/drainlab/drainlab/internal/fleet/nodepool"
	"github.com/drainlab/drainlab/internal/install"
	"github.com/drainlab/drainlab/internal/plumbing/words"
)

// application is a row of the second table.
type application struct {
	scenario.Application
	pod     corev1.PodTemplateSpec
	budgets []*budget
	// together is the most of its pods that its constraints allow on one node.
	together int
	// groups are those that it can run on.
	groups []*group
	// like is the application that runs in its place, because no drain can tell them apart. It may be itself.
	like *application
	// results holds what each kind of interruption did to it.
	results []result
}

type budget struct {
	*policyv1.PodDisruptionBudget
	scenario.Shared
}

func (a *application) place() install.Place { return install.Place{File: a.File, Line: a.Line} }

const (
	// domains is how many nodes and zones a spread is taken to have to choose from.
	domains = 3
	// podsOnANode is the limit of an m5.xlarge. Evictions are rate-limited, so a fuller node would slow every drain.
	podsOnANode = 58
)

func (s *subject) planApplications() error {
	var problems scenario.Problems
	refuse := func(at install.Place, kind any, err error) {
		if p := at.Problem("Kubernetes would refuse this %s: %v", kind, err); slices.Contains(s.Named, at.File) {
			problems = append(problems, p)
		} else {
			s.assume("%s is left out: %s.", at, p.Message)
		}
	}
	var budgets []*budget
	for _, shared := range s.Shared {
		object, err := workload.Shared(shared.Object)
		if err != nil {
			refuse(install.Place{File: shared.File, Line: shared.Line}, shared.Object["kind"], err)
		} else if typed, is := object.(*policyv1.PodDisruptionBudget); is {
			budgets = append(budgets, &budget{typed, shared})
		}
	}
	for _, shipped := range s.Applications {
		a := &application{Application: shipped}
		a.like = a
		if err := workload.Refusal(a.Workload); err != nil {
			refuse(a.place(), a.Kind, err)
			continue
		}
		a.pod, _ = workload.Pod(a.Workload) // It was not refused.
		a.budgets = slices.DeleteFunc(slices.Clone(budgets), func(b *budget) bool { return !workload.Covers(b.PodDisruptionBudget, a.Namespace, a.pod.Labels) })
		a.together, a.groups = a.mostOnOneNode(), slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return !a.fits(g) })
		switch {
		case a.Replicas == 0:
			s.assume("%s is left out: it has no replicas.", a.Name)
		case a.Kind == "DaemonSet" && a.Service == nil:
			s.assume("%s is left out: no drain evicts a DaemonSet's pods, and it has no Service.", a.Name)
		case len(a.groups) == 0:
			s.assume("%s may run on any group, though its selectors and tolerations fit none.", a.Name)
			a.groups = s.groups
			fallthrough
		default:
			s.applications = append(s.applications, a)
		}
	}
	s.assumeApplications()
	return problems.Err()
}

func (s *subject) assumeApplications() {
	if s.applications == nil {
		return
	}
	s.assume("Each application has as many pods on the interrupted node as its constraints allow, given %d nodes in %[1]d zones. Other nodes have room for them at once.", domains)
	var assumed []string
	names := map[string][]string{}
	for _, a := range s.applications {
		own := slices.Clone(a.Assumed)
		if a.Shutdown == 0 {
			own = append(own, "the process exits as soon as it gets SIGTERM (--assume NAME.shutdown=20s says otherwise)")
		}
		if v := a.Service; v != nil {
			way := "from inside the cluster"
			if v.Via != scenario.InCluster {
				way = fmt.Sprintf("through an %s's %s targets", strings.ToUpper(v.Via), v.Targets)
			}
			own = append(own, fmt.Sprintf("%d requests a second come %s, and go on for %s after a target is withdrawn (NAME.lag)", v.Rate, way, history.Short(v.Lags())))
		}
		if a.HasVolumes() {
			own = append(own, "each claim is an EBS volume, and its zone has room")
		}
		for _, text := range own {
			if names[text] = append(names[text], a.Name); len(names[text]) == 1 {
				assumed = append(assumed, text)
			}
		}
	}
	for _, text := range assumed {
		s.assume("For %s, %s.", words.List(names[text]), text)
	}
}

// fingerprint holds all that can make its results differ from another's, if neither shares a budget.
func (a *application) fingerprint() string {
	spec, _ := a.Manifest["spec"].(scenario.Object)
	claims, _ := spec["volumeClaimTemplates"].([]any)
	fingerprint := fmt.Sprintln(a.Kind, a.Replicas, a.together, a.Startup, a.GracePeriod, a.PreStop, a.Shutdown, a.Service, a.EmptyDir,
		a.pod.Annotations, len(a.pod.Spec.Volumes), len(claims), spec["podManagementPolicy"], spec["minReadySeconds"])
	for _, g := range a.groups {
		fingerprint += fmt.Sprintln(g.like.id)
	}
	for _, b := range a.budgets {
		fingerprint += fmt.Sprintln(b.Spec.MinAvailable, b.Spec.MaxUnavailable, ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, ""))
	}
	return fingerprint
}

// fits gives a group the benefit of the doubt about a label that the files do not settle.
func (a *application) fits(g *group) bool {
	if len(cluster.Untolerated(&a.pod.Spec, cluster.Taints(g.Taints), corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)) > 0 {
		return false
	}
	known := labels.Merge(g.Labels, nil)
	if g.Type != install.Pool { // A pool may launch either kind.
		known[nodepool.CapacityTypeLabel] = g.CapacityType()
		known[eksCapacityType] = g.eksCapacityType()
	}
	allows := func(key string, values []string, wanted bool) bool {
		value, settled := known[key]
		return !settled || len(g.Choices[key]) > 1 || slices.Contains(values, value) == wanted
	}
	for key, value := range a.pod.Spec.NodeSelector {
		if !allows(key, []string{value}, true) {
			return false
		}
	}
	required := ptr.Deref(ptr.Deref(a.pod.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution
	return required == nil || slices.ContainsFunc(required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			in := e.Operator == corev1.NodeSelectorOpIn
			return (in || e.Operator == corev1.NodeSelectorOpNotIn) && !allows(e.Key, e.Values, in)
		})
	})
}

// mostOnOneNode counts only what the scheduler must obey, since a preference gives way when nodes are few.
func (a *application) mostOnOneNode() int {
	selectsItself := func(selector *metav1.LabelSelector) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		return err == nil && parsed.Matches(labels.Set(a.pod.Labels))
	}
	most := min(a.Replicas, podsOnANode)
	if apart := ptr.Deref(a.pod.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity; apart != nil {
		for _, term := range apart.RequiredDuringSchedulingIgnoredDuringExecution {
			if selectsItself(term.LabelSelector) && (term.Namespaces == nil || slices.Contains(term.Namespaces, a.Namespace)) {
				most = min(most, 1)
			}
		}
	}
	for _, spread := range a.pod.Spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == corev1.DoNotSchedule && selectsItself(spread.LabelSelector) {
			among := 2 // As of capacity types.
			if spread.TopologyKey == corev1.LabelHostname || strings.HasSuffix(spread.TopologyKey, "/zone") {
				among = domains
			}
			// Each of the others has at least this one's number, less the skew.
			most = min(most, max(1, (a.Replicas+(among-1)*int(spread.MaxSkew))/among))
		}
	}
	return most
}

// placed gives the workload with the worst placement in place of its constraints, and with any node good enough for it.
func (a *application) placed(victim *group, spare string) scenario.Workload {
	w := a.Workload
	text, _ := json.Marshal(w.Manifest) // It is plain data.
	w.Manifest = nil
	_ = json.Unmarshal(text, &w.Manifest)
	pod := w.Manifest["spec"].(scenario.Object)
	if template, has := pod["template"].(scenario.Object); has {
		pod = template["spec"].(scenario.Object)
	}
	maps.DeleteFunc(pod, func(key string, _ any) bool { return key != "volumes" && key != "tolerations" })
	pod["containers"], w.OnePerNode = []any{scenario.Object{}}, false
	w.Tolerations = victim.tolerations()
	if w.Kind == "DaemonSet" {
		return w
	}
	together := a.together
	if pod["volumes"] != nil { // Pods that share a claim share a node.
		together = w.Replicas
	}
	w.StartOn = slices.Concat(w.StartOn, slices.Repeat([]string{victim.id}, together), slices.Repeat([]string{spare}, w.Replicas-together))
	return w
}
