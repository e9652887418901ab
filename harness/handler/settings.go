package handler

import (
	"cmp"
	"strconv"

	"golang.org/x/mod/semver"
)

// The variables that code here names.
const (
	nodeNameEnv     = "NODE_NAME"
	podNameEnv      = "POD_NAME"
	namespaceEnv    = "NAMESPACE"
	queueModeEnv    = "ENABLE_SQS_TERMINATION_DRAINING"
	probesEnv       = "ENABLE_PROBES_SERVER"
	metricsEnv      = "ENABLE_PROMETHEUS_SERVER"
	metricsPortEnv  = "PROMETHEUS_SERVER_PORT"
	metadataURLEnv  = "INSTANCE_METADATA_URL"
	uptimeEnv       = "UPTIME_FROM_FILE"
	webhookURLEnv   = "WEBHOOK_URL"
	webhookProxyEnv = "WEBHOOK_PROXY"
	templateEnv     = "WEBHOOK_TEMPLATE"
	templateFileEnv = "WEBHOOK_TEMPLATE_FILE"
)

const managedTag = "aws-node-termination-handler/managed"

type settingKind int

// The zero kind is plain text.
const (
	boolean settingKind = iota + 1
	integer
	// private text reaches the handler, but no report.
	private
	// replaced settings name an address, a file or a key, so the install's value never reaches the handler.
	replaced
)

// setting is one variable that the handler reads.
type setting struct {
	kind settingKind
	// since is the first release that reads it, if that is after oldestRelease.
	since string
	// fallback is the program's own default, for the settings that decide what it owes.
	fallback string
	// formerly is an older variable that counts when this one is unset.
	formerly string
}

// settings is the allowlist: no other variable of an install reaches the handler. Before adding one, read
// what the handler does with it. An address, a path or a credential is `replaced`.
var settings = map[string]setting{
	nodeNameEnv:  {},
	podNameEnv:   {since: "v1.16.0"},
	namespaceEnv: {since: "v1.18.3"},

	queueModeEnv:                        {kind: boolean, fallback: "false"},
	"ENABLE_SPOT_INTERRUPTION_DRAINING": {kind: boolean, fallback: "true"},
	"ENABLE_SCHEDULED_EVENT_DRAINING":   {kind: boolean, fallback: "true"},
	"ENABLE_REBALANCE_MONITORING":       {kind: boolean, fallback: "false"},
	"ENABLE_REBALANCE_DRAINING":         {kind: boolean, fallback: "false"},
	"ENABLE_ASG_LIFECYCLE_DRAINING":     {kind: boolean, fallback: "false", since: "v1.23.0"},
	"CHECK_TAG_BEFORE_DRAINING":         {kind: boolean, fallback: "true", since: "v1.17.0", formerly: "CHECK_ASG_TAG_BEFORE_DRAINING"},
	"CHECK_ASG_TAG_BEFORE_DRAINING":     {kind: boolean},
	"MANAGED_TAG":                       {fallback: managedTag, since: "v1.17.0", formerly: "MANAGED_ASG_TAG"},
	"MANAGED_ASG_TAG":                   {},
	"ASSUME_ASG_TAG_PROPAGATION":        {kind: boolean, since: "v1.14.0"},

	"DRY_RUN":                       {kind: boolean, fallback: "false"},
	"CORDON_ONLY":                   {kind: boolean, fallback: "false"},
	"DELETE_LOCAL_DATA":             {kind: boolean, fallback: "true"},
	"IGNORE_DAEMON_SETS":            {kind: boolean, fallback: "true"},
	"NODE_TERMINATION_GRACE_PERIOD": {kind: integer, fallback: "120"},
	"POD_TERMINATION_GRACE_PERIOD":  {kind: integer, fallback: "-1", formerly: "GRACE_PERIOD"},
	"GRACE_PERIOD":                  {kind: integer},
	"TAINT_NODE":                    {kind: boolean, fallback: "false"},
	"TAINT_EFFECT":                  {since: "v1.14.1"},
	"ENABLE_OUT_OF_SERVICE_TAINT":   {kind: boolean, fallback: "false", since: "v1.25.0"},
	"EXCLUDE_FROM_LOAD_BALANCERS":   {kind: boolean, since: "v1.16.0"},
	"USE_PROVIDER_ID":               {kind: boolean, since: "v1.16.2"},
	"USE_APISERVER_CACHE":           {kind: boolean, since: "v1.22.1"},
	"WORKERS":                       {kind: integer},
	"METADATA_TRIES":                {kind: integer},
	// These two came after v1.25.6, in commits whose chart still names that release.
	"KUBE_API_QPS":   {kind: integer, since: "v1.25.6"},
	"KUBE_API_BURST": {kind: integer, since: "v1.25.6"},

	"COMPLETE_LIFECYCLE_ACTION_DELAY_SECONDS": {kind: integer, since: "v1.17.2"},
	"DELETE_SQS_MSG_IF_NODE_NOT_FOUND":        {kind: boolean, since: "v1.20.0"},
	"HEARTBEAT_INTERVAL":                      {kind: integer, since: "v1.24.0"},
	"HEARTBEAT_UNTIL":                         {kind: integer, since: "v1.24.0"},
	"SQS_MSG_VISIBILITY_TIMEOUT_SEC":          {kind: integer, since: "v1.25.4"},

	"LOG_LEVEL":                           {},
	"JSON_LOGGING":                        {kind: boolean},
	"LOG_FORMAT_VERSION":                  {kind: integer, since: "v1.18.0"},
	"EMIT_KUBERNETES_EVENTS":              {kind: boolean, since: "v1.13.1"},
	"KUBERNETES_EVENTS_EXTRA_ANNOTATIONS": {since: "v1.13.1"},
	metricsEnv:                            {kind: boolean, fallback: "false"},
	metricsPortEnv:                        {kind: integer},
	probesEnv:                             {kind: boolean, fallback: "false"},
	"PROBES_SERVER_PORT":                  {kind: integer},
	"PROBES_SERVER_ENDPOINT":              {},

	"WEBHOOK_HEADERS": {kind: private},
	templateEnv:       {kind: private},

	templateFileEnv:           {kind: replaced},
	webhookURLEnv:             {kind: replaced},
	webhookProxyEnv:           {kind: replaced},
	metadataURLEnv:            {kind: replaced},
	uptimeEnv:                 {kind: replaced},
	"QUEUE_URL":               {kind: replaced},
	"AWS_ENDPOINT":            {kind: replaced},
	"AWS_REGION":              {kind: replaced},
	"AWS_ACCESS_KEY_ID":       {kind: replaced},
	"AWS_SECRET_ACCESS_KEY":   {kind: replaced},
	"KUBERNETES_SERVICE_HOST": {kind: replaced},
	"KUBERNETES_SERVICE_PORT": {kind: replaced},
}

