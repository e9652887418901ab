package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
	strictjson "sigs.k8s.io/json"

	"github.com/drainlab/drainlab/harness/scenario"
)

// manifest is what a workload's own object adds to the scenario's fields. It is zero for the short form.
type manifest struct {
	Selector             *metav1.LabelSelector          `json:"selector"`
	Template             corev1.PodTemplateSpec         `json:"template"`
	MinReadySeconds      int32                          `json:"minReadySeconds"`
	Strategy             appsv1.DeploymentStrategy      `json:"strategy"`
	UpdateStrategy       scenario.Object                `json:"updateStrategy"`
	PodManagementPolicy  appsv1.PodManagementPolicyType `json:"podManagementPolicy"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
}

func manifestOf(w scenario.Workload) (m manifest, err error) {
	if w.Kind == "Pod" {
		return m, decode(scenario.Object{"metadata": w.Manifest["metadata"], "spec": w.Manifest["spec"]}, &m.Template)
	}
	spec, _ := w.Manifest["spec"].(scenario.Object)
	return m, decode(spec, &m)
}

// decode refuses unknown keys, as kubectl apply does.
func decode[T any](object scenario.Object, into *T) error {
	if object == nil {
		return nil
	}
	text, _ := json.Marshal(object) // YAML's values are JSON's.
	unknown, err := strictjson.UnmarshalStrict(text, into)
	return errors.Join(append(unknown, err)...)
}

// Pod gives the labels and the spec of the workload's pods.
func Pod(w scenario.Workload) (corev1.PodTemplateSpec, error) {
	m, err := manifestOf(w)
	if err != nil {
		return m.Template, err
	}
	return podTemplate(w, m.Template)
}

// requestsOf adds up a pod's containers as the scheduler does, for the one that stands in for them all.
func requestsOf(spec corev1.PodSpec) corev1.ResourceList {
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i, c := range containers {
			// A limit with no request is the request too.
			requests := corev1.ResourceList{}
			maps.Copy(requests, c.Resources.Limits)
			maps.Copy(requests, c.Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return resourcehelper.PodRequests(&corev1.Pod{Spec: spec}, resourcehelper.PodResourcesOptions{})
}

// Shared gives the budget or the priority class that an object is, and nil for any other.
func Shared(object scenario.Object) (runtime.Object, error) {
	switch object["kind"] {
	case "PodDisruptionBudget":
		budget := &policyv1.PodDisruptionBudget{}
		if err := decode(object, budget); err != nil {
			return nil, err
		}
		budget.Namespace = cmp.Or(budget.Namespace, metav1.NamespaceDefault)
		if budget.Spec.MinAvailable != nil && budget.Spec.MaxUnavailable != nil {
			return nil, errors.New("a budget takes minAvailable or maxUnavailable, not both")
		}
		_, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		return budget, err
	case "PriorityClass":
		class := &schedulingv1.PriorityClass{}
		return class, decode(object, class)
	}
	return nil, nil
}

// Covers reports that a budget selects pods of that namespace with those labels.
func Covers(budget *policyv1.PodDisruptionBudget, namespace string, podLabels map[string]string) bool {
	if budget.Namespace != namespace {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(podLabels))
}

// Refusal says why Kubernetes would not take the workload's manifest, as far as that can be told without a cluster.
func Refusal(w scenario.Workload) error {
	m, err := manifestOf(w)
	if err == nil {
		_, err = Objects(w)
	}
	if err != nil {
		return err
	}
	if bad := metavalidation.ValidateLabels(m.Template.Labels, field.NewPath("labels")); len(bad) > 0 {
		return bad[0]
	}
	if bad := validation.IsDNS1123Label(w.Namespace); bad != nil {
		return errors.New("the namespace is not a valid name")
	}
	if w.Kind == "Pod" || w.Kind == "Job" {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(m.Selector)
	if err == nil && (selector.Empty() || !selector.Matches(labels.Set(m.Template.Labels))) {
		return errors.New("spec.selector does not match the labels of spec.template")
	}
	return err
}

// Validate finds the manifests that Kubernetes would refuse.
func Validate(s *scenario.Scenario) (problems scenario.Problems) {
	if s.Manifests == nil {
		return nil
	}
	for i, object := range s.Manifests.Resources {
		shared, err := Shared(object)
		if metadata, _ := object["metadata"].(scenario.Object); shared == nil && err == nil {
			err = Refusal(s.Workloads[slices.IndexFunc(s.Workloads, func(w scenario.Workload) bool { return w.Name == metadata["name"] })])
		}
		if err != nil {
			problems = append(problems, s.Problem(fmt.Sprintf("manifests.resources[%d]", i), "Kubernetes would refuse this %s: %v", object["kind"], err))
		}
	}
	return problems
}
