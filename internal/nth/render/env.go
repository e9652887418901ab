package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
	"k8s.io/utils/ptr"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/nth/build"
)

// The fields of its pod that a variable may hold.
const (
	nodeNameField  = "spec.nodeName"
	podNameField   = "metadata.name"
	namespaceField = "metadata.namespace"
)

const (
	// maxValue is well within what Linux lets one variable hold.
	maxValue = 64 << 10
	// maxExpansion stops references that double at each step.
	maxExpansion = 1 << 20
)

// sensitiveName matches the variables, beyond the replaced settings, whose values are addresses, paths or
// keys. A reference must not carry one into a setting that we keep, and so into a report.
var sensitiveName = regexp.MustCompile(`(?i)^(AWS_|SSL_|LD_|DYLD_|GODEBUG$|` + nth.HeadersEnv + `$)|_PROXY$`)

// environment is the part of the install's environment that reaches the handler.
type environment struct {
	// Values are final: no reference in them is to be expanded.
	Values map[string]string
	// Fields maps a variable to the field of the pod that it holds.
	Fields  map[string]string
	Webhook webhook
}

// variable is one of the given container's variables.
type variable struct {
	value string
	field string
	// unknown names the source of a value that we cannot see, such as a Secret.
	unknown string
	// secret says that it comes straight from a Secret.
	secret bool
	// ofPod says that it comes straight from a field of the pod, so nobody chose its value.
	ofPod bool
}

// variables follows Kubernetes: each sees those before it, and the last of a name wins.
type variables struct {
	byName map[string]variable
	// used holds the names that a reference was expanded from.
	used      map[string]bool
	namespace string
	expanded  int
}

func (r *renderer) environment(given givenWorkload) environment {
	vars := r.variables(given)
	r.applyFlags(given, vars)
	env := environment{Values: map[string]string{}, Fields: map[string]string{}}
	if vars.expanded > maxExpansion {
		r.problem(r.locate(given.document, "env"), "the $(VAR) references expand to more than %d bytes", maxExpansion)
		return env
	}
	for _, name := range slices.Sorted(maps.Keys(vars.byName)) {
		v := vars.byName[name]
		s, known := nth.Variables[name]
		if !known && slices.Contains(r.allowed, name) {
			if known = true; strings.Contains(v.value, "://") {
				r.problem(r.locateVariable(given, name), "%s holds an address, and the handler may reach nothing but the mocks", name)
			}
		}
		switch {
		case !known, s.Private && (v.unknown != "" || v.field != ""):
			r.drop("variable %s", name)
			r.install.DroppedVariables = append(r.install.DroppedVariables, name)
			// One that another variable took in has done its job.
			if v.isSet() && !v.ofPod && !vars.used[name] {
				r.install.Withheld = append(r.install.Withheld, name)
			}
		case s.Replaced:
		case v.unknown != "":
			r.problem(r.locateVariable(given, name), "%s comes from %s, which drainlab cannot read: give its value", name, v.unknown)
		case v.field != "" && !slices.Contains([]string{nth.NodeNameEnv, nth.PodNameEnv, nth.NamespaceEnv}, name):
			r.problem(r.locateVariable(given, name), "%s cannot hold the pod's %s", name, v.field)
		case v.field != "":
			env.Fields[name] = v.field
		case len(v.value) > maxValue || strings.ContainsRune(v.value, 0):
			r.problem(r.locateVariable(given, name), "%s must be at most %d bytes, with no NUL", name, maxValue)
		case v.value != "":
			env.Values[name] = v.value
		}
	}
	if value := env.Values[nth.QueueModeEnv]; env.isOn(nth.QueueModeEnv) != (r.mode == scenario.QueueMode) {
		r.problem(r.locateVariable(given, nth.QueueModeEnv), "%s=%q contradicts mode %s: name only the install's own mode in handler.mode",
			nth.QueueModeEnv, value, r.mode)
	}
	env.Webhook = r.webhook(given, vars.byName)
	r.dropVolumes(given, cmp.Or(vars.byName[nth.UptimeEnv].value, "/proc/uptime"), vars.byName[nth.TemplateFileEnv].value, build.ServiceAccountDir+"/token")
	return env
}

