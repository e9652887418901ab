// Package check judges a history against a scenario. Everything in it is a pure function of the two.
package check

import (
	"time"

	"github.com/drainlab/drainlab/harness/history"
)

// Verdict is the outcome of a check or of a run.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	KnownDefect  Verdict = "known-defect"
	Inconclusive Verdict = "inconclusive"
	Skipped      Verdict = "skipped"
	Error        Verdict = "error"
)

// Result is the outcome of one expectation, await or standing rule.
type Result struct {
	// Name is the check's key in the scenario, or the standing rule's name.
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Message says what was observed.
	Message  string `json:"message"`
	Expected string `json:"expected,omitempty"`
	ID       string `json:"id,omitempty"`
	// Line is the check's line in the scenario file. Standing rules have none.
	Line int `json:"line,omitempty"`
	// Node and At place a failure on the timeline.
	Node string        `json:"node,omitempty"`
	At   time.Duration `json:"at,omitempty"`
	// Cause is a few fixed words for the way in which the check failed, with no names or times in them.
	Cause string `json:"cause,omitempty"`
	// Evidence holds the few events that explain a failure, the handler's log lines among them.
	Evidence []history.Event `json:"evidence,omitempty"`
	// Latencies holds, for each node that got there, the seconds from its notice.
	Latencies []float64 `json:"latencies,omitempty"`
	// Nodes names the node of each latency. One that is about no node is empty.
	Nodes []string `json:"nodes,omitempty"`
	// Defect is the known defect that names this check. With the verdict Pass, the pass was unexpected.
	Defect string `json:"defect,omitempty"`
	// DefectID and Severity are set if that is one of the handler's listed defects.
	DefectID string `json:"defectId,omitempty"`
	Severity string `json:"severity,omitempty"`
	// Accepted marks a known defect that the user's repository accepts.
	Accepted bool `json:"accepted,omitempty"`
	// Starved marks an Inconclusive check whose deadline passed while the harness itself was held up.
	Starved bool `json:"starved,omitempty"`
	// SoFar is what is still missing, if the history ends too soon to say.
	SoFar string `json:"-"`

	// found holds every failure. Message describes only the first.
	found    []failure
	warnings []string
}

// Judgement is the outcome of a run.
type Judgement struct {
	Verdict Verdict
	// Message says why a run is Error, Skipped or Inconclusive.
	Message string
	Checks  []Result
	// Warnings names what a verdict could otherwise hide.
	Warnings []Warning

	run *run
}

// Warning is something about a line of a scenario that its author should know.
type Warning struct {
	Line int
	Text string
}
