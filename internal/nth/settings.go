// Package nth holds all that is true of the AWS Node Termination Handler alone: its settings, what it does about
// each kind of notice, its timers and its known defects.
package nth

import (
	"cmp"
	"reflect"
	"strconv"
	"time"
)

// The release that is tested unless another is named, and its chart.
const (
	DefaultVersion = "v1.25.6"
	DefaultChart   = "0.27.6"
)

// Where the handler's code is, and what is in it.
const (
	Module    = "github.com/aws/aws-node-termination-handler"
	ChartPath = "config/helm/aws-node-termination-handler"
	Program   = "node-termination-handler"
	// ModeValue is the Helm value that chooses queue mode.
	ModeValue = "enableSqsTerminationDraining"
	// ManagedTag is the tag by which it knows its instances, unless it is given another.
	ManagedTag = "aws-node-termination-handler/managed"
)

// Settings is what the handler acts on. With the switches in Notices and the lists in variables.go, its tags are
// the allowlist: no other variable of an install reaches the handler. Before adding one, read what the handler does with it:
// https://github.com/aws/aws-node-termination-handler/blob/v1.25.6/pkg/config/config.go
//
// `since` is the first release that reads a variable, and `formerly` an older one that counts when it is unset.
// A history records a `default`, but a `tuning` default, which decides only how fast the handler works, is left out.
type Settings struct {
	NodeName  string `env:"NODE_NAME"`
	PodName   string `env:"POD_NAME" since:"v1.16.0"`
	Namespace string `env:"NAMESPACE" since:"v1.18.3"`

	QueueMode            bool   `env:"ENABLE_SQS_TERMINATION_DRAINING" default:"false"`
	MonitorRebalance     bool   `env:"ENABLE_REBALANCE_MONITORING" default:"false"`
	CheckTag             bool   `env:"CHECK_TAG_BEFORE_DRAINING" default:"true" since:"v1.17.0" formerly:"CHECK_ASG_TAG_BEFORE_DRAINING"`
	ManagedTag           string `env:"MANAGED_TAG" default:"aws-node-termination-handler/managed" since:"v1.17.0" formerly:"MANAGED_ASG_TAG"`
	AssumeTagPropagation bool   `env:"ASSUME_ASG_TAG_PROPAGATION" since:"v1.14.0"`

	DryRun           bool          `env:"DRY_RUN" default:"false"`
	CordonOnly       bool          `env:"CORDON_ONLY" default:"false"`
	DeleteLocalData  bool          `env:"DELETE_LOCAL_DATA" default:"true"`
	IgnoreDaemonSets bool          `env:"IGNORE_DAEMON_SETS" default:"true"`
	DrainTimeout     time.Duration `env:"NODE_TERMINATION_GRACE_PERIOD" default:"120"`
	// PodGrace is negative if each pod keeps its own grace period.
	PodGrace                 time.Duration `env:"POD_TERMINATION_GRACE_PERIOD" default:"-1" formerly:"GRACE_PERIOD"`
	TaintNode                bool          `env:"TAINT_NODE" default:"false"`
	TaintEffect              string        `env:"TAINT_EFFECT" since:"v1.14.1"`
	OutOfServiceTaint        bool          `env:"ENABLE_OUT_OF_SERVICE_TAINT" default:"false" since:"v1.25.0"`
	ExcludeFromLoadBalancers bool          `env:"EXCLUDE_FROM_LOAD_BALANCERS" since:"v1.16.0"`
	UseProviderID            bool          `env:"USE_PROVIDER_ID" since:"v1.16.2"`
	UseCache                 bool          `env:"USE_APISERVER_CACHE" since:"v1.22.1"`
	Workers                  int           `env:"WORKERS" tuning:"10"`
	MetadataTries            int           `env:"METADATA_TRIES"`
	// These two came after v1.25.6, in commits whose chart still names that release.
	QPS   int `env:"KUBE_API_QPS" tuning:"5" since:"v1.25.6"`
	Burst int `env:"KUBE_API_BURST" tuning:"10" since:"v1.25.6"`

	HookDelay         time.Duration `env:"COMPLETE_LIFECYCLE_ACTION_DELAY_SECONDS" since:"v1.17.2"`
	DeleteIfNoNode    bool          `env:"DELETE_SQS_MSG_IF_NODE_NOT_FOUND" since:"v1.20.0"`
	HeartbeatInterval time.Duration `env:"HEARTBEAT_INTERVAL" since:"v1.24.0"`
	HeartbeatUntil    time.Duration `env:"HEARTBEAT_UNTIL" since:"v1.24.0"`
	Visibility        time.Duration `env:"SQS_MSG_VISIBILITY_TIMEOUT_SEC" since:"v1.25.4"`

	LogLevel         string `env:"LOG_LEVEL"`
	JSONLogging      bool   `env:"JSON_LOGGING"`
	LogFormat        int    `env:"LOG_FORMAT_VERSION" since:"v1.18.0"`
	EmitEvents       bool   `env:"EMIT_KUBERNETES_EVENTS" since:"v1.13.1"`
	EventAnnotations string `env:"KUBERNETES_EVENTS_EXTRA_ANNOTATIONS" since:"v1.13.1"`
	Metrics          bool   `env:"ENABLE_PROMETHEUS_SERVER" default:"false"`
	MetricsPort      int    `env:"PROMETHEUS_SERVER_PORT"`
	Probes           bool   `env:"ENABLE_PROBES_SERVER" default:"false"`
	ProbesPort       int    `env:"PROBES_SERVER_PORT"`
	ProbesPath       string `env:"PROBES_SERVER_ENDPOINT"`

	// Webhook says that it has an address to post to.
	Webhook bool
	// Drains holds the kinds of notice whose switch is on. The switches count in IMDS mode.
	Drains map[string]bool
}

// ParseSettings reads what Resolve returned, and puts each value as the handler understands it.
func ParseSettings(resolved map[string]string) Settings {
	s := Settings{Webhook: resolved[WebhookURLEnv] != "", Drains: map[string]bool{}}
	for field, value := range reflect.ValueOf(&s).Elem().Fields() {
		text := cmp.Or(resolved[field.Tag.Get("env")], field.Tag.Get("default"), field.Tag.Get("tuning"))
		number, _ := strconv.ParseInt(text, 10, 32) // The handler does not start with a malformed one.
		switch {
		case text == "":
		case value.Kind() == reflect.Bool:
			value.SetBool(text == "true")
		case value.Kind() == reflect.String:
			value.SetString(text)
		case value.Kind() == reflect.Int:
			value.SetInt(number)
		default:
			value.SetInt(number * int64(time.Second))
		}
	}
	for kind, notice := range Notices {
		s.Drains[kind] = cmp.Or(resolved[notice.Env], notice.Default) == "true"
	}
	if s.Visibility <= 0 || s.Visibility >= longestVisibility {
		s.Visibility = defaultVisibility
	}
	if s.TaintEffect != "NoExecute" && s.TaintEffect != "PreferNoSchedule" {
		s.TaintEffect = "NoSchedule"
	}
	s.HookDelay = max(s.HookDelay, 0)
	return s
}

// TaintsEvict reports that the handler's usual taints remove pods.
func (s Settings) TaintsEvict() bool { return s.TaintNode && s.TaintEffect == "NoExecute" }
