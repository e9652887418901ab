package history

// Kind says what an event is. Kinds describes each one.
type Kind string

// Events about the run itself.
const (
	Began        Kind = "began"
	Settings     Kind = "settings"
	Ready        Kind = "ready"
	StepBegan    Kind = "stepBegan"
	StepEnded    Kind = "stepEnded"
	StepsDone    Kind = "stepsDone"
	Picked       Kind = "picked"
	Fault        Kind = "fault"
	Stall        Kind = "stall"
	LogCut       Kind = "logCut"
	HarnessError Kind = "harnessError"
	Pending      Kind = "pending"
	Ended        Kind = "ended"
)

// Events in the cloud.
const (
	InstanceLaunched    Kind = "instanceLaunched"
	InstanceState       Kind = "instanceState"
	LaunchFailed        Kind = "launchFailed"
	ShutdownBegan       Kind = "shutdownBegan"
	PoweredOff          Kind = "poweredOff"
	Notice              Kind = "notice"
	NoticeFetched       Kind = "noticeFetched"
	NoticeWithdrawn     Kind = "noticeWithdrawn"
	MessageSent         Kind = "messageSent"
	MessageReceived     Kind = "messageReceived"
	MessageDeleted      Kind = "messageDeleted"
	MessageDeadLettered Kind = "messageDeadLettered"
	MessageExpired      Kind = "messageExpired"
	HookCompleted       Kind = "hookCompleted"
	HookTimedOut        Kind = "hookTimedOut"
	Heartbeat           Kind = "heartbeat"
	GroupUpdate         Kind = "groupUpdate"
	Disruption          Kind = "disruption"
)

// Events in the cluster.
const (
	NodeJoined      Kind = "nodeJoined"
	NodeReady       Kind = "nodeReady"
	NodeNotReady    Kind = "nodeNotReady"
	NodeDeleted     Kind = "nodeDeleted"
	Cordoned        Kind = "cordoned"
	Uncordoned      Kind = "uncordoned"
	Tainted         Kind = "tainted"
	Untainted       Kind = "untainted"
	Labelled        Kind = "labelled"
	Unlabelled      Kind = "unlabelled"
	PodPlaced       Kind = "podPlaced"
	PodStarted      Kind = "podStarted"
	PodReady        Kind = "podReady"
	PodNotReady     Kind = "podNotReady"
	Evicted         Kind = "evicted"
	EvictionRefused Kind = "evictionRefused"
	PodDeleted      Kind = "podDeleted"
	Sigterm         Kind = "sigterm"
	Exited          Kind = "exited"
	Killed          Kind = "killed"
	PodGone         Kind = "podGone"
	Finished        Kind = "finished"
	EndpointAdded   Kind = "endpointAdded"
	EndpointRemoved Kind = "endpointRemoved"
	VolumeAttached  Kind = "volumeAttached"
	VolumeDetached  Kind = "volumeDetached"
	KubernetesEvent Kind = "kubernetesEvent"
)

// Events of the handler's processes.
const (
	HandlerStarted Kind = "handlerStarted"
	HandlerKilled  Kind = "handlerKilled"
	HandlerExited  Kind = "handlerExited"
	Poll           Kind = "poll"
	Call           Kind = "call"
	Webhook        Kind = "webhook"
	Log            Kind = "log"
	Metric         Kind = "metric"
)

// KindInfo documents a kind. Scenario validation, the schema and the manual all come from it.
type KindInfo struct {
	Kind Kind
	// Fields lists, by their names in a scenario's event pattern, the fields that the kind can fill.
	Fields string
	Doc    string
	// Mode is "imds" or "queue" if only that handler mode can produce the kind.
	Mode string
	// Act is set where the handler is the usual actor. A pattern with no `by` then means the handler.
	Act bool
	// By lists the actors that it can have.
	By []Actor
}

var (
	byHandler, byCloud = []Actor{Handler}, []Actor{Cloud}
	byConsumer         = []Actor{Handler, Karpenter}
	byAny              = []Actor{Handler, Karpenter, EKS, Cloud, Kubernetes, Operator}
)