func (s setting) readBy(version string) bool {
	return s.since == "" || semver.Compare(version, s.since) >= 0
}

// fallbackIn is the value that a release acts on when the variable is unset, or unknown to it.
func fallbackIn(version, name string) string {
	switch {
	case name == "ENABLE_SCHEDULED_EVENT_DRAINING" && semver.Compare(version, "v1.18.2") < 0:
		return "false"
	case name == "ENABLE_ASG_LIFECYCLE_DRAINING" && version == "v1.23.0":
		return "true"
	}
	return settings[name].fallback
}

// normal spells a value as the handler understands it. One that it cannot parse, and dies of, stays as it is.
func (s setting) normal(value string) string {
	if on, err := strconv.ParseBool(value); err == nil && s.kind == boolean {
		return strconv.FormatBool(on)
	}
	if n, err := strconv.Atoi(value); err == nil && s.kind == integer {
		return strconv.Itoa(n)
	}
	return value
}

// Settings is what the handler acts on, by variable name: the install's values, and this release's defaults
// for the settings that decide what it owes. Old names appear under their new ones. It holds no address,
// key, header or template; WEBHOOK_URL is "set" if there is one.
func (i *Install) Settings() map[string]string {
	resolved := map[string]string{}
	for name, s := range settings {
		if s.kind == private || s.kind == replaced {
			continue
		}
		var given string
		if s.readBy(i.version) {
			given = i.env.values[name]
		}
		if value := cmp.Or(given, i.env.values[s.formerly], fallbackIn(i.version, name)); value != "" {
			resolved[name] = s.normal(value)
		}
	}
	for _, s := range settings {
		delete(resolved, s.formerly)
	}
	if i.env.webhook.url {
		resolved[webhookURLEnv] = "set"
	}
	return resolved
}
