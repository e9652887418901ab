package htmlreport

import (
	"cmp"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// A gap of at least quietGap between marks is drawn as if it took quietWidth, so that an hour's wait leaves room for
// the seconds around it. Each end keeps quietMargin at the full scale.
const (
	quietGap    = moment(12 * time.Second)
	quietWidth  = moment(2 * time.Second)
	quietMargin = moment(time.Second)
)

// knot ties a time to a distance along the axis. Between two knots the scale is even.
type knot struct {
	At    moment `json:"at"`
	Along moment `json:"along"`
}

// axis has at least two knots, and they rise in both their fields.
type axis []knot

// newAxis runs from one time to another, and gives the busy moments between them their full scale.
func newAxis(from, to moment, busy []moment) axis {
	busy = append(slices.DeleteFunc(busy, func(at moment) bool { return at < from || at > to }), from, to)
	slices.Sort(busy)
	a := axis{{At: from}}
	extend := func(at, by moment) { a = append(a, knot{at, a[len(a)-1].Along + by}) }
	for i := 1; i < len(busy); i++ {
		if busy[i]-busy[i-1] >= quietGap {
			extend(busy[i-1]+quietMargin, busy[i-1]+quietMargin-a[len(a)-1].At)
			extend(busy[i]-quietMargin, quietWidth)
		}
	}
	extend(to, to-a[len(a)-1].At)
	return a
}

func (a axis) along(at moment) moment {
	i, _ := slices.BinarySearchFunc(a, at, func(k knot, at moment) int { return cmp.Compare(k.At, at) })
	i = min(max(i, 1), len(a)-1)
	left, right := a[i-1], a[i]
	return left.Along + moment(float64(at-left.At)/float64(right.At-left.At)*float64(right.Along-left.Along))
}

// slices cuts the axis into so many equal parts, and gives the test of whether two times are less than a part apart.
func (a axis) slices(n int) nearness {
	width := a[len(a)-1].Along / moment(n)
	return func(earlier, later moment) bool { return a.along(later)-a.along(earlier) < width }
}

type nearness func(earlier, later moment) bool

// busyMoments lists when something happens that is worth a label of its own.
func (b *board) busyMoments(events []history.Event) (busy []moment) {
	for i := range events {
		e := &events[i]
		if look := looks[e.Kind]; (look.label != "" && !look.folds || e.Kind == history.PodReady) && (e.Node == "" || b.nodes[e.Node] != nil) {
			busy = append(busy, b.at(e.At))
		}
	}
	return busy
}
