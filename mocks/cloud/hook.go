package cloud

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/drainlab/drainlab/harness/history"
)

// ErrNoAction means that no hook is waiting as described: it never began, or it has ended.
var ErrNoAction = errors.New("no active lifecycle action")

// ActionRef names one firing of a hook, as Auto Scaling's calls do: by token, instance id or both.
type ActionRef struct {
	Group, Hook, Token, InstanceID string
}

// Action is one firing of a hook.
type Action struct {
	ActionRef
	// Kind is history.Termination or history.Launch.
	Kind string
	// Result is set once it has ended.
	Result Result
}

type action struct {
	Action
	hook    Hook
	inst    *instance
	notice  notice
	latest  time.Time
	timeout *time.Timer
}

// CompleteHook lets the instance go on.
func (c *Cloud) CompleteHook(by history.Actor, ref ActionRef, result Result) error {
	return c.withAction(ref, func(act *action) { c.endHook(act, history.HookCompleted, by, result) })
}

// Heartbeat starts the hook's timeout again.
func (c *Cloud) Heartbeat(by history.Actor, ref ActionRef) error {
	return c.withAction(ref, func(act *action) {
		c.recorder.Record(act.notice.event(history.Heartbeat, by, ""))
		c.restartTimeout(act)
	})
}

// ActionNode is the short name of the instance that ref is about, even if its hook has ended.
func (c *Cloud) ActionNode(ref ActionRef) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if inst := c.subject(ref); inst != nil {
		return inst.Name
	}
	return ""
}

func (c *Cloud) subject(ref ActionRef) *instance {
	if act := c.actions[ref.Token]; act != nil {
		return act.inst
	}
	return c.byID[ref.InstanceID]
}

func (c *Cloud) withAction(ref ActionRef, do func(*action)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	inst := c.subject(ref)
	if inst == nil || inst.waiting == nil || !inst.waiting.answersTo(ref) {
		return ErrNoAction
	}
	do(inst.waiting)
	return nil
}

func (a *action) answersTo(ref ActionRef) bool {
	return ref.Group == a.Group && ref.Hook == a.Hook &&
		(ref.Token == "" || ref.Token == a.Token) && (ref.InstanceID == "" || ref.InstanceID == a.InstanceID)
}

func (c *Cloud) beginHook(inst *instance, kind string, hook Hook) notice {
	ref := ActionRef{Group: inst.Group, Hook: hook.Name, Token: uuid.NewString(), InstanceID: inst.ID}
	act := &action{Action: Action{ActionRef: ref, Kind: kind}, hook: hook, inst: inst}
	act.notice = c.announce(history.Event{Name: kind, Span: hook.Timeout, Attrs: map[string]string{"hook": hook.Name}}, inst)
	act.latest = time.Now().Add(hook.GlobalTimeout())
	c.actions[ref.Token], inst.waiting = act, act
	c.restartTimeout(act)
	c.send(act.notice, c.hookBody(act.Action, hook.Via))
	c.notifyChange(Change{Kind: HookBegan, Instance: inst.Instance, Action: act.Action})
	return act.notice
}

func (c *Cloud) restartTimeout(act *action) {
	c.cancel(act.timeout)
	motion := act.inst.motion("terminate hook", history.Halts)
	if act.Kind == history.Launch {
		motion = act.inst.motion("launch hook", history.Alerts)
	}
	act.timeout = c.after(min(act.hook.Timeout, time.Until(act.latest)), motion, func() {
		c.endHook(act, history.HookTimedOut, history.Cloud, act.hook.DefaultResult)
	})
}

func (c *Cloud) endHook(act *action, how history.Kind, by history.Actor, result Result) {
	inst := act.inst
	c.recorder.Record(act.notice.event(how, by, string(result)))
	c.cancel(act.timeout)
	act.Result, inst.waiting = result, nil
	inst.Lifecycle = inst.Lifecycle.target()
	c.notifyChange(Change{Kind: HookEnded, Instance: inst.Instance, Action: act.Action})
	switch {
	case act.Kind == history.Termination:
		c.end(inst, ShuttingDown, 0)
	case result == Abandon:
		c.remove(inst)
	}
}
