package htmlreport

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drainlab/drainlab/harness/history"
	"github.com/drainlab/drainlab/harness/scenario"
)

// timeline is a history cut down to what a page can draw.
type timeline struct {
	From moment `json:"from"`
	To   moment `json:"to"`
	Axis axis   `json:"axis"`
	// Focus is the first failure, or else the first step.
	Focus moment `json:"focus"`
	// Groups holds the lanes of the scenario, of the applications, of all nodes together if some are left out, and of each node.
	Groups  [][]*lane `json:"groups"`
	Log     []logLine `json:"log,omitempty"`
	LeftOut []string  `json:"-"`
}

// board is a timeline being drawn.
type board struct {
	zero time.Duration
	// Events before from only set the state in which lanes begin.
	from moment
	near nearness

	members   *members
	scenario  *group
	nodes     map[string]*group
	pods      map[string]*lane
	totals    map[history.Kind]*lane
	deadlines map[string]*mark
}

// group is the lanes of one node, or of whatever concerns no node.
type group struct {
	main, calls *lane
	pods        []*lane
	cordoned    bool
}

func newGroup(main *lane) *group {
	return &group{main: main, calls: &lane{Kind: "calls", Name: "handler's calls"}}
}

// totalled lists what is counted over all nodes when some of them have no lane.
var totalled = []struct {
	kind history.Kind
	name string
}{
	{history.Notice, "notices"}, {history.Cordoned, "cordons"}, {history.Evicted, "evictions"},
	{history.Killed, "pods killed"}, {history.PoweredOff, "instances died"},
}

// condense chooses the lanes and the axis, and then fills the lanes. With no scenario, it has none for applications.
func condense(s *scenario.Scenario, events []history.Event, r run, most limits) timeline {
	if len(events) == 0 {
		return timeline{LeftOut: []string{"the timeline, since the history is empty"}}
	}
	findings := r.Findings()
	b := &board{
		zero: r.ReadyAt, scenario: newGroup(&lane{Kind: "scenario", Name: "Scenario"}), nodes: map[string]*group{},
		pods: map[string]*lane{}, totals: map[history.Kind]*lane{}, deadlines: map[string]*mark{},
	}
	b.from = b.at(openingOf(events, r))
	t := timeline{From: b.from, To: max(b.at(events[len(events)-1].At), b.from+moment(time.Second))}
	if len(findings) > 0 {
		t.Focus = b.at(findings[0].At)
	}
	b.members = survey(events, findings, b.zero+time.Duration(b.from))

	groups, leftOut := b.addLanes(most)
	t.Axis = newAxis(t.From, t.To, append(b.busyMoments(events), t.Focus))
	b.near = t.Axis.slices(most.ticks)
	for i := range events {
		b.draw(&events[i])
	}
	for i, finding := range findings {
		l := cmp.Or(b.pods[podOf(finding)], cmp.Or(b.nodes[finding.Node], b.scenario).main)
		l.Pins = append(l.Pins, pin{b.at(finding.At), i})
	}
	t.Groups, t.LeftOut = b.arrange(groups), leftOut
	applications, dropped := b.applicationLanes(s, events, most)
	if applications != nil {
		t.Groups = slices.Insert(t.Groups, 1, applications)
	}
	if dropped > 0 {
		t.LeftOut = append(t.LeftOut, count(dropped, "application"))
	}
	dropped = 0
	moments := []moment{t.Focus}
	for _, l := range slices.Concat(t.Groups...) {
		dropped += l.finish(t.Focus, most.marks)
		l.Levels = thin(l.Levels, b.near)
		for _, m := range l.Marks {
			moments = append(moments, m.At)
		}
	}
	if dropped > 0 {
		t.LeftOut = append(t.LeftOut, count(dropped, "event")+" on crowded lanes")
	}
	if t.Log, dropped = b.chooseLog(events, r, moments, most.logLines); dropped > 0 {
		t.LeftOut = append(t.LeftOut, count(dropped, "log line"))
	}
	return t
}

// openingOf is where a timeline begins: with the steps or, if something went wrong before them, with the first node.
func openingOf(events []history.Event, r run) time.Duration {
	earliest := r.ReadyAt
	for _, finding := range r.Findings() {
		earliest = min(earliest, finding.At)
	}
	if i := slices.IndexFunc(events, func(e history.Event) bool { return e.Node != "" }); i >= 0 && earliest < r.ReadyAt {
		return min(earliest, events[i].At)
	}
	return earliest
}

