package install

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
)

// manifests reads Kubernetes objects that need no chart, as kops and `helm template` write them.
type manifests struct{}

func (manifests) recognises(doc *node) bool {
	windows := text(doc, "spec", "template", "spec", "nodeSelector", "kubernetes.io/os") == "windows"
	return isObject(doc, "", "DaemonSet", "Deployment") && handlerContainer(doc) != nil && !windows
}

func (manifests) read(r *reading, doc *node) {
	r.releases = append(r.releases, &release{format: "Manifests", at: placeOf(doc), namespace: text(doc, "metadata", "namespace"), workload: doc, unit: r.unit})
}

func handlerContainer(workload *node) *node {
	for _, container := range items(workload, "spec", "template", "spec", "containers") {
		if strings.Contains(text(container, "name")+" "+text(container, "image"), "node-termination-handler") {
			return container
		}
	}
	return nil
}

// removedKinds are those that old installs of the handler hold and Kubernetes no longer serves.
var removedKinds = map[string]string{"PodSecurityPolicy": "1.25"}

func (r *reading) finishManifests(chosen *release) {
	if len(r.valuesFiles)+len(r.repo.Set)+len(r.repo.SetString)+len(r.repo.Overrides) > 0 {
		r.problem(chosen.at, "these manifests are already rendered, so Helm values would do nothing; pass one or the other")
	} else {
		r.readWorkload(chosen)
	}
}

func (r *reading) readWorkload(chosen *release) {
	if !isObject(chosen.workload, "apps", "DaemonSet", "Deployment") {
		r.problem(chosen.at, "Kubernetes no longer serves this apiVersion; write apps/v1")
		return
	}
	container := handlerContainer(chosen.workload)
	image, _, _ := strings.Cut(text(container, "image"), "@")
	r.Pin.Handler, r.Pin.HandlerAt = "latest", placeOf(cmp.Or(get(container, "image"), container))
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		r.Pin.Handler = image[colon+1:]
	}
	r.readVariables(container)
	if url, given := r.Setting("queueURL"); given {
		chosen.readsQueue(digText(url.Value))
		r.HasQueue = digText(url.Value) != ""
	}
	r.provideConfigMaps(chosen.workload)

	for _, doc := range r.docs {
		if since, removed := removedKinds[text(doc, "kind")]; removed {
			r.assume("%s %s is left out: Kubernetes removed that kind in %s.", text(doc, "kind"), text(doc, "metadata", "name"), since)
		}
	}
	for _, doc := range r.supportOf(chosen.workload) {
		r.addManifest(doc, stripped(doc))
	}
	r.addManifest(chosen.workload, r.safeWorkload(chosen.workload, container))
}

func (r *reading) addManifest(from *node, object scenario.Object) {
	r.readAs(from, "the handler's manifests")
	r.Manifests, r.manifestAt = append(r.Manifests, object), append(r.manifestAt, placeOf(from))
}

// flagStart leaves out a negative number.
var flagStart = regexp.MustCompile(`^--?[a-z]`)

// readVariables lists the container's settings, each after those that it outranks.
func (r *reading) readVariables(container *node) {
	add := func(name string, value any, at *node) {
		r.variables = append(r.variables, Setting{name, value, placeOf(at)})
	}
	for _, from := range items(container, "envFrom") {
		if get(from, "secretRef") != nil {
			add(nth.QueueURLEnv, unknown, from)
			r.assume("Secret %s holds only addresses and keys.", text(from, "secretRef", "name"))
		}
		for _, field := range fields(r.use("ConfigMap", text(from, "configMapRef", "name")), "data") {
			add(text(from, "prefix")+field.Key.Text, field.Value.Text, field.Key)
		}
	}
	for _, entry := range items(container, "env") {
		value := text(entry, "value")
		if from := get(entry, "valueFrom"); from != nil {
			ref := get(from, "configMapKeyRef")
			value = cmp.Or(text(r.use("ConfigMap", text(ref, "name")), "data", text(ref, "key")), unknown)
		}
		add(text(entry, "name"), value, entry)
	}
	args := slices.Concat(items(container, "command"), items(container, "args"))
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg.Text, "=")
		if !hasValue {
			if value = "true"; i+1 < len(args) && !flagStart.MatchString(args[i+1].Text) {
				value = args[i+1].Text
			}
		}
		if flagStart.MatchString(name) {
			add(name, value, arg)
		}
	}
}

// supportOf picks the handler's account, access rules and budget out of whatever else the files hold.
func (r *reading) supportOf(workload *node) []*node {
	pod := get(workload, "spec", "template")
	account := cmp.Or(text(pod, "spec", "serviceAccountName"), text(pod, "spec", "serviceAccount"), "default")
	support := []*node{r.find("ServiceAccount", account)}
	if support[0] == nil {
		r.assume("The service account %s exists.", Fill(account))
	}
	for _, doc := range r.docs {
		switch {
		case !slices.Contains([]string{"RoleBinding", "ClusterRoleBinding", "PodDisruptionBudget"}, text(doc, "kind")):
		case r.unitOf[doc] != r.unit && r.find(text(doc, "kind"), text(doc, "metadata", "name")) != doc: // Another overlay's copy.
		case isObject(doc, "rbac.authorization.k8s.io", "RoleBinding", "ClusterRoleBinding"):
			if slices.ContainsFunc(items(doc, "subjects"), func(subject *node) bool {
				name := text(subject, "name")
				return name == account || strings.HasPrefix(name, "system:serviceaccount")
			}) {
				support = append(support, r.roleOf(doc), doc)
			}
		case isObject(doc, "policy", "PodDisruptionBudget"):
			wanted, labels := textMap(doc, "spec", "selector", "matchLabels"), textMap(pod, "metadata", "labels")
			maps.DeleteFunc(labels, func(key, _ string) bool { _, asked := wanted[key]; return !asked })
			if len(wanted) > 0 && maps.Equal(wanted, labels) {
				support = append(support, doc)
			}
		}
	}
	seen := map[*node]bool{nil: true}
	return slices.DeleteFunc(support, func(doc *node) bool {
		repeated := seen[doc]
		seen[doc] = true
		return repeated
	})
}

// roleOf finds nothing but a role, since what it finds is saved whole.
func (r *reading) roleOf(binding *node) *node {
	if kind := text(binding, "roleRef", "kind"); kind == "Role" || kind == "ClusterRole" {
		return r.find(kind, text(binding, "roleRef", "name"))
	}
	return nil
}
