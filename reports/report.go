// Package reports holds the one model of results, and writes every format from it.
package reports

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/drainlab/drainlab/internal/plumbing/utf8text"
)

// FormatVersion is the `version` of report.json.
const FormatVersion = 1

// The names of the report, and of its other formats, in an output folder.
const (
	FileName    = "report.json"
	JUnitName   = "junit.xml"
	SummaryName = "summary.md"
)

// Report is the outcome of a selection of runs.
type Report struct {
	Version int `json:"version"`
	Tested
	Started time.Time `json:"started,omitzero"`
	Seconds float64   `json:"seconds"`
	// Strict makes known defects fail.
	Strict    bool      `json:"strict,omitempty"`
	Profiles  []Profile `json:"profiles,omitempty"`
	Selection Selection `json:"selection,omitzero"`
	Shard     Shard     `json:"shard,omitzero"`
	// Error is a failure of the harness outside any one run, such as a full disk.
	Error   string   `json:"error,omitempty"`
	Results []Result `json:"results"`
	// Coverage is set by --cover.
	Coverage []Coverage `json:"coverage,omitempty"`
}

// Coverage counts the statements of one of the handler's packages.
type Coverage struct {
	Package    string `json:"package"`
	Statements int    `json:"statements"`
	Covered    int    `json:"covered"`
}

// String gives the share that was run.
func (c Coverage) String() string {
	return fmt.Sprintf("%.1f%% of the %d statements in %s", 100*float64(c.Covered)/float64(max(c.Statements, 1)), c.Statements, c.Package)
}

// coverage gives the sum, and then each package.
func (r *Report) coverage() (lines []string) {
	sum := Coverage{Package: "pkg/"}
	for _, c := range r.Coverage {
		sum.Statements, sum.Covered, lines = sum.Statements+c.Statements, sum.Covered+c.Covered, append(lines, c.String())
	}
	if lines == nil {
		return nil
	}
	return append([]string{sum.String()}, lines...)
}

// Tested identifies what was tested, and with what.
type Tested struct {
	Drainlab string  `json:"drainlab"`
	Handler  Handler `json:"handler"`
	Chart    Chart   `json:"chart"`
	Cluster  string  `json:"cluster"`
	// Clock is history.RealClock or history.SkippingClock, or "mixed" if shards differ. A report with none is in real time.
	Clock      string `json:"clock,omitempty"`
	NodeImage  string `json:"nodeImage,omitempty"`
	Kubernetes string `json:"kubernetes"`
	Seed       uint64 `json:"seed"`
	Flags      Flags  `json:"flags,omitzero"`
}

// Flags holds what the flags of these names said. Each can change a verdict, so whatever repeats a run needs them.
type Flags struct {
	FromHandler string `json:"fromHandler,omitempty"`
	FromChart   string `json:"fromChart,omitempty"`
	// AllowEnv is a list with commas.
	AllowEnv string `json:"allowEnv,omitempty"`
	Defects  string `json:"defects,omitempty"`
	Race     bool   `json:"race,omitempty"`
}

// Args gives the flags as a command line has them.
func (f Flags) Args() (args []string) {
	for _, flag := range [][]string{{"--from-handler", f.FromHandler}, {"--from-chart", f.FromChart}, {"--allow-env", f.AllowEnv}, {"--defects", f.Defects}} {
		if flag[1] != "" {
			args = append(args, flag...)
		}
	}
	if f.Race {
		args = append(args, "--race")
	}
	return args
}