func (b *board) at(sinceBegan time.Duration) moment { return moment(sinceBegan - b.zero) }

// addLanes gives lanes to the most relevant nodes and pods, and says which have none.
func (b *board) addLanes(most limits) (groups []*group, leftOut []string) {
	nodes, morePods := b.members.nodes, 0
	for _, node := range nodes[:min(len(nodes), most.nodes)] {
		g := newGroup(&lane{Kind: "node", Name: node.name, Note: cmp.Or(node.note, "node")})
		rank(node.pods)
		for _, pod := range node.pods[:min(len(node.pods), most.pods)] {
			l := &lane{Kind: "pod", Name: pod.name, Note: pod.note}
			if pod.note == handlerPod {
				l.Name, l.Note = l.Note, l.Name // Its role says more than its long name.
			}
			b.pods[pod.name], g.pods = l, append(g.pods, l)
		}
		morePods += len(node.pods) - len(g.pods)
		b.nodes[node.name], groups = g, append(groups, g)
	}
	if more := len(nodes) - len(groups); more > 0 {
		leftOut = append(leftOut, english.Sprintf("%d of %d nodes (failing, harmed and slow ones are drawn first)", more, len(nodes)))
		for _, total := range totalled {
			b.totals[total.kind] = &lane{Kind: "total", Name: total.name}
		}
	}
	if morePods > 0 {
		leftOut = append(leftOut, count(morePods, "pod")+" of the nodes that are drawn")
	}
	return groups, leftOut
}

// arrange puts the lanes in order, less the optional ones that stayed empty.
func (b *board) arrange(nodes []*group) [][]*lane {
	var all [][]*lane
	for _, g := range append([]*group{b.scenario}, nodes...) {
		lanes := []*lane{g.main}
		if len(g.calls.Ticks) > 0 {
			lanes = append(lanes, g.calls)
		}
		all = append(all, append(lanes, g.pods...))
	}
	var totals []*lane
	for _, total := range totalled {
		if l := b.totals[total.kind]; l != nil && len(l.Ticks) > 0 {
			sum := 0
			for _, t := range l.Ticks {
				sum += t.Count
			}
			l.Note, totals = english.Sprintf("%d on all nodes", sum), append(totals, l)
		}
	}
	if len(totals) > 0 {
		all = slices.Insert(all, 1, totals)
	}
	return all
}

func (b *board) draw(e *history.Event) {
	at, g := b.at(e.At), b.nodes[e.Node]
	if e.Node == "" {
		g = b.scenario
	}
	if total := b.totals[e.Kind]; total != nil && at >= b.from {
		look := lookOf(e)
		total.tick(tick{At: at, By: look.by, Harm: look.harm}, total.Name, b.near)
	}
	switch {
	case g == nil, e.Kind == history.Log:
	case e.Kind == history.Poll || e.Kind == history.Call:
		if at >= b.from {
			failed := callFailed(e)
			name := e.Name
			if failed {
				name = fmt.Sprintf("%s failed (%s)", name, cmp.Or(e.Value, fmt.Sprint(e.Status)))
			}
			g.calls.tick(tick{At: at, By: history.Handler, Harm: failed, Idle: e.Kind == history.Poll}, name, b.near)
		}
	case b.members.pods[e.Pod] != nil && isAboutPod(e.Kind):
		if l := b.pods[e.Pod]; l != nil {
			b.followPod(l, e)
			b.mark(l, e, lookOf(e))
		}
	case e.Notice != "" && e.Name == history.StateChange && len(g.main.Marks) > 0 && g.main.Marks[0].event.Notice != e.Notice:
		// Unless it is the lane's first event, a change of state only follows from what the lane already shows.
		if look := lookOf(e); look.label != "" {
			g.main.tick(tick{At: at, By: look.by}, look.label, b.near)
		}
	default:
		b.mark(g.main, e, lookOf(e))
		if g != b.scenario {
			b.followNode(g, e)
		}
	}
}

func (b *board) mark(l *lane, e *history.Event, look look) {
	if at := b.at(e.At); look.label != "" && at >= b.from {
		l.mark(at, e, look, b.near)
	}
}
