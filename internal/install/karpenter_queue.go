package install

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
)

// Karpenter is what the files say of Karpenter's own interruption handling. It is zero if they do not install it.
type Karpenter struct {
	// Interruption is as in a scenario.
	Interruption string
	At           Place
	// Fix turns it on.
	Fix string
}

// karpenterInstall is one install of Karpenter, of which there may be several among the files.
type karpenterInstall struct {
	Karpenter
	unit  *unit
	queue []string
	// unread says why its queue cannot be told.
	unread scenario.Problems
}

const queueVariable = "INTERRUPTION_QUEUE"

// interruptionQueue finds the queue in the values of any release of Karpenter's chart.
func interruptionQueue(values any) string {
	env, _ := dig(values, "controller", "env")
	return cmp.Or(variable(env, queueVariable), digText(values, "settings", "interruptionQueue"), digText(values, "settings", "aws", "interruptionQueueName"))
}

func (r *reading) noteKarpenter(at Place, queue, fix string) *karpenterInstall {
	k := karpenterInstall{Karpenter: Karpenter{"off", at, fix}, unit: r.unit}
	if queue != "" {
		k.Interruption, k.queue = "ownQueue", queueNames(queue)
	}
	r.karpenters = append(r.karpenters, k)
	return &r.karpenters[len(r.karpenters)-1]
}

func (r *reading) noteKarpenterRelease(found *release) {
	all := r.combine(found.layers)
	if found.absent != nil || disabledBy(found.dependency, all) != nil {
		return
	}
	var values any = all
	prefix := ""
	if key := cmp.Or(found.under, karpenterChart); found.under != "" || all[key] != nil {
		values, prefix = all[key], key+"."
	}
	for _, l := range found.layers {
		r.readAs(l.node, "Karpenter's settings")
	}
	k := r.noteKarpenter(found.at, interruptionQueue(values), "Set "+prefix+"settings.interruptionQueue to the name of a queue that gets EC2's events.")
	if k.Interruption == "off" {
		k.unread = slices.Concat(found.missing, r.problems)
	} else if k.queue == nil {
		k.queue = found.queue
	}
}

func (r *reading) readKarpenterDeployment(doc, container *node) {
	queue := cmp.Or(variable(valueOf(get(container, "env")), queueVariable), text(r.use("ConfigMap", "karpenter-global-settings"), "data", "aws.interruptionQueueName"))
	args := texts(items(container, "args"))
	for i, arg := range args {
		if value, given := strings.CutPrefix(arg, "--interruption-queue"); given {
			queue = strings.TrimPrefix(cmp.Or(value, cmp.Or(args[i+1:]...)), "=")
		}
	}
	var unread scenario.Problems
	for _, from := range items(container, "envFrom") {
		source := r.use("ConfigMap", text(from, "configMapRef", "name"))
		if queue = cmp.Or(queue, text(source, "data", queueVariable)); source == nil {
			unread = append(unread, placeOf(from).Problem("this may name Karpenter's queue; pass it too"))
		}
	}
	if k := r.noteKarpenter(placeOf(doc), queue, "Set "+queueVariable+" to the name of a queue that gets EC2's events."); queue == "" {
		k.unread = unread
	}
}

// settleKarpenter takes the nearest install of Karpenter. With no handler, the whole answer depends on it.
func (r *reading) settleKarpenter(alone bool) {
	found := nearest(r.karpenters, r.unit, func(k karpenterInstall) *unit { return k.unit })
	pool := slices.IndexFunc(r.Groups, func(g Group) bool { return g.Type == Pool && !g.Auto })
	if found == nil && pool >= 0 && alone {
		r.problem(r.Groups[pool].At, "no handler goes with this pool, and the files do not say whether Karpenter has a queue; pass its values or its Deployment too%s", orExclude)
	}
	if found != nil && pool < 0 {
		r.assume("The files hold no pool of Karpenter's, so its nodes have no row.")
	}
	for _, k := range found {
		r.repo.readAs(k.At.File, "Karpenter's settings")
		if r.Karpenter, r.karpenterQueue = k.Karpenter, k.queue; pool < 0 {
			continue
		}
		if r.problems = append(r.problems, k.unread...); k.Interruption != found[0].Interruption {
			r.problem(k.At, "only one of this Karpenter and the one at %s has a queue; pass the files of one cluster%s", found[0].At, orExclude)
		}
	}
}
