package scenario

import (
	"reflect"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// Check is one expectation. Exactly one verb is set.
type Check struct {
	HandlerRunsOn     *HandlerRunsOn     `yaml:"handlerRunsOn" doc:"When the steps begin, the handler is on every node of these groups and on no other. Judged in IMDS mode."`
	Cordoned          *Latency           `yaml:"cordoned" doc:"The node is cordoned."`
	Drained           *Latency           `yaml:"drained" doc:"The node is cordoned, and every pod but DaemonSet, mirror and handler pods is gone."`
	EvictedGracefully *EvictedGracefully `yaml:"evictedGracefully" doc:"Each affected pod left through the eviction API, got its whole grace period, and exited by itself before SIGKILL and before its instance died."`
	NotEvicted        *NotEvicted        `yaml:"notEvicted" doc:"No pod of the workload was removed, by any route, while its machine ran."`
	NoPodLost         *NoPodLost         `yaml:"noPodLost" doc:"No pod got SIGKILL, or was still running when its machine went down."`
	Untouched         *Nodes             `yaml:"untouched" doc:"The handler did not cordon, taint or label the node, nor remove a pod from it."`
	Available         *Available         `yaml:"available" doc:"The workload never had fewer ready pods than this."`
	RequestsLost      *RequestsLost      `yaml:"requestsLost" doc:"The workload's service lost no more requests than this, by drainlab's model of it."`
	NoWorkLost        *OfWorkload        `yaml:"noWorkLost" doc:"Every pod of a Job that began its work finished it."`
	Happens           *Happens           `yaml:"happens" doc:"An event is in the history: for each node, if nodes are named."`
	Never             *Absent            `yaml:"never" doc:"An event is not in the history."`
	Order             []Pattern          `yaml:"order" min:"2" doc:"Each of these events happens, and first happens only after the one before it first did. last: true compares an event's last time instead."`
	NoticesHandled    *NoticesHandled    `yaml:"noticesHandled" doc:"The handler does what its settings require about every notice, unless a budget, a fault or the like holds it up."`

	ID   string `yaml:"id" doc:"A name for knownDefects to refer to."`
	Mode Mode   `yaml:"mode" enum:"imds,queue,none" doc:"The only mode in which the check applies."`

	Line int `yaml:"-"`
}

// Anyone is the `by` that accepts every actor.
const Anyone history.Actor = "anyone"

// HandlerRunsOn says where the DaemonSet belongs.
type HandlerRunsOn struct {
	Groups []string `yaml:"groups" required:"true" doc:"Groups and Karpenter pools."`
}

// Latency asks that nodes reach a state in time. Of a group, it judges the nodes that got a notice.
type Latency struct {
	Nodes      `yaml:",inline"`
	Within     time.Duration `yaml:"within" min:"1ms" doc:"Counted from when the node's notice was published."`
	Percentile int           `yaml:"percentile" default:"100" min:"1" max:"100" doc:"The share of the nodes that must be within that time. The rest must still get there."`
	Since      *Pattern      `yaml:"since" doc:"Counts from the first such event instead."`
	By         history.Actor `yaml:"by" enum:"handler,karpenter,eks,operator,anyone" doc:"Who must do it: the handler, if one is installed, else anyone."`
}

// EvictedGracefully judges the pods that an interruption or a drain affects.
type EvictedGracefully struct {
	Workload string `yaml:"workload" required:"true" doc:"The workload."`
	Nodes    `yaml:",inline"`
	By       history.Actor `yaml:"by" enum:"handler,karpenter,eks,operator,anyone" doc:"Who must evict: the handler, if one is installed, else anyone."`
}

// NotEvicted names a workload that must stay put.
type NotEvicted struct {
	Workload string `yaml:"workload" required:"true" doc:"The workload, or handler."`
}

// NoPodLost names the pods that must not be lost.
type NoPodLost struct {
	Workload string `yaml:"workload" doc:"Only this workload. Without it, every pod but those of DaemonSets and the handler."`
}

// Available is a floor on a workload's ready pods, from the first step on.
type Available struct {
	Workload   string        `yaml:"workload" required:"true" doc:"The workload."`
	AtLeast    int           `yaml:"atLeast" required:"true" min:"1" doc:"Ready pods that are not leaving."`
	DownAtMost time.Duration `yaml:"downAtMost" min:"1ms" hint:"leave it out to allow no outage" doc:"Allows outages, in which there are fewer, of this long in all."`
}

// RequestsLost bounds the requests that fail, from the first step on.
type RequestsLost struct {
	Workload string `yaml:"workload" required:"true" doc:"A workload that has a service."`
	AtMost   int    `yaml:"atMost" doc:"How many may be lost."`
	AtLeast  int    `yaml:"atLeast" min:"1" doc:"Asks for a loss instead, to reproduce a report."`
}

// OfWorkload names a workload.
type OfWorkload struct {
	Workload string `yaml:"workload" required:"true" doc:"The workload."`
}

// Pattern matches events. The conditions combine.
type Pattern struct {
	Event        history.Kind `yaml:"event" required:"true" doc:"The kind of event."`
	Nodes        `yaml:",inline"`
	Workload     string            `yaml:"workload" doc:"The pod's workload, or handler."`
	Name         string            `yaml:"name" doc:"The event's name, whole."`
	Value        string            `yaml:"value" doc:"The event's value, whole."`
	ValueAtLeast *float64          `yaml:"valueAtLeast" doc:"The least value of a metric."`
	Contains     string            `yaml:"contains" doc:"Part of the event's text."`
	Status       int               `yaml:"status" min:"1" max:"599" hint:"a pattern cannot ask for 0, which means any status" doc:"An HTTP status or an exit code."`
	Attrs        map[string]string `yaml:"attrs" doc:"Attributes that it must have. A value of * accepts any but the empty one."`
	By           history.Actor     `yaml:"by" enum:"handler,karpenter,eks,cloud,kubernetes,operator,anyone" doc:"Who did it. For the handler's usual acts the default is the handler, else anyone."`
	Last         bool              `yaml:"last" doc:"In order and since, takes the last such event instead of the first."`
}

// Happens asks for an event. With no count it asks for at least one.
type Happens struct {
	Pattern `yaml:",inline"`
	Times   int           `yaml:"times" min:"1" hint:"to forbid an event, use never" doc:"Exactly this many."`
	AtLeast int           `yaml:"atLeast" min:"1" doc:"At least this many."`
	AtMost  int           `yaml:"atMost" min:"1" hint:"to forbid an event, use never" doc:"At most this many, and at least one."`
	Within  time.Duration `yaml:"within" min:"1ms" doc:"Counted from the node's first notice, or from the run's first if no node is named."`
	Since   *Pattern      `yaml:"since" doc:"Only events after the first such event count, and within counts from it."`
}

// Absent forbids an event, for the whole run or between two others.
type Absent struct {
	Pattern `yaml:",inline"`
	Since   *Pattern `yaml:"since" doc:"Only after the first such event, which must happen."`
	Until   *Pattern `yaml:"until" doc:"Only before the first such event, which must happen."`
}

// NoticesHandled has no settings.
type NoticesHandled struct{}

// Verb is the key of the check's one verb.
func (c Check) Verb() string { return verb(c).Tag.Get("yaml") }

// verb finds the one pointer or list that is set in a Step or a Check.
func verb[T Step | Check](holder T) reflect.StructField {
	value := reflect.ValueOf(holder)
	for i := range value.NumField() {
		field := value.Field(i)
		if (field.Kind() == reflect.Pointer || field.Kind() == reflect.Slice) && !field.IsNil() {
			return value.Type().Field(i)
		}
	}
	return reflect.StructField{}
}

// Checks lists the scenario's awaits and then its expectations.
func (s *Scenario) Checks() []Check {
	var checks []Check
	for _, step := range s.Steps {
		if step.Await != nil {
			checks = append(checks, *step.Await)
		}
	}
	return append(checks, s.Expect...)
}

// Patterns lists every event pattern in the check.
func (c Check) Patterns() (patterns []Pattern) {
	Walk(&c, func(p *Pattern) { patterns = append(patterns, *p) })
	return patterns
}
