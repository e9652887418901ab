package cloud_test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func TestAThousandInstancesAreDistinctAndSpreadOverZones(t *testing.T) {
	inWorld(t, func(w *world) {
		id := regexp.MustCompile(`^i-[0-9a-f]{17}$`)
		names, zones := map[string]bool{}, map[string]int{}
		for i := range 1000 {
			inst := w.launch(spot(fmt.Sprint("spot-", i)))
			if !id.MatchString(inst.ID) {
				t.Errorf("id %q", inst.ID)
			}
			names[inst.NodeName] = true
			zones[inst.Zone]++
		}
		if want := map[string]int{"us-east-1a": 334, "us-east-1b": 333, "us-east-1c": 333}; len(names) != 1000 || !maps.Equal(zones, want) {
			t.Errorf("%d node names, zones %v", len(names), zones)
		}
	})
}

func TestIdentityDependsOnTheSeedAndNotOnLaunchOrder(t *testing.T) {
	identity := func(seed uint64, names ...string) string {
		c := cloud.New(history.NewRecorder(), seed)
		for _, name := range names {
			if _, err := c.Launch(spot(name)); err != nil {
				t.Fatal(err)
			}
		}
		inst, _ := c.Instance("a")
		return inst.ID + inst.PrivateIP
	}
	if identity(1, "a", "b") != identity(1, "b", "a") || identity(1, "a") == identity(2, "a") {
		t.Error("an identity must follow from the seed and the name alone")
	}
}

func TestNodeNames(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, naming := range []cloud.Naming{cloud.ByPrivateDNS, cloud.ByShortDNS, cloud.ByInstanceID, cloud.ByCustomName} {
			inst := w.launch(cloud.Spec{Name: string(naming), Naming: naming})
			host := "ip-" + strings.ReplaceAll(inst.PrivateIP, ".", "-")
			want := map[cloud.Naming]string{
				cloud.ByPrivateDNS: host + ".ec2.internal", cloud.ByShortDNS: host, cloud.ByInstanceID: inst.ID, cloud.ByCustomName: "custom-custom",
			}[naming]
			if found, _ := w.InstanceByNodeName(want); found.Name != inst.Name {
				t.Errorf("%s: node name %q, want %q", naming, inst.NodeName, want)
			}
		}
	})
}

func TestAnInitialInstanceCausesNoMessageAndNoHook(t *testing.T) {
	inWorld(t, func(w *world) {
		w.AddQueue(cloud.QueueSpec{Name: history.HandlerQueue})
		w.AddGroup(cloud.Group{Name: "spot", LaunchHook: hook(cloud.Abandon)})
		spec := spot("a")
		spec.ID, spec.Tags = "i-12345678", map[string]string{"team": "x"}
		w.launch(spec)

		w.wantChanges(cloud.Boot)
		events := w.recorder.Events()
		want := map[string]string{
			"instanceType": "m5.large", "zone": "us-east-1a", "capacityType": "spot", "tag:team": "x", "tag:aws:autoscaling:groupName": "spot",
		}
		if len(events) != 1 || events[0].String() != "instanceLaunched spot i-12345678 on a by cloud" || !maps.Equal(events[0].Attrs, want) {
			t.Errorf("history %+v", events)
		}
		if len(spec.Tags) != 1 {
			t.Errorf("the caller's tags became %v", spec.Tags)
		}
	})
}

func TestImpossibleRequestsAreErrorsAndLeaveNoTrace(t *testing.T) {
	inWorld(t, func(w *world) {
		w.launch(cloud.Spec{Name: "a", ID: "i-12345678", CapacityType: cloud.OnDemand})
		w.launch(spot("dead"))
		w.must(w.ChangeState("dead", cloud.ShuttingDown, 0))
		before := len(w.recorder.Events())

		_, sameName := w.Launch(spot("a"))
		_, sameID := w.Launch(cloud.Spec{Name: "b", ID: "i-12345678"})
		for want, err := range map[string]error{
			"there is already an instance a":            sameName,
			"a and b both have the id i-12345678":       sameID,
			"a is not a spot instance":                  w.Interrupt("a", cloud.SpotTerminate, 0),
			"there is no instance b":                    w.RecommendRebalance("b"),
			"there is no instance c":                    w.ScheduleMaintenance([]string{"a", "c"}, "system-reboot", 0),
			`EC2 has no scheduled event "nap"`:          w.ScheduleMaintenance([]string{"a"}, "nap", 0),
			"a is in no Auto Scaling group":             w.ScaleIn("a"),
			"dead cannot go from terminated to running": w.ChangeState("dead", cloud.Running, 0),
			"dead cannot reboot: it is terminated":      w.Reboot("dead", 0),
		} {
			if err == nil || err.Error() != want {
				t.Errorf("error %v, want %s", err, want)
			}
		}
		if extra := w.recorder.Events()[before:]; len(extra) > 0 {
			t.Errorf("recorded %v", extra)
		}
	})
}
