package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/cluster"
	"github.com/drainlab/drainlab/internal/fleet/catalogue"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// initialUptime is long enough that the handler takes no first node for one that has just rebooted.
const initialUptime = time.Hour

// blueprint is an instance to launch, and the node that it becomes.
type blueprint struct {
	// spec lacks a name, which launch gives it.
	spec   cloud.Spec
	labels map[string]string
	taints []corev1.Taint
	// outside marks an instance that has no node in this cluster.
	outside   bool
	joinDelay time.Duration
}

// machine is the computer behind an instance.
type machine struct {
	name      string
	node      cluster.Node
	outside   bool
	joinDelay time.Duration
	first     *session

	// current is the latest session to have begun, and next the one that the next boot begins.
	current, next *session
	zone          string
	// successor is the place that it leaves in its group, once released.
	successor *vacancy
	// doomed is set if its whole group is being deleted.
	doomed bool
	// released is set once the group wants no further instance in this one's place.
	released bool
}

// session is a machine's time from one boot to the next halt.
type session struct {
	// up closes when the boot is over, shutDown when the cloud asks for a graceful halt, and halted when
	// nothing runs any more.
	up, shutDown, halted chan struct{}
	// power ends when the cloud cuts it.
	power context.Context
	cut   context.CancelFunc
}

func (f *Fleet) newSession() *session {
	s := &session{up: make(chan struct{}), shutDown: make(chan struct{}), halted: make(chan struct{})}
	s.power, s.cut = context.WithCancel(f.ctx)
	return s
}

// launch starts the next instance of the blueprint's group. Its machine boots when the cloud says so.
func (f *Fleet) launch(b blueprint) (*machine, error) {
	kind, ok := catalogue.Find(b.spec.Type)
	if !ok {
		return nil, fmt.Errorf("there is no instance type %q", b.spec.Type)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.begun.Load() {
		b.joinDelay = 0
	}
	b.spec.Name, b.spec.Pending = f.nextName(b.spec.Group), b.joinDelay/6
	instance, err := f.config.Cloud.Launch(b.spec)
	if err != nil {
		return nil, err
	}
	m := &machine{name: instance.Name, outside: b.outside, joinDelay: b.joinDelay, first: f.newSession(), zone: instance.Zone, successor: newVacancy()}
	if g := f.groups[instance.Group]; g != nil {
		g.members = append(g.members, m)
		g.population[m.zone]++
	}
	m.node = cluster.Node{
		Name: instance.NodeName, ProviderID: instance.ProviderID(), Taints: b.taints, Capacity: kind.Capacity(),
		Labels: labels.Merge(kind.Labels(), catalogue.ZoneLabels(instance.Zone)),
	}
	m.node.Labels[corev1.LabelHostname] = instance.NodeName
	maps.Copy(m.node.Labels, b.labels)
	m.node.Labels[cluster.NodeLabel], m.node.Labels[cluster.GroupLabel] = instance.Name, instance.Group
	m.next, f.machines[m.name] = m.first, m
	return m, nil
}

// nextName uses up a short name. The caller holds f.mu.
func (f *Fleet) nextName(group string) string {
	f.launches[group]++
	return scenario.NodeName(group, f.launches[group]-1)
}

func (f *Fleet) machine(name string) *machine {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.machines[name]
}

// power does to the machine what the change asks, if anything.
func (f *Fleet) power(m *machine, change cloud.Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch change.Kind {
	case cloud.Boot:
		// On kind, a machine that is dying still holds the host that this one may need.
		before := slices.Collect(maps.Keys(f.dying))
		s := m.next
		m.current, m.next = s, f.newSession()
		booted := f.booting(m.name)
		f.serve("node "+m.name, func() error { return f.run(m, s, change.Instance.Initial, before, booted) })
	case cloud.ShutDown:
		close(m.current.shutDown)
	case cloud.CutOff:
		f.config.Recorder.Record(history.Event{Kind: history.PoweredOff, By: history.Cloud, Node: m.name})
		s := m.current
		s.cut()
		f.dying[s] = true
		f.tasks.Go(func() {
			_ = f.wait(s.halted)
			f.mu.Lock()
			defer f.mu.Unlock()
			delete(f.dying, s)
		})
	}
}

// run is one session: it boots the machine once those before it have halted, and halts it when told.
func (f *Fleet) run(m *machine, s *session, initial bool, before []*session, booted func()) error {
	for _, other := range before {
		if err := f.wait(other.halted); err != nil {
			return err
		}
	}
	node, delay := m.node, time.Duration(0)
	if s == m.first && initial {
		node.Uptime = initialUptime
	} else if s == m.first {
		delay = m.joinDelay
	}
	// A node joins some time before its network is up, and is not Ready until then.
	notReady := min(delay/4, 15*time.Second)
	joins := !m.outside && !s.endsWithin(time.After(delay-notReady))
	if joins && notReady > 0 {
		if _, err := f.asCloud.CoreV1().Nodes().Create(f.ctx, node.Object(), metav1.CreateOptions{}); err != nil {
			return err
		}
		joins = !s.endsWithin(time.After(notReady))
	}
	if joins {
		if err := f.startNode(node); err != nil {
			return err
		}
	}
	booted()
	close(s.up)

	s.endsWithin(nil)
	if joins && f.ctx.Err() == nil {
		if err := f.stopNode(node.Name, s); err != nil {
			return err
		}
	}
	if f.ctx.Err() == nil {
		f.config.Cloud.Halted(m.name)
	}
	close(s.halted)
	return nil
}

// endsWithin waits for the session to be told to end, but no longer than the timer.
func (s *session) endsWithin(timer <-chan time.Time) bool {
	select {
	case <-s.shutDown:
	case <-s.power.Done():
	case <-timer:
		return false
	}
	return true
}

func (f *Fleet) startNode(node cluster.Node) error {
	f.starting <- struct{}{}
	defer func() { <-f.starting }()
	if err := f.ctx.Err(); err != nil {
		return err
	}
	return f.config.Cluster.StartNode(f.ctx, node)
}

func (f *Fleet) stopNode(name string, s *session) error {
	if s.power.Err() == nil {
		if err := f.config.Cluster.StopNode(s.power, name, true); s.power.Err() == nil {
			return err
		}
	}
	return f.config.Cluster.StopNode(f.ctx, name, false)
}

// booting notes that a node is on its way, until booted is called.
func (f *Fleet) booting(name string) (booted func()) {
	return f.config.Recorder.Begin(history.Motion{What: "the boot of " + name, Node: name, Reach: history.Boots})
}
