package cloud

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// metadata is the state of an instance's metadata service.
type metadata struct {
	Signals
	unfetched []notice
	// tokens holds when each expires.
	tokens map[string]time.Time
}

// Fetch reads the instance's signals for a reply that shows its notices of one kind (or none, if kind is
// empty), and records those that are shown for the first time.
func (c *Cloud) Fetch(name, kind string) Signals {
	c.mu.Lock()
	defer c.mu.Unlock()
	inst := c.byName[name]
	if inst == nil {
		return Signals{}
	}
	for _, notice := range inst.unfetched {
		if notice.kind == kind {
			c.recorder.Record(notice.event(history.NoticeFetched, history.Handler, ""))
		}
	}
	inst.dropUnfetched(func(n notice) bool { return n.kind == kind })
	signals := inst.Signals
	signals.Maintenance, signals.TargetLifecycle = slices.Clone(inst.Maintenance), inst.Lifecycle.target()
	return signals
}

func (m *metadata) dropUnfetched(drop func(notice) bool) {
	m.unfetched = slices.DeleteFunc(m.unfetched, drop)
}

// forgetSpotSignals is for a start after a stop, which lands on new capacity.
func (m *metadata) forgetSpotSignals() {
	m.Signals = Signals{Maintenance: m.Maintenance}
	m.dropUnfetched(func(n notice) bool { return history.KindOfNotice(n.kind).SpotOnly })
}

// IssueToken makes an IMDSv2 token that works on this instance alone.
func (c *Cloud) IssueToken(name string, life time.Duration) (string, error) {
	token := rand.Text() + rand.Text()
	return token, c.with(name, func(inst *instance) error {
		if inst.tokens == nil {
			inst.tokens = map[string]time.Time{}
		}
		inst.tokens[token] = time.Now().Add(life)
		return nil
	})
}

// TokenLife is how much longer the instance accepts the token: 0 if it does not.
func (c *Cloud) TokenLife(name, token string) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if inst := c.byName[name]; inst != nil {
		return max(0, time.Until(inst.tokens[token]))
	}
	return 0
}

// ExpireTokens makes the instance refuse every token that it has issued so far.
func (c *Cloud) ExpireTokens(name string) error {
	return c.with(name, func(inst *instance) error {
		inst.tokens = nil
		return nil
	})
}
