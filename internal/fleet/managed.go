package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

const eksPrefix = "eks.amazonaws.com/"

func eksHook(name string) *cloud.Hook {
	return &cloud.Hook{Name: name, Timeout: 30 * time.Minute, DefaultResult: cloud.Continue, Via: cloud.ViaEventBridge}
}

// addEKSFields gives the blueprint a managed group's type, tags and labels. The caller holds Fleet.mu.
func (g *group) addEKSFields(b *blueprint) {
	b.spec.Type = g.template.launchedType()
	b.spec.GracefulShutdown = g.GracefulShutdown && strings.HasPrefix(cmp.Or(g.template.amiType, defaultAMIType), "AL2023")
	b.spec.Tags["eks:cluster-name"], b.spec.Tags["eks:nodegroup-name"] = "drainlab", g.Name
	b.labels[eksPrefix+"nodegroup"] = g.Name
	b.labels[eksPrefix+"nodegroup-image"] = g.template.image()
	b.labels[eksPrefix+"capacityType"] = map[string]string{cloud.Spot: "SPOT", cloud.OnDemand: "ON_DEMAND"}[g.CapacityType]
	if g.template.hasLaunchTemplate() {
		b.labels[eksPrefix+"sourceLaunchTemplateId"] = fmt.Sprintf("lt-%017x", crc32.ChecksumIEEE([]byte(g.Name)))
		b.labels[eksPrefix+"sourceLaunchTemplateVersion"] = strconv.Itoa(g.template.launch.Version)
	}
}

// manage is what EKS adds to Auto Scaling: it drains on a spot notice, and answers its own hooks.
func (f *Fleet) manage(g *group, m *machine, change cloud.Change) {
	switch change.Kind {
	case cloud.Interrupted:
		f.spawn(nil, chore("EKS's drain of "+m.name, m.name), func() error { return f.tryDrain(g, m) })
	case cloud.HookBegan:
		f.spawn(nil, chore("EKS's answer to the hook of "+m.name, m.name), func() error { return f.answerHook(g, m, change.Action) })
	}
}

func (f *Fleet) answerHook(g *group, m *machine, action cloud.Action) error {
	if action.Kind == history.Termination {
		if err := f.tryDrain(g, m); err != nil {
			return err
		}
	}
	// A queue-mode handler hears of EKS's hooks too, and may have been quicker.
	if err := f.config.Cloud.CompleteHook(history.EKS, action.ActionRef, cloud.Continue); !errors.Is(err, cloud.ErrNoAction) {
		return err
	}
	return nil
}

// tryDrain is a drain that a budget can delay but not fail.
func (f *Fleet) tryDrain(g *group, m *machine) error {
	// https://docs.aws.amazon.com/eks/latest/userguide/delete-managed-node-group.html
	const whenDeleting = 5 * time.Minute
	f.mu.Lock()
	limit := g.DrainTimeout
	if m.doomed {
		limit = min(limit, whenDeleting)
	}
	f.mu.Unlock()
	if err := f.drain(f.ctx, f.asEKS, m, limit, evict); !errors.Is(err, errPodsRemain) {
		return err
	}
	return nil
}