func (e environment) isOn(name string) bool {
	return nth.Variables[name].Normal(e.Values[name]) == "true"
}

func (r *renderer) variables(given givenWorkload) *variables {
	vars := &variables{byName: map[string]variable{}, used: map[string]bool{}, namespace: cmp.Or(given.Namespace, r.namespace)}
	for _, from := range given.container.EnvFrom {
		if from.SecretRef != nil {
			r.drop("variables from Secret %s", from.SecretRef.Name)
			r.install.Withheld = append(r.install.Withheld, "those of Secret "+from.SecretRef.Name)
		}
		if ref := from.ConfigMapRef; ref != nil {
			data, ok := r.configMaps[ref.Name]
			if !ok && !ptr.Deref(ref.Optional, false) {
				r.problem(given.document.path, "envFrom names ConfigMap %s: add it to handler.configMaps", ref.Name)
			}
			for key, value := range data {
				vars.byName[from.Prefix+key] = variable{value: value}
			}
		}
	}
	for _, entry := range given.container.Env {
		if entry.Value != "" || entry.ValueFrom == nil {
			vars.byName[entry.Name] = vars.expand(entry.Value)
		} else if v, ok := r.valueFrom(entry.ValueFrom); ok {
			vars.byName[entry.Name] = v
		}
	}
	return vars
}

// valueFrom is not ok if Kubernetes would skip the variable.
func (r *renderer) valueFrom(from *corev1.EnvVarSource) (v variable, ok bool) {
	switch {
	case from.FieldRef != nil && slices.Contains([]string{nodeNameField, podNameField, namespaceField}, from.FieldRef.FieldPath):
		return variable{field: from.FieldRef.FieldPath, ofPod: true}, true
	case from.FieldRef != nil:
		return variable{unknown: "the pod's " + from.FieldRef.FieldPath, ofPod: true}, true
	case from.SecretKeyRef != nil:
		return variable{unknown: "Secret " + from.SecretKeyRef.Name, secret: true}, true
	case from.ConfigMapKeyRef != nil:
		ref := from.ConfigMapKeyRef
		if value, ok := r.configMaps[ref.Name][ref.Key]; ok {
			return variable{value: value}, true
		}
		return variable{unknown: fmt.Sprintf("key %s of ConfigMap %s", ref.Key, ref.Name)}, !ptr.Deref(ref.Optional, false)
	}
	return variable{unknown: "a resource or a file"}, true
}

// expand resolves $(VAR) now, so that the guard judges the text that the handler gets. A reference to a
// sensitive variable stays as it is written, as does one to the node's or pod's name within other text.
func (vars *variables) expand(value string) variable {
	var result variable
	result.value = expansion.Expand(value, func(name string) string {
		reference := "$(" + name + ")"
		v, defined := vars.byName[name]
		if !defined || nth.Variables[name].Replaced || sensitiveName.MatchString(name) || vars.expanded > maxExpansion {
			return reference
		}
		switch {
		case v.unknown != "":
			result.unknown = v.unknown
		case v.field == namespaceField:
			return vars.namespace
		case v.field != "" && value == reference:
			result.field = v.field
		case v.field != "":
			return reference
		}
		vars.used[name] = true
		vars.expanded += len(v.value)
		return v.value
	})
	return result
}

// locateVariable is the place in the scenario that sets a variable.
func (r *renderer) locateVariable(given givenWorkload, name string) string {
	if given.document.path != valuesPath {
		return given.document.path
	}
	entries, _ := r.scenario.Handler.Values["extraEnv"].([]any)
	for i, entry := range slices.Backward(entries) {
		if fields, _ := entry.(scenario.Object); fields["name"] == name {
			return fmt.Sprintf("%s.extraEnv[%d]", valuesPath, i)
		}
	}
	// The chart's values are named like the variables that they set.
	for _, key := range slices.Sorted(maps.Keys(r.scenario.Handler.Values)) {
		if strings.EqualFold(key, strings.ReplaceAll(name, "_", "")) {
			return valuesPath + "." + key
		}
	}
	return r.blame("env")
}
