package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/index"
	"github.com/drainlab/drainlab/internal/nth"
)

// motion is something under way. One that is endless has been waited for as long as the scenario's timeout allows.
type motion struct {
	history.Motion
	endless bool
}

func (m motion) event() event {
	e := event{Kind: history.Pending, Node: m.Node, Workload: m.Workload, Name: history.Reaches[m.Reach], Text: m.What}
	if m.endless {
		e.Value = history.Endless
	}
	return e
}

// leftPending lists what was under way when the run ended.
func (r *run) leftPending() (motions []motion) {
	for _, e := range r.ByKind[history.Pending] {
		reach := history.Reach(slices.Index(history.Reaches, e.Name))
		if reach < 0 {
			reach = history.Alerts
		}
		motions = append(motions, motion{history.Motion{What: e.Text, Reach: reach, Node: e.Node, Workload: e.Workload}, e.Value == history.Endless})
	}
	return motions
}

// threat finds a motion that could change the outcome, and that is endless or is not.
func (r *run) threat(motions []motion, o outcome, endless bool) *motion {
	for i, m := range motions {
		if m.endless == endless && slices.ContainsFunc(o.exposures(), func(x exposure) bool { return r.threatens(m.Motion, x) }) {
			return &motions[i]
		}
	}
	return nil
}

// clearing is the longest that Kubernetes takes over a dead node: to notice, for pods to stop tolerating that, and to collect them.
const clearing = 50*time.Second + 5*time.Minute + time.Minute

// clusterMotions lists what Kubernetes and its kubelets have under way.
func (r *run) clusterMotions() (motions []history.Motion) {
	for _, off := range r.ByKind[history.PoweredOff] {
		n := r.Node(off.Node)
		state := index.Last(n.Events, r.Now, history.InstanceState)
		terminated := state != nil && state.Name == "terminated"
		unnoticed := index.First(n.Events, off.At, history.NodeNotReady) == nil
		occupied := slices.ContainsFunc(n.Pods, func(p *index.Pod) bool { return p.Gone == nil && (terminated || p.Drainable() && p.Removed == nil) })
		if n.EndedAt(r.Now) && (occupied || n.InClusterAt(r.Now) && (terminated || unnoticed)) {
			motions = append(motions, history.Motion{What: "the clearing away of " + n.Name, Node: n.Name, Overdue: off.At + clearing})
		}
	}
	for _, e := range r.ByKind[history.PodPlaced] {
		p := r.Pods[e.Pod]
		if p.Gone != nil || p.FinishedFirst() || p.Removed == nil && p.Ready || p.Host.EndedAt(r.Now) {
			continue
		}
		m := history.Motion{What: "the start of pod " + e.Pod, Node: e.Node, Workload: cmp.Or(e.Workload, e.Pod)}
		m.Overdue = index.When(cmp.Or(index.Last(p.Host.Events, r.Now, history.PodStarted), e)) + r.Workload(e.Workload).Startup + killMargin
		if p.Removed != nil {
			m.What, m.Overdue = "the shutdown of pod "+e.Pod, p.Removed.At+p.Removed.Span+killMargin
		}
		motions = append(motions, m)
	}
	return slices.Concat(motions, r.jobMotions(), r.volumeMotions(), r.trafficMotions())
}

// forceDetach is how long the attach-detach controller waits for a node to unmount a volume, and a little for the detach.
// https://github.com/kubernetes/kubernetes/blob/v1.35.4/pkg/controller/volume/attachdetach/attach_detach_controller.go#L93
const forceDetach = 6*time.Minute + 30*time.Second

// volumeMotions lists the volumes that are attached to a machine which has ended.
func (r *run) volumeMotions() (motions []history.Motion) {
	for _, attached := range r.ByKind[history.VolumeAttached] {
		n := r.Node(attached.Node)
		if n.EndedAt(r.Now) && index.First(n.Changes(attached.Name, history.VolumeDetached), attached.At, history.VolumeDetached) == nil {
			since := index.When(index.Last(n.Events, r.Now, history.PoweredOff, history.ShutdownBegan, history.PodGone))
			motions = append(motions, history.Motion{What: "the detach of " + attached.Name, Node: n.Name, Workload: attached.Workload, Overdue: index.After(since, forceDetach)})
		}
	}
	return motions
}

// handlerMotions lists the work that the handler has in hand. With begun, that includes a drain whose notice has gone.
func (r *run) handlerMotions(begun bool) (motions []history.Motion) {
	for _, p := range r.Workloads[history.HandlerWorkload] {
		if r.Now < restartDue(p, r.Now) {
			motions = append(motions, history.Motion{What: "the restart of the handler on " + p.Host.Name, Reach: history.Alerts})
		}
	}
	for _, n := range r.Notices {
		m := history.Motion{What: fmt.Sprintf("the handling of the %s notice of %s", n.Name, cmp.Or(n.Node, "no node")), Node: n.Node, Reach: history.Alerts}
		switch settled := r.settled(n); {
		case !settled && (r.Mode == scenario.QueueMode || n.Fatal()):
			// Its message will expire, or its machine end.
		case !settled, begun && r.stillDraining(n):
			m.Overdue = n.At
		default:
			continue
		}
		motions = append(motions, m)
	}
	return motions
}

func (r *run) stillDraining(n *index.Notice) bool {
	cordon := n.Host.CordonAt(r.Now)
	return r.Mode == scenario.QueueMode && cordon != nil && cordon.By == history.Handler && unfinished(n.Host, r.handler.Required(n), r.Now) != ""
}

// repeatsFrom is when the story was seen to repeat itself, as it does if each new node is ended in its turn. It is forever until then.
func (r *run) repeatsFrom(start time.Duration) time.Duration {
	const rounds = 3
	ended := 0
	for _, off := range r.ByKind[history.PoweredOff] {
		if index.When(r.Node(off.Node).Launched) > start {
			if ended++; ended == rounds {
				return off.At
			}
		}
	}
	return index.Forever
}

// settled reports that the handler has nothing more to do about the notice.
func (r *run) settled(n *index.Notice) bool {
	if r.Mode == scenario.IMDS {
		over := index.First(n.Events, 0, history.NoticeWithdrawn) != nil || index.First(n.Host.Events, n.At, history.PoweredOff, history.Uncordoned) != nil
		return over || !slices.ContainsFunc(n.Host.Pods, (*index.Pod).IsHandler) || unfinished(n.Host, r.handler.Required(n), r.Now) == ""
	}
	if r.Mode != scenario.QueueMode || len(r.Workloads[history.HandlerWorkload]) == 0 {
		return true
	}
	messages := n.Messages()
	sent := index.Count(messages, history.MessageSent)
	left := index.Count(messages, history.MessageDeleted, history.MessageDeadLettered, history.MessageExpired)
	if left >= sent {
		return true
	}
	// The handler keeps what it cannot use, and the spare copies of what it has used.
	actionable := r.handler.CallsFor(n) != nth.Nothing && n.Host.InClusterAt(r.Now) && !n.Host.EndedAt(r.Now)
	actionable = actionable || (n.Name == history.Launch && r.handler.Manages(n.Host))
	return index.Count(messages, history.MessageReceived) >= sent && (left > 0 || !actionable)
}
