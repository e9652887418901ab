package render

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/drainlab/drainlab/internal/nth"
)

// hostLookup is the only function of a webhook template that leaves the process. A template cannot call
// a function without spelling its name.
const hostLookup = "getHostByName"

// webhook is how the install sets up its webhook, with none of its addresses.
type webhook struct {
	URL, URLInSecret, Proxy bool
	// TemplateFile is the content of the template's file, if it has one.
	TemplateFile *string
}

func (v variable) isSet() bool { return v != variable{} }

func (r *renderer) webhook(given givenWorkload, vars map[string]variable) webhook {
	url := vars[nth.WebhookURLEnv]
	hook := webhook{URL: url.isSet(), URLInSecret: url.secret, Proxy: vars[nth.WebhookProxyEnv].isSet()}
	r.checkTemplate(vars[nth.TemplateEnv].value, r.locateVariable(given, nth.TemplateEnv))
	// With no address the handler never opens the file.
	if !hook.URL || !vars[nth.TemplateFileEnv].isSet() {
		return hook
	}
	at := r.locateVariable(given, nth.TemplateFileEnv)
	if at == valuesPath {
		at = r.blame("webhookTemplateConfigMapName")
	}
	configMap, key, ok := configMapFile(given, vars[nth.TemplateFileEnv].value)
	if !ok {
		r.problem(at, "%s must name a file in a ConfigMap's volume: the handler may read no other", nth.TemplateFileEnv)
		return hook
	}
	content, ok := r.configMaps[configMap][key]
	if !ok {
		r.problem(at, "the webhook's template is key %s of ConfigMap %s: add it to handler.configMaps", key, configMap)
	}
	r.checkTemplate(content, "handler.configMaps."+configMap+"."+key)
	hook.TemplateFile = &content
	return hook
}

func (r *renderer) checkTemplate(template, at string) {
	if strings.Contains(template, hostLookup) {
		r.problem(at, "a webhook template may not use %s, which would send DNS queries from this machine", hostLookup)
	}
}

// configMapFile finds the ConfigMap key that a file in the container shows.
func configMapFile(given givenWorkload, file string) (configMap, key string, ok bool) {
	name, key, ok := mountOf(given.container, file)
	volumes := given.Spec.Template.Spec.Volumes
	v := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == name && v.ConfigMap != nil })
	if !ok || v < 0 {
		return "", "", false
	}
	source := volumes[v].ConfigMap
	for _, item := range source.Items {
		if item.Path == key {
			return source.Name, item.Key, true
		}
	}
	return source.Name, key, len(source.Items) == 0
}
