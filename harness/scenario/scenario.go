// Package scenario defines scenario files, and reads and checks them.
//
// Struct tags are the one source for the parser, the JSON Schema and the reference page: `yaml` is the
// key, `doc` its meaning, `default` its value when absent, `enum` its choices or `@notices`, and `required` says that
// it must be present. `min` and `max` bound a number or a duration, `min` also a list's length, and `hint`
// is advice for a value that is too small. Text may be empty only with `blank:"ok"`.
package scenario

import "time"

// FormatVersion is the `version` of the scenario files that this release reads.
const FormatVersion = 1

// Scenario is one file: a world, what happens to it, and what must follow.
type Scenario struct {
	Version      int           `yaml:"version" required:"true" min:"1" max:"1" doc:"The file format: 1."`
	Name         string        `yaml:"name" required:"true" doc:"Lower-case letters, digits and dashes. Unique among the scenarios run together."`
	Description  string        `yaml:"description" blank:"ok" doc:"The behaviour, in a sentence."`
	Labels       []string      `yaml:"labels" doc:"Topics to select by, with --label."`
	Report       string        `yaml:"report" doc:"The address of the bug report that this reproduces."`
	Handler      Handler       `yaml:"handler" doc:"How the handler is installed."`
	Queue        Queue         `yaml:"queue" doc:"The handler's SQS queue, in queue mode."`
	NodeGroups   []NodeGroup   `yaml:"nodeGroups" doc:"The nodes at the start, and what replaces them."`
	Karpenter    *Karpenter    `yaml:"karpenter" doc:"Runs the real Karpenter core."`
	Churn        *Churn        `yaml:"churn" doc:"Seeded background changes while the steps run."`
	Manifests    *Manifests    `yaml:"manifests" doc:"Your own applications, as Kubernetes objects. Each becomes a workload."`
	Workloads    []Workload    `yaml:"workloads" doc:"The pods at the start. An entry with the name of a manifest adds to it, and wins over it."`
	Steps        []Step        `yaml:"steps" doc:"What happens, in order."`
	Expect       []Check       `yaml:"expect" doc:"What must be true of the whole run."`
	Timeout      time.Duration `yaml:"timeout" default:"125s" min:"1ms" doc:"The longest wait for what has no end of its own, counted from an await's start or from the last step."`
	Waive        []string      `yaml:"waive" enum:"noStrayActs,noCrash,keepsPolling,noDaemonSetEviction,noBudgetBypass,noEarlyHook,noEarlyDelete" doc:"Standing rules that are not judged."`
	KnownDefects []KnownDefect `yaml:"knownDefects" doc:"Checks that released handlers are known to fail."`

	// Source is where the scenario came from.
	Source Source `yaml:"-"`
}

// Mode is how the handler hears of interruptions.
type Mode string

// The modes. None installs no handler, to show what Karpenter or EKS does alone.
const (
	IMDS      Mode = "imds"
	QueueMode Mode = "queue"
	None      Mode = "none"
)

// Object is a YAML mapping whose shape belongs to another program: Helm values, or a Kubernetes object.
type Object = map[string]any

// Handler says how the handler is installed.
type Handler struct {
	Mode       []Mode                       `yaml:"mode" default:"[imds, queue]" enum:"imds,queue,none" doc:"One mode or a list; each is a run. none installs no handler."`
	Values     Object                       `yaml:"values" doc:"Any Helm values, extraEnv included. Endpoints, credentials and webhook addresses are always drainlab's."`
	Install    []string                     `yaml:"install" doc:"Files that hold your own install, as drainlab check reads them, relative to the scenario. values are merged over them."`
	Manifests  []Object                     `yaml:"manifests" doc:"Rendered Kubernetes objects to install in place of the chart."`
	Namespace  string                       `yaml:"namespace" default:"kube-system" doc:"Where the handler is installed."`
	StartOn    []string                     `yaml:"startOn" doc:"In queue mode, the nodes for the first pods, in turn. Without this, a selector or an affinity, the handler gets a node of its own, named handler-0."`
	ConfigMaps map[string]map[string]string `yaml:"configMaps" doc:"ConfigMaps that the values name, such as a webhook template: name, then key, then text."`
}

// Queue describes the handler's SQS queue and what feeds it.
type Queue struct {
	Delay       time.Duration `yaml:"delay" doc:"How long each message stays hidden after it is sent."`
	Retention   time.Duration `yaml:"retention" default:"300s" min:"1s" doc:"When a message that nobody deleted expires."`
	MaxReceives int           `yaml:"maxReceives" doc:"Deliveries before a message is dead-lettered. 0 means no limit."`
	Duplicates  int           `yaml:"duplicates" doc:"Extra copies of every message."`
	Omit        []string      `yaml:"omit" enum:"@notices" doc:"Kinds of notice that no rule sends to the queue."`
}

// KnownDefect accepts the failures that one defect causes, on the releases that have it.
type KnownDefect struct {
	ID       string `yaml:"id" doc:"One of the handler's listed defects, which supplies why and fixedIn. With no check, it accepts the failures that drainlab recognises as that defect; any accepts those of every listed defect."`
	Check    string `yaml:"check" doc:"A standing rule, a check's id, or the verb of the only check that uses it. Required without id."`
	Why      string `yaml:"why" doc:"The defect, in a sentence. Required without id."`
	Observed string `yaml:"observed" doc:"Text that the failure's message must contain, so that a different failure still fails."`
	Mode     Mode   `yaml:"mode" enum:"imds,queue" doc:"The only mode that has the defect."`
	FixedIn  string `yaml:"fixedIn" doc:"The first release without it, such as v1.26.0."`
}

// AppliesIn reports that the defect is not limited to another mode.
func (d KnownDefect) AppliesIn(mode Mode) bool { return d.Mode == "" || d.Mode == mode }

// AnyDefect is the ID that stands for every listed defect.
const AnyDefect = "any"
