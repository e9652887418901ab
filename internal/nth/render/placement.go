package render

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
)

// Old charts and manifests use the beta labels.
var (
	osLabels   = []string{corev1.LabelOSStable, "beta.kubernetes.io/os"}
	archLabels = []string{corev1.LabelArchStable, "beta.kubernetes.io/arch"}
)

// placementFields are those that pass from the install to the cluster as they were written.
var placementFields = []string{"affinity", "tolerations", "topologySpreadConstraints", "resources"}

// checkPlacement asks the API server's own validation about the fields that decide where the pod fits.
func (r *renderer) checkPlacement(d document, pod corev1.PodSpec) {
	var spec core.PodSpec
	if err := coreconversion.Convert_v1_PodSpec_To_core_PodSpec(&pod, &spec, nil); err != nil {
		r.problem(d.path, "Kubernetes would refuse %s: %v", d, err)
		return
	}
	// What depends on a feature gate is for the cluster in use to say.
	options := corevalidation.PodValidationOptions{AllowTaintTolerationComparisonOperators: true}
	for _, err := range corevalidation.ValidatePodSpec(&spec, &metav1.ObjectMeta{}, nil, options) {
		// The other errors are about fields that the API server would have given a default.
		values := word.FindString(strings.TrimPrefix(err.Field, "containers[0]."))
		if !slices.Contains(placementFields, values) {
			continue
		}
		if d.Kind != deploymentKind {
			// For a DaemonSet the chart takes the first of these values that is set.
			suffix := strings.ToUpper(values[:1]) + values[1:]
			values = "linux" + suffix + " " + values + " daemonset" + suffix
		}
		r.problem(r.locate(d, values), "Kubernetes would refuse %s: %v", d, err)
	}
}

// choosesNodes reports whether the pod asks more of a node than Linux.
func choosesNodes(pod corev1.PodSpec) bool {
	for key := range pod.NodeSelector {
		if !slices.Contains(osLabels, key) {
			return true
		}
	}
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil {
		return false
	}
	affinity := pod.Affinity.NodeAffinity
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	return len(affinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
		required != nil && slices.ContainsFunc(required.NodeSelectorTerms, narrows)
}

// narrows is false for the term that charts up to 0.16.0 always write: Linux, on any architecture.
func narrows(term corev1.NodeSelectorTerm) bool {
	return len(term.MatchFields) > 0 || slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
		anyArch := slices.Contains(archLabels, e.Key) && slices.Contains(e.Values, "amd64") && slices.Contains(e.Values, "arm64")
		return !anyArch && !slices.Contains(osLabels, e.Key)
	})
}
