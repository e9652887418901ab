package install

import (
	"cmp"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

// stripped copies an object, less the parts of its metadata that tools fill with whatever they like.
func stripped(doc *node) scenario.Object {
	object := mapTexts(doc.Value(), filledAndSafe).(scenario.Object)
	metadata := scenario.Object{"name": digText(object, "metadata", "name")}
	if namespace := digText(object, "metadata", "namespace"); namespace != "" {
		metadata["namespace"] = namespace
	}
	object["metadata"] = metadata
	delete(object, "status")
	return object
}

// only copies the keys of a mapping that are named.
func only(value any, keys ...string) scenario.Object {
	kept := scenario.Object{}
	for _, key := range keys {
		if found, _ := dig(value, key); found != nil {
			kept[key] = found
		}
	}
	return kept
}

// safeWorkload keeps what decides where the handler runs and what it does.
func (r *reading) safeWorkload(workload, container *node) scenario.Object {
	object := stripped(workload)
	template, _ := dig(object, "spec", "template")
	metadata, _ := dig(template, "metadata")
	given, _ := dig(template, "spec")
	pod := only(given, "serviceAccountName", "serviceAccount", "automountServiceAccountToken", "priorityClassName",
		"terminationGracePeriodSeconds", "hostNetwork", "securityContext")
	for _, key := range []string{"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"} {
		if n := get(workload, "spec", "template", "spec", key); n != nil {
			pod[key], _ = r.concealSetting(key, n.Value(), func() Place { return placeOf(n) })
			r.variables = append(r.variables, Setting{key, pod[key], placeOf(n)})
		}
	}
	if volumes := items(workload, "spec", "template", "spec", "volumes"); volumes != nil {
		var kept []any
		for _, volume := range volumes {
			kept = append(kept, only(mapTexts(volume.Value(), filledAndSafe), "name", "configMap", "hostPath"))
		}
		pod["volumes"] = kept
	}
	pod["containers"] = []any{r.safeContainer(container)}
	spec := only(object["spec"], "replicas", "selector")
	spec["template"] = scenario.Object{"metadata": only(metadata, "labels"), "spec": pod}
	object["spec"] = spec

	for i, v := range r.variables {
		if classOf(v.Name) <= private {
			r.variables[i].Value = hide(v.Value)
		}
	}
	return object
}

func (r *reading) safeContainer(container *node) scenario.Object {
	kept := only(mapTexts(container.Value(), filledAndSafe), "resources", "securityContext", "ports", "volumeMounts", "envFrom")
	kept["name"], kept["image"] = chartName, chartName
	for _, key := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		if get(container, key, "httpGet") != nil {
			kept[key], _ = keep(get(container, key).Value(), func() {})
		}
	}
	if env := get(container, "env"); env != nil {
		kept["env"] = r.concealEnv(env.Value(), r.placeOfVariable)
	}
	var args []any
	for _, flag := range r.variables {
		if !strings.HasPrefix(flag.Name, "-") {
			continue
		}
		if value, ok := r.concealSetting(flag.Name, flag.Value, func() Place { return flag.At }); ok {
			args = append(args, flag.Name+"="+digText(value))
		}
	}
	if args != nil {
		kept["args"] = args
	}
	if command := items(container, "command"); len(command) > 0 && !strings.Contains(command[0].Text, "node-termination-handler") {
		r.problem(placeOf(container), "the container starts another program than the handler, and drainlab runs no other; pass it without its command")
	}
	return kept
}

func (r *reading) placeOfVariable(name string) Place {
	setting, _ := r.Setting(name)
	return setting.At
}

// provideConfigMaps copies those that the workload names. One that is mounted may be elsewhere, since
// all that the handler reads from a file is its webhook's template.
func (r *reading) provideConfigMaps(workload *node) {
	r.ConfigMaps = map[string]map[string]string{}
	put := func(name, key string, value any) {
		if name = Fill(name); r.ConfigMaps[name] == nil {
			r.ConfigMaps[name] = map[string]string{}
		}
		r.ConfigMaps[name][key] = digText(value)
	}
	copyKey := func(name, key, variable string) {
		if given := get(r.find("ConfigMap", name), "data", key); given != nil {
			value, _ := r.concealSetting(variable, given.Text, func() Place { return placeOf(given) })
			put(name, key, value)
		}
	}
	container := handlerContainer(workload)
	for _, from := range items(container, "envFrom") {
		name := text(from, "configMapRef", "name")
		for _, field := range fields(r.find("ConfigMap", name), "data") {
			copyKey(name, field.Key.Text, text(from, "prefix")+field.Key.Text)
		}
	}
	for _, entry := range items(container, "env") {
		ref := get(entry, "valueFrom", "configMapKeyRef")
		copyKey(text(ref, "name"), text(ref, "key"), text(entry, "name"))
	}
	file, given := r.Setting("webhookTemplateFile")
	for _, volume := range items(workload, "spec", "template", "spec", "volumes") {
		name := text(volume, "configMap", "name")
		if name == "" || !given {
			continue
		}
		path := digText(file.Value)
		put(name, cmp.Or(text(volume, "configMap", "items", "key"), path[strings.LastIndex(path, "/")+1:]), concealed)
		for _, field := range fields(r.find("ConfigMap", name), "data") {
			copyKey(name, field.Key.Text, "webhookTemplate")
		}
	}
}
