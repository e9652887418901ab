// Package cloud is the one model of AWS behind every mock: instances, Auto Scaling groups and queues.
//
// It owns the timers and records what it does, but runs no machine: Changes says what machines must do.
// Methods take an instance's short name, such as spot-0, and are safe for concurrent use.
package cloud

import (
	"fmt"
	"sync"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// Account is whose everything is.
const Account = "123456789012"

// Cloud is one run's AWS account.
type Cloud struct {
	recorder *history.Recorder
	seed     uint64
	zones    []string

	// mu guards all that follows, and every queue. An event is recorded under it, so nobody can see a
	// change before the history has it.
	mu         sync.Mutex
	instances  []*instance
	byName     map[string]*instance
	byID       map[string]*instance
	byNodeName map[string]*instance
	addresses  map[string]bool
	launches   map[string]int
	groups     map[string]Group
	actions    map[string]*action
	queues     []*Queue
	notices    int
	shortages  []Shortage
	// timers holds the function that ends each one's motion.
	timers  map[*time.Timer]func()
	changes []Change
	changed signal
	closed  bool
}

// New returns an empty cloud. The seed decides instance ids and addresses, and the zones its region.
func New(recorder *history.Recorder, seed uint64, zones ...string) *Cloud {
	return &Cloud{
		recorder:   recorder,
		seed:       seed,
		zones:      ZonesWith(zones...),
		byName:     map[string]*instance{},
		byID:       map[string]*instance{},
		byNodeName: map[string]*instance{},
		addresses:  map[string]bool{},
		launches:   map[string]int{},
		groups:     map[string]Group{},
		actions:    map[string]*action{},
		timers:     map[*time.Timer]func(){},
		changed:    make(signal),
	}
}

// Close stops all timers and ends every loop over Changes.
func (c *Cloud) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for timer := range c.timers {
		c.cancel(timer)
	}
	c.changed.wake()
}

// with runs do on the named instance, under the lock.
func (c *Cloud) with(name string, do func(*instance) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	inst, err := c.find(name)
	if err != nil {
		return err
	}
	return do(inst)
}

func (c *Cloud) find(name string) (*instance, error) {
	inst, ok := c.byName[name]
	if !ok {
		return nil, fmt.Errorf("there is no instance %s", name)
	}
	return inst, nil
}

// after runs do under the lock once the delay has passed, unless the timer is cancelled first. Until then it is a motion, if one is given.
func (c *Cloud) after(delay time.Duration, motion history.Motion, do func()) *time.Timer {
	if c.closed {
		return nil
	}
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.timers[timer] != nil {
			do()
			c.cancel(timer)
		}
	})
	c.timers[timer] = func() {}
	if motion.What != "" {
		c.timers[timer] = c.recorder.Begin(motion)
	}
	return timer
}

// cancel also stops a timer that has fired and is waiting for the lock.
func (c *Cloud) cancel(timer *time.Timer) {
	if end := c.timers[timer]; end != nil {
		end()
		delete(c.timers, timer)
		timer.Stop()
	}
}

// signal wakes everyone who took a copy of it under the lock.
type signal chan struct{}

func (s *signal) wake() {
	close(*s)
	*s = make(signal)
}

func (i *instance) motion(what string, reach history.Reach) history.Motion {
	return history.Motion{What: "the " + what + " of " + i.Name, Node: i.Name, Reach: reach}
}
