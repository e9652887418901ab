package karpenter

import (
	"slices"
	"testing"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/mocks/cloud"
)

func TestWhichOfTheCloudsMessagesDoomAnInstance(t *testing.T) {
	for name, c := range map[string]struct {
		cause       func(*cloud.Cloud) error
		dooms, spot bool
	}{
		"spot":        {func(c *cloud.Cloud) error { return c.Interrupt("a-0", cloud.SpotTerminate, time.Hour) }, true, true},
		"maintenance": {func(c *cloud.Cloud) error { return c.ScheduleMaintenance([]string{"a-0"}, "system-reboot", time.Hour) }, true, false},
		"stopping":    {func(c *cloud.Cloud) error { return c.ChangeState("a-0", cloud.Stopping, time.Hour) }, true, false},
		"rebalance":   {func(c *cloud.Cloud) error { return c.RecommendRebalance("a-0") }, false, false},
		"hook":        {func(c *cloud.Cloud) error { return c.ScaleIn("a-0") }, false, false},
		"launch":      {func(c *cloud.Cloud) error { _, err := c.Launch(cloud.Spec{Name: "a-1"}); return err }, false, false},
		"rubbish":     {func(c *cloud.Cloud) error { c.SendRaw("{"); return nil }, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			aws := cloud.New(history.NewRecorder(), 1)
			defer aws.Close()
			aws.AddGroup(cloud.Group{Name: "a", TerminateHook: &cloud.Hook{Timeout: time.Hour}})
			instance, _ := aws.Launch(cloud.Spec{Name: "a-0", Group: "a", CapacityType: cloud.Spot})
			queue := aws.AddQueue(cloud.QueueSpec{Name: history.KarpenterQueue})
			if err := c.cause(aws); err != nil {
				t.Fatal(err)
			}
			var want []string
			if c.dooms {
				want = []string{instance.ID}
			}
			message := queue.Receive(t.Context(), history.Karpenter, cloud.ReceiveOptions{Max: 1})[0]
			if ids, spot := doomed(message.Body); !slices.Equal(ids, want) || spot != c.spot {
				t.Errorf("got %v and spot %t from %s", ids, spot, message.Body)
			}
		})
	}
}