// Kinds lists every kind of event.
var Kinds = []KindInfo{
	{Kind: Began, Fields: "attrs", Doc: "The run began. Attrs: `mode`, `cluster`, `clock`, `handlerVersion`, `kubernetesVersion`, `seed`, and `world`, a digest of all but the expectations."},
	{Kind: Settings, Fields: "attrs", Doc: "The handler's environment as installed, less endpoints and secrets, in attrs."},
	{Kind: Ready, Doc: "The handler is polling and the workloads are ready. Steps begin."},
	{Kind: StepBegan, Fields: "name value", Doc: "A step began. Name: its verb. Value: its number, from 1."},
	{Kind: StepEnded, Fields: "name value", Doc: "That step ended."},
	{Kind: StepsDone, Fields: "value", Doc: "The last step ended. Value: how many changes churn had made, if there is any."},
	{Kind: Picked, Fields: "node name", Doc: "A step chose a node. Name: the step's `as`."},
	{Kind: Fault, Fields: "node name value", Doc: "A fault hit a call. Name: the call. Value: the effect."},
	{Kind: Stall, Fields: "name", Doc: "The harness or its control plane (name) was held up for the span before this."},
	{Kind: LogCut, Doc: "The handler logged more than a run keeps. Later lines are missing."},
	{Kind: HarnessError, Fields: "contains", Doc: "The harness failed, so the run has no verdict. Text: the cause."},
	{Kind: Pending, Fields: "node workload name value contains", Doc: "Something (text) was still under way at the end. Name: the most that it could lead to. Value: `endless`, if the run gave up on it."},
	{Kind: Ended, Doc: "The run ended in good order. A history without this was cut short."},

	{Kind: InstanceLaunched, By: []Actor{Cloud, EKS}, Fields: "node name value attrs", Doc: "An instance exists. Name: its group or pool. Value: its id. Attrs: `instanceType`, `zone`, `capacityType`, and `tag:KEY` for each tag."},
	{Kind: InstanceState, By: byCloud, Fields: "node name", Doc: "An instance changed state. Name: `pending`, `running`, `stopping`, `stopped`, `shutting-down` or `terminated`."},
	{Kind: LaunchFailed, By: byCloud, Fields: "name attrs", Doc: "EC2 had no capacity for a launch. Name: the group or pool. Attrs: the `instanceType`, `zone` and `capacityType` that it tried first."},
	{Kind: ShutdownBegan, By: byCloud, Fields: "node", Doc: "The machine began a graceful shutdown. AWS promises no time for that, so its pods count as lost from here."},
	{Kind: PoweredOff, By: byCloud, Fields: "node", Doc: "The machine stopped, for good or to reboot, and whatever ran on it died."},
	{Kind: Notice, By: byCloud, Fields: "node name value attrs", Doc: "The cloud published a notice. Name: its kind. Value: the action, code or state. Span: the time to its deadline, if it has one. Attrs: `hook`, if a lifecycle hook waits on it."},
	{Kind: NoticeFetched, By: byHandler, Fields: "node name", Mode: "imds", Doc: "IMDS served that notice for the first time."},
	{Kind: NoticeWithdrawn, By: byCloud, Fields: "node name value", Doc: "Maintenance was called off or is over. Value: `canceled`, `completed` or `vanished`."},
	{Kind: MessageSent, By: byCloud, Fields: "node name value contains", Mode: "queue", Doc: "A notice entered a queue. Name: the notice's kind. Value: the queue, `handler` or `karpenter`. Text: the body."},
	{Kind: MessageReceived, By: byConsumer, Fields: "node name value", Mode: "queue", Act: true, Doc: "A consumer was handed that message."},
	{Kind: MessageDeleted, By: byConsumer, Fields: "node name value", Mode: "queue", Act: true, Doc: "A consumer deleted that message."},
	{Kind: MessageDeadLettered, By: byCloud, Fields: "node name value", Mode: "queue", Doc: "That message was received too often and left the queue."},
	{Kind: MessageExpired, By: byCloud, Fields: "node name value", Mode: "queue", Doc: "That message outlived the queue's retention."},
	{Kind: HookCompleted, By: []Actor{Handler, EKS, Cloud}, Fields: "node name value", Mode: "queue", Act: true, Doc: "A lifecycle hook was completed. Name: `termination` or `launch`. Value: `CONTINUE` or `ABANDON`."},
	{Kind: HookTimedOut, By: byCloud, Fields: "node name value", Doc: "Nobody completed that hook in time. Value: its default result."},
	{Kind: Heartbeat, By: byHandler, Fields: "node name", Mode: "queue", Act: true, Doc: "Auto Scaling accepted a heartbeat for that hook."},
	{Kind: GroupUpdate, By: []Actor{EKS, Cloud}, Fields: "name value contains", Doc: "A group's update, refresh or deletion changed status. Name: the group. Value: `InProgress`, `Successful` or `Failed`. Text: the error."},
	{Kind: Disruption, By: []Actor{Karpenter}, Fields: "node name", Doc: "Karpenter chose to remove a node. Name: `Empty`, `Underutilized`, `Drifted`, `Expired` or `Interrupted`."},

	{Kind: NodeJoined, Fields: "node name attrs", Doc: "A Node object appeared. Name: its name in the cluster. Attrs: its labels."},
	{Kind: NodeReady, Fields: "node", Doc: "The node turned Ready."},
	{Kind: NodeNotReady, Fields: "node", Doc: "The node stopped being Ready."},
	{Kind: NodeDeleted, By: byAny, Fields: "node", Doc: "The Node object is gone."},
	{Kind: Cordoned, By: byAny, Fields: "node", Act: true, Doc: "The node became unschedulable."},
	{Kind: Uncordoned, By: byAny, Fields: "node", Act: true, Doc: "The node became schedulable again."},
	{Kind: Tainted, By: byAny, Fields: "node name value attrs", Act: true, Doc: "A taint was set. Name: its key. Attrs: `effect`."},
	{Kind: Untainted, By: byAny, Fields: "node name value attrs", Act: true, Doc: "That taint was removed."},
	{Kind: Labelled, By: byAny, Fields: "node name value", Act: true, Doc: "A label was set or changed. Name: its key."},
	{Kind: Unlabelled, By: byAny, Fields: "node name value", Act: true, Doc: "That label was removed."},
	{Kind: PodPlaced, Fields: "node workload name attrs", Doc: "A pod was bound to a node. Name: its owner's kind, `Pod` if it has none. Span: its grace period. Attrs, where it has them: `budgets`, `localData` and `priority`."},
	{Kind: PodStarted, Fields: "node workload", Doc: "A workload's process started."},
	{Kind: PodReady, Fields: "node workload", Doc: "The pod turned Ready."},
	{Kind: PodNotReady, Fields: "node workload", Doc: "The pod stopped being Ready."},
	{Kind: Evicted, By: byAny, Fields: "node workload", Act: true, Doc: "The eviction API began to remove a pod. Span: the grace period given."},
	{Kind: EvictionRefused, By: byAny, Fields: "node workload status", Act: true, Doc: "The API server refused an eviction. Status 429 means a budget."},
	{Kind: PodDeleted, By: byAny, Fields: "node workload name", Doc: "A pod began to leave by another route. Name: `delete`, `taint`, `nodeGone`, `nodeShutdown` or `preemption`. Span: the grace period given."},
	{Kind: Sigterm, Fields: "node workload", Doc: "A workload's process got SIGTERM."},
	{Kind: Exited, Fields: "node workload", Doc: "A workload's process exited by itself."},
	{Kind: Killed, By: []Actor{Kubernetes}, Fields: "node workload", Doc: "A workload's process got SIGKILL."},
	{Kind: PodGone, Fields: "node workload", Doc: "The Pod object is gone."},
	{Kind: Finished, Fields: "node workload", Doc: "A Job's pod got to the end of its `runTime`."},
	{Kind: EndpointAdded, Fields: "node workload", Doc: "The pod became a ready endpoint of its workload's service."},
	{Kind: EndpointRemoved, Fields: "node workload", Doc: "The pod stopped being one."},
	{Kind: VolumeAttached, Fields: "node workload name", Doc: "EBS attached a volume to the node's instance. Name: its claim."},
	{Kind: VolumeDetached, Fields: "node workload name", Doc: "Kubernetes had that volume detached, so another node can have it."},
	{Kind: KubernetesEvent, By: byHandler, Fields: "node workload name value contains attrs", Act: true, Doc: "The handler wrote a Kubernetes event. Name: its reason. Value: `Normal` or `Warning`. Text: its message. Attrs: its annotations."},

	{Kind: HandlerStarted, Fields: "node", Doc: "A handler process started."},
	{Kind: HandlerKilled, By: []Actor{Operator}, Fields: "node", Doc: "A step killed that process."},
	{Kind: HandlerExited, Fields: "node status", Doc: "That process ended. Status: its exit code."},
	{Kind: Poll, By: byHandler, Fields: "node name", Act: true, Doc: "The handler asked IMDS or SQS for news. Name: the call."},
	{Kind: Call, By: byHandler, Fields: "node workload name value status contains", Act: true, Doc: "A call to IMDS, AWS or Kubernetes was answered. Name: such as `ec2:DescribeInstances`. Value: the error code. Text: its details. Span: how long it took."},
	{Kind: Webhook, By: byHandler, Fields: "value contains attrs", Act: true, Doc: "The webhook sink got a POST. Value: `direct` or `proxy`. Text: the body. Attrs: the headers."},
	{Kind: Log, By: byHandler, Fields: "node contains", Doc: "The handler logged a line (text)."},
	{Kind: Metric, By: byHandler, Fields: "node name value valueAtLeast attrs", Doc: "A series on the handler's metrics page appeared or changed. Attrs: its labels."},
}

var infoByKind = func() map[Kind]KindInfo {
	byKind := make(map[Kind]KindInfo, len(Kinds))
	for _, info := range Kinds {
		byKind[info.Kind] = info
	}
	return byKind
}()

// Info describes the kind. It is zero for a kind that does not exist.
func (k Kind) Info() KindInfo { return infoByKind[k] }
