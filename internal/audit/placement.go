package audit

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
)

// The code here only shapes the fleet and words the causes. Where pods land is the scheduler's doing.

// requirements lists what the handler's pod asks of a node's labels, with every term of its affinity or only the first.
func (s *subject) requirements(everyTerm bool) []corev1.NodeSelectorRequirement {
	var all []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(s.pod.NodeSelector)) {
		all = append(all, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{s.pod.NodeSelector[key]}})
	}
	if a := s.pod.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for i, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if i == 0 || everyTerm {
				all = append(all, term.MatchExpressions...)
			}
		}
	}
	return all
}

// asked keeps the labels that the handler's pod looks at.
func (s *subject) asked(all map[string]string) map[string]string {
	kept := map[string]string{}
	for _, requirement := range s.requirements(true) {
		if value, ok := all[requirement.Key]; ok {
			kept[requirement.Key] = value
		}
	}
	return kept
}

// everyNode holds the labels that any plain node has.
var everyNode = labels.Set{
	corev1.LabelOSStable: "linux", "beta.kubernetes.io/os": "linux", corev1.LabelArchStable: "amd64", "beta.kubernetes.io/arch": "amd64",
}

func (s *subject) selects(nodeLabels map[string]string) bool {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels.Merge(everyNode, nodeLabels)}}
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: s.pod}).Match(node)
	return selected
}

// untolerated keeps the taints that keep the handler's pod off a node.
func (s *subject) untolerated(taints []scenario.Taint) []corev1.Taint {
	return cluster.Untolerated(&s.pod, cluster.Taints(taints), corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
}

var (
	saysSpot     = regexp.MustCompile(`(?i)spot`).MatchString
	saysOnDemand = regexp.MustCompile(`(?i)^(on.?demand|normal)$`).MatchString
)

// matching makes up labels that the handler's pod accepts, beyond those of every node.
func (s *subject) matching() map[string]string {
	made := map[string]string{}
	for _, requirement := range s.requirements(false) {
		bound, _ := strconv.Atoi(cmp.Or(append(requirement.Values, "")...))
		switch _, settled := made[requirement.Key]; {
		case settled || slices.Contains(requirement.Values, everyNode[requirement.Key]) && everyNode.Has(requirement.Key) && requirement.Operator == corev1.NodeSelectorOpIn:
		case requirement.Operator == corev1.NodeSelectorOpIn && len(requirement.Values) > 0:
			made[requirement.Key] = requirement.Values[max(0, slices.IndexFunc(requirement.Values, saysSpot))]
		case requirement.Operator == corev1.NodeSelectorOpExists && !everyNode.Has(requirement.Key):
			made[requirement.Key] = "true"
		case requirement.Operator == corev1.NodeSelectorOpGt:
			made[requirement.Key] = strconv.Itoa(bound + 1)
		case requirement.Operator == corev1.NodeSelectorOpLt:
			made[requirement.Key] = strconv.Itoa(bound - 1)
		}
	}
	return made
}

// excludedLabels gives the labels that the handler's pod refuses, of those whose values say what it is given.
func (s *subject) excludedLabels(says func(string) bool) map[string]string {
	made := map[string]string{}
	for _, requirement := range s.requirements(false) {
		if i := slices.IndexFunc(requirement.Values, says); i >= 0 && requirement.Operator == corev1.NodeSelectorOpNotIn {
			made[requirement.Key] = requirement.Values[i]
		}
	}
	return made
}

func describeLabels(set map[string]string) string {
	return strings.ReplaceAll(labels.Set(set).String(), ",", ", ")
}

func describeTaints(taints []corev1.Taint) string {
	var parts []string
	for _, t := range taints {
		parts = append(parts, t.ToString())
	}
	return strings.Join(parts, ", ")
}
