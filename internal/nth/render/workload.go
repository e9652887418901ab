package render

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/drainlab/drainlab/internal/nth"
)

const (
	deploymentKind = "Deployment"
	// maxReplicas bounds the processes that a scenario can start on this machine.
	maxReplicas = 10
)

// givenWorkload is a DaemonSet or a Deployment as it was rendered: not yet trusted.
type givenWorkload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas *int32                 `json:"replicas"`
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`

	document document
	// container is the handler's.
	container corev1.Container
}

// workload is the handler's DaemonSet or Deployment, less what depends on the run.
type workload struct {
	Kind     string
	Meta     metav1.ObjectMeta
	Replicas *int32
	Selector *metav1.LabelSelector
	Pod      corev1.PodTemplateSpec
	HasToken bool
}

// chooseWorkload finds the one Linux workload, and the handler's container in it.
func (r *renderer) chooseWorkload(documents []document) (givenWorkload, bool) {
	var linux []givenWorkload
	for _, d := range documents {
		given := givenWorkload{document: d}
		if !r.decode(d, &given) {
			return given, false
		}
		if slices.ContainsFunc(osLabels, func(key string) bool { return given.Spec.Template.Spec.NodeSelector[key] == "windows" }) {
			r.drop("%s (Windows)", d)
		} else {
			linux = append(linux, given)
		}
	}
	if len(linux) != 1 {
		path := r.blame("targetNodeOs")
		if len(r.scenario.Handler.Manifests) > 0 {
			path = manifestsPath
		}
		r.problem(path, "the install must hold exactly one Linux DaemonSet or Deployment, and holds %d", len(linux))
		return givenWorkload{}, false
	}
	given := linux[0]
	containers := given.Spec.Template.Spec.Containers
	var handlers []corev1.Container
	for _, container := range containers {
		if len(containers) == 1 || strings.Contains(container.Name+" "+container.Image, nth.Program) {
			handlers = append(handlers, container)
		} else {
			r.drop("container %s", container.Name)
		}
	}
	if len(handlers) != 1 {
		r.problem(given.document.path, "%s must have exactly one container whose name or image holds %s, and has %d",
			given.document, nth.Program, len(handlers))
		return given, false
	}
	given.container = handlers[0]
	return given, true
}

func (r *renderer) workload(given givenWorkload) workload {
	d := given.document
	w := workload{Kind: given.Kind, Meta: r.namespaced(d, given.Namespace), Selector: given.Spec.Selector, Pod: r.pod(given)}
	if given.Kind == deploymentKind {
		w.Replicas = given.Spec.Replicas
	}
	if w.Replicas != nil && (*w.Replicas < 0 || *w.Replicas > maxReplicas) {
		r.problem(r.locate(d, "replicas"), "replicas is %d; drainlab runs from 0 to %d", *w.Replicas, maxReplicas)
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Selector)
	if err != nil || selector.Empty() || !selector.Matches(labels.Set(w.Pod.Labels)) {
		r.problem(r.locate(d, "podLabels"), "Kubernetes would refuse %s: its selector does not match its pods' labels", d)
	}
	r.refuse(d, slices.Concat(
		metavalidation.ValidateLabels(w.Pod.Labels, field.NewPath("podLabels")),
		validation.ValidateAnnotations(w.Pod.Annotations, field.NewPath("podAnnotations")),
		metavalidation.ValidateLabels(w.Pod.Spec.NodeSelector, field.NewPath("nodeSelector")),
		invalidName("serviceAccount", w.Pod.Spec.ServiceAccountName, validation.ValidateServiceAccountName),
		invalidName("container", given.container.Name, validation.NameIsDNSLabel),
	))
	r.checkPlacement(d, w.Pod.Spec)
	return w
}

func invalidName(what, name string, rule validation.ValidateNameFunc) field.ErrorList {
	var errs field.ErrorList
	for _, message := range rule(name, false) {
		errs = append(errs, field.Invalid(field.NewPath(what), name, message))
	}
	return errs
}

// priorityClass makes the class that the pod names, unless every cluster has it.
func (r *renderer) priorityClass(given givenWorkload) []runtime.Object {
	name := given.Spec.Template.Spec.PriorityClassName
	if name == "" || name == "system-node-critical" || name == "system-cluster-critical" {
		return nil
	}
	errs := invalidName("priorityClassName", name, validation.NameIsDNSSubdomain)
	if strings.HasPrefix(name, "system-") {
		errs = append(errs, field.NotFound(field.NewPath("priorityClassName"), name))
	}
	r.refuse(given.document, errs)
	// Its real value is unknown. 0 is the workloads' own, so that neither preempts the other.
	return []runtime.Object{&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}}}
}

// object is the DaemonSet or Deployment of the pod. Update strategies are left out: no run updates it.
func (w workload) object(pod corev1.PodTemplateSpec) runtime.Object {
	if w.Kind == deploymentKind {
		return &appsv1.Deployment{ObjectMeta: w.Meta, Spec: appsv1.DeploymentSpec{Replicas: w.Replicas, Selector: w.Selector, Template: pod}}
	}
	return &appsv1.DaemonSet{ObjectMeta: w.Meta, Spec: appsv1.DaemonSetSpec{Selector: w.Selector, Template: pod}}
}
