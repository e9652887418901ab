package nth

import (
	"cmp"
	"reflect"
	"strconv"

	"golang.org/x/mod/semver"

	"github.com/drainlab/drainlab/harness/history"
)

// The variables that other packages set or read.
const (
	NodeNameEnv     = "NODE_NAME"
	PodNameEnv      = "POD_NAME"
	NamespaceEnv    = "NAMESPACE"
	QueueModeEnv    = "ENABLE_SQS_TERMINATION_DRAINING"
	ProbesEnv       = "ENABLE_PROBES_SERVER"
	MetricsEnv      = "ENABLE_PROMETHEUS_SERVER"
	MetricsPortEnv  = "PROMETHEUS_SERVER_PORT"
	TaintEffectEnv  = "TAINT_EFFECT"
	UseCacheEnv     = "USE_APISERVER_CACHE"
	HeadersEnv      = "WEBHOOK_HEADERS"
	TemplateEnv     = "WEBHOOK_TEMPLATE"
	TemplateFileEnv = "WEBHOOK_TEMPLATE_FILE"
	WebhookURLEnv   = "WEBHOOK_URL"
	WebhookProxyEnv = "WEBHOOK_PROXY"
	MetadataURLEnv  = "INSTANCE_METADATA_URL"
	UptimeEnv       = "UPTIME_FROM_FILE"
	QueueURLEnv     = "QUEUE_URL"
	EndpointEnv     = "AWS_ENDPOINT"
	RegionEnv       = "AWS_REGION"
	KeyIDEnv        = "AWS_ACCESS_KEY_ID"
	SecretKeyEnv    = "AWS_SECRET_ACCESS_KEY"
	KubeHostEnv     = "KUBERNETES_SERVICE_HOST"
	KubePortEnv     = "KUBERNETES_SERVICE_PORT"
)

// DefaultMetricsPort applies if MetricsPortEnv is unset.
const DefaultMetricsPort = "9092"

// Variable is one that the handler reads.
type Variable struct {
	// Private text reaches the handler, but no report. A Replaced variable names an address, a file or a key, so
	// the install's value never reaches the handler.
	Private, Replaced bool

	kind                      reflect.Kind
	since, fallback, formerly string
}

// Variables is the allowlist, by name.
var Variables = func() map[string]Variable {
	all := map[string]Variable{HeadersEnv: {Private: true}, TemplateEnv: {Private: true}}
	for _, name := range []string{
		TemplateFileEnv, WebhookURLEnv, WebhookProxyEnv, MetadataURLEnv, UptimeEnv, QueueURLEnv, EndpointEnv, RegionEnv,
		KeyIDEnv, SecretKeyEnv, KubeHostEnv, KubePortEnv,
	} {
		all[name] = Variable{Replaced: true}
	}
	for field := range reflect.TypeFor[Settings]().Fields() {
		tag, kind := field.Tag.Get, field.Type.Kind()
		all[tag("formerly")] = Variable{kind: kind}
		all[tag("env")] = Variable{kind: kind, since: tag("since"), fallback: tag("default"), formerly: tag("formerly")}
	}
	for _, notice := range Notices {
		all[notice.Env] = Variable{kind: reflect.Bool, since: notice.Since, fallback: notice.Default}
	}
	delete(all, "")
	return all
}()

// Superseded lists the Helm values that the handler ignores once their successor is set, as the chart always sets it.
var Superseded = []struct{ Key, Successor, Default string }{
	{"checkASGTagBeforeDraining", "checkTagBeforeDraining", "true"},
	{"managedAsgTag", "managedTag", ManagedTag},
	{"gracePeriod", "podTerminationGracePeriod", "-1"},
}

// ReadBy reports that a release reads the variable.
func (v Variable) ReadBy(version string) bool {
	return v.since == "" || semver.Compare(version, v.since) >= 0
}

// IsBool reports that its flag needs no value.
func (v Variable) IsBool() bool { return v.kind == reflect.Bool }

// Normal writes a value as the handler understands it. One that it cannot parse, and dies of, stays as it is.
func (v Variable) Normal(value string) string {
	if on, err := strconv.ParseBool(value); err == nil && v.IsBool() {
		return strconv.FormatBool(on)
	}
	if n, err := strconv.Atoi(value); err == nil && (v.kind == reflect.Int || v.kind == reflect.Int64) {
		return strconv.Itoa(n)
	}
	return value
}

// Resolve gives what a release acts on, by variable name: the values given, and its defaults. Old names appear
// under their new ones. It holds no address, key, header or template; WebhookURLEnv is "set" if there is one.
func Resolve(version string, given map[string]string, webhook bool) map[string]string {
	resolved := map[string]string{}
	for name, v := range Variables {
		value := cmp.Or(given[v.formerly], defaultIn(version, name))
		if v.ReadBy(version) {
			value = cmp.Or(given[name], value)
		}
		if value != "" && !v.Private && !v.Replaced {
			resolved[name] = v.Normal(value)
		}
	}
	for _, v := range Variables {
		delete(resolved, v.formerly)
	}
	if webhook {
		resolved[WebhookURLEnv] = "set"
	}
	return resolved
}

// defaultIn is the value that a release acts on when the variable is unset, or unknown to it.
func defaultIn(version, name string) string {
	switch {
	case name == Notices[history.ScheduledMaintenance].Env && semver.Compare(version, "v1.18.2") < 0:
		return "false"
	case name == Notices[history.Termination].Env && version == "v1.23.0":
		return "true"
	}
	return Variables[name].fallback
}
