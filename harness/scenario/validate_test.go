package scenario

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// world is a valid scenario with one section to a line.
const world = `version: 1
name: test
nodeGroups: [{name: spot, count: 2}, {name: steady, capacityType: on-demand}, {name: lone, type: standalone, joins: never}]
workloads: [{name: web}, {name: agent, kind: DaemonSet}]
steps: [wait: 1s]
`

// worldWith replaces or adds the sections, which " ;; " separates.
func worldWith(sections string) string {
	lines := strings.SplitAfter(world, "\n")
	for section := range strings.SplitSeq(sections, " ;; ") {
		key, _, _ := strings.Cut(section, ":")
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+":") })
		lines = append(lines, section+"\n")
	}
	return strings.Join(lines, "")
}

//go:embed testdata/bad.txt
var badLines string

type badFile struct {
	sections, text, want string
	schemaKnows          bool
}

func badFiles() []badFile {
	var files []badFile
	for line := range strings.Lines(badLines) {
		if sections, want, ok := strings.Cut(strings.TrimSpace(line), " => "); ok && line[0] != '#' {
			sections, schemaKnows := strings.CutPrefix(sections, "+")
			files = append(files, badFile{sections, worldWith(sections), want, schemaKnows})
		}
	}
	return files
}

// One slip gives one problem: a second would send the reader after something that is not wrong.
func TestEachSlipGivesOneProblem(t *testing.T) {
	for _, c := range badFiles() {
		_, err := Parse("s.yaml", []byte(c.text))
		if err == nil {
			t.Errorf("%s: accepted, want %q", c.sections, c.want)
		} else if problems := problemsOf(t, err); len(problems) != 1 || !strings.Contains(problems[0].Message, c.want) {
			t.Errorf("%s: want only %q, got\n%v", c.sections, c.want, err)
		}
	}
}

var goodSections = []string{
	"description: ;; handler: ;; queue: ;; labels: ;; expect:",
	"handler: {mode: queue, startOn: [spot, steady-0], values: }",
	"nodeGroups: [{name: a-1, count: 5000}] ;; steps: [cordon: {node: a-1-4999}]",
	"nodeGroups: [{name: a, count: 0}] ;; steps: [scaleOut: {group: a, count: 2}, cordon: {node: a-1}]",
	"nodeGroups: [{name: a, launchHook: {}}] ;; steps: [scaleOut: {group: a}, cordon: {node: a-9}]",
	"nodeGroups: [{name: a, capacityRebalance: true}] ;; steps: [rebalanceRecommendation: {node: a-0}, cordon: {node: a-1}]",
	"nodeGroups: [{name: a, type: managed}] ;; steps: [rebalanceRecommendation: {node: a-0}, cordon: {node: a-1}]",
	"steps: [spotInterruption: {hosting: web}, cordon: {node: spot-3}]",
	"steps: [stateChange: {node: steady-0, state: shutting-down}, cordon: {node: steady-1}]",
	"churn: {groups: [spot], launchEvery: 1s} ;; steps: [cordon: {node: spot-99}]",
	"steps: [wait: 0, killHandler: ]",
	`workloads: [{name: a, tolerations: [{}, {key: "", operator: Exists, effect: ""}]}]`,
	"expect: [never: {event: ready, by: anyone, last: true}]",
}

func TestValidFilesAreAccepted(t *testing.T) {
	for _, sections := range goodSections {
		checkRoundTrip(t, mustParse(t, worldWith(sections)))
	}
}

func TestAmongManyGroupsHostingMayReplaceAnyNode(t *testing.T) {
	var groups []string
	for i := range 200 {
		groups = append(groups, fmt.Sprintf("{name: g%d}", i))
	}
	const steps = "steps: [spotInterruption: {hosting: web}, cordon: {group: g7, pick: 2}, cordon: {node: g7-1}]"
	mustParse(t, worldWith("nodeGroups: ["+strings.Join(groups, ", ")+"] ;; "+steps))
}

func TestProblemsOutlastTheirHints(t *testing.T) {
	_, err := Parse("s.yaml", []byte(worldWith("expect: ["+strings.Repeat("evictedGracefully: {workload: wbe, node: sopt-0}, ", 100)+"]")))
	problems := problemsOf(t, err)
	equal(t, "problems", len(problems), 200)
	equal(t, "the first", problems[0].Message, `unknown workload "wbe"; did you mean "web"?`)
	equal(t, "the last", problems[199].Message, `unknown node "sopt-0"`)
}
