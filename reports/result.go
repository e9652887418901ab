package reports

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/drainlab/drainlab/internal/check"
)

type (
	// Verdict is the outcome of a run or of a check.
	Verdict = check.Verdict
	// Check is the outcome of one expectation, await or standing rule.
	Check = check.Result
)

// The verdicts.
const (
	Pass, Fail, KnownDefect      = check.Pass, check.Fail, check.KnownDefect
	Inconclusive, Skipped, Error = check.Inconclusive, check.Skipped, check.Error
)

// Result is the outcome of one scenario in one mode, once.
type Result struct {
	Name    string  `json:"name"`
	Mode    string  `json:"mode"`
	Cluster string  `json:"cluster"`
	Verdict Verdict `json:"verdict"`
	// Seconds is real time. SimulatedSeconds is the length of the history, which is longer if idle time was skipped.
	Seconds          float64 `json:"seconds"`
	SimulatedSeconds float64 `json:"simulatedSeconds,omitempty"`
	// Message says why the run is an error, skipped or inconclusive.
	Message string `json:"message,omitempty"`
	// LeftOut marks a run that was skipped because it is too long for real time.
	LeftOut     bool     `json:"leftOut,omitempty"`
	Description string   `json:"description,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	// Repeat counts from 0.
	Repeat int    `json:"repeat"`
	Seed   uint64 `json:"seed"`
	// File is the scenario file that the checks' lines refer to.
	File string `json:"file,omitempty"`
	// Selector is the argument that selects the scenario: its path, or a built-in scenario's name.
	Selector string `json:"selector,omitempty"`
	// Digest changes with the scenario's meaning, but not with its layout or comments.
	Digest string `json:"digest,omitempty"`
	// Command repeats the run. It is quoted for a POSIX shell.
	Command string `json:"command,omitempty"`
	// Folder is the run's folder within the output folder. A run that never began has none.
	Folder string `json:"folder,omitempty"`
	// StarvedFolder holds a first attempt that the harness was too slow to judge.
	StarvedFolder string `json:"starvedFolder,omitempty"`
	// Withheld names the variables that the install sets and that drainlab kept from the handler.
	Withheld []string `json:"withheld,omitempty"`
	// Warnings names what the verdict could otherwise hide, each with its file and line.
	Warnings []string `json:"warnings,omitempty"`
	// ReadyAt is when the steps began, on the clock of the history and of the checks' evidence.
	ReadyAt time.Duration `json:"readyAt,omitempty"`
	Checks  []Check       `json:"checks"`
	// Excerpts holds the scenario's text for each check that did not pass, by the check's line.
	Excerpts map[int][]string `json:"excerpts,omitempty"`
}

// Verdicts lists the verdicts, the worst first.
var Verdicts = []Verdict{Fail, Error, Inconclusive, KnownDefect, Skipped, Pass}

// Case names the scenario and mode. Repeats share it.
func (r Result) Case() string { return r.Name + "/" + r.Mode }

// Title names the run. Repeats after the first are #2, #3 and so on.
func (r Result) Title() string {
	if r.Repeat == 0 {
		return r.Case()
	}
	return fmt.Sprintf("%s #%d", r.Case(), r.Repeat+1)
}

// Took gives the run's real time, and its simulated time if that is longer.
func (r Result) Took() string {
	if r.SimulatedSeconds > r.Seconds+0.1 {
		return fmt.Sprintf("%.1fs (%.1fs simulated)", r.Seconds, r.SimulatedSeconds)
	}
	return fmt.Sprintf("%.1fs", r.Seconds)
}

// Judged reports that the run says something about the handler.
func (r Result) Judged() bool {
	return r.Verdict == Pass || r.Verdict == Fail || r.Verdict == KnownDefect
}

// Undecided reports that the run should have had a verdict and has none.
func (r Result) Undecided() bool { return !r.Judged() && r.Verdict != Skipped }

// Starved reports that the run is inconclusive because the harness itself was held up.
func (r Result) Starved() bool {
	return r.Verdict == Inconclusive && slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Starved })
}

// Folders lists the folders of the run's attempts.
func (r Result) Folders() []string {
	return slices.DeleteFunc([]string{r.Folder, r.StarvedFolder}, func(folder string) bool { return folder == "" })
}

// validate guards those who read a report that somebody else wrote.
func (r Result) validate() error {
	if !slices.Contains(Verdicts, r.Verdict) {
		return fmt.Errorf("unknown verdict %q", r.Verdict)
	}
	for _, folder := range r.Folders() {
		if !filepath.IsLocal(folder) || filepath.Base(folder) != folder || folder == "." {
			return fmt.Errorf("%q is not the name of a folder beside the report", folder)
		}
	}
	return nil
}
