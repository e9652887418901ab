package fleet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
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
		f.spawn("EKS's drain of "+m.name, m.name, func() error { return f.tryDrain(g, m) })
	case cloud.HookBegan:
		f.spawn("EKS's answer to the hook of "+m.name, m.name, func() error { return f.answerHook(g, m, change.Action) })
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

func (f *Fleet) handOverManaged(old, successor *machine) error {
	if !successor.outside {
		if _, err := f.awaitReady(f.ctx, successor.name); err != nil {
			return err
		}
	}
	// EKS drains within the terminate hook.
	return f.scaleIn(old)
}

// tryDrain is a drain that a budget can delay but not fail.
func (f *Fleet) tryDrain(g *group, m *machine) error {
	if err := f.drain(f.ctx, m, g.DrainTimeout, f.evict); !errors.Is(err, errPodsRemain) {
		return err
	}
	return nil
}
