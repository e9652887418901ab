package kind

import (
	"math"
	"testing"
)

func TestNodesFitTheInotifyLimit(t *testing.T) {
	for _, test := range []struct {
		limit    int
		cgroupV2 bool
		want     int
	}{{128, true, 6}, {128, false, 9}, {1024, true, 62}, {8, true, 1}, {0, true, math.MaxInt}} {
		if got := nodesWithin(test.limit, test.cgroupV2); got != test.want {
			t.Errorf("%+v: %d nodes", test, got)
		}
	}
}
