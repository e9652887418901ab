package nth

import "github.com/drainlab/drainlab/harness/history"

// The ways in which noticesHandled fails: first what is missing or late, then what is wrong.
const (
	NotCordoned      = "not cordoned"
	NoHandler        = "no handler on the node"
	NotTainted       = "not tainted"
	NotExcluded      = "not excluded from load balancers"
	NotEvicted       = "pod not evicted"
	NoWebhook        = "no webhook"
	HookNotCompleted = "hook not completed"
	MessageKept      = "message not deleted"
	NotOutOfService  = "no out-of-service taint"
	NotUncordoned    = "not uncordoned"
	TaintLeft        = "taint left behind"
	LabelLeft        = "label left behind"

	DrainedEarly     = "drained before its window"
	WrongTaint       = "wrong taint"
	WrongLabel       = "wrong label"
	WrongGrace       = "wrong grace period"
	PodDeleted       = "pod deleted, not evicted"
	LocalDataLost    = "local data destroyed"
	HookAbandoned    = "hook abandoned"
	HookDelaySkipped = "hook delay skipped"
	MessageLost      = "message not kept"
	JunkActedOn      = "acted on a message to ignore"
	Reopened         = "uncordoned under a notice"
)

// The ways in which the standing rules fail that known defects explain.
const (
	Crashed        = "crashed"
	DeletedEarly   = "message deleted early"
	HookEarly      = "hook completed early"
	BudgetBypassed = "budget bypassed"
)

// Stray is the cause for something that the handler did with no notice behind it.
func Stray(kind history.Kind) string { return "stray " + string(kind) }
