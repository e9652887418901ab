// Package render turns the handler's chart into objects that are safe to install whatever the scenario's values say.
package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
)

// Places in a scenario.
const (
	valuesPath    = "handler.values"
	manifestsPath = "handler.manifests"
)

// Install is the handler as one scenario installs it in one mode. It is safe for concurrent use.
//
// A scenario may come from a stranger, and Helm values can inject any YAML. So nothing that was rendered
// is edited and passed on: each object is built afresh from the fields that are known to be harmless.
type Install struct {
	// Dropped names the objects, fields and variables that were left out. It holds no values.
	Dropped []string
	// DroppedObjects and DroppedVariables are the whole objects, and the variables, among them.
	DroppedObjects   []metav1.PartialObjectMetadata
	DroppedVariables []string
	// Withheld names the dropped variables that may have been meant as settings, for reports to warn of.
	Withheld []string

	// The rest is exported only so that an Install can be sent to another process as JSON.
	Version string
	// Support is what must exist before the workload: namespaces, accounts, roles and so on.
	Support  objects
	Workload workload
	Env      environment
	// OwnNode says that the handler needs a node of scenario.HandlerGroup, since nothing else places it.
	OwnNode bool
}

// Settings is what the handler acts on, by variable name.
func (i *Install) Settings() map[string]string {
	return nth.Resolve(i.Version, i.Env.Values, i.Env.Webhook.URL)
}

// renderer gathers what one Render finds.
type renderer struct {
	scenario  *scenario.Scenario
	mode      scenario.Mode
	version   string
	namespace string
	allowed   []string

	// configMaps holds the scenario's and the rendered ones, to read settings from.
	configMaps map[string]map[string]string
	namespaces map[string]bool
	named      map[string]bool
	install    *Install
	problems   scenario.Problems
}

// Render installs the build's chart, or the scenario's manifests, on paper. The allowed variables reach the handler
// although drainlab does not know them. Its error is scenario.Problems.
func Render(b *build.Build, s *scenario.Scenario, mode scenario.Mode, allowed ...string) (*Install, error) {
	r := &renderer{
		allowed:    allowed,
		install:    &Install{Version: b.Version},
		scenario:   s,
		mode:       mode,
		version:    b.Version,
		namespace:  cmp.Or(s.Handler.Namespace, metav1.NamespaceSystem),
		configMaps: map[string]map[string]string{},
		namespaces: map[string]bool{},
		named:      map[string]bool{},
	}
	var documents []document
	switch {
	case len(s.Handler.Install) > 0:
		r.problem("handler.install", "these files have not been read into values or manifests")
	case len(s.Handler.Manifests) > 0:
		documents = r.readManifests()
	default:
		documents = r.renderChart(b.Chart())
	}
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	install := r.guard(documents)
	if err := r.problems.Err(); err != nil {
		return nil, err
	}
	return install, nil
}

// guard builds the install from the documents. It means nothing if there were problems.
func (r *renderer) guard(documents []document) *Install {
	var workloads, access []document
	var budgets []runtime.Object
	for _, d := range documents {
		switch d.GroupVersionKind().GroupKind().String() {
		case "DaemonSet.apps", "Deployment.apps":
			workloads = append(workloads, d)
		case "ServiceAccount", "Role" + rbacGroup, "ClusterRole" + rbacGroup, "RoleBinding" + rbacGroup, "ClusterRoleBinding" + rbacGroup:
			access = append(access, d)
		case "PodDisruptionBudget.policy":
			budgets = append(budgets, r.budget(d))
		case "ConfigMap":
			var given corev1.ConfigMap
			r.decode(d, &given)
			r.configMaps[given.Name] = given.Data
			fallthrough
		default:
			r.drop("%s", d)
			r.install.DroppedObjects = append(r.install.DroppedObjects, metav1.PartialObjectMetadata{TypeMeta: d.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: d.Metadata.Name}})
		}
	}
	maps.Copy(r.configMaps, r.scenario.Handler.ConfigMaps)

	given, ok := r.chooseWorkload(workloads)
	if !ok {
		return nil
	}
	install := r.install
	install.Workload, install.Env = r.workload(given), r.environment(given)
	account, rbac := r.access(access, install.Workload)
	install.Workload.HasToken = wantsToken(given, account)
	install.OwnNode = given.Kind == deploymentKind && len(r.scenario.Handler.StartOn) == 0 && !choosesNodes(given.Spec.Template.Spec)
	install.Support = withKinds(slices.Concat(r.missingNamespaces(), rbac, r.priorityClass(given), budgets))
	return install
}

