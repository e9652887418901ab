package cloud

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// The capacity types.
const (
	Spot     = "spot"
	OnDemand = "on-demand"
)

// GroupTag is the tag in which Auto Scaling names an instance's group.
const GroupTag = "aws:autoscaling:groupName"

// Naming says what an instance's node is called.
type Naming string

// The namings, written as in a scenario.
const (
	ByPrivateDNS Naming = "privateDns"
	ByShortDNS   Naming = "short"
	ByInstanceID Naming = "instanceId"
	ByCustomName Naming = "custom"
)

// TokenMode says which versions of IMDS an instance has.
type TokenMode string

// The token modes, written as in a scenario.
const (
	TokensOptional    TokenMode = "optional"
	TokensRequired    TokenMode = "required"
	TokensUnsupported TokenMode = "unsupported"
)

// Spec is an instance to launch.
type Spec struct {
	// Name is the short name, such as spot-0.
	Name string
	// Group is its node group or pool. It is in Auto Scaling's care if AddGroup was given that name.
	Group string
	// ID comes from the seed if empty.
	ID string
	// Zone is the group's next if empty.
	Zone         string
	Type         string
	CapacityType string
	Tags         map[string]string
	// Naming is ByPrivateDNS if empty.
	Naming Naming
	// Tokens is TokensOptional if empty.
	Tokens TokenMode
	// GracefulShutdown gives the machine time to stop its pods before it loses power.
	GracefulShutdown bool
	// Pending is how long it stays in that state.
	Pending time.Duration
	// Initial marks an instance that was there before the run, so it causes no message and no hook.
	Initial bool
}

// Instance is a copy of what the cloud knows of an instance. Callers must not change its Tags.
type Instance struct {
	Spec
	NodeName string
	// PrivateDNS is empty once the instance has begun to terminate: https://github.com/aws/aws-node-termination-handler/pull/313
	PrivateDNS string
	PrivateIP  string
	LaunchTime time.Time
	State      State
	// Lifecycle is empty outside an Auto Scaling group.
	Lifecycle Lifecycle
}

// ProviderID is what its Node's spec.providerID holds.
func (i Instance) ProviderID() string { return "aws:///" + i.Zone + "/" + i.ID }

type instance struct {
	Instance
	machine
	metadata
	// waiting is the hook that holds the instance, if one does.
	waiting *action
}

// Launch starts an instance, through its group's launch hook.
func (c *Cloud) Launch(spec Spec) (Instance, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inst := c.identify(spec)
	if c.byName[inst.Name] != nil {
		return Instance{}, fmt.Errorf("there is already an instance %s", inst.Name)
	}
	if other := c.byID[inst.ID]; other != nil {
		return Instance{}, fmt.Errorf("%s and %s both have the id %s", other.Name, inst.Name, inst.ID)
	}
	c.instances = append(c.instances, inst)
	c.byName[inst.Name], c.byID[inst.ID], c.byNodeName[inst.NodeName] = inst, inst, inst
	c.addresses[inst.PrivateIP] = true
	c.launches[inst.Group]++

	group, autoScaled := c.groups[inst.Group]
	hooked := group.LaunchHook != nil && !inst.Initial
	if autoScaled {
		inst.Tags[GroupTag] = group.Name
		inst.Lifecycle = InService
	}
	if hooked {
		inst.Lifecycle = PendingWait
	}
	c.recordLaunch(inst)
	run := func() {
		if inst.State == Pending {
			c.enter(inst, Running, 0)
		}
		if inst.State == Running && inst.Lifecycle == PendingWait {
			c.beginHook(inst, history.Launch, *group.LaunchHook)
		}
	}
	if !inst.Initial && inst.Pending > 0 {
		c.enter(inst, Pending, 0)
		c.later(inst, inst.Pending, inst.motion("launch", history.Halts), run)
	} else if !inst.Initial {
		c.enter(inst, Running, 0)
	}
	if c.boot(inst); inst.State == Running {
		run()
	}
	return inst.Instance, nil
}

// identify fills in what the spec leaves open. It draws from the seed and the name alone, so the order in
// which concurrent launches arrive changes no id.
func (c *Cloud) identify(spec Spec) *instance {
	random := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s", c.seed, spec.Name))))
	inst := &instance{Instance: Instance{Spec: spec, LaunchTime: time.Now(), State: Running}}
	inst.ID = cmp.Or(spec.ID, fmt.Sprintf("i-0%016x", random.Uint64()))
	inst.Zone = cmp.Or(spec.Zone, c.zones[c.launches[spec.Group]%len(c.zones)])
	inst.Tokens = cmp.Or(spec.Tokens, TokensOptional)
	inst.Tags = map[string]string{}
	maps.Copy(inst.Tags, spec.Tags)
	for inst.PrivateIP == "" || c.addresses[inst.PrivateIP] {
		inst.PrivateIP = fmt.Sprintf("10.%d.%d.%d", random.IntN(16), random.IntN(256), 4+random.IntN(250))
	}
	host := "ip-" + strings.ReplaceAll(inst.PrivateIP, ".", "-")
	inst.PrivateDNS = host + c.Domain()
	switch spec.Naming {
	case ByShortDNS:
		inst.NodeName = host
	case ByInstanceID:
		inst.NodeName = inst.ID
	case ByCustomName:
		inst.NodeName = "custom-" + spec.Name
	default:
		inst.NodeName = inst.PrivateDNS
	}
	return inst
}

func (c *Cloud) recordLaunch(inst *instance) {
	attrs := Offering{inst.Type, inst.Zone, inst.CapacityType}.attrs()
	for key, value := range inst.Tags {
		attrs[history.TagPrefix+key] = value
	}
	c.recorder.Record(history.Event{
		Kind: history.InstanceLaunched, By: history.Cloud, Node: inst.Name, Name: inst.Group, Value: inst.ID, Attrs: attrs,
	})
}

// Instances lists every instance, terminated ones too, in launch order.
func (c *Cloud) Instances() []Instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := make([]Instance, len(c.instances))
	for i, inst := range c.instances {
		all[i] = inst.Instance
	}
	return all
}

// Instance finds an instance by its short name.
func (c *Cloud) Instance(name string) (Instance, bool) { return c.lookUp(c.byName, name) }

// InstanceByID finds an instance by its id.
func (c *Cloud) InstanceByID(id string) (Instance, bool) { return c.lookUp(c.byID, id) }

// InstanceByNodeName finds an instance by its node's name in the cluster.
func (c *Cloud) InstanceByNodeName(name string) (Instance, bool) { return c.lookUp(c.byNodeName, name) }

func (c *Cloud) lookUp(index map[string]*instance, key string) (Instance, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if inst, ok := index[key]; ok {
		return inst.Instance, true
	}
	return Instance{}, false
}