// Handler identifies a build of the handler.
type Handler struct {
	// Flag is what --handler said, if it was given.
	Flag    string `json:"flag,omitempty"`
	Source  string `json:"source"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
	// Commit is a checkout's, and Go is the release that compiled the handler.
	Commit string `json:"commit,omitempty"`
	Go     string `json:"go,omitempty"`
}

// Chart identifies the handler's Helm chart.
type Chart struct {
	// Flag is what --chart said, if it was given.
	Flag    string `json:"flag,omitempty"`
	Version string `json:"version"`
}

// Profile is a profile that was asked for.
type Profile struct {
	Name string `json:"name"`
	// Cases maps everything in the profile, selected or not, to its scenario's digest. Keys are as Result.Case.
	Cases map[string]string `json:"cases"`
}

// Selection describes the runs of all shards together.
type Selection struct {
	Digest string `json:"digest"`
	Runs   int    `json:"runs"`
	Repeat int    `json:"repeat"`
}

// Shard is one part of a selection, counted from 1. The zero value is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// String writes the shard as --shard takes it.
func (s Shard) String() string { return fmt.Sprintf("%d/%d", max(s.Index, 1), max(s.Count, 1)) }

// The exit codes.
const (
	ExitPassed    = 0
	ExitFailed    = 1
	ExitBadInput  = 2
	ExitNoVerdict = 3
)

// ExitCode is what the command that made the report exits with.
func (r *Report) ExitCode() int {
	switch {
	case slices.ContainsFunc(r.Results, r.Failed):
		return ExitFailed
	case r.Error != "", slices.ContainsFunc(r.Results, Result.Undecided), !slices.ContainsFunc(r.Results, Result.Judged):
		return ExitNoVerdict
	case slices.ContainsFunc(r.Conformance(), func(c Conformance) bool { return c.Grade == NotConformant }):
		return ExitNoVerdict
	}
	return ExitPassed
}

// Failed reports that the result counts against the handler.
func (r *Report) Failed(result Result) bool {
	return result.Verdict == Fail || r.Strict && result.Verdict == KnownDefect && !isAccepted(result)
}

func isAccepted(result Result) bool {
	unaccepted := func(c Check) bool { return c.Verdict == KnownDefect && !c.Accepted }
	return slices.ContainsFunc(result.Checks, func(c Check) bool { return c.Accepted }) && !slices.ContainsFunc(result.Checks, unaccepted)
}

// SimulatedSeconds adds up the runs' own.
func (r *Report) SimulatedSeconds() (total float64) {
	for _, result := range r.Results {
		total += result.SimulatedSeconds
	}
	return total
}

// Sort orders the results by name, mode and repeat.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Results, func(a, b Result) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Mode, b.Mode), cmp.Compare(a.Repeat, b.Repeat))
	})
}

// WriteJSON writes report.json. Its lists are never null.
func (r *Report) WriteJSON(w io.Writer) error {
	written := *r
	written.Version = FormatVersion
	written.Results = append([]Result{}, r.Results...)
	for i, result := range written.Results {
		if result.Checks == nil {
			written.Results[i].Checks = []Check{}
		}
	}
	return WriteJSON(w, written)
}

// WriteJSON writes a value as drainlab's JSON files are written.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// ReadFile reads a report. Its errors begin with file:line.
func ReadFile(path string) (*Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	text, err := io.ReadAll(utf8text.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w", path, err)
	}
	var report Report
	if err := json.Unmarshal(text, &report); err != nil {
		return nil, fmt.Errorf("%s:%d: not a drainlab report: %w", path, lineOf(err, text), err)
	}
	if report.Version != FormatVersion {
		return nil, fmt.Errorf("%s:1: not a drainlab report of format %d", path, FormatVersion)
	}
	// Go reads some time zones that it then refuses to write, which would fail a merge half-way.
	if _, err := report.Started.MarshalText(); err != nil {
		return nil, fmt.Errorf("%s:1: started is not a valid time", path)
	}
	for _, result := range report.Results {
		if err := result.validate(); err != nil {
			return nil, fmt.Errorf("%s:1: %s: %w", path, result.Title(), err)
		}
	}
	return &report, nil
}

func lineOf(err error, text []byte) int {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
	}
	return 1 + strings.Count(string(text[:offset]), "\n")
}