// budget also takes the policy/v1beta1 of old charts, which has the same fields.
func (r *renderer) budget(d document) runtime.Object {
	var given policyv1.PodDisruptionBudget
	r.decode(d, &given)
	if given.Spec.MinAvailable != nil && given.Spec.MaxUnavailable != nil {
		r.problem(r.locate(d, "podDisruptionBudget"), "Kubernetes would refuse %s: it sets both minAvailable and maxUnavailable", d)
	}
	r.refuse(d, metavalidation.ValidateLabelSelector(given.Spec.Selector, metavalidation.LabelSelectorValidationOptions{}, field.NewPath("selector")))
	return &policyv1.PodDisruptionBudget{ObjectMeta: r.namespaced(d, given.Namespace), Spec: given.Spec}
}

// clusterScoped gives an object's name and nothing else, since labels and annotations can act: they merge
// a role into the built-in ones, or name an IAM role.
func (r *renderer) clusterScoped(d document) metav1.ObjectMeta {
	return r.claim(d, metav1.ObjectMeta{Name: d.Metadata.Name})
}

// namespaced is clusterScoped with a namespace, which is the install's if the object names none.
func (r *renderer) namespaced(d document, namespace string) metav1.ObjectMeta {
	namespace = cmp.Or(namespace, r.namespace)
	r.namespaces[namespace] = true
	return r.claim(d, metav1.ObjectMeta{Name: d.Metadata.Name, Namespace: namespace})
}

// claim checks that the name is one that Kubernetes takes, and that the install uses it once.
func (r *renderer) claim(d document, meta metav1.ObjectMeta) metav1.ObjectMeta {
	r.refuse(d, validation.ValidateObjectMeta(&meta, meta.Namespace != "", nameRule(d.Kind), field.NewPath("metadata")))
	key := meta.Namespace + "/" + d.String()
	if r.named[key] {
		r.problem(d.path, "the install holds %s twice", d)
	}
	r.named[key] = true
	return meta
}

var builtInNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}

func (r *renderer) missingNamespaces() []runtime.Object {
	var namespaces []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(r.namespaces)) {
		if !slices.Contains(builtInNamespaces, name) {
			namespaces = append(namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	}
	return namespaces
}

func (r *renderer) drop(format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(r.install.Dropped, what) {
		r.install.Dropped = append(r.install.Dropped, what)
	}
}

func (r *renderer) problem(path, format string, args ...any) {
	r.problems = append(r.problems, r.scenario.Problem(path, format, args...))
}

// refuse reports now what the API server would answer once the run had started.
func (r *renderer) refuse(d document, errs field.ErrorList) {
	for _, err := range errs {
		r.problem(r.locate(d, err.Field), "Kubernetes would refuse %s: %v", d, err)
	}
}

// locate is the place in the scenario for a fault in the document. about is text that names the field.
func (r *renderer) locate(d document, about string) string {
	if d.path != valuesPath {
		return d.path
	}
	return r.blame(about)
}

var word = regexp.MustCompile(`\w+`)

// blame guesses which Helm value a message is about: the first that it names.
func (r *renderer) blame(message string) string {
	for _, key := range word.FindAllString(message, -1) {
		if key == "env" {
			key = "extraEnv"
		}
		if _, ok := r.scenario.Handler.Values[key]; ok {
			return valuesPath + "." + key
		}
	}
	return valuesPath
}
